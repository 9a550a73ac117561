/* getaddrinfo has no non-blocking form, so each lookup gets a thread to block in. The hard part is
 * ownership: the URL may time out, and the loop may even close, while that thread still sleeps. So
 * the thread touches nothing but its own `struct lookup`, and asks before it touches the loop. */
#include "lookup.h"

#include "clock.h"
#include "resolve.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

struct lookup {
    /* Fixed before the thread starts. */
    struct url url; /* host and port only */
    const char *name;

    /* The thread's until it has posted them. */
    struct addrinfo *addresses;
    struct failure failure;

    /* Under the lock. */
    struct ioloop *loop; /* NULL once the loop is closing, and then the thread frees the lookup */
    bool posted;

    /* The loop's thread's. */
    pthread_t thread;
    lookup_callback *callback; /* NULL once cancelled */
    void *arg;
    struct lookup *previous, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lookup *undelivered; /* a list, for lookup_shutdown */

static void free_lookup(struct lookup *lookup) {
    if (lookup->addresses)
        freeaddrinfo(lookup->addresses);
    free(lookup);
}

static void deliver(void *arg);

/* ---- On the lookup's thread ---- */

/* Returns false if the loop has gone. If the queue has no memory, there is nobody to tell, and
 * giving up would leave the fetch waiting for ever. So it tries until it can. */
static bool post(struct lookup *lookup) {
    for (;;) {
        pthread_mutex_lock(&lock);
        struct ioloop *loop = lookup->loop;
        bool posted = loop && ioloop_add_callback_named(loop, deliver, lookup, lookup->name) == 0;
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

/* A new thread inherits its maker's signal mask. With everything blocked, signals keep going to the
 * loop's thread. Returns 0 or an errno value. */
static int start_thread(struct lookup *lookup) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&lookup->thread, NULL, look_up, lookup);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

struct lookup *lookup_start_named(struct ioloop *loop, const struct url *url,
                                  lookup_callback *callback, void *arg, const char *name) {
    struct lookup *lookup = malloc(sizeof *lookup);
    if (!lookup)
        return NULL;
    *lookup =
        (struct lookup){.url = *url, .name = name, .loop = loop, .callback = callback, .arg = arg};
    lookup->url.request = NULL;
    int error = start_thread(lookup);
    if (error) {
        free(lookup);
        errno = error;
        return NULL;
    }
    lookup->next = undelivered;
    if (undelivered)
        undelivered->previous = lookup;
    undelivered = lookup;
    return lookup;
}

void lookup_cancel(struct lookup *lookup) {
    lookup->callback = NULL;
}

static void deliver(void *arg) {
    struct lookup *lookup = arg;
    pthread_join(lookup->thread, NULL); /* it has only to return, so this is no real wait */
    *(lookup->previous ? &lookup->previous->next : &undelivered) = lookup->next;
    if (lookup->next)
        lookup->next->previous = lookup->previous;
    if (lookup->callback) {
        lookup->callback(lookup->addresses, lookup->failure, lookup->arg);
        lookup->addresses = NULL;
    }
    free_lookup(lookup);
}

void lookup_shutdown(void) {
    while (undelivered) {
        struct lookup *lookup = undelivered;
        undelivered = lookup->next;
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
