/* The check dates each version itself, so nothing depends on how fast it runs. */
#include "lookout.h"
#include "part.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct lookout *lookout;

static void save(const char *name, const char *text, time_t second, long millisecond) {
    const struct timespec time = {1700000000 + second, millisecond * 1000000},
                          times[] = {time, time};
    file_write(name, text, 3);
    must(utimensat(AT_FDCWD, name, times, 0) == 0, "utimensat");
}

static void begin(void) {
    save("file", "one", 10, 100);
    must((lookout = lookout_new("file")) != NULL, "lookout_new");
    expect_true(!lookout_changed(lookout), "no change at first", NULL);
}

static void expect_one_change(const char *cause) {
    expect_true(lookout_changed(lookout), "a change to be seen", cause);
    expect_true(!lookout_changed(lookout), "it to be reported only once",
                "remember the new version");
    lookout_free(lookout);
}

static void later(void) {
    begin();
    file_text("file");
    expect_true(!lookout_changed(lookout), "no change when the file is only read",
                "reading moves st_atim");
    must(unlink("file") == 0, "unlink");
    expect_true(!lookout_changed(lookout), "no change while the file is missing", NULL);
    save("file", "two", 20, 100);
    expect_one_change(NULL);
}

static void same_second(void) {
    begin();
    save("file", "two", 10, 600);
    expect_one_change("st_mtime counts whole seconds");
}

static void older(void) {
    begin();
    save("file", "old", 5, 100);
    expect_one_change("a version need not be newer to be different");
}

static void swapped(void) {
    begin();
    save("other", "two", 10, 100);
    must(rename("other", "file") == 0, "rename");
    expect_one_change("the name now leads to another file, which has another inode");
}

#define CAUSE "it should only call stat and compare"

const struct part parts[] = {
    {"later", later, 0, "a later version is a change, and a read is not", CAUSE},
    {"same-second", same_second, 4, "so is a second save within the second", CAUSE},
    {"older", older, 3, "and an older version", CAUSE},
    {"swapped", swapped, 3, "and another file with the same date and size", CAUSE},
    {0},
};
