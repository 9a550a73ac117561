/* The reloader's contract. These parts also run on the reference. The files are real. The clock is
 * fake, execv always fails, and the "code" is two small text files, `program` and `library`. */
#include "autoreload.h"

#include "executable.h"
#include "image.h"
#include "part.h"
#include "start_folder.h"
#include "whole_file.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CHECK_TIME (50 * IOLOOP_MILLISECOND)
#define WHOLE "whole" /* code is whole if it starts with this */
#define FAILED_STAT                                                                                \
    "a stamp is used after stat has failed. It fills nothing in then, so use all zeros"

static struct ioloop *loop;
static char *arguments[] = {(char[]){"short-name"}, (char[]){"--watch"}, (char[]){"a b"}, NULL};
static int descriptors_before;
static char folder_after_run[PATH_MAX]; /* where the program was when the loop last stopped */

/* Since the last stop: what the check has done, what the reloader has printed, and its execvs. */
static const char *history = "", *said = "";
static int execs;

static const char *deleted = ""; /* the name of the latest file that was deleted */
static struct stat deleted_stamp;

/* A part may set these. On macOS, most of the system's own libraries have no file. */
static void (*inside_execv)(const char *path, char *const argv[]);
static bool has_library_without_file, start_folder_is_gone;

/* ---- Stubs for what the reloader calls. lab.cmake sends some calls to check_NAME. ---- */

int check_execv(const char *path, char *const argv[]);
const char *check_ioloop_start_folder(void);
#ifdef __APPLE__ /* <sys/stat.h> gives the name a suffix on Intel */
int check_stat(const char *path, struct stat *info) __DARWIN_INODE64(check_stat);
#else
int check_stat(const char *path, struct stat *info);
#endif
int check_timespec_get(struct timespec *date, int base);
int check_fputc(int byte, FILE *stream);
int check_fprintf(FILE *stream, const char *pattern, ...) PRINTF_LIKE(2, 3);

int check_execv(const char *path, char *const argv[]) {
    execs++;
    if (inside_execv)
        inside_execv(path, argv);
    errno = ETXTBSY;
    return -1;
}

/* Anything else that the learner prints goes where it was meant to. */
int check_fprintf(FILE *stream, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    const char *text = vformat(pattern, values);
    va_end(values);
    bool is_mid_line = *said && !ends_with(said, "\n");
    if (stream == stderr && (is_mid_line || starts_with(text, "autoreload: ")))
        said = format("%s%s", said, text);
    else
        fputs(text, stream);
    return (int)strlen(text);
}

int check_fputc(int byte, FILE *stream) {
    check_fprintf(stream, "%c", byte);
    return byte;
}

/* A stat that fails fills nothing in, so a variable with no value keeps whatever was in its memory.
 * Here the compiler or ASan has filled that memory with a pattern, which is replaced by what a real
 * program might find: the stamp of the file just deleted, or else junk that changes now and then.
 */
int check_stat(const char *path, struct stat *info) {
    if (stat(path, info) == 0)
        return 0;
    uint32_t words[sizeof *info / sizeof(uint32_t)], old[COUNT_OF(words)];
    uint32_t junk = S_IFREG + 0x10000 * (uint32_t)(ioloop_time(loop) / (2 * CHECK_TIME));
    bool was_deleted = strcmp(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, deleted) == 0;
    memcpy(words, info, sizeof words);
    memcpy(old, &deleted_stamp, sizeof old);
    for (size_t i = 0; i < COUNT_OF(words); i++) { /* no branch on a word, for Valgrind's sake */
        uint32_t is_pattern =
            (words[i] == 0xfefefefe) | (words[i] == 0xaaaaaaaa) | (words[i] == 0xbebebebe);
        words[i] += ((was_deleted ? old[i] : junk) - words[i]) * is_pattern;
    }
    memcpy(info, words, sizeof words);
    return -1;
}

/* For the reference, which goes by a file's age. At this date, every change has just been made. */
int check_timespec_get(struct timespec *date, int base) {
    *date = (struct timespec){0};
    return base;
}

const char *check_ioloop_start_folder(void) {
    return start_folder_is_gone ? temp_path("gone") : ioloop_start_folder();
}

const char *ioloop_executable_path(void) {
    return temp_path("program");
}

int ioloop_each_loaded_file(loaded_file_visitor *visit, void *arg) {
    for (const char *const *name =
             ARGS("program", "library", has_library_without_file ? "no-file" : NULL);
         *name; name++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s", temp_path(*name));
        if (visit(&(struct loaded_file){.path = path}, arg) < 0)
            return -1;
    }
    return 0;
}

bool ioloop_was_replaced(const struct loaded_file *file) {
    (void)file;
    return false;
}

const char *ioloop_why_not_whole(const char *path) {
    if (!file_exists(path))
        return "it is missing";
    return starts_with(file_text(path), WHOLE) ? NULL : "it is cut short";
}

/* ---- Actions ---- */

static void open_world(void) {
    must(chdir(temp_dir()) == 0, "chdir");
    for (const char *const *name = ARGS("a", "b", "program", "library"); *name; name++)
        temp_file(*name, WHOLE);
    descriptors_before = count_open_descriptors();
    must((loop = ioloop_instance()) != NULL, "ioloop_instance");
}

static void close_world(void) {
    autoreload_stop();
    ioloop_close(loop);
    expect_no_new_descriptors(descriptors_before);
}

static void watch(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", name);
    expect_number("the result of autoreload_watch", autoreload_watch(path), 0,
                  "it must add the file to a list that has no limit, even if the file is missing, "
                  "and return 0");
    memset(path, '?', strlen(path));
}

static void stop_loop(void *arg) {
    ioloop_stop(arg);
}

static void stop_in_next_turn(void *arg) {
    must(ioloop_add_callback(loop, stop_loop, arg) == 0, "ioloop_add_callback");
}

/* It returns to the folder, so that a mistake in step 2 does not upset the parts of step 1. */
static void run_for(int64_t time) {
    char folder[PATH_MAX];
    must(getcwd(folder, sizeof folder), "getcwd");
    must(ioloop_call_later(loop, time, stop_in_next_turn, loop) && ioloop_start(loop) == 0,
         "run the loop");
    must(getcwd(folder_after_run, PATH_MAX) && chdir(folder) == 0, "chdir");
}

static long long ctime_of(const char *path) {
    struct stat info;
    if (stat(path, &info) < 0)
        return 0;
    return info.st_ctim.tv_sec * IOLOOP_SECOND + info.st_ctim.tv_nsec;
}

/* Writes a file in place. It makes sure that the ctime moves, however coarse the system's is. */
static void overwrite(const char *path, const char *text) {
    long long before = ctime_of(path);
    WAIT_UNTIL((file_write(path, text, strlen(text)), ctime_of(path) != before),
               "the file's ctime to move", NULL);
}

static void delete_file(const char *name) {
    if (stat(name, &deleted_stamp) == 0)
        must(unlink(name) == 0, "unlink");
    deleted = name;
}

static void act(const char *verb, const char *object) {
    static size_t growth;
    if (strcmp(verb, "watch") == 0)
        watch(object);
    else if (strcmp(verb, "start") == 0)
        expect_number("the result of autoreload_start",
                      autoreload_start(loop, arguments, CHECK_TIME), 0,
                      "start_checking must start a periodic, and return 0");
    else if (strcmp(verb, "stop") == 0)
        autoreload_stop();
    else if (strcmp(verb, "hold") == 0)
        autoreload_hold();
    else if (strcmp(verb, "release") == 0)
        autoreload_release();
    else if (strcmp(verb, "check") == 0) /* the loop stops just after the last of these checks */
        run_for((object ? strtol(object + 1, NULL, 10) : 1) * CHECK_TIME);
    else if (strcmp(verb, "pause") == 0) /* so that what follows falls between two checks */
        run_for(CHECK_TIME / 2);
    else if (strcmp(verb, "edit") == 0) /* it keeps the size */
        overwrite(temp_path(object), WHOLE);
    else if (strcmp(verb, "grow") == 0)
        temp_file(object, format(WHOLE "%s", repeated("+", ++growth)));
    else if (strcmp(verb, "truncate") == 0)
        overwrite(temp_path(object), "half");
    else if (strcmp(verb, "delete") == 0)
        delete_file(object);
    else
        call_failed(verb);
}

/* Does actions such as "edit a, check x2". A failure lists those done since the last stop. */
static void play(const char *actions) {
    for (size_t size; (size = strcspn(actions, ",")) > 0; actions += strspn(actions, ", ")) {
        const char *action = format("%.*s", (int)size, actions);
        actions += size;
        if (strcmp(action, "stop") == 0) {
            history = said = "";
            execs = 0;
        }
        history = format("%s%s%s", history, *history ? ", " : "", action);
        expect_case("in this order: %s", history);
        struct args words = words_of(action);
        act(words.items[0], words.items[1]);
    }
}

#define AFRESH "stop, watch a, watch b, start, "

/* ---- Expectations. Each plays its actions first. ---- */

static int times_said(const char *text) {
    return occurrences(said, text);
}

/* The messages, without the long name of the temporary folder. */
static const char *quoted_messages(void) {
    const char *text = replaced(said, temp_dir(), "...");
    return escaped(text, strlen(text));
}

/* This goes by the message of the given function `reload`, so it works before step 2. */
static void expect_reload_for(const char *name, const char *actions, const char *cause) {
    play(actions);
    if (!times_said(format("/%s changed; reloading", name)))
        expect_failed(format("a call of reload, with the absolute path of %s", name),
                      *said ? quoted_messages() : "no call of reload", cause);
}

static void expect_no_reload(const char *actions, const char *cause) {
    play(actions);
    if (execs > 0 || times_said("; reloading"))
        expect_failed("no reload", quoted_messages(), cause);
}

static void expect_execv(const char *actions, const char *cause) {
    play(actions);
    expect_that(execs > 0, "a call of execv", "none", cause);
}

/* ---- Step 1 ---- */

static void notices(void) {
    const char *every = "call periodic_start, look at every file, and copy each path";
    open_world();
    for (const char *const *name = ARGS("a", "b"); *name; name++) {
        expect_no_reload(AFRESH "check x4", "compare each file with its own first stamp");
        expect_reload_for(*name, format("grow %s, check x2", *name), every);
    }
    expect_reload_for("a", "stop, watch a, grow a, watch a, start, check x2",
                      "take the first stamp in autoreload_watch, and never replace it");
    play(AFRESH);
    for (int i = 1; i < 300; i++)
        watch(format("missing%d", i));
    expect_no_reload("watch missing300, check x3", FAILED_STAT);
    expect_reload_for("missing300", "edit missing300, check x2",
                      "a file that was missing at first has changed when it appears");
    close_world();
}

static void set_mtime(const char *name, time_t when) {
    const struct timespec times[] = {{.tv_sec = 1}, {.tv_sec = when}};
    must(utimensat(AT_FDCWD, name, times, 0) == 0, "utimensat");
}

/* Two checks follow a change that `what` describes. */
static void expect_noticed(const char *name, const char *what, const char *cause) {
    history = format("%s, %s", history, what);
    expect_reload_for(name, "check x2", cause);
}

static void small_changes(void) {
    open_world();
    for (int i = 1; i <= 3; i++)
        expect_reload_for("a", "edit a, " AFRESH "edit a, check x2",
                          "the edit kept the size, so compare times: tv_sec and tv_nsec");
    set_mtime("a", 1000);
    play(AFRESH "edit a");
    set_mtime("a", 1000);
    expect_noticed("a", "put its mtime back as `cp -p` may do", "compare st_ctim too");

    play("edit backup");
    set_mtime("backup", 500);
    play(AFRESH);
    must(rename("backup", "a") == 0, "rename");
    expect_noticed("a", "rename an older file over a",
                   "call stat on the name each time, and ask `different?`, not `newer?`");

    must(symlink("b", "link-to-b") == 0, "symlink");
    expect_reload_for("link-to-b", "stop, watch link-to-b, start, edit b, check x2",
                      "use stat, which follows symbolic links, and not lstat");

    set_mtime("a", time(NULL) + 86400);
    play(AFRESH);
    file_text("a");
    history = format("%s, read a (which is dated tomorrow)", history);
    expect_no_reload("check x4", "do not compare st_atim, the whole struct or the time of day");
    close_world();
}

static void paths(void) {
    open_world();
    play(AFRESH);
    must(chdir(temp_folder("elsewhere")) == 0, "chdir");
    history = format("%s, chdir elsewhere", history);
    expect_no_reload("edit elsewhere/a, check x3",
                     "make the path absolute, with ioloop_path_from_here");
    expect_reload_for("a", "grow a, check x2", "keep the absolute path, and use it for every stat");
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
    play("stop");
    expect_refusal(NULL, CHECK_TIME, EINVAL);
    expect_refusal(arguments, 0, EINVAL);
    play(AFRESH);
    expect_refusal(arguments, CHECK_TIME, EBUSY);
    expect_no_reload("stop, grow a, check x3, watch b, start, check x3",
                     "stop_checking must free the periodic, and forget the files");

    int64_t check_time = 2500 * IOLOOP_MILLISECOND;
    play("stop, watch b");
    expect_number("autoreload_start", autoreload_start(loop, arguments, check_time), 0, NULL);
    play("grow b");
    expect_case("check_time is 2.5 s, and b is edited at once");
    run_for(check_time - 1);
    expect_no_reload("", "the first check comes after check_time; is an old periodic running?");
    run_for(check_time + 1);
    expect_reload_for("b", "", "give check_time to periodic_new as it is");
    close_world();
}

/* ---- Step 2 ---- */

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
    play(AFRESH);
    keep_a_descriptor();
    FILE *output = fopen("output", "w");
    must(output && fputs("buffered", output) >= 0, "write to a FILE");
    signal(SIGTERM, ignore_signal);
    inside_execv = expect_prepared;
    expect_execv("grow a, check x2", "restart must call execv");
    expect_that(signal(SIGTERM, SIG_DFL) == ignore_signal, "the handler for SIGTERM to be back",
                "another action", "the given function `reload` has been changed");
    fclose(output);
    close(kept);
    close_world();
}

static void failed_execv(void) {
    open_world();
    play(AFRESH);
    keep_a_descriptor();
    expect_execv("grow a, check x2", "restart must call execv");
    expect_text("the folder after a failed execv", folder_after_run, temp_dir(),
                "go back to where the program was");
    expect_number("the flags of a kept descriptor afterwards", fcntl(kept, F_GETFD), FD_CLOEXEC,
                  "call ioloop_handover_set_flags(FD_CLOEXEC)");
    expect_that(times_said(strerror(ETXTBSY)), "a message with execv's error", "none",
                "restart must return -1, with errno as execv set it");
    play("grow b, check x10");
    int before = execs;
    play("check x3");
    expect_number("the calls of execv in three more checks", execs - before, 3,
                  "keep the first stamps, and call reload once in each check");

    play(AFRESH);
    close(kept);
    keep_a_descriptor();
    start_folder_is_gone = true;
    history = format("%s, delete the start folder", history);
    play("grow a, check x2");
    expect_number("the calls of execv", execs, 0, "if chdir fails, restart must return -1");
    expect_number("the flags of a kept descriptor afterwards", fcntl(kept, F_GETFD), FD_CLOEXEC,
                  "set the flags to 0 only after the chdir has worked");
    close(kept);
    close_world();
}

/* ---- Step 3 ---- */

#define TWO_CHECKS "wait until two checks in a row find the same stamp"

static void settles(void) {
    open_world();
    play(AFRESH "check x3");
    for (int i = 0; i < 20; i++)
        expect_no_reload("edit a, check", TWO_CHECKS);
    expect_reload_for("a", "check", "it has settled, and differs from its first stamp");
    close_world();
}

static void missing(void) {
    const char *hidden = "one missing file must not hide a change in another";
    open_world();
    expect_no_reload(AFRESH "delete a, check x5",
                     "a missing file is no reason to reload; or " FAILED_STAT);
    expect_no_reload("edit a, check", "a file that has just appeared has not settled");
    expect_reload_for("a", "check", "go on watching a file that is missing");
    expect_no_reload(AFRESH "edit a, check, delete a, check x3", FAILED_STAT);
    expect_reload_for("b", "edit a, " AFRESH "delete a, edit b, check x2", hidden);
    expect_reload_for("a", "edit a, " AFRESH "delete b, edit a, check x2", hidden);
    close_world();
}

static void unstable(void) {
    open_world();
    for (const char *const *names = ARGS("a", "b", "a"); names[1]; names++)
        expect_reload_for(names[0],
                          format(AFRESH "edit %s, %s", names[0],
                                 repeated(format("edit %s, check, ", names[1]), 8)),
                          "a file that never settles may delay the others for five checks at most");
    close_world();
}

static void says_once(void) {
    const char *cause =
        "clear `announced` and `complained` once for each new version; or " FAILED_STAT;
    open_world();
    play(AFRESH "watch missing");
    for (int edits = 1; edits <= 2; edits++) {
        play("edit a, check");
        expect_number("the reloads announced", times_said("; reloading"), edits - 1, TWO_CHECKS);
        play("check x4");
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
        play(format(AFRESH "grow %s, check x2", *name));
        expect_reload_for(
            *name, "",
            times_said("no-file")
                ? "ask ioloop_why_not_whole only about code that has changed; or " FAILED_STAT
                : "in start_checking, watch a copy of each loaded file's path");
    }
    close_world();
}

static void half_written(void) {
    const char *gone = "code that has gone has changed, and is not whole; or " FAILED_STAT;
    open_world();
    for (const char *const *name = ARGS("program", "library"); *name; name++) {
        expect_no_reload(
            format("stop, watch %s, watch a, start, truncate %s, edit a, check x12", *name, *name),
            "before any reload, ask ioloop_why_not_whole about all changed code");
        expect_number("the complaints that name the file and the reason",
                      times_said(format("/%s: it is cut short", *name)), 1,
                      "give the path and the reason to complain");
        expect_no_reload(format("delete %s, check x3", *name), gone);
        expect_execv(format("edit %s, check x2", *name), "go on checking after a complaint");
        expect_no_reload(format(AFRESH "delete %s, edit a, check x4", *name), gone);
        act("edit", *name);
    }
    close_world();
}

static void busy_linker(void) {
    open_world();
    play(AFRESH "edit a");
    for (int i = 0; i < 12; i++)
        expect_no_reload("edit library, check", "no reload may come until all code has settled");
    expect_execv("check", "the library has settled now");
    close_world();
}

/* ---- Step 5 ---- */

#define NO_HOLD "call reload only when there is no hold"

static void holds(void) {
    open_world();
    expect_no_reload("hold, watch a, start, hold, edit a, check x4", NO_HOLD);
    expect_no_reload("release, check x2", "count the holds: a bool is not enough");
    expect_execv("release", "reload inside the last release, and go on checking during a hold");
    close_world();
}

static void stray_releases(void) {
    open_world();
    expect_no_reload("watch a, hold, release, release, start, hold, edit a, check x3",
                     "a release with no hold must not change the count");
    expect_execv(AFRESH "edit a, check x2",
                 "autoreload_stop must forget the holds: keep the count in `reloader`");
    execs = 0;
    play("release");
    expect_number("its calls of execv", execs, 0, "a release with no hold does nothing");
    close_world();
}

#define HELD AFRESH "hold, edit a, check x3, " /* so a reload waits for the release */

static void fresh_stamps(void) {
    open_world();
    expect_no_reload(HELD "pause, edit a, release", "take new stamps in the last release");
    expect_no_reload("hold, release", "a release is not a check, so a has still not settled");
    expect_no_reload("check", "two checks must find the new stamp: do not store it in a release");
    expect_execv("check", "the reload must still come, once the file has settled");
    expect_no_reload(HELD "delete a, release",
                     "take new stamps in the last release; or " FAILED_STAT);

    play(HELD);
    ioloop_stop(loop);
    play("release");
    expect_number("the calls of execv, with an ioloop_stop before the release,", execs, 0,
                  "call reload, and never restart directly");
    must(ioloop_start(loop) == 0, "ioloop_start");

    expect_no_reload(HELD "truncate program, release", "look at the code again in that release");
    close_world();
}

/* The model: for each of a and b, whether it is there, and how many checks have seen this version
 * (-1 if it is the first version). It leaves open only what the task leaves open. */
static void follow_model(void) {
    bool exists[] = {true, true};
    int checks[] = {-1, -1}, held = 0;
    play("grow a, grow b, " AFRESH "pause");
    for (int left = 22; left > 0 && execs == 0; left--) {
        unsigned which = random_below(2), choice = random_below(9);
        bool is_check = choice >= 5, may_reload = is_check || (choice == 4 && held > 0);
        if (choice < 3) {
            play(format("%s %s", choice < 2 ? "grow" : "delete", which ? "b" : "a"));
            checks[which] = choice < 2 || exists[which] ? 0 : checks[which];
            exists[which] = choice < 2;
        } else {
            play(is_check ? "check" : choice == 3 ? "hold" : "release");
            held += (choice == 3) - (choice == 4 && held > 0);
        }
        bool is_due = false, all_settled = true;
        for (int i = 0; i < 2; i++) {
            checks[i] += is_check && checks[i] >= 0;
            is_due |= exists[i] && checks[i] >= 2;
            all_settled &= checks[i] < 0 || checks[i] >= 2;
        }
        if (held > 0 || !may_reload)
            expect_no_reload("", held ? NO_HOLD : "only a check or the last release may reload");
        else if (!is_due)
            expect_no_reload("", "no file is there, changed, and found the same by two checks");
        else if (all_settled)
            expect_execv("", "a changed file has settled, and there is no hold");
    }
}

static void random_edits(void) {
    open_world();
    for (unsigned seed = first_seed(); seed < first_seed() + 100; seed++) {
        random_seed(seed);
        follow_model();
    }
    close_world();
}

/* ---- Step 6 ---- */

static void quiet(void) {
    open_world();
    int usual = dup(STDOUT_FILENO), output = temp_descriptor();
    play(AFRESH "grow a");
    must(usual >= 0 && dup2(output, STDOUT_FILENO) >= 0, "dup");
    play("check x2");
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
     .scenarios = "deleted-and-back unsettled-file spoilt-list"},
    {"monitor-rebuilt", NULL, 1, "it starts a new build, and never half of one", .step = 6,
     .needs_step = 4,
     .scenarios = "replaced-binary by-relative-path through-path through-symlink after-chdir "
                  "changed-library empty-binary truncated-binary unfilled-binary "
                  "not-yet-executable still-being-written"},
    {"monitor-holds", NULL, 1, "it finishes its round first", .step = 6, .needs_step = 5,
     .scenarios = "edited-list reload-waits-for-round twenty-reloads"},
    {0},
};
