/* Exercise 2.3, another way: one array holds every URL that was ever added, and a host's URLs in
 * flight are counted whenever that number is needed. */
#include "limiter.h"

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

struct entry {
    const struct url *url;
    enum { WAITING, IN_FLIGHT, OVER } state;
};

struct limiter {
    size_t per_host, count;
    limiter_start *start;
    struct entry *entries;
    bool starting;
};

struct limiter *limiter_new(size_t per_host, limiter_start *start) {
    struct limiter *limiter = malloc(sizeof *limiter);
    if (limiter)
        *limiter = (struct limiter){.per_host = per_host, .start = start};
    return limiter;
}

static size_t in_flight(const struct limiter *limiter, const char *host) {
    size_t count = 0;
    for (const struct entry *each = limiter->entries; each < limiter->entries + limiter->count;
         each++)
        count += each->state == IN_FLIGHT && strcasecmp(each->url->host, host) == 0;
    return count;
}

static bool start_one(struct limiter *limiter) {
    for (struct entry *each = limiter->entries; each < limiter->entries + limiter->count; each++) {
        if (each->state == WAITING && in_flight(limiter, each->url->host) < limiter->per_host) {
            each->state = IN_FLIGHT;
            limiter->starting = true;
            limiter->start(each->url);
            limiter->starting = false;
            return true;
        }
    }
    return false;
}

int limiter_add(struct limiter *limiter, const struct url *url) {
    struct entry *entries = realloc(limiter->entries, (limiter->count + 1) * sizeof *entries);
    if (!entries)
        return -1;
    limiter->entries = entries;
    entries[limiter->count++] = (struct entry){url, WAITING};
    while (!limiter->starting && start_one(limiter))
        continue;
    return 0;
}

void limiter_done(struct limiter *limiter, const struct url *url) {
    for (size_t i = 0; i < limiter->count; i++) {
        if (limiter->entries[i].url == url)
            limiter->entries[i].state = OVER;
    }
    while (!limiter->starting && start_one(limiter))
        continue;
}

void limiter_free(struct limiter *limiter) {
    free(limiter->entries);
    free(limiter);
}
