/* Which changes to a file make a monitor reload, and what a reload keeps. */
#include "monitor.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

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
static bool write_log_and_look(const char *log, struct process *run) {
    static char digit;
    edit_in_place(log, (char)('0' + digit));
    digit = (char)((digit + 1) % 10);
    return process_is_running(run) && strstr(run->out.data, "/new\n");
}

static const char *restless_file(void) {
    const char *log = temp_file("log", "0");
    struct process *run = start_monitor(
        monitor(ARGS("--check-time", "0.1", "--watch", log, "--urls", save_list("/old"))));
    write_log_and_look(log, run);
    save_list("/new");
    WAIT_UNTIL(write_log_and_look(log, run), "a reload for the list",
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
    {"restless-file", "a file that keeps changing does not block a reload for another",
     restless_file, FROM_STAGE_5(OK)},
    {"reload-waits-for-round", "a reload waits for the round, and restarts --count",
     reload_waits_for_round, FROM_STAGE_5(OK)},
    {"spoilt-list", "an empty, wrong or unreadable list is reported and survived", spoilt_list,
     FROM_STAGE_5(OK)},
    {"twenty-reloads", "no descriptor gained, no output lost, and SIGTERM still works",
     twenty_reloads, FROM_STAGE_5(OK)},
    {0},
};
