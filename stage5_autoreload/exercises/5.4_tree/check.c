/* A real folder on the fake clock, looked at every 10. The check dates each file itself. */
#include "fake_time.h"
#include "part.h"
#include "tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct tree *tree;
static int descriptors;

static void set_date(const char *path, long millisecond) {
    const struct timespec time = {1700000000, millisecond * 1000000}, times[] = {time, time};
    must(utimensat(AT_FDCWD, path, times, 0) == 0, "utimensat");
}

static void save(const char *path, long millisecond) {
    file_write(path, "text", 4);
    set_date(path, millisecond);
}

static void changed(void) {
    note("%lld", (long long)ioloop_time(loop));
}

/* It ends at 15, between two looks. */
static void begin(void) {
    for (const char *const *path = ARGS("site", "site/css", "site/css/deep", "site/.git"); *path;
         path++)
        must(mkdir(*path, 0777) == 0, "mkdir");
    for (const char *const *path = ARGS("site/a", "site/b", "site/css/deep/c", "outside"); *path;
         path++)
        save(*path, 500);
    set_date("site", 0);
    open_loop_at_zero();
    descriptors = count_open_descriptors();
    must((tree = tree_watch(loop, "site", 10, changed)) != NULL, "tree_watch");
    run_until(15);
}

static void expect_calls(const char *times, const char *cause) {
    run_until(205);
    expect_notes("the times at which changed was called", times, cause);
    tree_free(tree);
    expect_number("the descriptors left open", count_open_descriptors() - descriptors, 0,
                  "closedir");
    close_loop();
}

static void quiet(void) {
    begin();
    file_text("site/a");
    expect_calls("", "nothing was changed");
}

static void edited(void) {
    begin();
    save("site/a", 600);
    run_until(55);
    save("site/b", 100);
    expect_calls("30 70", "an edit, at 15 and at 55, does not touch the folder's own date");
}

static void deep(void) {
    begin();
    save("site/css/deep/new", 500);
    run_until(55);
    must(rename("site/css/deep/new", "site/css/deep/renamed") == 0, "rename");
    run_until(95);
    must(unlink("site/css/deep/c") == 0, "unlink");
    expect_calls("30 70 110",
                 "two folders down, a file is added at 15, renamed at 55, and one removed at 95");
}

static void ignored(void) {
    begin();
    for (const char *const *path = ARGS("site/.a.swp", "site/css/d~", "site/.git/index"); *path;
         path++)
        save(*path, 500);
    must(symlink("..", "site/css/up") == 0 && symlink("../outside", "site/link") == 0, "symlink");
    run_until(55);
    save("outside", 900);
    expect_calls("",
                 "only ignored names and links changed, but that does change a folder's own date");
}

static void settles(void) {
    begin();
    for (int time = 25; time <= 55; time += 10) {
        save("site/a", time);
        run_until(time);
    }
    expect_calls("60",
                 "there are edits at 15, 25, 35 and 45: wait for a look that finds nothing new");
}

#define CAUSE "the walk goes into . or .., or follows a link that leads back up"

const struct part parts[] = {
    {"quiet", quiet, 0, "with no change there is no call", CAUSE},
    {"edited", edited, 3, "an edit to a file is a change", CAUSE},
    {"deep", deep, 3, "so is adding, renaming or removing one in a subfolder", CAUSE},
    {"ignored", ignored, 2, "hidden files, backups and links are not", CAUSE},
    {"settles", settles, 2, "a burst of edits gives one call", CAUSE},
    {0},
};
