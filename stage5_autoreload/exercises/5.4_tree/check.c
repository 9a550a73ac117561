/* Real folders on the fake clock. The check dates each file itself. In all but the last part there
 * is a look every 10, and each case has a time of its own. */
#include "tree.h"

#include "check_system.h"
#include "fake_time.h"
#include "loop_state.h"

#include <dirent.h>
#include <unistd.h>

static struct tree *tree;
static int descriptors;
static const char *calls = ""; /* their times, counted from when the case began */
static int64_t case_began, case_length = 70;
static const char *saved_by_changed;

/* ---- Files ---- */

/* The date is unlike any other in many bits, so that a fair hash does not collide. */
static void save(const char *path) {
    time_t second = random_below(1000000);
    save_dated(path, "text", second, random_below(1000000000));
}

static void make_folders(const char *const *paths) {
    for (; *paths; paths++)
        must(mkdir(*paths, 0777) == 0, "mkdir");
}

static void swap(const char *first, const char *second) {
    move(first, "spare");
    move(second, first);
    move("spare", second);
}

/* ---- Reading a folder ---- */

#define VANISHING "site/vanishing" /* it is removed just as readdir gives its name */

static bool lists_backwards;

/* Moves the stream on by one entry. If N entries were left, it returns a copy of the Nth. */
static struct dirent *read_backwards(DIR *entries) {
    int left = 0, count = 0;
    while ((readdir)(entries))
        left++;
    struct dirent *copy = NULL;
    rewinddir(entries);
    for (const struct dirent *entry; (entry = (readdir)(entries));) {
        if (++count == left)
            copy = memcpy(arena_alloc(sizeof *copy), entry,
                          offsetof(struct dirent, d_name) + strlen(entry->d_name));
    }
    rewinddir(entries);
    for (int given = count - left; given >= 0; given--)
        (void)(readdir)(entries);
    return copy;
}

struct dirent *stub_readdir(DIR *entries) {
    struct dirent *entry = lists_backwards ? read_backwards(entries) : (readdir)(entries);
    if (entry && strcmp(entry->d_name, "vanishing") == 0)
        unlink(VANISHING);
    return entry;
}

/* ---- Cases ---- */

static void changed(void) {
    calls = format("%s%s%lld", calls, *calls ? " " : "", (long long)(loop_time() - case_began));
    if (saved_by_changed)
        save(saved_by_changed);
    saved_by_changed = NULL;
}

static void run_to(int64_t time) {
    run_until(case_began + time);
}

static void begin(void) {
    random_seed(1);
    expect_case("the watch begins");
    make_folders(ARGS("site", "site/css", "site/css/deep", "site/.git", "site/css/old~"));
    for (const char *const *path = ARGS("site/a", "site/b", "site/css/deep/c", "outside"); *path;
         path++)
        save(*path);
    set_date("site", 0, 0);
    open_loop_at_zero();
    descriptors = count_open_descriptors();
    tree = tree_watch(loop, "./site", 10, changed);
    expect_that(tree, "tree_watch to succeed", "NULL", NULL);
    run_to(5);
}

/* Each case begins at 5, between two looks, and ends at the next case's 5. */
static void expect_calls(const char *what, const char *times, const char *cause) {
    expect_case("with a look every 10, %s", what);
    run_to(case_length + 5);
    expect_text("the times at which changed was called", calls, times, cause);
    calls = "";
    case_began += case_length;
}

static void expect_change(const char *what, const char *cause) {
    run_to(25);
    if (*calls && strcmp(calls, "20") != 0)
        cause = "call changed once, at the first look that finds nothing new";
    expect_calls(format("at 5 %s", what), "20", cause);
}

static void expect_no_change(const char *what, const char *cause) {
    expect_calls(format("at 5 %s", what), "", cause);
}

static void end(void) {
    tree_free(tree);
    tree = NULL; /* or a leak checker would think that it is in use */
    stub_expect_no_stale_timeout();
    run_until_idle("tree_free must stop the looks");
    expect_open_descriptors(descriptors, "each opendir needs a closedir");
    close_loop();
}

/* ---- The parts ---- */

static void quiet(void) {
    begin();
    file_text("site/a");
    expect_no_change("a file is read",
                     "tree_watch must take the first look, and st_atim is no edit");
    must(chmod("site/a", 0700) == 0, "chmod");
    expect_no_change("a file's permissions change", "st_mode and st_ctim do not count");
    lists_backwards = true;
    expect_no_change("readdir begins to give the names in another order",
                     "add up the files' hashes, or sort the names");
    end();
}

static void no_memory(void) {
    random_seed(1);
    make_folders(ARGS("site", "site/css"));
    save("site/a");
    save("site/css/b");
    bool has_failed = true;
    for (int nth = 1; has_failed; nth++) {
        expect_case("of tree_watch's calls that need memory, number %d fails", nth);
        set_date("site", 0, 0);
        open_loop_at_zero();
        descriptors = count_open_descriptors();
        fault_inject(FAULT_ALLOCATIONS, nth, ENOMEM);
        tree = tree_watch(loop, "site", 10, changed);
        has_failed = fault_clear();
        expect_that(tree || has_failed, "tree_watch to succeed", "NULL", NULL);
        if (tree) { /* an answer may do without the memory */
            calls = "";
            run_to(35);
            expect_that(!*calls, "NULL, or a watch that is quiet",
                        "a call of changed with no change", "the first look was not whole");
            save("site/new");
            run_to(65);
            expect_that(*calls, "NULL, or a watch that works", "no call of changed after a change",
                        "the call's result is ignored");
            remove_tree("site/new");
            tree_free(tree);
        }
        stub_expect_no_stale_timeout();
        run_until_idle("a watch that failed, or was freed, is still on the loop");
        expect_no_new_descriptors(descriptors);
        close_loop();
    }
}

static void edited(void) {
    begin();
    save_dated("site/a", "text", 50, 500000000);
    expect_change("a file is edited", "an edit does not touch the folder's own date, and "
                                      "tree_watch must take the first look");
    save_dated("site/a", "text", 51, 500000000);
    expect_change("an mtime moves by exactly a second", "tv_sec counts too");
    save_dated("site/a", "text", 51, 500000100); /* as fine as some file systems go */
    expect_change("an mtime moves by 100 ns", "all of tv_nsec counts");
    save_dated("site/a", "text", -9, 500000100);
    expect_change("an older version is put back", "the newest mtime in the tree is not enough");
    save_dated("site/a", "longer", -9, 500000100);
    expect_change("only a size changes", "st_size counts too");
    end();
}

static void deep(void) {
    const char *by_path = "each file's whole path must be part of what is compared";
    begin();
    save("site/css/deep/ab");
    expect_change("a file is added two folders down", "the walk must go into subfolders");
    move("site/css/deep/ab", "site/css/deep/ba");
    expect_change("ab is renamed to ba", by_path);
    move("site/css/deep/ba", "site/css/ba");
    expect_change("a file moves to another folder", by_path);
    move("site/css/deep", "site/css/low");
    expect_change("a folder with a file in it is renamed", by_path);
    swap("site/a", "site/b");
    expect_change("two files swap names",
                  "a plain sum forgets which date goes with which name: hash them together first");
    save_dated("site/css/empty", "", 0, 0);
    expect_change("an empty file is added", "it counts like any other");
    must(unlink("site/css/low/c") == 0, "unlink");
    expect_change("a file is removed", "a file that is gone must make a difference too");
    remove_tree("site");
    expect_change("the whole tree is removed", "if opendir fails, there are no files there");
    end();
}

static void ignored(void) {
    begin();
    for (const char *const *path = ARGS("site/.a.swp", "site/css/deep/.b", "site/css/d~", "site/~",
                                        "site/.git/index", "site/css/old~/e");
         *path; path++) {
        save(*path);
        expect_no_change(format("%s is added", *path),
                         "an ignored name counts, or a folder's own date does");
    }
    must(symlink("..", "site/css/up") == 0 && symlink("../outside", "site/link") == 0 &&
             symlink("nowhere", "site/broken") == 0,
         "symlink");
    expect_no_change("links are added", "use lstat, and count only regular files");
    save("outside");
    expect_no_change("a file that a link leads to is edited", "stat follows a link; use lstat");
    make_folders(ARGS("site/new"));
    must(mkfifo("site/pipe", 0666) == 0, "mkfifo");
    expect_no_change("an empty folder and a named pipe are added", "only regular files count");
    for (int time = 15; time <= 35; time += 10) {
        save(VANISHING);
        run_to(time);
        if (unlink(VANISHING) == 0) /* the answer does not use readdir */
            break;
    }
    expect_calls("a file comes, and is gone just after readdir gives its name", "",
                 "if lstat fails, skip that name and go on to the next");
    for (const char *const *path = ARGS("site/new/a.css", "site/~a", "site/a~b"); *path; path++) {
        save(*path);
        expect_change(format("%s is added", *path),
                      "only a . at the start and a ~ at the end matter, and the walk goes on after "
                      "a name that it skips");
    }
    end();
}

static void settles(void) {
    begin();
    for (int time = 15; time <= 45; time += 10) {
        save("site/a");
        run_to(time);
    }
    expect_calls("there are edits at 5, 15, 25 and 35", "50",
                 "wait for a look that finds nothing new");
    move("site/a", "site/c");
    run_to(15);
    move("site/c", "site/a");
    expect_calls("a rename at 5 is undone at 15", "",
                 "compare with the tree as it was at the last call: a flag is not enough");
    move("site/a", "site/c");
    run_to(25);
    move("site/c", "site/a");
    expect_calls("a rename at 5 is undone at 25", "20 40",
                 "compare with the tree as it was at the last call, and not at the start");
    save("site/a");
    saved_by_changed = "site/b";
    expect_calls("there is an edit at 5, and another inside changed", "20 40",
                 "remember the look that was reported, and do not look again after the call");
    end();
}

static const char *last_listed(const char *folder) {
    const char *last = NULL;
    DIR *entries = opendir(folder);
    must(entries != NULL, "opendir");
    for (const struct dirent *entry; (entry = readdir(entries));)
        last = *entry->d_name == '.' ? last : format("%s/%s", folder, entry->d_name);
    closedir(entries);
    return last;
}

#define FIXED "the list of files has a fixed size"

static void large(void) {
    case_length = 20; /* since each look takes long */
    begin();
    const char *path = "site";
    for (int depth = 0; depth < 40; depth++) {
        path = format("%s/%s", path, repeated("f", PATH_MAX / 50));
        make_folders(ARGS(path));
    }
    save(format("%s/%s", path, repeated("n", 100)));
    expect_change("a file is added 40 folders down",
                  "a path needs PATH_MAX bytes, or the depth is limited");
    save(format("%s/%s", path, repeated("n", 100)));
    expect_change("that file is edited", "a path is cut short");

    make_folders(ARGS("site/many"));
    for (int i = 0; i < 1100; i++)
        must(link("outside", format("site/many/%04d", i)) == 0, "link");
    expect_change("1100 files are added", FIXED);
    remove_tree("site/many/1099");
    expect_change("the last of them by name is removed", FIXED);
    remove_tree(last_listed("site/many"));
    expect_change("the last that readdir gives is removed", FIXED);
    end();
}

/* ---- Two trees, against a model ---- */

enum { FILES = 4 };

static struct model {
    const char *folder;
    int64_t interval;
    struct tree *tree;
    int versions[FILES], latest[FILES], reported[FILES]; /* 0 for a file that is not there */
    int calls, expected_calls;
} models[] = {{".one", 2 * IOLOOP_SECOND}, {"two~", 3 * IOLOOP_SECOND}};

static void first_changed(void) {
    models[0].calls++;
}

static void second_changed(void) {
    models[1].calls++;
}

static void change_at_random(struct model *model, int new_version) {
    static const char *const names[FILES] = {"a", "b", "sub/a", "sub/c"};
    unsigned from = random_below(FILES), to = random_below(FILES);
    const char *path = format("%s/%s", model->folder, names[from]);
    if (model->versions[from] && !model->versions[to]) {
        move(path, format("%s/%s", model->folder, names[to]));
        model->versions[to] = model->versions[from];
        model->versions[from] = 0;
    } else if (model->versions[from] && random_below(3) > 0) {
        must(unlink(path) == 0, "unlink");
        model->versions[from] = 0;
    } else {
        save(path);
        model->versions[from] = new_version;
    }
}

static void scan_model(struct model *model) {
    size_t size = sizeof model->versions;
    if (memcmp(model->versions, model->latest, size) == 0 &&
        memcmp(model->versions, model->reported, size) != 0) {
        memcpy(model->reported, model->versions, size);
        model->expected_calls++;
    }
    memcpy(model->latest, model->versions, size);
}

static void two_at_random(void) {
    make_folders(ARGS(".one", ".one/sub", "two~", "two~/sub"));
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
    random_seed(1);
    expect_case("the folders .one and two~ are watched");
    for (int i = 0; i < 2; i++)
        models[i].tree = tree_watch(loop, models[i].folder, models[i].interval,
                                    i ? second_changed : first_changed);
    for (int second = 1; second <= 300; second++) {
        if (random_below(2) == 0)
            change_at_random(&models[random_below(2)], second);
        run_until(LONG_UPTIME + second * IOLOOP_SECOND + 1);
        for (struct model *each = models; each < models + COUNT_OF(models); each++) {
            if (second * IOLOOP_SECOND % each->interval == 0)
                scan_model(each);
            expect_case("after %d s of random changes in the folders .one and two~", second);
            expect_number("the calls for one tree", each->calls, each->expected_calls,
                          "the trees share a static, the interval is kept in an int, a look is "
                          "compared with the wrong one, or the top folder's name is ignored");
        }
    }
    tree_free(models[0].tree);
    tree_free(models[1].tree);
    run_until_idle("tree_free must stop the looks");
    close_loop();
}

#define CIRCLE "the walk goes into . or .., or follows a link that leads back up"

const struct part parts[] = {
    {"quiet", quiet, 0, "with no change there is no call", CIRCLE},
    {"no-memory", no_memory, 0, "tree_watch reports a shortage of memory", CIRCLE,
     .crash_cause = "a result is not tested for NULL, or a watch that failed is freed twice"},
    {"edited", edited, 2, "an edit to a file is a change", CIRCLE},
    {"deep", deep, 2, "so is adding, renaming or removing one in a subfolder", CIRCLE},
    {"ignored", ignored, 2, "hidden files, backups and links are not",
     "the walk follows a link that leads back up, or opens a named pipe"},
    {"settles", settles, 2, "a burst of edits gives one call, and one that is undone none", CIRCLE},
    {"large", large, 1, "a tree may be deep, and have over a thousand files",
     "each file is compared with every other",
     .crash_cause = "an array for a path, or for the files, is too small"},
    {"two-at-random", two_at_random, 1, "two trees each report their own changes", CIRCLE},
    {0},
};
