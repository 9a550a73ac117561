/* Exercise 2.3, another way: each host has a count and a queue of its own. */
#include "limiter.h"

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

struct item {
    const struct url *url;
    struct item *next;
};

struct host {
    const char *name;
    size_t in_flight;
    struct item *first, **end;
    struct host *next;
};

struct limiter {
    size_t per_host;
    limiter_start *start;
    struct host *hosts;
    bool starting;
};

struct limiter *limiter_new(size_t per_host, limiter_start *start) {
    struct limiter *limiter = calloc(1, sizeof *limiter);
    if (limiter)
        *limiter = (struct limiter){per_host, start, NULL, false};
    return limiter;
}

static struct host *host_of(struct limiter *limiter, const struct url *url) {
    struct host *host = limiter->hosts;
    while (host && strcasecmp(host->name, url->host) != 0)
        host = host->next;
    if (!host && (host = malloc(sizeof *host))) {
        *host = (struct host){url->host, 0, NULL, &host->first, limiter->hosts};
        limiter->hosts = host;
    }
    return host;
}

static const struct url *dequeue(struct host *host) {
    struct item item = *host->first;
    free(host->first);
    if (!(host->first = item.next))
        host->end = &host->first;
    return item.url;
}

static void start_more(struct limiter *limiter) {
    if (limiter->starting)
        return;
    limiter->starting = true;
    for (bool again = true; again;) {
        again = false;
        for (struct host *host = limiter->hosts; host; host = host->next) {
            for (; host->first && host->in_flight < limiter->per_host; again = true) {
                host->in_flight++;
                limiter->start(dequeue(host));
            }
        }
    }
    limiter->starting = false;
}

int limiter_add(struct limiter *limiter, const struct url *url) {
    struct host *host = host_of(limiter, url);
    struct item *item = host ? calloc(1, sizeof *item) : NULL;
    if (!item)
        return -1;
    item->url = url;
    *host->end = item;
    host->end = &item->next;
    start_more(limiter);
    return 0;
}

void limiter_done(struct limiter *limiter, const struct url *url) {
    host_of(limiter, url)->in_flight--;
    start_more(limiter);
}

void limiter_free(struct limiter *limiter) {
    for (struct host *host; (host = limiter->hosts); free(host)) {
        limiter->hosts = host->next;
        while (host->first)
            dequeue(host);
    }
    free(limiter);
}
