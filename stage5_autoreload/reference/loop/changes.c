/* A reload needs a changed file that has settled, and whole code. It also waits for other files to
 * settle, so that saving twenty files gives one reload. It does not wait for a restless file,
 * unless that file is code. */
#include "changes.h"

#include "ioloop.h"
#include "text.h"
#include "whole_file.h"

#include <limits.h>

#define SETTLE_TIME (100 * IOLOOP_MILLISECOND)
enum { RESTLESS_LOOKS = 6 }; /* a file is restless after this many looks found it unsettled */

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

static bool is_restless(const struct watched *file) {
    return file->busy_looks == RESTLESS_LOOKS;
}

/* The time to settle is counted from the file's ctime, and not from the check that finds the
 * change. So most changes have settled already when a check finds them. */
static void restamp(struct changes *changes, struct watched *file, int64_t now,
                    struct timespec date) {
    struct stamp before = file->latest;
    ioloop_stamp_take(file->path, &file->latest);
    if (ioloop_stamp_equal(&before, &file->latest))
        return;
    int64_t settle_time = changes->check_time < SETTLE_TIME ? changes->check_time : SETTLE_TIME;
    file->settles_at = now - ioloop_stamp_age(&file->latest, date) + settle_time;
    if (!is_restless(file) || file->settles_at <= now)
        changes->announced = changes->complained = false;
}

/* For a file that has not settled. Returns whether a reload must wait for it. */
static bool must_wait_for(struct changes *changes, struct watched *file) {
    if (!is_restless(file) && ++file->busy_looks == RESTLESS_LOOKS)
        say("", file->path, " keeps changing; ",
            file->is_code ? "no reload until it stops" : "not waiting for it");
    if (is_restless(file))
        return file->is_code;
    if (file->settles_at > changes->look_again_at)
        changes->look_again_at = file->settles_at;
    return true;
}

/* ---- All the files ---- */

bool ioloop_changes_code_is_whole(struct changes *changes) {
    for (size_t i = 0; i < changes->files.count; i++) {
        const struct watched *file = &changes->files.items[i];
        struct stamp stamp = file->latest;
        if (file->is_code)
            ioloop_stamp_take(file->path, &stamp);
        if (!file->is_code || ioloop_stamp_equal(&stamp, &file->first))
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
const char *ioloop_changes_look(struct changes *changes, int64_t now) {
    struct timespec date; /* files are dated by the calendar, and not by the loop's clock */
    timespec_get(&date, TIME_UTC);
    const char *changed = NULL;
    bool all_settled = true, must_wait = false;
    changes->look_again_at = 0;
    for (size_t i = 0; i < changes->files.count; i++) {
        struct watched *file = &changes->files.items[i];
        restamp(changes, file, now, date);
        if (file->settles_at > now) {
            all_settled = false;
            must_wait |= must_wait_for(changes, file);
        } else if (!changed && file->latest.exists &&
                   !ioloop_stamp_equal(&file->first, &file->latest)) {
            changed = file->path;
        }
    }
    if (changed && !must_wait && ioloop_changes_code_is_whole(changes))
        return changed;
    for (size_t i = 0; all_settled && i < changes->files.count; i++)
        changes->files.items[i].busy_looks = 0;
    return NULL;
}
