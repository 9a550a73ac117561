/* The one way that arrays grow in this project. */
#ifndef IOLOOP_GROW_H
#define IOLOOP_GROW_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

/* Returns the array with room for `needed` items (at least one), and updates *capacity. On failure
 * returns NULL with errno set, and the array is as it was. Doubling makes the cost of an append
 * constant on average. */
static inline void *grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return items;
    if (needed > SIZE_MAX / 2 / item_size) {
        errno = ENOMEM;
        return NULL;
    }
    size_t larger = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *moved = realloc(items, larger * item_size);
    if (moved)
        *capacity = larger;
    return moved;
}

#endif
