/* sweep: what it deletes, and above all what it does not.
 *
 * No program can set back a file's time of arrival, so these files really have to grow old. A file
 * that is made after a pass has begun is fresh for all of that pass, however slow the machine. */
#include "client.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600 };

#define SWEEP_ONCE(...)                                                                            \
    EXAMPLE(temp_path("dir"), "--older-than", "0.05", "--count", "1", __VA_ARGS__)
#define SWEEP_OFTEN(path) EXAMPLE(path, "--older-than=0.05", "--every=0.01", "--delete")

static void let_files_age(void) {
    sleep_seconds(0.06);
}

static const char *modified_at(const char *path, time_t when) {
    const struct timespec times[] = {{.tv_sec = when}, {.tv_sec = when}};
    must(utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0, "utimensat");
    return path;
}

static const char *link_to(const char *target, const char *name) {
    must(symlink(target, temp_path(name)) == 0, "symlink");
    return temp_path(name);
}

static void move(const char *from, const char *to) {
    must(rename(temp_path(from), temp_path(to)) == 0, "rename");
}

/* The output of a shell command that is run in the test's folder. */
static const char *output_of(const char *script) {
    struct process *run = process_run((struct command){
        .program = "sh", .args = ARGS("-c", script), .cwd = temp_dir(), .is_tool = true});
    return run->out.data;
}

/* ---- Which files ---- */

static const char *command_line(void) {
    const char *folder = temp_folder("dir"), *file = temp_file("dir/old", "");
    let_files_age();
    expect_help();
    expect_refusal(EXAMPLE(folder, "--delete"), 2, "--older-than");
    expect_refusal(EXAMPLE("--older-than", "1"), 2, "DIR");
    expect_refusal(EXAMPLE(folder, folder, "--older-than", "1"), 2, "too many");
    expect_refusal(EXAMPLE(temp_path("absent"), "--older-than", "1"), 2, "absent");
    expect_refusal(EXAMPLE("", "--older-than", "1"), 2, "No such");
    expect_refusal(EXAMPLE(file, "--older-than", "1", "--delete"), 2, file);
    for (const char *const *age = ARGS("-1", "0", "1,5", "7d", "nan", ""); *age; age++)
        expect_refusal(EXAMPLE(folder, "--delete", "--older-than", *age), 2, "--older-than");
    expect_refusal(SWEEP_ONCE("--count", "1.5"), 2, "--count");
    expect_refusal(SWEEP_ONCE("--d"), 2, "--d");
    expect_refusal(SWEEP_ONCE("--delet"), 2, "--delet");
    expect_true(file_exists(file), "nothing to be deleted", NULL);
    return OK;
}

static const char *only_old_files(void) {
    temp_folder("dir");
    temp_folder("dir/sub");
    temp_folder("outside");
    must(mkfifo(temp_path("dir/fifo"), 0666) == 0, "mkfifo");
    const char *doomed = temp_file("dir/old\n\033[2J", "");
    const char *const spared[] = {
        modified_at(temp_file("dir/future", ""), time(NULL) + HOUR),
        temp_file("dir/sub/old", ""),
        temp_folder("dir/empty"),
        temp_folder("dir/.sweep-aside-mine"),
        temp_path("dir/fifo"),
        temp_file("beside", ""),
        temp_file("outside/old", ""),
        link_to("../outside/old", "dir/to-file"),
        link_to("../outside", "dir/to-folder"),
        link_to("nowhere", "dir/dangling"),
    };
    let_files_age();
    struct process *run = process_run(SWEEP_ONCE(NULL));
    expect_exit(run, 0, NULL);
    expect_text("the list", run->out.data, "would delete old\\x0a\\x1b[2J\n", NULL);
    expect_true(file_exists(doomed), "nothing to be deleted without --delete", NULL);

    run = process_run(SWEEP_ONCE("--delete"));
    expect_exit(run, 0, NULL);
    expect_text("the list", run->out.data, "deleted old\\x0a\\x1b[2J\n", NULL);
    expect_true(!file_exists(doomed), "the old file to be gone", NULL);
    for (size_t i = 0; i < COUNT_OF(spared); i++)
        expect_true(file_exists(spared[i]), format("%s to be left alone", spared[i]), NULL);
    return OK;
}

static const char *just_arrived(void) {
    temp_folder("dir");
    modified_at(temp_file("moved", ""), 1);
    output_of("cp -p moved dir/copied; tar cf - moved | tar xf - -C dir; mv moved dir/renamed");
    struct process *run = process_run(SWEEP_ONCE("--older-than", "3600", "--delete"));
    expect_exit(run, 0, NULL);
    expect_text("the files left", output_of("ls -A dir"), "copied\nmoved\nrenamed\n",
                "age counts from a file's arrival too");
    return OK;
}

static const char *hard_links(void) {
    temp_folder("dir");
    output_of("echo > dir/a; ln dir/a dir/b; ln dir/a dir/c; ln dir/a outside");
    let_files_age();
    expect_number("the files deleted",
                  occurrences(process_run(SWEEP_ONCE("--delete"))->out.data, "deleted"), 3,
                  "deleting one name sets the change time of the others");
    expect_text("the files left", output_of("ls -A dir; ls outside"), "outside\n", NULL);
    return OK;
}

static const char *no_arrival_time(void) {
    temp_folder("dir");
    modified_at(temp_file("dir/file", ""), 1);
    struct command command = SWEEP_ONCE("--older-than", "3600", "--delete");
    command.preload = stand_ins();
    command.env = ARGS("LIKE_FAT=");
    if (!command.preload)
        skip("the stand-ins are for Linux");
    expect_refusal(command, 1, "does not record when a file arrives");
    expect_text("the files left", output_of("ls -A dir"), "file\n", NULL);
    return OK;
}

/* ---- Which folder ---- */

static struct process *start_sweeping(const char *path) {
    temp_file(format("%s/first", path), "");
    struct process *run = process_start(SWEEP_OFTEN(temp_path(path)));
    process_await_out(run, "deleted first\n", 1, NULL);
    return run;
}

/* The path that it is given goes through a link of the user's own. */
static const char *remade_folder(void) {
    temp_folder("top");
    temp_folder("top/dir");
    link_to("top", "mine");
    struct process *run = start_sweeping("mine/dir");
    move("top/dir", "top/keep");
    const char *kept = temp_file("top/keep/kept", "");
    process_await_err(run, "No such", 1, "it goes on in the folder that it opened first");
    temp_folder("top/dir");
    temp_file("top/dir/second", "");
    process_await_out(run, "deleted second\n", 1, "each pass opens the folder again");
    process_stop(run, SIGTERM);
    expect_death_by(run, SIGTERM, NULL);
    expect_true(file_exists(kept), "the renamed folder to be left alone", NULL);
    expect_number("the messages", occurrences(run->err.data, "\n"), 1, NULL);
    return OK;
}

static const char *planted_link(void) {
    output_of("mkdir -p top/dir outside/dir; touch outside/precious outside/dir/precious");
    link_to("top", "mine");
    for (const char *const *name = ARGS("top/dir", "top", "mine"); *name; name++) {
        expect_case("a link in place of %s", *name);
        struct process *run = start_sweeping("mine/dir");
        process_signal(run, SIGSTOP);
        move(*name, "moved");
        link_to(temp_path("outside"), *name);
        process_signal(run, SIGCONT);
        process_await_err(run, "sweep: ", 1, "it must say that it has stopped sweeping");
        let_files_age();
        must(unlink(temp_path(*name)) == 0, "unlink");
        move("moved", *name);
        temp_file("top/dir/second", "");
        process_await_out(run, "deleted second\n", 1, "it must go on when the folder is back");
        process_stop(run, SIGTERM);
        expect_lacks("the list", run->out.data, "precious", "it follows the link");
    }
    return OK;
}

/* ---- Changes between the check and the unlink ---- */

static void await_pause(const char *place) {
    WAIT_UNTIL(file_exists(temp_path(place)), format("sweep to pause %s its move", place), NULL);
}

static void end_pause(const char *place) {
    await_pause(place);
    must(rmdir(temp_path(place)) == 0, "rmdir");
}

/* Returns when sweep has found that dir/file is old, and is about to act on that. */
static struct process *start_paused(bool disk_is_full) {
    remove_tree(temp_path("dir"));
    temp_folder("dir");
    modified_at(temp_file("dir/file", "stale"), 1);
    let_files_age();
    struct command command = SWEEP_ONCE("--delete");
    command.preload = stand_ins();
    command.env =
        ARGS(format("PAUSE_FOLDER=%s", temp_dir()), disk_is_full ? "DISK_IS_FULL=" : NULL);
    if (!command.preload)
        skip("the stand-ins are for Linux");
    struct process *run = process_start(command);
    await_pause("before");
    return run;
}

static void expect_only(const char *text) {
    expect_text("the folder", output_of("ls -A dir"), "file\n", NULL);
    expect_text("the file", output_of("cat dir/file || cat dir/file/*"), text, NULL);
}

/* For the cases in which only sweep's putting back matters, no file is old. */
static struct process *sweep_again(void) {
    struct process *run = process_run(SWEEP_ONCE("--older-than", "3600", "--delete"));
    expect_exit(run, 0, NULL);
    return run;
}

static const char *replaced_file(void) {
    for (const char *const *change =
             ARGS("printf fresh > new; mv new dir/file", "printf fresh > dir/file",
                  "cd dir; touch -r file ../t; rm file; printf fresh > file; touch -r ../t file",
                  "rm dir/file; mkdir dir/file; printf fresh > dir/file/inner");
         *change; change++) {
        expect_case("%s", *change);
        struct process *run = start_paused(false);
        output_of(*change);
        end_pause("before");
        end_pause("after");
        expect_exit(run, 0, NULL);
        expect_text("the list", run->out.data, "", "a fresh file was deleted");
        expect_only("fresh");
    }
    return OK;
}

/* Returns when sweep has taken a fresh file from its name. */
static struct process *start_with_wrong_file(bool disk_is_full) {
    expect_case("the disk is %s", disk_is_full ? "full" : "not full");
    struct process *run = start_paused(disk_is_full);
    temp_file("new", "fresh");
    move("new", "dir/file");
    end_pause("before");
    await_pause("after");
    return run;
}

static const char *killed_half_way(void) {
    for (int disk_is_full = 0; disk_is_full <= 1; disk_is_full++) {
        process_stop(start_with_wrong_file(disk_is_full), SIGKILL);
        end_pause("after");
        sweep_again();
        expect_only("fresh");
    }
    return OK;
}

static const char *second_arrival(void) {
    for (int disk_is_full = 0; disk_is_full <= 1; disk_is_full++) {
        struct process *run = start_with_wrong_file(disk_is_full);
        temp_file("dir/file", "second");
        end_pause("after");
        expect_exit(run, 0, NULL);
        expect_contains("the message", run->err.data, ".sweep-aside-", NULL);
        expect_contains("the next message", sweep_again()->err.data, ".sweep-aside-", NULL);
        expect_text("the file", file_text(temp_path("dir/file")), "second", NULL);
        must(unlink(temp_path("dir/file")) == 0, "unlink");
        sweep_again();
        expect_only("fresh");
    }
    return OK;
}

static const char *full_disk(void) {
    struct process *run = start_paused(true);
    end_pause("before");
    end_pause("after");
    expect_exit(run, 0, NULL);
    expect_text("the folder", output_of("ls -A dir"), "", "it needs room to delete a file");
    return OK;
}

/* ---- Many files, and the output ---- */

/* The names are as long as a name may be. */
static void fill_folder(int files) {
    temp_folder("dir");
    for (int i = 0; i < files; i++)
        temp_file(format("dir/%0255d", i), "");
    let_files_age();
}

static int files_in(const char *folder) {
    return occurrences(output_of(format("ls -A %s", folder)), "\n");
}

/* With ticks this close, each pass overruns many of them. */
static const char *huge_folder(void) {
    fill_folder(1000);
    struct command command = SWEEP_ONCE("--count", "2", "--every", "0.000001");
    command.env = ARGS("IOLOOP_TRACE=1");
    struct process *run = process_run(command);
    expect_exit(run, 0, NULL);
    expect_number("the files listed in two passes", occurrences(run->out.data, "\n"), 2000, NULL);
    expect_number("the slices after the first of each pass",
                  occurrences(run->err.data, "sweep_slice (callback)"), 20,
                  "a pass must go back to the loop after every 100 entries");
    return OK;
}

static const char *no_record(void) {
    if (!file_exists("/dev/full"))
        skip("this machine has no /dev/full");
    fill_folder(20);
    struct command command = SWEEP_ONCE("--delete");
    command.output_path = "/dev/full";
    expect_refusal(command, 1, "cannot write output");
    expect_number("the files left", files_in("dir"), 19,
                  "it must stop when it cannot say what it deletes");
    expect_refusal(command, 1, "sweep: deleted 000");
    return OK;
}

enum { PIPE_FILLING_FILES = 400 };

/* Returns when sweep has filled a pipe that nobody reads yet. */
static struct process *start_on_full_pipe(int flags, int *reader) {
    int ends[2];
    fill_folder(PIPE_FILLING_FILES);
    must(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, flags) == 0, "pipe");
    struct command command = SWEEP_ONCE("--delete");
    command.output_fd = ends[1];
    struct process *run = process_start(command);
    WAIT_UNTIL(poll(&(struct pollfd){.fd = ends[1], .events = POLLOUT}, 1, 0) == 0,
               "the pipe to fill", NULL);
    close(ends[1]);
    *reader = ends[0];
    return run;
}

static int lines_from(int reader) {
    int lines = 0;
    char bytes[4096];
    for (ssize_t size; (size = read(reader, bytes, sizeof bytes - 1)) > 0;) {
        bytes[size] = '\0';
        lines += occurrences(bytes, "\n");
    }
    close(reader);
    return lines;
}

static const char *stopped_on_full_pipe(void) {
    int reader;
    struct process *run = start_on_full_pipe(0, &reader);
    process_stop(run, SIGTERM);
    expect_death_by(run, SIGTERM, NULL);
    expect_number("the files recorded or left", lines_from(reader) + files_in("dir"),
                  PIPE_FILLING_FILES, "it deletes when it has no room to say so");
    return OK;
}

static const char *non_blocking_pipe(void) {
    int reader;
    struct process *run = start_on_full_pipe(O_NONBLOCK, &reader);
    let_files_age(); /* time for a write to fail */
    expect_number("the lines", lines_from(reader), PIPE_FILLING_FILES, "EAGAIN is not an error");
    expect_exit(run, 0, NULL);
    return OK;
}

static const char *renamed_in_a_pass(void) {
    int reader;
    struct process *run = start_on_full_pipe(0, &reader);
    move("dir", "keep");
    int kept = files_in("keep");
    lines_from(reader);
    expect_exit(run, 0, NULL);
    expect_number("the files left", files_in("keep"), kept, "the pass must end at the rename");
    return OK;
}

#define SWEEP ON_STAGE(4, OK), .program = "sweep"

const struct scenario sweep[] = {
    {"sweep-usage", "a bad command line deletes nothing", command_line, SWEEP},
    {"only-old-files", "links, subfolders, new files and all outside DIR are left alone",
     only_old_files, SWEEP},
    {"just-arrived", "a file that mv, cp -p or tar has just brought is fresh", just_arrived, SWEEP},
    {"hard-links", "every old name of a file is deleted in one pass", hard_links, SWEEP},
    {"no-arrival-time", "it deletes nothing where mv does not set the change time", no_arrival_time,
     SWEEP},
    {"remade-folder", "each pass sweeps the folder that DIR names then", remade_folder, SWEEP},
    {"renamed-in-a-pass", "a pass ends when its folder is renamed", renamed_in_a_pass, SWEEP},
    {"planted-link", "a link put anywhere in DIR's path is not followed", planted_link, SWEEP},
    {"replaced-file", "a file that changes after the check survives", replaced_file, SWEEP},
    {"killed-half-way", "the next run puts back a file that was set aside", killed_half_way, SWEEP},
    {"second-arrival", "two fresh files of one name both survive", second_arrival, SWEEP},
    {"full-disk", "it deletes on a disk that has no room", full_disk, SWEEP},
    {"huge-folder", "a pass is done in slices, and passes never overlap", huge_folder, SWEEP},
    {"no-record", "it stops after one file if its output cannot be written", no_record, SWEEP},
    {"sweep-full-pipe", "SIGTERM ends it on a full pipe, with every file recorded",
     stopped_on_full_pipe, SWEEP},
    {"sweep-non-blocking", "a non-blocking pipe gets every line", non_blocking_pipe, SWEEP},
    {0},
};
