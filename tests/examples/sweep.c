/* sweep: what it deletes, and above all what it does not. */
#include "client.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { HOUR = 3600 };

#define SWEEP_ONCE(...)                                                                            \
    EXAMPLE(temp_path("dir"), "--older-than", "3600", "--count", "1", __VA_ARGS__)

static const char *aged(const char *path, time_t age) {
    const struct timespec times[] = {{.tv_sec = time(NULL) - age}, {.tv_sec = time(NULL) - age}};
    must(utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0, "utimensat");
    return path;
}

static const char *old(const char *path) {
    return aged(path, (time_t)2 * HOUR);
}

static const char *link_to(const char *target, const char *name) {
    must(symlink(target, temp_path(name)) == 0, "symlink");
    return temp_path(name);
}

static const char *command_line(void) {
    const char *folder = temp_folder("dir"), *file = old(temp_file("dir/old", ""));
    expect_help();
    expect_refusal(EXAMPLE(folder, "--delete"), 2, "--older-than");
    expect_refusal(EXAMPLE("--older-than", "1"), 2, "DIR");
    expect_refusal(EXAMPLE(folder, folder, "--older-than", "1"), 2, "too many");
    expect_refusal(EXAMPLE(temp_path("absent"), "--older-than", "1"), 2, "absent");
    expect_refusal(EXAMPLE(file, "--older-than", "1", "--delete"), 2, file);
    for (const char *const *age = ARGS("-1", "0", "1,5", "7d", "nan", ""); *age; age++)
        expect_refusal(EXAMPLE(folder, "--delete", "--older-than", *age), 2, "--older-than");
    expect_refusal(SWEEP_ONCE("--count", "1.5"), 2, "--count");
    expect_true(file_exists(file), "nothing to be deleted", NULL);
    return OK;
}

static const char *only_old_files(void) {
    temp_folder("dir");
    temp_folder("dir/sub");
    temp_folder("outside");
    must(mkfifo(temp_path("dir/fifo"), 0666) == 0, "mkfifo");
    const char *doomed = old(temp_file("dir/old\n\033[2J", ""));
    const char *const spared[] = {
        temp_file("dir/new", ""),
        aged(temp_file("dir/nearly", ""), HOUR - 600),
        aged(temp_file("dir/future", ""), (time_t)-2 * HOUR),
        old(temp_file("dir/sub/old", "")),
        old(temp_path("dir/sub")),
        old(temp_folder("dir/empty")),
        old(temp_path("dir/fifo")),
        old(temp_file("beside", "")),
        old(temp_file("outside/old", "")),
        old(link_to("../outside/old", "dir/to-file")),
        old(link_to("../outside", "dir/to-folder")),
        old(link_to("nowhere", "dir/dangling")),
    };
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

/* Between passes, the folder's name comes to lead somewhere else. */
static const char *swapped_folder(void) {
    temp_folder("dir");
    temp_folder("outside");
    old(temp_file("dir/first", ""));
    const char *precious = old(temp_file("outside/precious", ""));
    struct process *run =
        process_start(EXAMPLE(temp_path("dir"), "--older-than=3600", "--every=0.01", "--delete"));
    process_await_out(run, "deleted first\n", 1, "the first pass is at once");
    must(rename(temp_path("dir"), temp_path("moved")) == 0, "rename");
    link_to("outside", "dir");
    must(rename(old(temp_file("second", "")), temp_path("moved/second")) == 0, "rename");
    process_await_out(run, "deleted second\n", 1, "each pass reads the folder from its start");
    process_stop(run, SIGTERM);
    expect_death_by(run, SIGTERM, NULL);
    expect_true(file_exists(precious), "a file outside to be left alone", NULL);
    return OK;
}

static void fill_folder(int files) {
    temp_folder("dir");
    for (int i = 0; i < files; i++)
        old(temp_file(format("dir/%d", i), ""));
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
    fill_folder(300);
    struct command command = SWEEP_ONCE("--delete");
    command.output_path = "/dev/full";
    expect_refusal(command, 1, "cannot write output");
    expect_between("the files left", occurrences(process_run(SWEEP_ONCE(NULL))->out.data, "\n"),
                   200, 300, "it must stop when it cannot say what it deletes");
    return OK;
}

#define SWEEP ON_STAGE(4, OK), .program = "sweep"

const struct scenario sweep[] = {
    {"sweep-usage", "a bad command line deletes nothing", command_line, SWEEP},
    {"only-old-files", "links, subfolders, new files and all outside DIR are left alone",
     only_old_files, SWEEP},
    {"swapped-folder", "a link put in DIR's place is not followed", swapped_folder, SWEEP},
    {"huge-folder", "a pass is done in slices, and passes never overlap", huge_folder, SWEEP},
    {"no-record", "it stops if its output cannot be written", no_record, SWEEP},
    {0},
};
