/* Stage 5's own reloader calls execv, and the check carries on in the new program. */
#include "carry.h"
#include "fake_time.h"
#include "part.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define UNLINK "unlink it as soon as it is open, or use tmpfile"

enum { LARGE = 300000, RELOADS = 5 };

static void save(const void *bytes, size_t size) {
    expect_number("carry_save", carry_save(bytes, size), 0, NULL);
}

/* The folder is this part's own, and TMPDIR names it too. */
static void expect_no_file(void *arg) {
    (void)arg;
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

static void expect_loaded(const void *expected, size_t size, const char *cause) {
    struct buffer loaded = {0};
    loaded.data = carry_load(&loaded.size);
    expect_true(loaded.data, "carry_load to find something",
                "memory does not survive execv; a kept descriptor does, and so does its position");
    expect_bytes("what was loaded", &loaded, expected, size, cause);
    free(loaded.data);
    expect_true(!carry_load(&loaded.size), "a second carry_load to find nothing", NULL);
    expect_number(
        "the descriptors that are open after carry_load", count_open_descriptors(), 3,
        "close the one that was inherited, and keep only one however many saves there are");
}

static void first_run(void) {
    expect_true(!carry_load(&(size_t){0}), "carry_load to find nothing", NULL);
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

static char *large_bytes(void) {
    char *bytes = lasting(LARGE);
    for (size_t i = 0; i < LARGE; i++)
        bytes[i] = (char)(i % 251);
    return bytes;
}

static void save_large(void *bytes) {
    save(bytes, LARGE);
}

static void large(void) {
    reload_into("after-large", save_large, large_bytes());
}

static void after_large(void) {
    expect_loaded(large_bytes(), LARGE, "they are bytes, and not a string");
}

static void save_twice(void *text) {
    save_text(TEXT("an earlier and longer save"));
    save_text(text);
}

static void twice(void) {
    reload_into("after-twice", save_twice, TEXT("last"));
}

static void after_twice(void) {
    expect_loaded("last", 4, "each save must replace the whole of the one before");
}

static void again(void) {
    const char *so_far = getenv("CHECK_RELOADS");
    if (so_far)
        expect_loaded(so_far, strlen(so_far), NULL);
    char *next = format("%s+", so_far ? so_far : "");
    must(setenv("CHECK_RELOADS", next, true) == 0, "setenv");
    if (strlen(next) <= RELOADS)
        reload_into("again", save_text, next);
}

#define CAUSE "carry_load waits on a pipe, carry_save has filled one, or a size is wrong"

const struct part parts[] = {
    {"first-run", first_run, 0, "the first run finds nothing", CAUSE},
    {"small", small, 4, "five bytes come through a reload", CAUSE},
    {"large", large, 2, "so do 300,000, of every value", CAUSE},
    {"twice", twice, 2, "of two saves, the last counts, and nothing leaks", CAUSE},
    {"again", again, 2, "it works for five reloads in a row", CAUSE},
    {"after-small", after_small, 0, NULL, NULL},
    {"after-large", after_large, 0, NULL, NULL},
    {"after-twice", after_twice, 0, NULL, NULL},
    {0},
};
