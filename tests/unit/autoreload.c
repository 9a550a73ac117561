/* What the reference's reloader does beyond the contract that lab 5's parts test: settling by the
 * clock, hooks, the listener and kept descriptors. Three of the reloader's calls come to the stubs
 * here: execv fails, timespec_get gives the test's date, and strcmp counts comparisons. */
#include "autoreload.h"
#include "changes.h"
#include "fake_time.h"
#include "handover.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum { CHECK_TIME = 10 };

static char **arguments;
static char file[PATH_MAX], other[PATH_MAX + 8];
static struct timespec date; /* at 0, every change seems to have been made just now */
static size_t comparisons;
static void (*inside_execv)(void);

int stub_execv(const char *path, char *const argv[]) {
    CHECK(path[0] == '/' && argv == arguments);
    note_time(TEXT("execv"));
    if (inside_execv)
        inside_execv();
    errno = ETXTBSY;
    return -1;
}

int stub_timespec_get(struct timespec *ts, int base) {
    *ts = date;
    return base;
}

int stub_strcmp(const char *s1, const char *s2) {
    comparisons++;
    size_t i = 0;
    while (s1[i] && s1[i] == s2[i])
        i++;
    return (unsigned char)s1[i] - (unsigned char)s2[i];
}

/* Edits `path`, or `file` if that is NULL. It gives the file a new mtime, since the real clock may
 * not have ticked since the last edit. */
static void edit(void *path) {
    static long edits;
    int fd = open(path ? path : file, O_WRONLY | O_CREAT, 0600);
    const struct timespec times[] = {{.tv_sec = 1}, {.tv_sec = 2 * ++edits}};
    CHECK(fd >= 0 && futimens(fd, times) == 0 && close(fd) == 0);
}

static void set_up(void) {
    const char *folder = getenv("TMPDIR");
    snprintf(file, sizeof file, "%s/ioloop-test-XXXXXX", folder && *folder ? folder : "/tmp");
    CHECK(close(mkstemp(file)) == 0);
    snprintf(other, sizeof other, "%s-other", file);
    date = (struct timespec){0};
    inside_execv = NULL;
    capture_stderr();
    open_loop_at_zero();
    CHECK_EQUAL(autoreload_watch(file), 0);
    CHECK_EQUAL(autoreload_start(loop, arguments, CHECK_TIME), 0);
}

static void tear_down(void) {
    autoreload_stop();
    close_loop();
    captured_stderr();
    unlink(file);
    unlink(other);
}

/* The checks are 500 ms apart. The first finds an edit that is `age` ms old. `edited_next`, if it
 * is not NULL, is edited 50 ms later. */
static void check_reload_time(long age, char *edited_next, const char *expected) {
    struct stat info;
    autoreload_stop();
    CHECK(autoreload_watch(file) == 0 && autoreload_watch(other) == 0);
    CHECK_EQUAL(autoreload_start(loop, arguments, 500 * IOLOOP_MILLISECOND), 0);
    edit(NULL);
    CHECK_EQUAL(stat(file, &info), 0);
    long ns = info.st_ctim.tv_nsec + age * 1000000;
    if (age > 0)
        date = (struct timespec){info.st_ctim.tv_sec + ns / 1000000000, ns % 1000000000};
    CHECK(!edited_next || ioloop_add_timeout(loop, 550 * IOLOOP_MILLISECOND, edit, edited_next));
    run_until(900 * IOLOOP_MILLISECOND);
    CHECK_TEXT(notes(), expected);
}

static void a_settled_change_reloads_at_the_check_that_finds_it(void) {
    check_reload_time(100, NULL, "execv@500000000");
}

static void a_fresh_change_waits_only_for_the_rest_of_its_time(void) {
    check_reload_time(30, NULL, "execv@570000000");
}

static void a_change_must_settle_first(void) {
    check_reload_time(0, file, "execv@700000000");
}

static void several_saves_give_one_reload(void) {
    check_reload_time(0, other, "execv@700000000");
}

static void keep_editing(void *path) {
    edit(path);
    CHECK(ioloop_call_later(loop, 3, keep_editing, path));
}

static void an_unstable_file_is_reported_once_and_blocks_no_other(void) {
    CHECK_EQUAL(autoreload_watch(other), 0);
    keep_editing(other);
    run_until(205);
    CHECK_TEXT(notes(), "");
    edit(NULL);
    run_until(235);
    CHECK_TEXT(notes(), "execv@220 execv@230");
    const char *said = captured_stderr(), *report = strstr(said, "-other keeps changing");
    const char *complaint = strstr(said, "cannot reload");
    capture_stderr();
    CHECK(report && !strstr(report + 1, "-other keeps changing"));
    CHECK(complaint && !strstr(complaint + 1, "cannot reload"));
}

static void watching_costs_the_same_for_each_of_many_files(void) {
    enum { FILES = 3000 };
    struct changes list = {0};
    comparisons = 0;
    for (int i = 0; i < 2 * FILES; i++) {
        char path[sizeof other + 16];
        snprintf(path, sizeof path, "%s/%d", other, i % FILES);
        CHECK_EQUAL(ioloop_changes_watch(&list, path), 0);
    }
    CHECK_EQUAL(list.count, FILES);
    CHECK_EQUAL(ioloop_changes_watch_code(&list), 0);
    CHECK(comparisons < (size_t)10 * FILES);
    ioloop_changes_free(&list);
}

static void a_failed_execv_is_tried_again_and_reported_once(void) {
    CHECK_EQUAL(autoreload_add_hook(note_text, TEXT("a")), 0);
    CHECK_EQUAL(autoreload_add_hook(note_text, TEXT("b")), 0);
    edit(NULL);
    run_until(35);
    CHECK_TEXT(notes(), "a b execv@20 a b execv@30");
    const char *said = captured_stderr(), *complaint = strstr(said, "cannot reload");
    capture_stderr();
    CHECK(complaint && !strstr(complaint + 1, "cannot reload") && !strstr(complaint, "changed"));
}

static void tell_pending(bool pending, void *arg) {
    (void)arg;
    note_time(TEXT(pending ? "pending" : "off"));
}

static void holds_put_it_off_until_the_last_release(void) {
    autoreload_set_listener(tell_pending, NULL);
    autoreload_release(); /* one too many is harmless */
    autoreload_hold();
    autoreload_hold();
    edit(NULL);
    run_until(33);
    autoreload_release();
    run_until(44);
    autoreload_release();
    CHECK_TEXT(notes(), "pending@20 execv@44 off@44");
}

static void an_edit_during_a_hold_must_settle_too(void) {
    autoreload_hold();
    edit(NULL);
    run_until(25);
    edit(NULL);
    autoreload_release();
    run_until(38);
    CHECK_TEXT(notes(), "execv@35");
}

static void stop_reloading(void *arg) {
    note_text(arg);
    autoreload_stop();
}

static void a_hook_can_call_it_off(void) {
    CHECK_EQUAL(autoreload_add_hook(stop_reloading, TEXT("hook")), 0);
    CHECK_EQUAL(autoreload_add_hook(note_text, TEXT("forgotten")), 0);
    edit(NULL);
    run_until(100);
    CHECK_TEXT(notes(), "hook");
}

static void release(void *arg) {
    note_text(arg);
    autoreload_release();
}

static void hold_and_release(void *arg) {
    autoreload_hold();
    release(arg);
}

static void a_release_in_a_hook_does_not_run_the_hooks_again(void) {
    CHECK_EQUAL(autoreload_add_hook(release, TEXT("unmatched")), 0);
    CHECK_EQUAL(autoreload_add_hook(hold_and_release, TEXT("matched")), 0);
    edit(NULL);
    run_until(35);
    CHECK_TEXT(notes(), "unmatched matched execv@20 unmatched matched execv@30");
}

/* The reloader has seen the library whole, and then a slow hook gives a linker time to begin. */
static void begin_to_link(void *arg) {
    note_text(arg);
    CHECK(unlink(other) == 0);
    edit(other);
}

static void code_is_checked_again_after_the_hooks(void) {
    CHECK_EQUAL(symlink(ANY_LIBRARY, other), 0);
    void *library = dlopen(other, RTLD_NOW);
    if (!library) {
        skip_test("this program cannot load a library");
        return;
    }
    CHECK_EQUAL(autoreload_add_hook(begin_to_link, TEXT("hook")), 0);
    edit(NULL);
    run_until(55);
    CHECK_TEXT(notes(), "hook");
    CHECK_EQUAL(dlclose(library), 0);
}

/* As when Ctrl-C comes just before the execv, which would wipe all memory of it. */
static void a_stop_is_not_lost_to_a_reload(void) {
    CHECK_EQUAL(autoreload_add_hook(stop, NULL), 0);
    edit(NULL);
    run();
    CHECK_EQUAL(ioloop_time(loop), 20);
    CHECK_TEXT(notes(), "");
}

/* ---- Descriptors that are kept ---- */

static int kept;

static void note_kept(void) {
    note("%s", fcntl(kept, F_GETFD) ? "cloexec" : "kept");
}

/* The next run could not claim the first, so it would leak. */
static void a_second_descriptor_under_one_name_replaces_the_first(void) {
    kept = dup(STDOUT_FILENO);
    int second = dup(STDOUT_FILENO);
    CHECK(autoreload_keep_fd("out", kept) == 0 && autoreload_keep_fd("out", second) == 0);
    inside_execv = note_kept;
    edit(NULL);
    run_until(25);
    CHECK_TEXT(notes(), "execv@20 cloexec");
    CHECK(close(kept) == 0 && close(second) == 0);
}

static void a_name_from_before_a_stop_displaces_no_other(void) {
    kept = dup(STDOUT_FILENO);
    int second = dup(STDOUT_FILENO);
    CHECK(autoreload_keep_fd("one", kept) == 0);
    autoreload_stop();
    CHECK(autoreload_keep_fd("two", kept) == 0 && autoreload_keep_fd("one", second) == 0);
    ioloop_handover_set_flags(0); /* as just before execv */
    CHECK(fcntl(kept, F_GETFD) == 0 && fcntl(second, F_GETFD) == 0);
    CHECK(close(kept) == 0 && close(second) == 0);
}

static void a_stop_leaves_nothing_for_the_next_run(void) {
    kept = dup(STDOUT_FILENO);
    CHECK(autoreload_keep_fd("out", kept) == 0 && getenv("IOLOOP_FD_out"));
    autoreload_stop();
    CHECK(!getenv("IOLOOP_FD_out") && !getenv("IOLOOP_RELOADED") && !getenv("IOLOOP_START_FOLDER"));
    CHECK(fcntl(kept, F_SETFD, 0) == 0); /* now it is like any unrelated descriptor */
    CHECK_FAILS(autoreload_inherited_fd("out"), ENOENT);
    CHECK(close(kept) == 0);
}

static void mistakes_are_refused(void) {
    static char too_long[2 * PATH_MAX];
    memset(too_long, 'x', sizeof too_long - 1);
    CHECK_FAILS(autoreload_watch(""), EINVAL);
    CHECK_FAILS(autoreload_add_hook(NULL, NULL), EINVAL);
    CHECK_FAILS(autoreload_keep_fd("a=b", STDOUT_FILENO), EINVAL);
    CHECK_FAILS(autoreload_keep_fd("closed", 200), EBADF);
    CHECK_FAILS(autoreload_inherited_fd(too_long), EINVAL);
    CHECK(!autoreload_reloaded());
}

/* A child process inherits the environment, and the number in it would be some other file's. */
static void a_descriptor_kept_by_another_process_is_not_claimed(void) {
    CHECK_FAILS(autoreload_inherited_fd("none"), ENOENT);
    CHECK(setenv("IOLOOP_FD_theirs", "0:1", true) == 0);
    CHECK_FAILS(autoreload_inherited_fd("theirs"), ENOENT);
}

int main(int argc, char **argv) {
    arguments = argv;
    return RUN_TESTS(
        argc, argv, set_up, tear_down, TEST(a_change_must_settle_first),
        TEST(a_failed_execv_is_tried_again_and_reported_once),
        TEST(a_settled_change_reloads_at_the_check_that_finds_it),
        TEST(a_fresh_change_waits_only_for_the_rest_of_its_time),
        TEST(several_saves_give_one_reload),
        TEST(an_unstable_file_is_reported_once_and_blocks_no_other),
        TEST(watching_costs_the_same_for_each_of_many_files),
        TEST(a_release_in_a_hook_does_not_run_the_hooks_again),
        TEST(a_stop_leaves_nothing_for_the_next_run), TEST(holds_put_it_off_until_the_last_release),
        TEST(an_edit_during_a_hold_must_settle_too), TEST(a_hook_can_call_it_off),
        TEST(code_is_checked_again_after_the_hooks), TEST(a_stop_is_not_lost_to_a_reload),
        TEST(a_second_descriptor_under_one_name_replaces_the_first),
        TEST(a_name_from_before_a_stop_displaces_no_other), TEST(mistakes_are_refused),
        TEST(a_descriptor_kept_by_another_process_is_not_claimed));
}
