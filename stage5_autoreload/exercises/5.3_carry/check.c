/* Stage 5's own reloader calls execv, and the check carries on in the new program. */
#include "carry.h"

#include "check_system.h"
#include "fake_time.h"

#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char **environ;

#define UNLINK "unlink it as soon as it is open, or use tmpfile"

enum { LARGE = 300000, SAVES = 20 };

static void save(const void *bytes, size_t size) {
    char *copy = memcpy(arena_alloc(size), bytes, size);
    expect_number("carry_save", carry_save(copy, size), 0, "there is a limit on the size");
    memset(copy, '?', size); /* the caller may use its memory again */
}

static struct args made_names;

int noted_mkstemp(char *pattern) {
    int fd = (mkstemp)(pattern);
    if (fd >= 0)
        args_add(&made_names, format("%s", pattern));
    return fd;
}

/* The folder is this part's own, and TMPDIR names it too. */
static void expect_no_file(void *arg) {
    (void)arg;
    for (size_t i = 0; i < made_names.count; i++) {
        if (unlink(made_names.items[i]) == 0)
            expect_failed("no named file", made_names.items[i], UNLINK);
    }
    DIR *folder = opendir(".");
    must(folder != NULL, "opendir");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_listed(words_of(". .. watched"), entry->d_name))
            expect_failed("no named file", entry->d_name, UNLINK);
    }
    closedir(folder);
    struct stat info;
    for (int fd = 3; fd < 200; fd++) {
        if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_nlink > 0)
            expect_failed("no named file", format("one open as descriptor %d", fd), UNLINK);
    }
}

static void reload_into(const char *part, ioloop_callback *hook, void *arg) {
    file_write("watched", "", 0);
    open_loop_at_zero();
    must(autoreload_watch("watched") == 0 && autoreload_add_hook(hook, arg) == 0 &&
             autoreload_add_hook(expect_no_file, NULL) == 0 &&
             autoreload_start(loop, arguments_for(part), 10) == 0,
         "start the reloader");
    file_write("watched", "edit", 4);
    run_until(100);
    expect_failed("a reload", "none", "execv failed: is the environment too large?");
}

static void expect_nothing(const char *when, const char *cause) {
    expect_that(!carry_load(&(size_t){0}), format("carry_load to find nothing %s", when),
                "some bytes", cause);
}

static void expect_loaded(const void *expected, size_t size, const char *cause) {
    struct buffer loaded = {.size = 1234567};
    loaded.data = carry_load(&loaded.size);
    expect_that(loaded.data, "carry_load to find something", "NULL",
                "memory does not survive execv; a kept descriptor does, and so does its position");
    expect_number("the size that was loaded", (long)loaded.size, (long)size, cause);
    expect_bytes("what was loaded", &loaded, expected, size, cause);
    free(loaded.data);
    expect_open_descriptors(3, "carry_load must close the one that was inherited, and only one may "
                               "be kept, however many saves work or fail");
    expect_nothing("at a second call", "the first call must use up what was saved");
}

/* Every value is there, in no pattern, with a 0 first. */
static const char *some_bytes(size_t size) {
    char *bytes = arena_alloc(size);
    unsigned short seed[3] = {1, (unsigned short)size, 1};
    for (size_t i = 1; i < size; i++)
        bytes[i] = (char)(nrand48(seed) >> 16);
    return bytes;
}

static void first_run(void) {
    FILE *unrelated = tmpfile();
    must(unrelated && fputs("not for carry.c", unrelated) >= 0 && fflush(unrelated) == 0,
         "tmpfile");
    int before = count_open_descriptors();
    expect_nothing("in the first run", "it takes some other descriptor for its own");
    expect_open_descriptors(before, "with nothing to load, carry_load must leave nothing open");
    fclose(unrelated);
}

static void save_text(void *text) {
    save(text, strlen(text));
}

static void small(void) {
    reload_into("after-small", save_text, TEXT("hello"));
}

static void after_small(void) {
    expect_loaded("hello", 5, "a descriptor keeps its position, and stdio's buffer is not kept");
}

static void save_large(void *arg) {
    (void)arg;
    save(some_bytes(LARGE), LARGE);
}

static void large(void) {
    reload_into("after-large", save_large, NULL);
}

/* If the bytes came neither by a descriptor nor in the environment, they came under some name. */
static void after_large(void) {
    size_t environment_size = 0;
    for (char **variable = environ; *variable; variable++)
        environment_size += strlen(*variable);
    bool is_nameless = count_open_descriptors() > 3 || environment_size >= LARGE;
    expect_loaded(some_bytes(LARGE), LARGE, "they are bytes, and not a string");
    expect_that(is_nameless, "no named file to hold the bytes during the reload",
                "bytes that came by no descriptor", UNLINK);
}

/* An answer may keep one more descriptor for a large save than for a small one. */
static void expect_one_more_at_most(int before, const char *cause) {
    if (count_open_descriptors() > before)
        expect_open_descriptors(before + 1, cause);
}

static void save_often(void *text) {
    save_text(TEXT("a"));
    int after_one = count_open_descriptors();
    for (size_t i = 1; i < SAVES; i++)
        save(some_bytes(1000 * i), 1000 * i);
    save_text(text);
    expect_one_more_at_most(after_one,
                            "each save must use the same file again, or close the one before");
    expect_nothing("in the run that saved", "it returns only what the run before this one saved");
}

static void twice(void) {
    expect_nothing("in the first run", NULL);
    reload_into("after-twice", save_often, TEXT("last"));
}

static void after_twice(void) {
    expect_loaded("last", 4, "each save must replace the whole of the one before");
}

static void save_some(void *size) {
    if (*(size_t *)size > 0)
        save(some_bytes(*(size_t *)size), *(size_t *)size);
}

/* Each run saves so many bytes. The environment says which run this is. */
static void again(void) {
    static size_t sizes[] = {70000, 1, 0, 4096, 65536, 0};
    const char *setting = getenv("CHECK_RUN");
    size_t number = setting ? strtoul(setting, NULL, 10) : 0;
    expect_case("after reload %zu", number);
    if (number > 0 && sizes[number - 1] > 0)
        expect_loaded(some_bytes(sizes[number - 1]), sizes[number - 1],
                      "something is left over from an earlier run's save");
    else
        expect_nothing("when the run before saved nothing", "an older save is still passed on");
    must(setenv("CHECK_RUN", format("%zu", number + 1), true) == 0, "setenv");
    if (number < COUNT_OF(sizes))
        reload_into("again", save_some, &sizes[number]);
}

/* A longer file takes no room until it is written to, so the limit is lifted for this call. */
int ftruncate_on_full_disk(int fd, off_t size) {
    struct rlimit limit;
    must(getrlimit(RLIMIT_FSIZE, &limit) == 0, "getrlimit");
    set_soft_limit(RLIMIT_FSIZE, limit.rlim_max);
    int result = (ftruncate)(fd, size);
    set_soft_limit(RLIMIT_FSIZE, limit.rlim_cur);
    return result;
}

/* Saves while the system has a lower limit. An answer that it does not hinder may succeed. */
static bool saves_with_limit(int resource, rlim_t limit) {
    const char *bytes = some_bytes(LARGE);
    rlim_t usual = set_soft_limit(resource, limit);
    errno = 0;
    int result = carry_save(bytes, LARGE), error = errno;
    set_soft_limit(resource, usual);
    if (result == 0)
        return true;
    expect_number("carry_save", result, -1, "a failure is -1");
    expect_that(error != 0, "errno to be set", "an errno of 0",
                "a write that stores only a part does not set it: write the rest, and that "
                "write fails");
    return false;
}

/* A limit on the size of files stands in for a full disk. */
static void save_on_full_disk(void *arg) {
    signal(SIGXFSZ, SIG_IGN);
    expect_case("no more descriptors can be opened");
    if (saves_with_limit(RLIMIT_NOFILE, 3))
        return;
    expect_case("the disk is full at the first save");
    if (saves_with_limit(RLIMIT_FSIZE, 1000))
        return;
    expect_case("the disk is full at some later saves");
    save_text(TEXT("earlier"));
    int before = count_open_descriptors();
    for (const rlim_t *room = (rlim_t[]){1000, 65536, LARGE - 10, 0}; *room; room++) {
        if (saves_with_limit(RLIMIT_FSIZE, *room))
            return;
    }
    expect_one_more_at_most(before, "a save that fails must close the file that it opened");
    int ends[2]; /* these take the number of any descriptor that a failed save closed */
    open_pair(ends);
    save_large(arg);
    expect_that(net_send_text(ends[0], "a") && net_send_text(ends[1], "b"),
                "the program's other descriptors to be left alone", "one that was closed",
                "the failed save closed a descriptor, and the next save used its number again");
    close_pair(ends);
}

static void full_disk(void) {
    reload_into("after-full-disk", save_on_full_disk, NULL);
}

static void after_full_disk(void) {
    expect_loaded(some_bytes(LARGE), LARGE,
                  "carry_save returned 0, although the bytes were not all stored");
}

static int to_first_copy = -1; /* open only in the other copy */

/* The other copy says which name its file has, or "" for none, and waits to be killed. */
static void stop_other_copy(const char *path) {
    must(write(to_first_copy, path, strlen(path) + 1) > 0, "write");
    for (;;)
        pause();
}

const char *before_unlink(const char *path) {
    if (to_first_copy >= 0 && access(path, F_OK) == 0)
        stop_other_copy(path);
    return path;
}

static void other_copy(void) {
    const char *cause = "both use one name: let mkstemp or tmpfile choose it";
    int ends[2];
    must(pipe(ends) == 0, "pipe");
    pid_t other = fork();
    must(other >= 0, "fork");
    if (other == 0) {
        to_first_copy = ends[1];
        carry_save("theirs", 6);
        stop_other_copy("");
    }
    close(ends[1]);
    char path[PATH_MAX] = "";
    must(read(ends[0], path, sizeof path - 1) >= 0 && close(ends[0]) == 0, "read");
    must(kill(other, SIGKILL) == 0 && waitpid(other, NULL, 0) == other, "kill");
    if (!*path)
        return;

    expect_case("another copy has made %s, and has not yet unlinked it", path);
    FILE *theirs = fopen(path, "w+");
    must(theirs && fputs("theirs", theirs) >= 0 && fflush(theirs) == 0, "write its file");
    int result = carry_save("ours", 4);
    char text[16] = "";
    must(pread(fileno(theirs), text, sizeof text - 1, 0) >= 0 && fclose(theirs) == 0, "pread");
    unlink(path);
    expect_number("carry_save", result, 0, cause);
    expect_text("the other copy's file", text, "theirs", cause);
}

#define PIPE "carry_save has filled a pipe that nobody reads, or carry_load waits on one"

const struct part parts[] = {
    {"first-run", first_run, 0, "the first run finds nothing", "carry_load waits on a descriptor"},
    {"small", small, 3, "five bytes come through a reload", PIPE},
    {"large", large, 2, "so do 300,000, of every value", PIPE},
    {"twice", twice, 2, "of many saves, the last counts, and nothing leaks", PIPE},
    {"again", again, 2, "it works for six reloads in a row, some with no save", PIPE},
    {"full-disk", full_disk, 1, "a save that fails says so", PIPE,
     .crash_cause = "a file is used although it could not be opened, or after fclose"},
    {"other-copy", other_copy, 0, "two copies of the program do not share a file", PIPE},
    {"after-small", after_small},
    {"after-large", after_large},
    {"after-twice", after_twice},
    {"after-full-disk", after_full_disk},
    {0},
};
