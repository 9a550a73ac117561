/* Keeps a `struct work` for each function that is scheduled, in a list and in a hash table. */
#include "observer.h"

#include "recording.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 65521, REMOVED_KEPT = 1024 };

static struct work *buckets[BUCKETS];

/* A faulty loop may run work that was removed. The latest are kept, so that the recording shows
 * that fault and the program behaves as it does unobserved. */
static struct work *removed[REMOVED_KEPT];
static size_t removed_count;

/* ---- Names ---- */

void ioloop_copy_text(char *to, size_t size, const char *from, size_t length) {
    if (length < size)
        snprintf(to, size, "%.*s", (int)length, from);
    else
        snprintf(to, size, "%.*s...", (int)(size - sizeof "..."), from);
}

/* Finds the last argument but one. A comma inside brackets or quotes does not end an argument. */
static void name_from_arguments(struct work *work, const char *arguments) {
    const char *start = arguments, *end = NULL;
    int depth = 0;
    char quote = '\0';
    for (const char *at = arguments; *at; at++) {
        if (quote) {
            if (*at == '\\' && at[1])
                at++;
            else if (*at == quote)
                quote = '\0';
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else if (*at == ',' && depth == 0) {
            start = end ? end + 1 : start;
            end = at;
        } else {
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        }
    }
    start += strspn(start, " ");
    size_t length = end ? (size_t)(end - start) : strlen(start);
    ioloop_copy_text(work->name, sizeof work->name, start, length);
}

struct work *ioloop_work_new(struct work_list *list, void (*function)(void), void *arg,
                             const char *name) {
    struct observed_thread *thread = &ioloop_this_thread;
    int saved = errno;
    struct work *work = function ? malloc(sizeof *work) : NULL;
    if (work) {
        *work = (struct work){
            .list = list, .function = function, .arg = arg, .origin = thread->current};
        if (!thread->current.id)
            snprintf(work->origin.name, sizeof work->origin.name, "%s",
                     thread->has_selector ? "main" : "another thread");
        memcpy(work->label, thread->next_label, sizeof work->label);
        name = name ? name : "(no name)";
        const char *arguments = *name == '\001' ? strchr(name + 1, '\001') : NULL;
        if (arguments) { /* it came from IOLOOP_CALL_SITE */
            work->site = name + 1;
            name_from_arguments(work, arguments + 1);
        } else {
            ioloop_copy_text(work->name, sizeof work->name, name, strlen(name));
        }
    }
    *thread->next_label = '\0';
    errno = saved;
    return work;
}

/* ---- The table ---- */

static void link_work(struct work *work) {
    struct work_list *list = work->list;
    work->is_live = true;
    work->previous = list->last;
    work->next = NULL;
    *(list->last ? &list->last->next : &list->first) = work;
    list->last = work;
    work->next_in_bucket = buckets[work->key % BUCKETS];
    buckets[work->key % BUCKETS] = work;
}

void ioloop_work_add(struct work *work, const void *owner, uint64_t key) {
    work->id = ioloop_recording_new_id();
    work->owner = owner;
    work->key = key;
    link_work(work);
}

struct work *ioloop_work_find(const struct work_list *list, const void *owner, uint64_t key) {
    struct work *work = buckets[key % BUCKETS];
    while (work && !(work->key == key && work->list == list && (!owner || work->owner == owner)))
        work = work->next_in_bucket;
    return work;
}

static void unlink_work(struct work *work) {
    struct work **link = &buckets[work->key % BUCKETS];
    while (*link != work)
        link = &(*link)->next_in_bucket;
    *link = work->next_in_bucket;
    *(work->previous ? &work->previous->next : &work->list->first) = work->next;
    *(work->next ? &work->next->previous : &work->list->last) = work->previous;
    work->is_live = false;
}

void ioloop_work_move_to_end(struct work *work) {
    unlink_work(work);
    link_work(work);
}

void ioloop_work_remove(struct work *work) {
    if (!work->is_live)
        return;
    unlink_work(work);
    struct work **place = &removed[removed_count++ % REMOVED_KEPT];
    free(*place);
    *place = work;
}

void ioloop_work_remove_all(struct work_list *list, const void *owner) {
    for (struct work *work = list->first, *next; work; work = next) {
        next = work->next;
        if (work->owner == owner) {
            unlink_work(work);
            free(work);
        }
    }
    for (size_t i = 0; i < REMOVED_KEPT; i++) {
        if (removed[i] && removed[i]->owner == owner) {
            free(removed[i]);
            removed[i] = NULL;
        }
    }
}

/* ---- Recording ---- */

static void record_site(const char *site) {
    char *colon, file[1024];
    ioloop_record_number("line", strtol(site, &colon, 10));
    colon += *colon == ':';
    ioloop_copy_text(file, sizeof file, colon, strcspn(colon, "\001"));
    ioloop_record_text("file", file);
}

void ioloop_work_record(const char *event, const struct work *work) {
    char title[2 * WORK_NAME_SIZE];
    snprintf(title, sizeof title, "%s %s", event, work->name);
    ioloop_record_begin('X', title, event);
    ioloop_record_number("work", work->id);
    ioloop_record_text("kind", work->list->kind);
    if (strcmp(event, "add") != 0)
        return;
    ioloop_record_text("function", work->name);
    ioloop_record_text("label", work->label);
    if (work->site)
        record_site(work->site);
    if (work->part_of)
        ioloop_record_number("part_of", work->part_of);
}
