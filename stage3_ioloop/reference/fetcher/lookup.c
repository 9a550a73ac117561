/* getaddrinfo has no non-blocking form, so each lookup gets a thread to block in:
 *
 *     lookup_start -> look_up (on the thread) -> ioloop_add_callback -> looked_up (on the loop)
 *
 * The hard part is ownership. The URL may time out, and the loop may even close, while that thread
 * still sleeps. So the thread uses nothing but its own `struct lookup`, and checks that the loop is
 * still there before it adds the callback. */
#include "lookup.h"

#include "clock.h"
#include "resolve.h"
#include "signals.h"
#include "url_label.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct lookup {
    /* Fixed before the thread starts. */
    struct url url;   /* host and port only */
    const char *name; /* this and the label are for the trace */
    char label[256];

    /* Only the lookup's thread uses these, until it has added the callback. */
    struct addrinfo *addresses;
    struct failure failure;

    /* Use these only while holding the lock. */
    struct ioloop *loop; /* NULL once the loop is closing, and then the thread frees the lookup */
    bool posted;

    /* Only the loop's thread uses these. */
    pthread_t thread;
    struct transfer *transfer; /* NULL once cancelled */
    lookup_callback *callback;
    void *arg;
    struct lookup *next; /* in one of the two lists below */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct lookup *running; /* those that have a thread */
static size_t running_count;
static struct lookup *first_waiting, *last_waiting; /* those that wait for one, oldest first */

static void free_lookup(struct lookup *lookup) {
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    free(lookup);
}

static void looked_up(void *arg);

/* ---- On the lookup's thread ---- */

/* Returns false if the loop has gone. If there is no memory for the callback, it tries again until
 * there is. This thread has no other way to reach the loop, and the fetch would wait for ever. */
static bool post(struct lookup *lookup) {
    for (;;) {
        pthread_mutex_lock(&lock);
        struct ioloop *loop = lookup->loop;
        ioloop_label_next(lookup->label);
        bool posted = loop && ioloop_add_callback_named(loop, looked_up, lookup, lookup->name) == 0;
        lookup->posted = posted;
        pthread_mutex_unlock(&lock);
        if (posted || !loop)
            return posted;
        nanosleep(&(struct timespec){.tv_nsec = 10 * MILLISECOND}, NULL);
    }
}

static void *look_up(void *arg) {
    struct lookup *lookup = arg;
    lookup->failure = resolve(lookup->url.host, lookup->url.port, 0, &lookup->addresses);
    if (!post(lookup))
        free_lookup(lookup);
    return NULL;
}

/* ---- On the loop's thread ---- */

/* Returns 0 or an errno value. */
static int start_thread(struct lookup *lookup) {
    int error = signals_start_thread(&lookup->thread, look_up, lookup);
    if (!error) {
        lookup->next = running;
        running = lookup;
        running_count++;
    }
    return error;
}

struct lookup *lookup_start_named(struct transfer *transfer, lookup_callback *callback, void *arg,
                                  const char *name) {
    struct lookup *lookup = malloc(sizeof *lookup);
    if (!lookup)
        return NULL;
    *lookup = (struct lookup){.url = transfer->url,
                              .name = name,
                              .loop = ioloop_instance(),
                              .transfer = transfer,
                              .callback = callback,
                              .arg = arg};
    lookup->url.request = NULL;
    snprintf(lookup->label, sizeof lookup->label, "%.255s", url_label(transfer));
    if (running_count == LOOKUP_THREADS_MAX) {
        transfer_pause(transfer);
        *(first_waiting ? &last_waiting->next : &first_waiting) = lookup;
        last_waiting = lookup;
        return lookup;
    }
    int error = start_thread(lookup);
    if (error) {
        free(lookup);
        errno = error;
        return NULL;
    }
    return lookup;
}

void lookup_cancel(struct lookup *lookup) {
    lookup->transfer = NULL;
}

static void deliver(struct lookup *lookup) {
    if (lookup->transfer) {
        lookup->callback(lookup->addresses, lookup->failure, lookup->arg);
        lookup->addresses = NULL;
    }
    free_lookup(lookup);
}

static void start_waiting(void) {
    while (first_waiting && running_count < LOOKUP_THREADS_MAX) {
        struct lookup *lookup = first_waiting;
        first_waiting = lookup->next;
        if (!lookup->transfer) {
            free_lookup(lookup);
            continue;
        }
        transfer_resume(lookup->transfer);
        int error = start_thread(lookup);
        if (error) {
            lookup->failure = (struct failure){STATUS_LOOKUP, "host lookup failed", error};
            deliver(lookup);
        }
    }
}

static void looked_up(void *arg) {
    struct lookup *lookup = arg;
    pthread_join(lookup->thread, NULL); /* it has only to return, so this is no real wait */
    struct lookup **link = &running;
    while (*link != lookup)
        link = &(*link)->next;
    *link = lookup->next;
    running_count--;
    start_waiting();
    deliver(lookup);
}

void lookup_shutdown(void) {
    while (first_waiting) {
        struct lookup *lookup = first_waiting;
        first_waiting = lookup->next;
        free_lookup(lookup);
    }
    while (running) {
        struct lookup *lookup = running;
        running = lookup->next;
        pthread_t thread = lookup->thread;

        pthread_mutex_lock(&lock);
        lookup->loop = NULL;
        bool posted = lookup->posted;
        pthread_mutex_unlock(&lock);

        if (posted) { /* its callback is in the queue, and will now never run */
            pthread_join(thread, NULL);
            free_lookup(lookup);
        } else {
            pthread_detach(thread);
        }
    }
}
