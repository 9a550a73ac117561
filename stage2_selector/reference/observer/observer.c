/* What the observer knows: the work that is scheduled, and each thread's turn and current run. */
#include "observer.h"

#include "clock.h"
#include "recording.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOO_LONG (50 * MILLISECOND) /* for anything to keep the loop from its next wait */

enum { BUCKETS = 65521, REMOVED_KEPT = 1024 };

atomic_bool ioloop_observing;
const struct observer_hooks *ioloop_hooks;
_Thread_local struct observed_thread ioloop_this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int errno_before_lock;

static atomic_bool tracing;
static _Atomic int64_t trace_began;

static struct work *buckets[BUCKETS];

/* A faulty loop may run work that was removed. The latest are kept, so that the recording shows
 * that fault and the program behaves as it does unobserved. */
static struct work *removed[REMOVED_KEPT];
static size_t removed_count;

/* ---- Switching on ---- */

void ioloop_observer_lock(void) {
    int saved = errno;
    pthread_mutex_lock(&lock);
    errno_before_lock = saved;
}

void ioloop_observer_unlock(void) {
    int saved = errno_before_lock;
    pthread_mutex_unlock(&lock);
    errno = saved;
}

static void unlock_in_child(void) {
    ioloop_recording_close();
    ioloop_observer_unlock();
}

/* It runs after main and the atexit functions, so that the program leaves no descriptor open. It
 * must not wait for the lock, since a signal handler that interrupted the holder may call exit. */
__attribute__((destructor)) static void close_recording(void) {
    if (ioloop_observing && pthread_mutex_trylock(&lock) == 0) {
        ioloop_recording_close();
        pthread_mutex_unlock(&lock);
    }
}

/* A fork waits for the lock, so that the child never gets a list that is half changed. */
static void prepare_for_forks(void) {
    pthread_atfork(ioloop_observer_lock, ioloop_observer_unlock, unlock_in_child);
}

void ioloop_observer_configure(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *setting = getenv("IOLOOP_TRACE");
    tracing = setting && *setting && strcmp(setting, "0") != 0;
    if (!tracing && !ioloop_recording_is_wanted())
        return;
    pthread_once(&once, prepare_for_forks);
    ioloop_observer_lock();
    if (ioloop_recording_open(ioloop_thread_number()) || tracing)
        ioloop_observing = true; /* and it stays on, since there may be stand-ins from now on */
    ioloop_observer_unlock();
}

int ioloop_thread_number(void) {
    static atomic_int count;
    if (ioloop_this_thread.number == 0)
        ioloop_this_thread.number = ++count;
    return ioloop_this_thread.number;
}

/* ---- Writing a line of the trace, or an event of the recording ---- */

/* Names and labels come from the program, so their control characters are written as \xNN. */
void ioloop_trace(const char *verb, const char *format, ...) {
    if (!tracing)
        return;
    int saved = errno;
    char text[TRACE_LINE_SIZE], escaped[4 * TRACE_LINE_SIZE], *end = escaped;
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (const char *at = text; *at; at++) {
        if (text_is_control(*at))
            end += snprintf(end, sizeof "\\x00", "\\x%02x", (unsigned char)*at);
        else
            *end++ = *at;
    }
    *end = '\0';
    fprintf(stderr, "trace %9.3f ms  turn %-3" PRId64 " %-4s  %s\n",
            TRACE_MS(ioloop_clock() - trace_began), ioloop_this_thread.turns_ended + 1, verb,
            escaped);
    /* Do not count the time spent printing against the program. */
    ioloop_this_thread.since = ioloop_clock();
    errno = saved;
}

void ioloop_record_begin(char type, const char *title, const char *event) {
    const struct observed_thread *thread = &ioloop_this_thread;
    if (!ioloop_recording_is_on())
        return;
    if (ioloop_hooks)
        ioloop_hooks->record_unseen();
    ioloop_record_begin_at(type, title, event, ioloop_thread_number(), ioloop_clock());
    if (thread->has_selector) {
        ioloop_record_number("turn", thread->turns_ended + 1);
        ioloop_record_text("phase", thread->phase);
    }
    if (thread->current.id && type != 'B' && type != 'E')
        ioloop_record_number("by", thread->current.id);
}

/* ---- The table of work: a list for each kind, and one hash table ---- */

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

/* ---- Turns and runs ---- */

void ioloop_observer_restart(void) {
    struct observed_thread *thread = &ioloop_this_thread;
    if (thread->current.id) /* a run that makes a selector of its own is still part of its turn */
        return;
    thread->has_selector = true;
    thread->has_waited = false;
    thread->turns_ended = thread->runs = 0;
    thread->phase = NULL;
    trace_began = thread->since = ioloop_clock();
}

void ioloop_observer_end_turn(void) {
    struct observed_thread *thread = &ioloop_this_thread;
    if (!thread->has_waited || thread->current.id)
        return;
    ioloop_observer_lock();
    ioloop_record_begin('i', "turn ends", "turn");
    ioloop_record_end();
    ioloop_observer_unlock();
    thread->has_waited = false;
    thread->turns_ended++;
    thread->phase = NULL;
}

void ioloop_trace_check_stall(void) {
    struct observed_thread *thread = &ioloop_this_thread;
    int64_t took = ioloop_clock() - thread->since;
    if (thread->has_selector && !thread->current.id && took > TOO_LONG)
        ioloop_trace("SLOW", "code outside any callback held the loop for %.3f ms", TRACE_MS(took));
    thread->has_selector = true;
}

static void trace_run(const struct work *work, unsigned events, int64_t took) {
    char kind[64], from[32] = "";
    if (events)
        snprintf(kind, sizeof kind, "fd %d%s%s%s", (int)work->key,
                 events & SELECTOR_READ ? " READ" : "", events & SELECTOR_WRITE ? " WRITE" : "",
                 events & SELECTOR_ERROR ? " ERROR" : "");
    else
        snprintf(kind, sizeof kind, "%s", work->list->kind);
    if (work->origin.number > 0)
        snprintf(from, sizeof from, "#%" PRId64 " ", work->origin.number);
    int64_t number = ioloop_this_thread.current.number;
    ioloop_trace("ran", "#%" PRId64 " %s (%s)%s%s%s for %.3f ms, from %s%s", number, work->name,
                 kind, TRACE_LABEL(work), TRACE_MS(took), from, work->origin.name);
    if (took > TOO_LONG)
        ioloop_trace("SLOW", "#%" PRId64 " %s%s%s%s held the loop for %.3f ms", number, work->name,
                     TRACE_LABEL(work), TRACE_MS(took));
}

static void record_run(const struct work *work, unsigned events) {
    ioloop_record_begin('B', work->name, "run");
    ioloop_record_number("run", ioloop_this_thread.current.id);
    ioloop_record_number("work", work->id);
    ioloop_record_text("kind", work->list->kind);
    ioloop_record_text("label", work->label);
    if (events) {
        ioloop_record_number("fd", (int64_t)work->key);
        ioloop_record_number("events", events);
    }
    ioloop_record_end_with_flow(events ? 't' : 'f', work->id);
}

void ioloop_observer_run(struct work *work, unsigned events,
                         void (*call)(const struct work *work, unsigned events)) {
    struct observed_thread *thread = &ioloop_this_thread;
    struct run outer = thread->current;
    if (events)
        thread->has_waited = true; /* even if the wait was not made in a selector */
    else
        ioloop_observer_end_turn();
    ioloop_trace_check_stall();

    ioloop_observer_lock();
    struct work copy = *work;
    thread->phase = copy.list->phase;
    thread->current = (struct run){.id = ioloop_recording_new_id(), .number = ++thread->runs};
    memcpy(thread->current.name, copy.name, sizeof copy.name);
    record_run(&copy, events);
    if (!events)
        ioloop_work_remove(work);
    ioloop_observer_unlock();

    int64_t began = thread->since = ioloop_clock();
    call(&copy, events);
    int64_t took = ioloop_clock() - began;

    ioloop_observer_lock();
    ioloop_record_begin('E', copy.name, "ran");
    ioloop_record_number("run", thread->current.id);
    ioloop_record_end();
    ioloop_observer_unlock();
    trace_run(&copy, events, took);
    thread->current = outer;
    *thread->next_label = *thread->fd_label = '\0';
}
