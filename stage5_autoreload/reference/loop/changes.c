/* A reload needs a changed file that has settled, and whole code. It also waits for other files to
 * settle, so that saving twenty files gives one reload. It does not wait for an unstable file,
 * unless that file is code. */
#include "changes.h"

#include "executable.h"
#include "grow.h"
#include "ioloop.h"
#include "start_folder.h"
#include "text.h"
#include "whole_file.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

#ifdef __APPLE__ /* its names for POSIX's fields of struct stat */
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#define SETTLE_TIME (100 * IOLOOP_MILLISECOND)
enum { UNSTABLE_CHECKS = 6 }; /* a file is unstable after this many checks found it unsettled */

/* ---- Stamps ---- */

/* What tells one version of a file from another. All zeros is a file that is not there. */
struct stamp {
    bool exists;
    uint64_t device, inode; /* an editor may save by renaming a new file over the old */
    int64_t size;
    struct timespec modified;
    struct timespec changed; /* the ctime, which moves even if a tool sets the mtime back */
};

/* Returns -1 and leaves *stamp alone if stat cannot tell whether the file is there. So a shortage
 * of memory, for example, is not mistaken for a change. */
static int stamp_read(const char *path, struct stamp *stamp) {
    struct stat info;
    if (stat(path, &info) == 0)
        *stamp = (struct stamp){true,         (uint64_t)info.st_dev, info.st_ino,
                                info.st_size, info.st_mtim,          info.st_ctim};
    else if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP)
        *stamp = (struct stamp){0};
    else
        return -1;
    return 0;
}

/* To the nanosecond: two saves can fall within one second. */
static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool stamp_equal(const struct stamp *a, const struct stamp *b) {
    return a->exists == b->exists && a->device == b->device && a->inode == b->inode &&
           a->size == b->size && same_time(a->modified, b->modified) &&
           same_time(a->changed, b->changed);
}

/* The nanoseconds from the file's last change until `date`, or 0 if the change is dated later. */
static int64_t stamp_age(const struct stamp *stamp, struct timespec date) {
    if (!stamp->exists || stamp->changed.tv_sec < 0 || stamp->changed.tv_sec > date.tv_sec)
        return 0;
    int64_t age = (date.tv_sec - stamp->changed.tv_sec) * IOLOOP_SECOND +
                  (date.tv_nsec - stamp->changed.tv_nsec);
    return age > 0 ? age : 0;
}

/* ---- The list ---- */

struct watched_file {
    char *path;          /* absolute */
    bool is_code;        /* it is the executable or a library */
    struct stamp first;  /* the version that this run of the program uses */
    struct stamp latest; /* the version that the last check found */
    int64_t settles_at;  /* when `latest` will have lasted long enough, on the loop's clock */
    int unsettled_checks;
};

/* The slot that holds `path`, or else the empty slot where it belongs. A search of the whole list
 * for each new path would take seconds for a large tree of files. The hash is FNV-1a. */
static size_t *find_slot(const struct changes *changes, const char *path) {
    uint32_t hash = 2166136261U;
    for (const char *c = path; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 16777619U;
    size_t i = hash % changes->table_size;
    while (changes->table[i] && strcmp(changes->files[changes->table[i] - 1].path, path) != 0)
        i = (i + 1) % changes->table_size;
    return &changes->table[i];
}

/* Makes room for one more file. The table stays at least half empty, so searches are short. */
static int make_room(struct changes *changes) {
    struct watched_file *files =
        grow(changes->files, &changes->capacity, changes->count + 1, sizeof *files);
    if (!files)
        return -1;
    changes->files = files;
    if (changes->table_size > 2 * changes->capacity)
        return 0;
    size_t size = 2 * changes->capacity + 1, *table = calloc(size, sizeof *table);
    if (!table)
        return -1;
    free(changes->table);
    changes->table = table;
    changes->table_size = size;
    for (size_t i = 0; i < changes->count; i++)
        *find_slot(changes, files[i].path) = i + 1;
    return 0;
}

static struct watched_file *find_or_add(struct changes *changes, const char *path) {
    if (make_room(changes) < 0)
        return NULL;
    size_t *slot = find_slot(changes, path);
    if (!*slot) {
        struct watched_file file = {0};
        if (stamp_read(path, &file.first) < 0 || !(file.path = strdup(path)))
            return NULL;
        file.latest = file.first;
        changes->files[changes->count++] = file;
        *slot = changes->count;
    }
    return &changes->files[*slot - 1];
}

/* The path is made absolute, as the program may change folder. Symbolic links are left in it, so
 * that pointing one somewhere else counts as a change. */
int ioloop_changes_watch(struct changes *changes, const char *path) {
    if (!path || !*path) {
        errno = EINVAL;
        return -1;
    }
    char absolute[PATH_MAX];
    return ioloop_path_from_here(absolute, path) == 0 && find_or_add(changes, absolute) ? 0 : -1;
}

/* Code is loaded before it can be watched. If it was replaced in between, the stamp just taken is
 * of a version that is not running. Forget that stamp, and the next check will see a change. */
static int add_loaded_file(const struct loaded_file *loaded, void *changes) {
    struct watched_file *file = find_or_add(changes, loaded->path);
    if (!file)
        return -1;
    if (!file->is_code && ioloop_was_replaced(loaded))
        file->first = file->latest = (struct stamp){0};
    file->is_code = true;
    return 0;
}

int ioloop_changes_watch_code(struct changes *changes) {
    return ioloop_each_loaded_file(add_loaded_file, changes);
}

void ioloop_changes_free(struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        free(changes->files[i].path);
    free(changes->files);
    free(changes->table);
}

/* ---- Messages ---- */

static void say(const char *before, const char *path, const char *after, const char *reason) {
    fprintf(stderr, "autoreload: %s", before);
    text_print(stderr, path, PATH_MAX);
    fprintf(stderr, "%s%s\n", after, reason);
}

void ioloop_changes_announce(struct changes *changes, const char *path) {
    if (!changes->announced)
        say("", path, " changed; ", "reloading");
    changes->announced = true;
}

void ioloop_changes_complain(struct changes *changes, const char *path, const char *reason) {
    if (!changes->complained)
        say("cannot reload: ", path, ": ", reason);
    changes->complained = true;
}

/* ---- One file ---- */

static bool is_unstable(const struct watched_file *file) {
    return file->unsettled_checks == UNSTABLE_CHECKS;
}

/* The time to settle is counted from the file's ctime, and not from the check that finds the
 * change. So most changes have settled already when a check finds them. */
static void restamp(struct changes *changes, struct watched_file *file, int64_t now,
                    struct timespec date) {
    struct stamp before = file->latest;
    stamp_read(file->path, &file->latest);
    if (stamp_equal(&before, &file->latest))
        return;
    int64_t settle_time = changes->check_time < SETTLE_TIME ? changes->check_time : SETTLE_TIME;
    file->settles_at = now - stamp_age(&file->latest, date) + settle_time;
    if (!is_unstable(file) || file->settles_at <= now)
        changes->announced = changes->complained = false;
}

/* For a file that has not settled. Returns whether a reload must wait for it. */
static bool must_wait_for(struct changes *changes, struct watched_file *file) {
    if (!is_unstable(file) && ++file->unsettled_checks == UNSTABLE_CHECKS)
        say("", file->path, " keeps changing; ",
            file->is_code ? "no reload until it stops" : "not waiting for it");
    if (is_unstable(file))
        return file->is_code;
    if (file->settles_at > changes->check_again_at)
        changes->check_again_at = file->settles_at;
    return true;
}

/* ---- All the files ---- */

bool ioloop_changes_code_is_whole(struct changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        const struct watched_file *file = &changes->files[i];
        struct stamp stamp = file->latest;
        if (file->is_code)
            stamp_read(file->path, &stamp);
        if (!file->is_code || stamp_equal(&stamp, &file->first))
            continue;
        const char *problem = ioloop_why_not_whole(file->path);
        if (problem) {
            ioloop_changes_complain(changes, file->path, problem);
            return false;
        }
    }
    return true;
}

/* A file that has gone is no reason to reload. It is probably about to come back. */
const char *ioloop_changes_check(struct changes *changes, int64_t now) {
    struct timespec date; /* files are dated by the calendar, and not by the loop's clock */
    timespec_get(&date, TIME_UTC);
    const char *changed = NULL;
    bool all_settled = true, must_wait = false;
    changes->check_again_at = 0;
    for (size_t i = 0; i < changes->count; i++) {
        struct watched_file *file = &changes->files[i];
        restamp(changes, file, now, date);
        if (file->settles_at > now) {
            all_settled = false;
            must_wait |= must_wait_for(changes, file);
        } else if (!changed && file->latest.exists && !stamp_equal(&file->first, &file->latest)) {
            changed = file->path;
        }
    }
    if (changed && !must_wait && ioloop_changes_code_is_whole(changes))
        return changed;
    for (size_t i = 0; all_settled && i < changes->count; i++)
        changes->files[i].unsettled_checks = 0;
    return NULL;
}
