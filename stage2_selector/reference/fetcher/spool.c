/* The file is cut into blocks of equal size, and a queue is a linked list of blocks. A block that
 * has been taken is used again, lowest first, so the file's size follows what is waiting. */
#include "spool.h"

#include "grow.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define FREE SIZE_MAX /* in `next`: the block belongs to no queue */

int spool_open(struct spool *spool) {
    if (spool->is_open)
        return 0;
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX]; /* a path that is cut short lacks the XXXXXX, and mkstemp refuses it */
    snprintf(path, sizeof path, "%s/ioloop-XXXXXX", folder && *folder ? folder : "/tmp");
    spool->fd = mkstemp(path);
    if (spool->fd < 0)
        return -1;
    unlink(path);
    fcntl(spool->fd, F_SETFD, FD_CLOEXEC);
    spool->is_open = true;
    return 0;
}

void spool_close(struct spool *spool) {
    if (spool->is_open)
        close(spool->fd);
    free(spool->next);
    *spool = (struct spool){0};
}

bool spool_is_full(const struct spool *spool) {
    return spool->used >= (SPOOL_MAX - 1024 * 1024) / SPOOL_BLOCK;
}

/* ---- Blocks ---- */

/* Returns the lowest free block, which may be a new one at the end, or -1. It is still free. */
static ssize_t find_free_block(struct spool *spool) {
    while (spool->lowest_free < spool->count && spool->next[spool->lowest_free] != FREE)
        spool->lowest_free++;
    if (spool->lowest_free == spool->count) {
        size_t *next = grow(spool->next, &spool->capacity, spool->count + 1, sizeof *next);
        if (!next)
            return -1;
        spool->next = next;
        next[spool->count++] = FREE;
    }
    if (spool->file_blocks < spool->count)
        spool->file_blocks = spool->count;
    return (ssize_t)spool->lowest_free;
}

static void free_block(struct spool *spool, size_t block) {
    spool->next[block] = FREE;
    spool->used--;
    if (block < spool->lowest_free)
        spool->lowest_free = block;
    while (spool->count > 0 && spool->next[spool->count - 1] == FREE)
        spool->count--;
    /* Shortening a file is slow, so it waits until there is at least 1 MiB to give back. */
    if (spool->file_blocks - spool->count >= 1024 * 1024 / SPOOL_BLOCK &&
        ftruncate(spool->fd, (off_t)spool->count * SPOOL_BLOCK) == 0)
        spool->file_blocks = spool->count;
}

/* ---- Queues ---- */

/* Writes as much as fits in the queue's last block, or in a new one. Returns how much, or -1. */
static ssize_t append_some(struct spool *spool, struct spool_queue *queue, const char *bytes,
                           size_t size) {
    size_t filled = (size_t)(queue->size % SPOOL_BLOCK), room = SPOOL_BLOCK - filled;
    ssize_t block = filled > 0 ? (ssize_t)queue->last : find_free_block(spool);
    if (block < 0)
        return -1;
    ssize_t written = pwrite(spool->fd, bytes, size < room ? size : room,
                             (off_t)block * SPOOL_BLOCK + (off_t)filled);
    if (written <= 0)
        return written;
    if (filled == 0) {
        if (queue->size == 0)
            queue->first = (size_t)block;
        else
            spool->next[queue->last] = (size_t)block;
        queue->last = (size_t)block;
        spool->next[block] = 0; /* anything but FREE */
        spool->used++;
    }
    queue->size += written;
    return written;
}

int spool_append(struct spool *spool, struct spool_queue *queue, const char *bytes, size_t size) {
    if (spool_open(spool) < 0)
        return -1;
    for (size_t done = 0; done < size;) {
        ssize_t written = append_some(spool, queue, bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0)
            done += (size_t)written;
    }
    return 0;
}

static int read_at(struct spool *spool, off_t offset, char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spool->fd, bytes + done, size - done, offset + (off_t)done);
        if (got == 0)
            errno = EIO; /* the file is shorter than what was written to it */
        if (got <= 0 && errno != EINTR)
            return -1;
        if (got > 0)
            done += (size_t)got;
    }
    return 0;
}

ssize_t spool_take(struct spool *spool, struct spool_queue *queue, char block[SPOOL_BLOCK]) {
    size_t taken = queue->first;
    size_t size = queue->size < SPOOL_BLOCK ? (size_t)queue->size : SPOOL_BLOCK;
    int result = read_at(spool, (off_t)taken * SPOOL_BLOCK, block, size);
    int error = errno;
    queue->first = spool->next[taken];
    queue->size -= (off_t)size;
    free_block(spool, taken);
    errno = error;
    return result < 0 ? -1 : (ssize_t)size;
}
