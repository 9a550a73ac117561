/* The obvious design has two faults. With one queue served from its front, a busy host holds up
 * every URL behind it, which is called head-of-line blocking. And a callback can call back into
 * the code that called it. A million URLs that fail at once would then be a million nested
 * calls, and each pointer held across the call may have gone stale.
 *
 * Treat every callback as able to change anything: finish your own changes first, and look
 * afresh afterwards. From stage 3 on there is a simpler way out, which is to ask the loop to
 * make the call later. */
#include "limiter.h"

#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

struct entry {
    const struct url *url;
    bool started;
    struct entry *next;
};

struct limiter {
    size_t per_host;
    limiter_start *start;
    struct entry *first; /* those in flight and those waiting, in the order of adding */
    bool starting;
};

struct limiter *limiter_new(size_t per_host, limiter_start *start) {
    struct limiter *limiter = malloc(sizeof *limiter);
    if (limiter)
        *limiter = (struct limiter){.per_host = per_host, .start = start};
    return limiter;
}

/* A host's URLs start in order, so an entry may start if few enough of them are ahead of it. */
static bool has_room(const struct limiter *limiter, const struct entry *entry) {
    size_t ahead = 0;
    for (const struct entry *each = limiter->first; each != entry && ahead < limiter->per_host;
         each = each->next)
        ahead += strcasecmp(each->url->host, entry->url->host) == 0;
    return ahead < limiter->per_host;
}

static void start_more(struct limiter *limiter) {
    if (limiter->starting)
        return;
    limiter->starting = true;
    for (struct entry *entry = limiter->first; entry;) {
        if (entry->started || !has_room(limiter, entry)) {
            entry = entry->next;
            continue;
        }
        entry->started = true;
        limiter->start(entry->url);
        entry = limiter->first; /* `start` may have changed the list, and freed this entry */
    }
    limiter->starting = false;
}

/* The link that leads to this URL's entry. For NULL, the one at the end of the list. */
static struct entry **link_to(struct limiter *limiter, const struct url *url) {
    struct entry **link = &limiter->first;
    while (*link && (*link)->url != url)
        link = &(*link)->next;
    return link;
}

int limiter_add(struct limiter *limiter, const struct url *url) {
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return -1;
    *entry = (struct entry){.url = url};
    *link_to(limiter, NULL) = entry;
    start_more(limiter);
    return 0;
}

void limiter_done(struct limiter *limiter, const struct url *url) {
    struct entry **link = link_to(limiter, url), *entry = *link;
    assert(entry);
    *link = entry->next;
    free(entry);
    start_more(limiter);
}

void limiter_free(struct limiter *limiter) {
    for (struct entry *entry = limiter->first, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
    free(limiter);
}
