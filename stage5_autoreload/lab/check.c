/* The reloader's contract. These parts also run on the reference. */
#include "check_world.h"

#include "executable.h"
#include "start_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FAILED_STAT                                                                                \
    "a stamp is used after stat has failed. It fills nothing in then, so use all zeros"

static void set_mtime(const char *name, time_t when) {
    const struct timespec times[] = {{.tv_sec = 1}, {.tv_sec = when}};
    must(utimensat(AT_FDCWD, name, times, 0) == 0, "utimensat");
}

/* ---- Step 1 ---- */

static void notices(void) {
    open_world();
    for (const char *const *name = ARGS("a", "b"); *name; name++) {
        expect_case("a and b are watched, and nothing changes");
        start_afresh();
        run_checks(4);
        expect_no_reload("compare each file with its own first stamp, field by field");
        expect_case("a and b are watched, and %s grows", *name);
        edit(*name, "longer");
        run_checks(2);
        expect_reload_for(*name, "call periodic_start, look at every file, and copy each path");
    }
    expect_case("a is edited after autoreload_watch, and watched again, before autoreload_start");
    stop();
    watch("a");
    edit("a", "early");
    watch("a");
    start();
    run_checks(2);
    expect_reload_for("a", "take the first stamp in autoreload_watch, and never replace it");

    expect_case("300 files are watched after autoreload_start, and the last is created");
    start_afresh();
    for (int i = 1; i <= 300; i++)
        watch(format("file%d", i));
    run_checks(3);
    expect_no_reload(FAILED_STAT);
    edit("file300", "");
    run_checks(2);
    expect_reload_for("file300", "a file that was missing at first has changed when it appears");
    close_world();
}

static void small_changes(void) {
    open_world();
    for (int i = 1; i <= 3; i++) {
        expect_case("a is edited twice within a second, and keeps its size");
        edit("a", "0");
        start_afresh();
        edit("a", "1");
        run_checks(2);
        expect_reload_for("a", "compare times to the nanosecond: tv_sec and tv_nsec");
    }
    expect_case("a is edited, and its mtime is put back, as `cp -p` may do");
    set_mtime("a", 1000);
    start_afresh();
    edit("a", "2");
    set_mtime("a", 1000);
    run_checks(2);
    expect_reload_for("a", "compare st_ctim too");

    expect_case("an older file is renamed over a");
    edit("backup", "3");
    set_mtime("backup", 500);
    start_afresh();
    must(rename("backup", "a") == 0, "rename");
    run_checks(2);
    expect_reload_for("a", "call stat on the name each time, and ask `different?`, not `newer?`");

    expect_case("a symbolic link is watched, and the file that it leads to is edited");
    stop();
    must(symlink("b", "link") == 0, "symlink");
    watch("link");
    start();
    edit("b", "4");
    run_checks(2);
    expect_reload_for("link", "use stat, which follows links, and not lstat");

    expect_case("a is dated tomorrow, and is only read");
    set_mtime("a", time(NULL) + 86400);
    start_afresh();
    file_text("a");
    run_checks(4);
    expect_no_reload("reading changes st_atim, so do not compare that, or the whole struct");
    close_world();
}

static void paths(void) {
    open_world();
    expect_case("a is watched, and then the program moves to a folder with another a in it");
    start_afresh();
    must(chdir(temp_folder("elsewhere")) == 0, "chdir");
    edit("elsewhere/a", "another");
    run_checks(3);
    expect_no_reload("make the path absolute, with ioloop_path_from_here");
    edit("a", "1");
    run_checks(2);
    expect_reload_for("a", "keep the absolute path, and use it for every stat");
    expect_case("a path is too long");
    errno = 0;
    expect_errno("autoreload_watch", autoreload_watch(repeated("long/", PATH_MAX)) == -1,
                 ENAMETOOLONG, "if ioloop_path_from_here fails, return -1");
    close_world();
}

static void expect_refusal(char **argv, int64_t check_time, int error) {
    errno = 0;
    expect_errno("autoreload_start", autoreload_start(loop, argv, check_time) == -1, error,
                 "the given code of autoreload_start has been changed");
}

static void start_and_stop(void) {
    open_world();
    autoreload_stop();
    expect_refusal(NULL, CHECK_TIME, EINVAL);
    expect_refusal(arguments, 0, EINVAL);
    start_afresh();
    expect_refusal(arguments, CHECK_TIME, EBUSY);
    expect_case("the reloader is stopped, a is edited, and it is started with only b");
    stop();
    edit("a", "1");
    run_checks(3);
    watch("b");
    start();
    run_checks(3);
    expect_no_reload("stop_checking must free the periodic, and forget the files");

    expect_case("check_time is 2.5 s, and b is edited at once");
    stop();
    watch("b");
    int64_t check_time = 2500 * IOLOOP_MILLISECOND;
    expect_number("autoreload_start", autoreload_start(loop, arguments, check_time), 0, NULL);
    edit("b", "1");
    run_for(check_time - 1);
    expect_no_reload("the first check comes after check_time; is an old periodic still running?");
    run_for(check_time + 1);
    expect_reload_for("b", "give check_time to periodic_new as it is");
    close_world();
}

/* ---- Step 2 ---- */

static void expect_execv(const char *cause) {
    if (execs == 0)
        expect_failed("a call of execv", "none", cause);
}

static void cause_reload(void) {
    edit("a", "1");
    run_checks(2);
    expect_execv("restart must call execv");
}

static int kept;

static void expect_prepared(const char *path, char *const argv[]) {
    expect_text("the path given to execv", path, ioloop_executable_path(),
                "argv[0] may be only a name, and /proc/self/exe is the old program");
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        expect_text(format("argv[%zu] for execv", i), argv[i] ? argv[i] : "(NULL)",
                    arguments[i] ? arguments[i] : "(NULL)", "pass reloader.argv as it is");
    char folder[PATH_MAX];
    must(getcwd(folder, sizeof folder), "getcwd");
    expect_text("what a FILE has written by the time of execv", file_text(temp_path("output")),
                "buffered", "call fflush(NULL) first: it flushes every FILE");
    expect_text("the folder at execv", folder, ioloop_start_folder(),
                "chdir to ioloop_start_folder() first");
    expect_number("the flags of a kept descriptor at execv", fcntl(kept, F_GETFD), 0,
                  "call ioloop_handover_set_flags(0) first");
    expect_that(signal(SIGTERM, SIG_DFL) == SIG_DFL, "SIGTERM to have its default action at execv",
                "a handler", "call the given function `reload`, and never `restart` directly");
}

static void ignore_signal(int number) {
    (void)number;
}

static void keep_a_descriptor(void) {
    kept = open("/dev/null", O_RDONLY);
    must(kept >= 0 && autoreload_keep_fd("kept", kept) == 0, "autoreload_keep_fd");
}

static void prepares(void) {
    open_world();
    start_afresh();
    keep_a_descriptor();
    FILE *output = fopen("output", "w");
    must(output && fputs("buffered", output) >= 0, "write to a FILE");
    signal(SIGTERM, ignore_signal);
    inside_execv = expect_prepared;
    cause_reload();
    expect_that(signal(SIGTERM, SIG_DFL) == ignore_signal, "the handler for SIGTERM to be back",
                "another action", "the given function `reload` has been changed");
    fclose(output);
    close(kept);
    close_world();
}

static void failed_execv(void) {
    open_world();
    expect_case("execv fails with ETXTBSY");
    start_afresh();
    keep_a_descriptor();
    cause_reload();
    expect_text("the folder afterwards", folder_after_run, temp_dir(),
                "go back to where the program was");
    expect_number("the flags of a kept descriptor afterwards", fcntl(kept, F_GETFD), FD_CLOEXEC,
                  "call ioloop_handover_set_flags(FD_CLOEXEC)");
    expect_that(times_said(strerror(ETXTBSY)), "a message with execv's error", "none",
                "restart must return -1, with errno as execv set it");
    edit("b", "1");
    run_checks(10);
    int before = execs;
    run_checks(3);
    expect_number("the calls of execv in three more checks", execs - before, 3,
                  "keep the first stamps, and call reload once in each check");

    expect_case("the start folder has been deleted, and a is edited");
    start_afresh();
    close(kept);
    keep_a_descriptor();
    start_folder_is_gone = true;
    edit("a", "2");
    run_checks(2);
    expect_number("the calls of execv", execs, 0, "if chdir fails, restart must return -1");
    expect_number("the flags of a kept descriptor afterwards", fcntl(kept, F_GETFD), FD_CLOEXEC,
                  "set the flags to 0 only after the chdir has worked");
    close(kept);
    close_world();
}

/* ---- Step 3 ---- */

static void settles(void) {
    open_world();
    start_afresh();
    run_checks(3);
    expect_case("a is written again before each check, 20 times");
    for (int i = 0; i < 20; i++) {
        edit("a", format("%d", i));
        run_checks(1);
        expect_no_reload("wait until two checks in a row find the same stamp");
    }
    expect_case("then a is left alone for one more check");
    run_checks(1);
    expect_reload_for("a", "it has settled, and differs from its first stamp");
    close_world();
}

static void missing(void) {
    open_world();
    start_afresh();
    expect_case("a is deleted");
    must(unlink("a") == 0, "unlink");
    run_checks(5);
    expect_no_reload("a missing file is no reason to reload; or " FAILED_STAT);
    expect_case("then a comes back");
    edit("a", "back");
    run_checks(1);
    expect_no_reload("a file that has just appeared has not settled");
    run_checks(1);
    expect_reload_for("a", "go on watching a file that is missing");
    expect_case("a is edited, one check finds that, and then a is deleted");
    start_afresh();
    edit("a", "brief");
    run_checks(1);
    must(unlink("a") == 0, "unlink");
    run_checks(3);
    expect_no_reload(FAILED_STAT);
    edit("a", "back");
    for (const char *const *names = ARGS("a", "b", "a"); names[1]; names++) {
        expect_case("%s is deleted, and %s is edited", names[0], names[1]);
        start_afresh();
        must(unlink(names[0]) == 0, "unlink");
        edit(names[1], "1");
        run_checks(2);
        expect_reload_for(names[1], "one missing file must not hide a change in another");
    }
    close_world();
}

static void unstable(void) {
    open_world();
    for (const char *const *names = ARGS("a", "b", "a"); names[1]; names++) {
        expect_case("%s is edited once, and %s before every check", names[0], names[1]);
        start_afresh();
        edit(names[0], "once");
        for (int i = 0; i < 8 && execs == 0; i++) {
            edit(names[1], format("%d", i));
            run_checks(1);
        }
        expect_reload_for(names[0],
                          "a file that never settles may delay the others for five checks at most");
    }
    close_world();
}

static void says_once(void) {
    open_world();
    start_afresh();
    for (int edits = 1; edits <= 2; edits++) {
        expect_case("a has had %d edit(s), with 5 checks after each; execv always fails", edits);
        edit("a", "1");
        run_checks(1);
        expect_number("the reloads announced before a settles", times_said("; reloading"),
                      edits - 1, "wait until two checks in a row find the same stamp");
        run_checks(4);
        const char *cause = "clear `announced` and `complained` once for each new version";
        expect_number("the reloads announced", times_said("; reloading"), edits, cause);
        expect_number("the complaints", times_said("cannot reload"), edits, cause);
    }
    close_world();
}

/* ---- Step 4 ---- */

static void rebuilt(void) {
    open_world();
    has_library_without_file = true;
    for (const char *const *name = ARGS("program", "library"); *name; name++) {
        expect_case("the %s is rebuilt before the first check", *name);
        start_afresh();
        edit(*name, WHOLE " again");
        run_checks(2);
        expect_reload_for(*name,
                          times_said("no-file")
                              ? "ask ioloop_why_not_whole only about code that has changed"
                              : "in start_checking, watch a copy of each loaded file's path");
    }
    close_world();
}

static void half_written(void) {
    open_world();
    for (const char *const *name = ARGS("program", "library"); *name; name++) {
        expect_case("the %s, which autoreload_watch was given too, is cut short; a is edited",
                    *name);
        stop();
        watch(*name);
        watch("a");
        start();
        edit(*name, "half");
        edit("a", "1");
        run_checks(12);
        expect_no_reload("before any reload, ask ioloop_why_not_whole about all changed code");
        expect_number("the complaints that name the file and the reason",
                      times_said(format("/%s: it is cut short", *name)), 1,
                      "give the path and the reason to complain");
        expect_case("then the %s is deleted", *name);
        must(unlink(*name) == 0, "unlink");
        run_checks(3);
        expect_no_reload("code that has gone has changed, and is not whole");
        expect_case("then the %s is whole again", *name);
        edit(*name, WHOLE);
        run_checks(2);
        expect_execv("go on checking after a complaint");
        expect_case("the %s is deleted with no edit before that, and a is edited", *name);
        start_afresh();
        must(unlink(*name) == 0, "unlink");
        edit("a", "2");
        run_checks(4);
        expect_no_reload("code that has gone has changed; or " FAILED_STAT);
        edit(*name, WHOLE);
    }
    close_world();
}

static void busy_linker(void) {
    open_world();
    start_afresh();
    expect_case("a is edited once; the library looks whole, but changes before every check");
    edit("a", "1");
    for (int i = 0; i < 12; i++) {
        edit("library", format(WHOLE " %d", i));
        run_checks(1);
        expect_no_reload("no reload may come while any code has not settled");
    }
    run_checks(1);
    expect_execv("the library has settled now");
    close_world();
}

/* ---- Step 5 ---- */

static void holds(void) {
    open_world();
    expect_case("there are two holds, one from before autoreload_start, and a is edited");
    autoreload_hold();
    watch("a");
    start();
    autoreload_hold();
    edit("a", "1");
    run_checks(4);
    expect_no_reload("call reload only when there is no hold");
    expect_case("then one of the two holds is released");
    autoreload_release();
    run_checks(2);
    expect_no_reload("count the holds: a bool is not enough");
    expect_case("then the other is released");
    autoreload_release();
    expect_execv("reload inside the last release, and go on checking during a hold");
    close_world();
}

static void stray_releases(void) {
    open_world();
    expect_case("before autoreload_start: hold, release, release; after it: hold, and an edit");
    watch("a");
    autoreload_hold();
    autoreload_release();
    autoreload_release();
    start();
    autoreload_hold();
    edit("a", "1");
    run_checks(3);
    expect_no_reload("a release with no hold must not change the count");
    expect_case("then the reloader is stopped and started, and a is edited");
    start_afresh();
    edit("a", "2");
    run_checks(2);
    expect_execv("autoreload_stop must forget the holds: keep the count in `reloader`");
    expect_case("then there is a release with no hold");
    execs = 0;
    autoreload_release();
    expect_number("the calls of execv", execs, 0, "a release with no hold does nothing");
    close_world();
}

static void hold_through_an_edit(void) {
    start_afresh();
    autoreload_hold();
    edit("a", "1");
    run_checks(3);
}

static void fresh_stamps(void) {
    open_world();
    expect_case("a reload waits for a hold, and a is edited again just before the release");
    hold_through_an_edit();
    run_for(CHECK_TIME / 2); /* so that the release falls between two checks */
    edit("a", "2");
    autoreload_release();
    expect_no_reload("take new stamps in the last release: a has not settled");
    expect_case("then there is another hold and release, at once");
    autoreload_hold();
    autoreload_release();
    expect_no_reload("a release is not a check: no time has passed, so a has still not settled");
    expect_case("then there is one check, the first since that edit");
    run_checks(1);
    expect_no_reload("two checks must find the new stamp: do not store it in a release");
    run_checks(1);
    expect_execv("the reload must still come, once the file has settled");

    expect_case("a reload waits for a hold, and a is deleted just before the release");
    hold_through_an_edit();
    must(unlink("a") == 0, "unlink");
    autoreload_release();
    expect_no_reload("take new stamps in the last release: a is missing now");

    expect_case("a reload waits for a hold, and the loop is told to stop before the release");
    hold_through_an_edit();
    ioloop_stop(loop);
    autoreload_release();
    expect_number("the calls of execv", execs, 0, "call reload, and never restart directly");
    must(ioloop_start(loop) == 0, "ioloop_start");

    expect_case("a reload waits for a hold, and a new build begins just before the release");
    hold_through_an_edit();
    edit("program", "half");
    autoreload_release();
    expect_no_reload("look at the code again in the last release");
    close_world();
}

/* The model: for each of a and b, whether it is there, and how many checks have seen this version
 * (-1 if it is the first version). It leaves open only what the task leaves open. */
static void random_edits(void) {
    open_world();
    const char *const names[] = {"a", "b"};
    for (unsigned seed = first_seed(); seed < first_seed() + 100; seed++) {
        random_seed(seed);
        temp_file("a", "");
        temp_file("b", "");
        start_afresh();
        run_for(CHECK_TIME / 2); /* so that everything else happens between two checks */
        bool exists[] = {true, true};
        int checks[] = {-1, -1}, held = 0;
        for (const char *story = ""; execs == 0 && strlen(story) < 150;) {
            unsigned which = random_below(2), choice = random_below(9);
            bool may_reload = choice >= 5 || (choice == 4 && held > 0);
            const char *const verbs[] = {"edit", "edit", "delete", "hold", "release", "check"};
            story = format("%s %s%s%s", story, verbs[choice < 5 ? choice : 5],
                           choice < 3 ? "-" : "", choice < 3 ? names[which] : "");
            expect_case("in this order:%s", story);
            if (choice < 2) {
                temp_file(names[which], story); /* each version is longer than the last */
                checks[which] = 0;
                exists[which] = true;
            } else if (choice == 2) {
                checks[which] = unlink(names[which]) == 0 ? 0 : checks[which];
                exists[which] = false;
            } else if (choice == 3) {
                held++;
                autoreload_hold();
            } else if (choice == 4) {
                held -= held > 0;
                autoreload_release();
            } else {
                run_checks(1);
            }
            bool is_due = false, all_settled = true;
            for (int i = 0; i < 2; i++) {
                checks[i] += choice >= 5 && checks[i] >= 0;
                is_due |= exists[i] && checks[i] >= 2;
                all_settled &= checks[i] < 0 || checks[i] >= 2;
            }
            if (!may_reload || held > 0 || !is_due)
                expect_no_reload(
                    held > 0      ? "call reload only when there is no hold"
                    : !may_reload ? "only a check or the last release may reload"
                                  : "no file is there, changed, and found the same by two checks");
            else if (all_settled)
                expect_execv("a changed file has settled, and there is no hold");
        }
    }
    close_world();
}

/* ---- Step 6 ---- */

static void quiet(void) {
    open_world();
    int usual = dup(STDOUT_FILENO), output = temp_descriptor();
    start_afresh();
    edit("a", "1");
    must(usual >= 0 && dup2(output, STDOUT_FILENO) >= 0, "dup");
    run_checks(2);
    must(dup2(usual, STDOUT_FILENO) >= 0, "dup2");
    struct buffer printed = {0};
    file_catch_up(output, &printed);
    expect_text("what the reloader prints", buffer_text(&printed), "",
                "standard output belongs to the program: take out your printf");
    buffer_free(&printed);
    close(usual);
    close(output);
    close_world();
}

#define FREED "keep a copy of each path, and use nothing after stop_checking has freed it"

const struct part parts[] = {
    {"notices", notices, 2, "an edit to any watched file is noticed", NULL, FREED, .step = 1},
    {"small-changes", small_changes, 1, "every kind of edit is noticed, and reading is not", NULL,
     FREED, .step = 1},
    {"paths", paths, 1, "a relative path keeps its meaning", NULL,
     "a path can be longer than any buffer: let ioloop_path_from_here copy it", .step = 1},
    {"start-and-stop", start_and_stop, 1, "checks begin and end when they should", NULL, FREED,
     .step = 1},

    {"prepares", prepares, 2, "the program is made ready for execv", .step = 2},
    {"failed-execv", failed_execv, 2, "the program goes on if execv or chdir fails",
     "try execv once, and return", .step = 2},

    {"settles", settles, 2, "a file must stop changing first",
     "do not sleep; wait for the next check", .step = 3},
    {"missing", missing, 1, "a missing file is waited for", .step = 3},
    {"unstable", unstable, 1, "a file that keeps changing blocks no other", .step = 3},
    {"says-once", says_once, 1, "each message comes once for each edit", .step = 3},

    {"rebuilt", rebuilt, 2, "the program and its libraries are watched", NULL, FREED, .step = 4},
    {"half-written", half_written, 2, "half a program is never started", .step = 4},
    {"busy-linker", busy_linker, 1, "code that is still changing blocks every reload", .step = 4},

    {"holds", holds, 2, "a reload waits for the last release", .step = 5},
    {"stray-releases", stray_releases, 1, "the count of holds stays right", NULL,
     "before autoreload_start, reloader.loop is NULL", .step = 5},
    {"fresh-stamps", fresh_stamps, 1, "the last release looks at the files again", .step = 5},
    {"random-edits", random_edits, 1, "random edits and holds agree with a model", .step = 5},

    {"quiet", quiet, 1, "the reloader prints nothing of its own", .step = 6},
    {"monitor", NULL, 1, "stage 5's program reloads after an edit", .step = 6,
     .scenarios =
         "edit-before-first-check default-check-time quick-edits save-by-rename not-a-change"},
    {"monitor-settles", NULL, 1, "it waits for a file to settle", .step = 6, .needs_step = 3,
     .scenarios = "deleted-and-back restless-file spoilt-list"},
    {"monitor-rebuilt", NULL, 1, "it starts a new build, and never half of one", .step = 6,
     .needs_step = 4,
     .scenarios = "replaced-binary by-relative-path through-path through-symlink after-chdir "
                  "changed-library empty-binary truncated-binary unfilled-binary "
                  "not-yet-executable still-being-written"},
    {"monitor-holds", NULL, 1, "it finishes its round first", .step = 6, .needs_step = 5,
     .scenarios = "edited-list reload-waits-for-round twenty-reloads"},
    {0},
};
