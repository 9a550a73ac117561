/* Which changes to a file or to the program make a monitor reload, and what a reload keeps. */
#include "fetcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* ---- Watched files ---- */

static struct process *start_watching(const char *path) {
    return start_monitor(monitor(ARGS("--watch", path, url("/a"))));
}

/* Changes a file's first byte in one step, leaving its size and inode as they were. */
static void edit_in_place(const char *path, char byte) {
    int fd = open(path, O_WRONLY);
    must(fd >= 0 && write(fd, &byte, 1) == 1 && close(fd) == 0, "edit the file");
}

static const char *edit_before_first_check(void) {
    const char *file = temp_file("settings", "0");
    struct process *run =
        start_monitor(monitor(ARGS("--check-time", "0.2", "--watch", file, url("/a"))));
    edit_in_place(file, '1');
    expect_rounds(run, 2, "take a file's first stamp when it is watched, not at the first check");
    stop_monitor(run);
    return OK;
}

static const char *default_check_time(void) {
    struct process *run = start_monitor(
        fetcher(ARGS("--every", "3600", "--autoreload", "--urls", save_list("/old"))));
    save_list("/new");
    process_await_out(run, "/new\n", 1, NULL);
    expect_true(server_request(web(), 1).started >= run->started + 0.5,
                "no reload in the first half second", "--check-time is 0.5 by default");
    if (is_ours())
        expect_text("standard error", run->err.data,
                    format("autoreload: %s changed; reloading\n", temp_path("urls")), NULL);
    stop_monitor(run);
    return OK;
}

/* Of three quick edits, at least two fall within the same second. */
static const char *quick_edits(void) {
    const char *cause = "compare times to the nanosecond: whole seconds and the size miss these";
    const char *file = temp_file("settings", "0");
    struct process *run = start_watching(file);
    for (int edit = 1; edit <= 3; edit++) {
        process_await_out(run, "\n", edit, cause);
        sleep_seconds(0.01); /* the clock that stamps files ticks every few milliseconds */
        edit_in_place(file, (char)('0' + edit));
    }
    expect_rounds(run, 4, cause);
    stop_monitor(run);
    return OK;
}

static void set_time(const char *path, time_t when) {
    const struct timespec times[] = {{.tv_sec = when}, {.tv_sec = when}};
    must(utimensat(AT_FDCWD, path, times, 0) == 0, "utimensat");
}

static const char *save_by_rename(void) {
    time_t yesterday = time(NULL) - 86400;
    const char *file = temp_file("settings", "0"), *older = temp_file("backup", "1");
    set_time(older, yesterday);
    struct process *run =
        start_monitor(monitor(ARGS("--watch", file, "--watch", temp_file("other", ""), url("/a"))));
    save("other", "new", 3);
    expect_rounds(run, 2, "watch the name with stat: an open descriptor keeps the old file");
    must(rename(older, file) == 0, "rename");
    expect_rounds(run, 3, "any other stamp is a change, even an older one");
    stop_monitor(run);
    return OK;
}

static const char *not_a_change(void) {
    const char *file = temp_file("settings", "0");
    set_time(file, time(NULL) + 86400);
    struct process *run = start_watching(file);
    file_text(file);
    expect_rounds(run, 1, "compare a stamp with the one before, not with the clock; ignore atime");
    stop_monitor(run);
    return OK;
}

static const char *deleted_and_back(void) {
    const char *file = temp_file("settings", "0");
    struct process *run = start_watching(file);
    must(unlink(file) == 0, "unlink");
    expect_rounds(run, 1, "a file that is missing is in the middle of being replaced: wait");
    save("settings", "back", 4);
    expect_rounds(run, 2, "a file that has come back is one change");
    stop_monitor(run);
    return OK;
}

/* The log is written far more often than the files are checked. */
static bool write_log_and_check(const char *log, struct process *run) {
    static char digit;
    edit_in_place(log, (char)('0' + digit));
    digit = (char)((digit + 1) % 10);
    return process_is_running(run) && strstr(run->out.data, "/new\n");
}

static const char *unstable_file(void) {
    const char *log = temp_file("log", "0");
    struct process *run = start_monitor(
        monitor(ARGS("--check-time", "0.1", "--watch", log, "--urls", save_list("/old"))));
    write_log_and_check(log, run);
    save_list("/new");
    WAIT_UNTIL(write_log_and_check(log, run), "a reload for the list",
               "a file that never stops changing must not block the others");
    stop_monitor(run);
    return OK;
}

static const char *reload_waits_for_round(void) {
    struct process *run = process_start(
        monitor(ARGS("--every", "0.1", "--count", "3", "--urls", save_list("/hold"))));
    server_await(web(), 1, NULL);
    save_list("/new");
    allow_time();
    expect_number("the number of requests while the first round is withheld",
                  (long)server_requests(web()), 1, "a reload must wait for the round to end");
    release_until_it_ends(run);
    expect_exit(run, 0, NULL);
    expect_text("the output", run->out.data,
                format("%s/new\n/new\n/new\n", repeated("/hold\n", server_count(web(), "/hold"))),
                "the round ends and is printed, and --count starts again after the reload");
    return OK;
}

/* The monitor complains about the list as it now is, and recovers when `mended` is saved. */
static void expect_survival(struct process *run, const char *mended) {
    int lines = occurrences(run->err.data, "\n") + (is_ours() ? 2 : 1); /* ours announces reloads */
    process_await_err(run, "\n", lines, "the monitor must say what is wrong with the list");
    allow_time();
    expect_true(process_is_running(run), "the monitor to stay up for the next edit",
                "after a reload, a bad list is no reason to exit");
    rmdir(temp_path("urls")); /* if it is a folder, which rename could not replace */
    save_list(mended);
    process_await_out(run, mended, 1, "a list that could not be used must still be watched");
}

static const char *spoilt_list(void) {
    const char *list = save("urls", "", 0);
    expect_case("the list is empty at the first start");
    expect_failure(process_run(monitor(ARGS("--urls", list))), EXIT_USAGE, "", NULL);

    struct process *run = start_monitor(monitor(ARGS("--urls", save_list("/first"))));
    expect_case("the list becomes empty");
    save("urls", "", 0);
    expect_survival(run, "/second");
    expect_case("it holds NUL bytes");
    save("urls", "h\0t\0", 4);
    expect_survival(run, "/third");
    expect_case("it holds a bad URL");
    const char *bad = url("/a b");
    save("urls", bad, strlen(bad));
    expect_survival(run, "/fourth");
    expect_case("it cannot be read, even by root");
    must(unlink(list) == 0 && mkdir(list, 0777) == 0, "put a folder in its place");
    expect_survival(run, "/fifth");
    stop_monitor(run);
    return OK;
}

/* Descriptors are counted while a request is withheld, when the program is at rest. */
static const char *twenty_reloads(void) {
    enum { RELOADS = 20 };
    struct process *run = process_start(monitor(ARGS("--urls", save_list("/hold/0"))));
    const char *output = "";
    long at_first = 0;
    for (size_t reload = 0; reload <= RELOADS; reload++) {
        server_await(web(), reload + 1, "each edit gives a reload");
        long descriptors = count_descriptors(run->pid);
        if (reload == 0)
            at_first = descriptors;
        expect_number(format("the number of descriptors after %zu reloads", reload), descriptors,
                      at_first, "a descriptor lacks FD_CLOEXEC");
        if (reload < RELOADS)
            save_list(format("/hold/%zu", reload + 1));
        server_release(web());
        output = format("%s/hold/%zu\n", output, reload);
    }
    process_await_out(run, "\n", RELOADS + 1, "execv throws away what stdio has not flushed");
    stop_monitor(run);
    expect_text("the output", run->out.data, output, NULL);
    return OK;
}

const struct scenario reloads[] = {
    {"edit-before-first-check", "an edit just after the start gives one reload",
     edit_before_first_check, FROM_STAGE_5(OK)},
    {"default-check-time", "files are checked every half second by default", default_check_time,
     FROM_STAGE_5(OK)},
    {"quick-edits", "edits of the same size within a second each give one", quick_edits,
     FROM_STAGE_5(OK)},
    {"save-by-rename", "so does a save by rename, even of an older file", save_by_rename,
     FROM_STAGE_5(OK)},
    {"not-a-change", "a file that is read, or dated in the future, gives none", not_a_change,
     FROM_STAGE_5(OK)},
    {"deleted-and-back", "none while a file is missing, and one when it is back", deleted_and_back,
     FROM_STAGE_5(OK)},
    {"unsettled-file", "a file that keeps changing does not block a reload for another",
     unstable_file, FROM_STAGE_5(OK)},
    {"reload-waits-for-round", "a reload waits for the round, and restarts --count",
     reload_waits_for_round, FROM_STAGE_5(OK)},
    {"spoilt-list", "an empty, wrong or unreadable list is reported and survived", spoilt_list,
     FROM_STAGE_5(OK)},
    {"twenty-reloads", "no descriptor gained, no output lost, and SIGTERM still works",
     twenty_reloads, FROM_STAGE_5(OK)},
    {0},
};

/* ---- A new program, however the old one was started ----
 *
 * Each scenario from here on runs a copy of the program, named "monitor", in its own folder. */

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
