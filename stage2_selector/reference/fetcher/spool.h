/* The spool keeps any number of byte queues in one temporary file, so that bodies waiting for their
 * turn on standard output cost one descriptor and almost no memory. The file is in TMPDIR, or /tmp,
 * and has no name. Failure is -1 with errno set. */
#ifndef SPOOL_H
#define SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { SPOOL_BLOCK = 16 * 1024, SPOOL_MAX = 256 * 1024 * 1024 };

/* All zeros is a spool with no file yet. */
struct spool {
    bool is_open;
    int fd;
    size_t *next; /* for each block of the file: the next block of its queue, or a mark */
    size_t count, capacity;
    size_t used;        /* blocks that belong to a queue */
    size_t lowest_free; /* no block before this one is free */
    size_t file_blocks; /* the size of the file */
};

/* All zeros is an empty queue. */
struct spool_queue {
    size_t first, last; /* blocks */
    off_t size;         /* bytes */
};

/* Makes the file if there is none. spool_append does too, but by then descriptors may be short. */
int spool_open(struct spool *spool);

/* Whether the spool is within 1 MiB of SPOOL_MAX. The caller must then stop appending. */
bool spool_is_full(const struct spool *spool);

/* After a failure, the queue holds only some of the new bytes. */
int spool_append(struct spool *spool, struct spool_queue *queue, const char *bytes, size_t size);

/* Takes the first block off a queue that is not empty, and returns its size. The block is gone even
 * if it could not be read. */
ssize_t spool_take(struct spool *spool, struct spool_queue *queue, char block[SPOOL_BLOCK]);

void spool_close(struct spool *spool);

#endif
