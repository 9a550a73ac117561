/* A monitor whose own program changes: however it was started, and whatever state the new file is
 * in. Each scenario runs a copy of the program, named "monitor", from its temporary folder. */
#include "monitor.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Ways to be started ---- */

/* Starts the command in the temporary folder, and replaces the program at `name` there. */
static const char *replace_under(struct command command, const char *name) {
    command.cwd = temp_dir();
    struct process *run = start_monitor(command);
    install(bin_path(SUCCESSOR), name);
    expect_successor(run);

    const char *arguments = "";
    for (const char *const *arg = command.args; *arg; arg++)
        arguments = format("%s [%s]", arguments, *arg);
    expect_contains("the new program's report", run->out.data, format("\nwith%s\n", arguments),
                    "getopt_long may reorder argv: pass on the arguments as they were given");
    expect_contains("the new program's report", run->out.data, format("\nin %s\n", temp_dir()),
                    "go back to the starting directory before execv");
    return OK;
}

static struct command started_as(const char *program, const char *address) {
    struct command command = monitor(ARGS(address, "--watch", temp_file("two words", "")));
    command.program = program;
    return command;
}

static const char *by_relative_path(void) {
    install(tested_program(), "monitor");
    return replace_under(started_as("./monitor", url("/a")), "monitor");
}

static const char *through_path(void) {
    if (valgrind_is_on())
        skip("Valgrind searches PATH itself, and does not tell the program what it found");
    const char *folder = temp_folder("my bin"), *path = getenv("PATH");
    install(tested_program(), "my bin/monitor");
    struct command command = started_as("monitor", url("/a"));
    command.env = ARGS(format("PATH=%s:%s", folder, path ? path : ""));
    return replace_under(command, "my bin/monitor");
}

static const char *through_symlink(void) {
    install(tested_program(), "monitor");
    must(symlink("monitor", temp_path("link")) == 0, "symlink");
    return replace_under(started_as(temp_path("link"), url("/a")), "monitor");
}

static const char *after_chdir(void) {
    install(tested_program(), "monitor");
    return replace_under(needing_lookups(started_as("./monitor", url_at("chdir.test", "/a"))),
                         "monitor");
}

static const char *changed_library(void) {
    struct command command = needing_lookups(monitor(ARGS(url("/a"))));
    command.preload = install(command.preload, "library.so");
    struct process *run = start_monitor(command);
    install(preload_path("fake_lookup"), "library.so");
    expect_rounds(run, 2, "watch every shared library that is loaded: see dl_iterate_phdr");
    stop_monitor(run);
    return OK;
}

/* ---- Code that is replaced before the program can look at it ---- */

/* Has `from` renamed to `to`, in the temporary folder, just after the monitor is loaded. */
static struct command with_early_rename(const char *from, const char *to) {
    if (valgrind_is_on() || !file_exists("/proc/self/map_files"))
        skip("the files that are in memory cannot be named here");
    struct command command = needing_lookups(monitor(ARGS(url("/a"))));
    struct args env = {0};
    args_add_all(&env, command.env);
    args_add_all(&env, ARGS(format("RENAME_FROM=%s", temp_path(from)),
                            format("RENAME_TO=%s", temp_path(to))));
    command.env = env.items;
    command.preload = install(preload_path("early_rename"), "library.so");
    command.program = install(tested_program(), "monitor");
    return command;
}

static const char *replaced_at_start(void) {
    expect_case("a new program is renamed over it");
    install(bin_path(SUCCESSOR), "new");
    expect_successor(process_start(with_early_rename("new", "monitor")));

    expect_case("the symbolic link that it was started by is pointed at a new program");
    struct command command = with_early_rename("new-link", "link");
    install(bin_path(SUCCESSOR), "new");
    must(symlink("monitor", temp_path("link")) == 0 && symlink("new", temp_path("new-link")) == 0,
         "symlink");
    command.program = temp_path("link");
    expect_successor(process_start(command));

    expect_case("a library is replaced");
    install(preload_path("early_rename"), "new");
    struct process *run = process_start(with_early_rename("new", "library.so"));
    expect_rounds(run, 2, "compare each file with the one that is in memory");
    stop_monitor(run);
    return OK;
}

/* ---- A new program that cannot run yet ---- */

static struct process *start_busy_monitor(void) {
    struct command command = monitor(ARGS("--every", "0.02", url("/a")));
    command.program = install(tested_program(), "monitor");
    return start_monitor(command);
}

/* Puts the first `fraction` of the successor in the monitor's place, with this mode. Returns a
 * descriptor that is open for writing to it if `keep_open`. */
static int install_part(double fraction, mode_t mode, bool keep_open) {
    struct buffer whole = {0};
    file_read(bin_path(SUCCESSOR), &whole);
    const char *part = save("part", whole.data, (size_t)((double)whole.size * fraction));
    buffer_free(&whole);
    int fd = keep_open ? open(part, O_WRONLY) : -1;
    must(chmod(part, mode) == 0 && rename(part, temp_path("monitor")) == 0, "install the part");
    return fd;
}

static void expect_old_program_goes_on(struct process *run, const char *cause) {
    process_await_err(run, is_ours() ? "autoreload: cannot reload: " : "\n", 1, cause);
    allow_time();
    process_is_running(run);
    int said = count_messages(run);
    process_await_out(run, "/a\n", occurrences(run->out.data, "/a\n") + 3, cause);
    if (is_ours())
        expect_number("the number of complaints", occurrences(run->err.data, "cannot reload"), 1,
                      NULL);
    expect_number("the number of messages, some checks later", count_messages(run), said,
                  "say why once, and not at every check");
}

static const char *cut_to(double fraction, const char *cause) {
    struct process *run = start_busy_monitor();
    install_part(fraction, 0755, false);
    expect_old_program_goes_on(run, cause);
    install(bin_path(SUCCESSOR), "monitor");
    expect_successor(run);
    return OK;
}

static const char *empty_binary(void) {
    return cut_to(0, "execv fails with ENOEXEC, and the old program must go on");
}

static const char *truncated_binary(void) {
    return cut_to(0.5, "execv accepts half a program: check its header against the size");
}

/* Some linkers give the file its full size first. */
static const char *unfilled_binary(void) {
    struct stat whole;
    if (file_text(bin_path(SUCCESSOR))[0] != '\177')
        skip("only an ELF file can be seen to be unfinished");
    struct process *run = start_busy_monitor();
    const char *part = install(bin_path(SUCCESSOR), "part");
    must(stat(part, &whole) == 0 && truncate(part, 2000) == 0 &&
             truncate(part, whole.st_size) == 0 && rename(part, temp_path("monitor")) == 0,
         "install a program that ends in zeros");
    expect_old_program_goes_on(run,
                               "the file has its full size, but its last section is not there");
    install(bin_path(SUCCESSOR), "monitor");
    expect_successor(run);
    return OK;
}

static const char *not_yet_executable(void) {
    struct process *run = start_busy_monitor();
    install_part(1, 0644, false);
    expect_old_program_goes_on(run, "execv fails with EACCES, and the old program must go on");
    must(chmod(temp_path("monitor"), 0755) == 0, "chmod");
    expect_successor(run);
    return OK;
}

/* Closing the file does not change its stamp, so only trying again can find that it is ready. */
static const char *still_being_written(void) {
    const char *probe = install(bin_path(SUCCESSOR), "probe");
    int fd = open(probe, O_WRONLY);
    if (process_run((struct command){.program = probe})->exit_code == 0)
        skip("there is no ETXTBSY here");
    close(fd);

    struct process *run = start_busy_monitor();
    fd = install_part(1, 0755, true);
    expect_old_program_goes_on(run, "execv fails with ETXTBSY, and the old program must go on");
    close(fd);
    expect_successor(run);
    return OK;
}

const struct scenario binaries[] = {
    {"by-relative-path", "the new program has the same PID, arguments and folder", by_relative_path,
     FROM_STAGE_5(OK)},
    {"through-path", "the same, when started through PATH", through_path, FROM_STAGE_5(OK)},
    {"through-symlink", "the same, when started through a symlink", through_symlink,
     FROM_STAGE_5(OK)},
    {"after-chdir", "the same, when the process has changed folder", after_chdir, FROM_STAGE_5(OK)},
    {"changed-library", "a changed shared library gives one reload", changed_library,
     FROM_STAGE_5(OK)},
    {"replaced-at-start", "so does code that is replaced before main begins", replaced_at_start,
     FROM_STAGE_5(OK)},
    {"empty-binary", "ENOEXEC: it says why once, goes on, and reloads when it can", empty_binary,
     FROM_STAGE_5(OK)},
    {"truncated-binary", "the same for half a program, which execv would accept", truncated_binary,
     FROM_STAGE_5(OK)},
    {"unfilled-binary", "the same for a program of full size that ends in zeros", unfilled_binary,
     FROM_STAGE_5(OK)},
    {"not-yet-executable", "the same for EACCES", not_yet_executable, FROM_STAGE_5(OK)},
    {"still-being-written", "the same for ETXTBSY", still_being_written, FROM_STAGE_5(OK)},
    {0},
};
