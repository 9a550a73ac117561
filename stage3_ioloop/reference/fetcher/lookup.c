/* getaddrinfo has no non-blocking form, so each name gets a thread to block in:
 *
 *     lookup_start -> look_up (on the thread) -> ioloop_add_callback -> looked_up (on the loop)
 *
 * A `struct query` is one call of getaddrinfo, and a `struct lookup` is one URL's wait for it. URLs
 * with the same name share a query, so a name that hangs uses one thread however often it is tried.
 *
 * The URL may time out, and the loop may even close, while the thread still sleeps. So the thread
 * uses nothing but its query, and checks that the loop is still there before it adds the callback.
 */
#include "loop_fetch.h"

#include "clock.h"
#include "ioloop.h"
#include "labels.h"
#include "nonblocking.h"
#include "resolve.h"
#include "signals.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <time.h>

struct query {
    /* Fixed before the thread starts. */
    struct url url;  /* host and port only */
    char label[256]; /* for the trace */

    /* Only the query's thread uses these, until it has added the callback. */
    struct addrinfo *addresses;
    struct failure failure;

    /* Use these only while holding the lock. */
    struct ioloop *loop; /* NULL once the loop is closing, and then the thread frees the query */
    bool callback_added;

    /* Only the loop's thread uses these. */
    bool has_thread;
    pthread_t thread;
    struct lookup *lookups, **last_link; /* waiting for the answer, oldest first */
    struct query *next;
};

/* An entry of getaddrinfo's list, together with the memory that it points to. */
struct address {
    struct addrinfo info;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } socket;
};

struct lookup {
    struct transfer *transfer;
    lookup_callback *callback;
    void *arg;
    struct query *query; /* NULL once answered */
    struct lookup *next;
    struct address *addresses; /* an array */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct query *queries; /* oldest first */
static size_t thread_count;
bool lookup_queue_is_timed;

static void looked_up(void *arg);

static void free_query(struct query *query) {
    if (query->addresses)
        freeaddrinfo(query->addresses);
    free(query);
}

/* ---- On the query's thread ---- */

/* Returns false if the loop has gone. If there is no memory for the callback, tries again until
 * there is. This thread has no other way to reach the loop, and the fetch would wait for ever. */
static bool add_looked_up(struct query *query) {
    for (;;) {
        pthread_mutex_lock(&lock);
        struct ioloop *loop = query->loop;
        ioloop_label_next(query->label);
        bool added = loop && ioloop_add_callback(loop, looked_up, query) == 0;
        query->callback_added = added;
        pthread_mutex_unlock(&lock);
        if (added || !loop)
            return added;
        nanosleep(&(struct timespec){.tv_nsec = 10 * MILLISECOND}, NULL);
    }
}

static void *look_up(void *arg) {
    struct query *query = arg;
    ioloop_note(query->label, "looks up the name");
    query->failure = resolve(query->url.host, query->url.port, 0, &query->addresses);
    if (!add_looked_up(query))
        free_query(query);
    return NULL;
}

/* ---- Asking ---- */

/* Returns 0 or an errno value. */
static int start_thread(struct query *query) {
    int error = signals_start_thread(&query->thread, look_up, query);
    query->has_thread = error == 0;
    thread_count += query->has_thread;
    return error;
}

/* The link in the list that points to this name's query, or else the NULL at the list's end. */
static struct query **find_query(const char *host) {
    struct query **link = &queries;
    while (*link && strcasecmp((*link)->url.host, host) != 0)
        link = &(*link)->next;
    return link;
}

static struct query *new_query(const struct transfer *transfer) {
    struct query *query = malloc(sizeof *query);
    if (!query)
        return NULL;
    *query = (struct query){
        .url = transfer->url, .loop = ioloop_instance(), .last_link = &query->lookups};
    query->url.request = NULL;
    snprintf(query->label, sizeof query->label, "%.255s", url_label(transfer));
    int error = thread_count < LOOKUP_THREADS_MAX ? start_thread(query) : 0;
    if (!error)
        return query;
    free(query);
    errno = error;
    return NULL;
}

struct lookup *lookup_start(struct transfer *transfer, lookup_callback *callback, void *arg) {
    struct query **link = find_query(transfer->url.host);
    if (!*link)
        *link = new_query(transfer);
    struct query *query = *link;
    struct lookup *lookup = query ? malloc(sizeof *lookup) : NULL;
    if (!lookup)
        return NULL;
    *lookup = (struct lookup){transfer, callback, arg, .query = query};
    *query->last_link = lookup;
    query->last_link = &lookup->next;
    return lookup;
}

void lookup_restart_time_if_queued(struct lookup *lookup) {
    if (lookup && lookup->query && !lookup->query->has_thread && !lookup_queue_is_timed)
        lookup->transfer->started = transfer_clock();
}

static void leave_query(struct query *query, struct lookup *lookup) {
    struct lookup **link = &query->lookups;
    while (*link != lookup)
        link = &(*link)->next;
    *link = lookup->next;
    if (!lookup->next)
        query->last_link = link;
    lookup->query = NULL;
}

void lookup_free(struct lookup *lookup) {
    if (!lookup)
        return;
    if (lookup->query)
        leave_query(lookup->query, lookup);
    free(lookup->addresses);
    free(lookup);
}

/* ---- Answering ---- */

/* Each URL gets a copy of the addresses, with its own port. Returns NULL if memory is short. */
static struct address *copy_addresses(const struct query *query, const char *port) {
    size_t count = 1;
    for (const struct addrinfo *info = query->addresses; info->ai_next; info = info->ai_next)
        count++;
    struct address *copies = calloc(count, sizeof *copies), *copy = copies;
    for (const struct addrinfo *info = query->addresses; copies && info; info = info->ai_next) {
        copy->info = *info;
        copy->info.ai_addr = memcpy(&copy->socket, info->ai_addr, info->ai_addrlen);
        copy->info.ai_next = info->ai_next ? &copy[1].info : NULL;
        if (strcmp(port, query->url.port) != 0) /* IPv4 and IPv6 keep the port in the same place */
            copy->socket.v4.sin_port = htons((uint16_t)strtol(port, NULL, 10));
        copy++;
    }
    return copies;
}

/* Ends a query. A callback may start or free other lookups, so each is unlinked before its call. */
static void answer(struct query *query) {
    *find_query(query->url.host) = query->next;
    while (query->lookups) {
        struct lookup *lookup = query->lookups;
        leave_query(query, lookup);
        struct failure failure = query->failure;
        const char *port = lookup->transfer->url.port;
        if (query->addresses && !(lookup->addresses = copy_addresses(query, port)))
            failure = (struct failure){STATUS_NO_MEMORY, "out of memory", 0};
        lookup->callback(lookup->addresses ? &lookup->addresses->info : NULL, failure, lookup->arg);
    }
    free_query(query);
}

/* Gives free threads to the oldest queries that have none. An unwanted query is dropped. */
static void start_waiting_queries(void) {
    while (thread_count < LOOKUP_THREADS_MAX) {
        struct query *query = queries;
        while (query && query->has_thread)
            query = query->next;
        if (!query)
            return;
        for (struct lookup *lookup = query->lookups; lookup; lookup = lookup->next)
            lookup_restart_time_if_queued(lookup);
        int error = query->lookups ? start_thread(query) : ECANCELED;
        if (error) {
            query->failure = (struct failure){STATUS_LOOKUP, "host lookup failed", error};
            answer(query);
        }
    }
}

static void looked_up(void *arg) {
    struct query *query = arg;
    pthread_join(query->thread, NULL); /* the thread is about to end, so this is quick */
    answer(query);
    thread_count--; /* only now, so that a query made by a callback cannot jump the queue */
    start_waiting_queries();
}

void lookup_shutdown(void) {
    while (queries) {
        struct query *query = queries;
        queries = query->next;
        if (!query->has_thread) {
            free_query(query);
            continue;
        }
        pthread_t thread = query->thread;
        pthread_mutex_lock(&lock);
        query->loop = NULL;
        bool callback_added = query->callback_added;
        pthread_mutex_unlock(&lock);

        if (callback_added) { /* looked_up is in the queue, and will now never run */
            pthread_join(thread, NULL);
            free_query(query);
        } else {
            pthread_detach(thread);
        }
    }
}
