/* The file is cut into blocks of equal size, and a queue is a linked list of blocks. A free block
 * is used again, lowest first, so the file's size follows what is waiting. */
#include "spool.h"

#include "grow.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BLOCKS_IN_MEBIBYTE = 1024 * 1024 / SPOOL_BLOCK };

struct spool_block {
    size_t size;  /* of the bytes in it; 0 means that the block is free */
    size_t next;  /* in its queue */
    char *memory; /* its bytes, or NULL if they are in the file */
};

bool spool_open(struct spool *spool) {
    if (spool->is_open)
        return true;
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX]; /* a path that is cut short lacks the XXXXXX, and mkstemp refuses it */
    snprintf(path, sizeof path, "%s/ioloop-XXXXXX", folder && *folder ? folder : "/tmp");
    spool->fd = mkstemp(path);
    if (spool->fd < 0)
        return false;
    unlink(path);
    fcntl(spool->fd, F_SETFD, FD_CLOEXEC);
    spool->is_open = true;
    return true;
}

void spool_close(struct spool *spool) {
    if (spool->is_open)
        close(spool->fd);
    for (size_t i = 0; i < spool->count; i++)
        free(spool->blocks[i].memory);
    free(spool->blocks);
    *spool = (struct spool){0};
}

bool spool_is_full(const struct spool *spool) {
    return spool->used >= SPOOL_MAX / SPOOL_BLOCK - BLOCKS_IN_MEBIBYTE ||
           spool->in_memory >= SPOOL_MEMORY_MAX / SPOOL_BLOCK;
}

/* ---- Appending ---- */

/* Adds as many of the bytes as the block will take, and returns how many. That is 0 if the block is
 * full, and if the file is: the disk has no room, or `ulimit -f` is reached. */
static size_t fill_block(struct spool *spool, size_t number, const char *bytes, size_t size) {
    struct spool_block *block = &spool->blocks[number];
    if (size > SPOOL_BLOCK - block->size)
        size = SPOOL_BLOCK - block->size;
    if (block->memory) {
        memcpy(block->memory + block->size, bytes, size);
    } else if (size > 0) {
        off_t offset = (off_t)(number * SPOOL_BLOCK + block->size);
        ssize_t written = spool_open(spool) ? pwrite(spool->fd, bytes, size, offset) : 0;
        size = written > 0 ? (size_t)written : 0;
    }
    block->size += size;
    return size;
}

/* Moves lowest_free to a free block, which may be a new one at the end. */
static bool find_free_block(struct spool *spool) {
    while (spool->lowest_free < spool->count && spool->blocks[spool->lowest_free].size > 0)
        spool->lowest_free++;
    if (spool->lowest_free < spool->count)
        return true;
    struct spool_block *blocks =
        grow(spool->blocks, &spool->capacity, spool->count + 1, sizeof *blocks);
    if (!blocks)
        return false;
    spool->blocks = blocks;
    blocks[spool->count++] = (struct spool_block){0};
    if (spool->file_blocks < spool->count)
        spool->file_blocks = spool->count;
    return true;
}

/* Gives the queue a new last block, and returns how many bytes that took: 0 if memory is short. */
static size_t add_block(struct spool *spool, struct spool_queue *queue, const char *bytes,
                        size_t size) {
    if (!find_free_block(spool))
        return 0;
    size_t number = spool->lowest_free;
    size_t stored = fill_block(spool, number, bytes, size);
    if (stored == 0) {
        spool->blocks[number].memory = malloc(SPOOL_BLOCK);
        if (!spool->blocks[number].memory)
            return 0;
        spool->in_memory++;
        stored = fill_block(spool, number, bytes, size);
    }
    if (queue->count++ == 0)
        queue->first = number;
    else
        spool->blocks[queue->last].next = number;
    queue->last = number;
    spool->used++;
    return stored;
}

int spool_append(struct spool *spool, struct spool_queue *queue, const char *bytes, size_t size) {
    while (size > 0) {
        size_t stored = queue->count > 0 ? fill_block(spool, queue->last, bytes, size) : 0;
        if (stored == 0)
            stored = add_block(spool, queue, bytes, size);
        if (stored == 0)
            return -1;
        bytes += stored;
        size -= stored;
    }
    return 0;
}

/* ---- Reading back ---- */

static void free_block(struct spool *spool, size_t number) {
    spool->in_memory -= spool->blocks[number].memory != NULL;
    spool->used--;
    free(spool->blocks[number].memory);
    spool->blocks[number] = (struct spool_block){0};
    while (spool->count > 0 && spool->blocks[spool->count - 1].size == 0)
        spool->count--;
    if (number < spool->lowest_free)
        spool->lowest_free = number;
    /* Shortening a file is slow, so it waits until there is at least 1 MiB to give back. */
    if (spool->is_open && spool->file_blocks - spool->count >= BLOCKS_IN_MEBIBYTE &&
        ftruncate(spool->fd, (off_t)spool->count * SPOOL_BLOCK) == 0)
        spool->file_blocks = spool->count;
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

ssize_t spool_pop(struct spool *spool, struct spool_queue *queue, char bytes[SPOOL_BLOCK]) {
    size_t number = queue->first;
    struct spool_block block = spool->blocks[number];
    int result = 0;
    if (block.memory)
        memcpy(bytes, block.memory, block.size);
    else
        result = read_at(spool, (off_t)number * SPOOL_BLOCK, bytes, block.size);
    int error = errno;
    queue->first = block.next;
    queue->count--;
    free_block(spool, number);
    errno = error;
    return result < 0 ? -1 : (ssize_t)block.size;
}
