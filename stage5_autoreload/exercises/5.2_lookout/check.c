/* The check dates each version itself, so nothing depends on how fast it runs. */
#include "lookout.h"

#include "check_system.h"

#include <unistd.h>

#define MILLISECOND 1000000L
#define TICK (4 * MILLISECOND)

static struct lookout *lookout;
static int reads;
static off_t extra_length;

/* The clock that sets st_ctim, in nanoseconds, and what it said at each save. */
static int64_t file_clock;
static struct save {
    ino_t inode;
    int64_t time;
} saves[1000];
static size_t save_count;

/* Many file systems do not date each read, so that is done here too. */
int stat_on_own_clock(const char *path, struct stat *info) {
    if ((stat)(path, info) < 0)
        return -1;
    for (const struct save *each = saves; each < saves + save_count; each++) {
        if (each->inode == info->st_ino)
            info->st_ctim = (struct timespec){FILE_EPOCH + each->time / IOLOOP_SECOND,
                                              each->time % IOLOOP_SECOND};
    }
    info->st_atim.tv_sec += reads;
    info->st_size += extra_length;
    return 0;
}

static struct stat status_of(const char *name) {
    struct stat info;
    must((stat)(name, &info) == 0, "stat");
    return info;
}

static void save_in_same_tick(const char *name, const char *text, time_t second, long nanosecond) {
    save_dated(name, text, second, nanosecond);
    must(save_count < COUNT_OF(saves), "note a save");
    saves[save_count++] = (struct save){status_of(name).st_ino, file_clock};
}

static void save(const char *name, const char *text, time_t second, long nanosecond) {
    file_clock += TICK;
    save_in_same_tick(name, text, second, nanosecond);
}

static struct lookout *watch(const char *path) {
    struct lookout *made = lookout_new(path);
    expect_that(made, "lookout_new to succeed", "NULL", NULL);
    return made;
}

static void expect_no_change(const char *when, const char *cause) {
    expect_that(!lookout_changed(lookout), format("no change %s", when),
                "true from lookout_changed", cause);
}

static void begin(void) {
    save("file", "one", 10, 100 * MILLISECOND);
    lookout = watch("file");
    expect_no_change("at first", "lookout_new must remember all that is compared");
}

static void expect_one_change(const char *cause) {
    expect_that(lookout_changed(lookout), "a change to be seen", "false from lookout_changed",
                cause);
    expect_no_change("at the next call", "remember the new version");
}

static void later(void) {
    begin();
    file_clock += 10 * IOLOOP_SECOND - TICK;
    save("file", "two", 20, 100 * MILLISECOND);
    expect_one_change("the whole seconds of the mtime count too");
    expect_number("the date of the file's last read", status_of("file").st_atim.tv_sec, FILE_EPOCH,
                  "the lookout reads the file");
    reads++;
    expect_no_change("when the file is only read", "reading moves st_atim");
    lookout_free(lookout);

    expect_case("the path is a symbolic link, and the file is saved before the first call");
    must(symlink("file", "link") == 0, "symlink");
    lookout = watch("link");
    file_clock += 10 * IOLOOP_SECOND;
    save("file", "new", 30, 100 * MILLISECOND);
    expect_one_change("lookout_new must take the first look, and with stat, not lstat");
    lookout_free(lookout);
}

static void missing(void) {
    must(mkdir("folder", 0777) == 0, "mkdir");
    save("folder/file", "one", 10, 0);
    lookout = watch("folder/file");
    move("folder", "away");
    expect_no_change("while the file is missing", "look at what stat returns");
    file_write("folder", "", 0);
    expect_no_change("while a file has its folder's name", "stat can fail with other errors too");
    must(unlink("folder") == 0 && rename("away", "folder") == 0, "rename");
    expect_no_change("when the same version is back", "a failed stat must not change what is kept");
    must(unlink("folder/file") == 0, "unlink");
    expect_no_change("while the file is missing", "look at what stat returns");
    file_clock += 10 * IOLOOP_SECOND;
    save("folder/file", "two", 20, 0);
    expect_one_change("a version that comes back must be compared with the last one seen");
    lookout_free(lookout);
}

static void no_memory(void) {
    save("file", "one", 10, 0);
    fault_inject("malloc", 1, ENOMEM);
    lookout = lookout_new("file");
    if (fault_clear())
        expect_that(!lookout, "NULL when memory is short", "a lookout",
                    "malloc's result is ignored");
    else
        lookout_free(lookout);
}

static void same_second(void) {
    begin();
    save("file", "two", 10, 600 * MILLISECOND);
    expect_one_change("st_mtime counts whole seconds");
    lookout_free(lookout);
}

static void same_tick(void) {
    begin();
    save_in_same_tick("file", "longer", 10, 100 * MILLISECOND);
    expect_one_change("the dates are the same, and only the length is not");
    save_in_same_tick("file", "", 10, 100 * MILLISECOND);
    expect_one_change("a file may get shorter too, and even be empty");
    extra_length = (off_t)1 << 32;
    expect_one_change("the length grew by 4 GiB: keep it in an off_t");
    lookout_free(lookout);
}

static void older(void) {
    begin();
    save("file", "old", 5, 100 * MILLISECOND);
    expect_one_change("a version need not be newer to be different");
    save("file", "odd", 5, 50 * MILLISECOND);
    expect_one_change("it may be older by less than a second");
    lookout_free(lookout);
}

static void swapped(void) {
    begin();
    save_in_same_tick("other", "two", 10, 100 * MILLISECOND);
    move("other", "file");
    expect_one_change("the name now leads to another file, which has another inode number");
    lookout_free(lookout);

    expect_case("the path is a symbolic link, which is changed to lead to another file");
    save_in_same_tick("other", "two", 10, 100 * MILLISECOND);
    must(symlink("file", "link") == 0, "symlink");
    lookout = watch("link");
    must(unlink("link") == 0 && symlink("other", "link") == 0, "symlink");
    expect_one_change("give stat the path itself at each look, and not where it once led");
    lookout_free(lookout);
}

static const char *version_of(const char *name) {
    struct stat info = status_of(name);
    return format("(mtime %lld.%09ld, length %lld, inode %llu)", (long long)info.st_mtim.tv_sec,
                  info.st_mtim.tv_nsec, (long long)info.st_size, (unsigned long long)info.st_ino);
}

/* Each field has only three values, so that two changes often cancel in a sum or an XOR. */
static void at_random(void) {
    const char *const paths[] = {"a", "a", "b"}, *seen[COUNT_OF(paths)];
    struct lookout *lookouts[COUNT_OF(paths)];
    save("a", "", 0, 0);
    save("b", "", 0, 0);
    int descriptors = count_open_descriptors();
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        lookouts[i] = watch(paths[i]);
        seen[i] = version_of(paths[i]);
    }
    random_seed(1);
    for (int round = 0; round < 400; round++) {
        size_t i = random_below(COUNT_OF(paths));
        do { /* a save that leaves the version as it was may count as a change, or not */
            const char *text = repeated("x", random_below(3));
            time_t second = random_below(3);
            save(paths[i], text, second, random_below(3));
        } while (strcmp(version_of(paths[i]), seen[i]) == 0);
        const char *now = version_of(paths[i]);
        expect_case("of three lookouts, one last saw %s and now has %s", seen[i], now);
        seen[i] = now;
        lookout = lookouts[i];
        expect_one_change("compare each field whole and by itself, and keep them in the lookout");
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        lookout_free(lookouts[i]);
    expect_no_new_descriptors(descriptors);
}

const struct part parts[] = {
    {"later", later, 0, "a later version is a change, and a read is not"},
    {"missing", missing, 0, "nor is a file that is missing for a while"},
    {"no-memory", no_memory, 0, "lookout_new reports a failure"},
    {"same-second", same_second, 3, "a second save within the second is a change"},
    {"same-tick", same_tick, 2, "so is one with the same date and another length"},
    {"older", older, 2, "and an older version"},
    {"swapped", swapped, 2, "and another file with the same date and length"},
    {"at-random", at_random, 1, "three lookouts each see the smallest change"},
    {0},
};
