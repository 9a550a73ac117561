/* Keeps any number of byte queues in one temporary file, so that bodies waiting for their turn on
 * standard output cost one descriptor and no memory. Failure is -1 with errno set. */
#ifndef SPOOL_H
#define SPOOL_H

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

/* All zeros is a spool with no file yet. */
struct spool {
    FILE *file;
    off_t end;
    size_t queues; /* how many hold bytes */
};

/* All zeros is an empty queue. */
struct spool_queue {
    off_t first, last; /* where its first and last records are */
    size_t records;
};

/* Creates the file if there is none. spool_append does too, but by then descriptors may be short.
 */
int spool_open(struct spool *spool);
int spool_append(struct spool *spool, struct spool_queue *queue, const char *bytes, size_t size);

/* Writes the queue's bytes to `stream`, and leaves the queue empty. */
int spool_drain(struct spool *spool, struct spool_queue *queue, FILE *stream);
void spool_close(struct spool *spool);

#endif
