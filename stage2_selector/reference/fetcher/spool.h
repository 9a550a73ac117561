/* The spool keeps any number of byte queues in one temporary file, so that bodies waiting for their
 * turn on standard output cost one descriptor and almost no memory. The file is in TMPDIR, or /tmp,
 * and has no name. Bytes that the file refuses stay in memory. Only output.c uses the spool. */
#ifndef SPOOL_H
#define SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    SPOOL_BLOCK = 16 * 1024,
    SPOOL_MAX = 256 * 1024 * 1024,
    SPOOL_MEMORY_MAX = 1024 * 1024,
};

/* All zeros is a spool with no file yet. */
struct spool {
    bool is_open;
    int fd;
    struct spool_block *blocks;
    size_t count, capacity;
    size_t used, in_memory; /* blocks that belong to a queue, and those of them not in the file */
    size_t lowest_free;     /* no block before this one is free */
    size_t file_blocks;     /* the size of the file */
};

/* All zeros is an empty queue. */
struct spool_queue {
    size_t first, last, count; /* blocks */
};

/* Tries to make the file now. spool_append does too, but by then descriptors may be short. */
bool spool_open(struct spool *spool);

/* Whether the spool is within 1 MiB of SPOOL_MAX, or has SPOOL_MEMORY_MAX in memory. The caller
 * should then stop appending. */
bool spool_is_full(const struct spool *spool);

/* Returns 0, or -1 if memory is short. The queue then holds only some of the new bytes. */
int spool_append(struct spool *spool, struct spool_queue *queue, const char *bytes, size_t size);

/* Moves the first block of a queue that is not empty to `bytes`. Returns its size, or -1 with errno
 * set. The block is gone even if it could not be read. */
ssize_t spool_pop(struct spool *spool, struct spool_queue *queue, char bytes[SPOOL_BLOCK]);

void spool_close(struct spool *spool);

#endif
