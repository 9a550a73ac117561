/* The list of watched files. Failure is -1 with errno set. */
#ifndef IOLOOP_WATCH_H
#define IOLOOP_WATCH_H

#include "stamp.h"

#include <stddef.h>

struct watched {
    char *path;         /* absolute */
    bool is_code;       /* it is the executable or a library */
    struct stamp first; /* the version that this run of the program uses */

    /* changes.c keeps these up to date. */
    struct stamp latest;
    int64_t settles_at; /* when `latest` will have lasted long enough, on the loop's clock */
    int busy_looks;     /* how many looks have found that it had not settled */
};

/* All zeros is an empty list. */
struct watch_list {
    struct watched *items;
    size_t count, capacity;
    size_t *table; /* a hash table of paths: each slot is 0, or 1 + a position in `items` */
    size_t table_size;
};

/* Adds a file and takes its first stamp, unless it is in the list already. */
int ioloop_watch_add(struct watch_list *list, const char *path);

/* Does the same for the executable, and for each library that is loaded now. */
int ioloop_watch_add_code(struct watch_list *list);

void ioloop_watch_free(struct watch_list *list);

#endif
