/* The spool file is a run of records. Each is a header and some bytes, and each header holds the
 * offset of the queue's next record: a linked list on disk. */
#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct header {
    off_t next; /* first, so that it can be filled in later by a write at the record's offset */
    off_t size;
};

int spool_open(struct spool *spool) {
    if (spool->file)
        return 0;
    spool->file = tmpfile();
    if (!spool->file)
        return -1;
    fcntl(fileno(spool->file), F_SETFD, FD_CLOEXEC);
    return 0;
}

void spool_close(struct spool *spool) {
    if (spool->file)
        fclose(spool->file);
    *spool = (struct spool){0};
}

static int write_at(struct spool *spool, off_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fileno(spool->file), (const char *)bytes + done, size - done,
                                 offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0)
            done += (size_t)written;
    }
    return 0;
}

static int read_at(struct spool *spool, off_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(fileno(spool->file), (char *)bytes + done, size - done, offset + (off_t)done);
        if (got == 0)
            errno = EIO; /* the file is shorter than what was written to it */
        if (got <= 0 && errno != EINTR)
            return -1;
        if (got > 0)
            done += (size_t)got;
    }
    return 0;
}

int spool_append(struct spool *spool, struct spool_queue *queue, const char *bytes, size_t size) {
    struct header header = {.size = (off_t)size};
    off_t record = spool->end;
    off_t data = record + (off_t)sizeof header;
    if (spool_open(spool) < 0 || write_at(spool, record, &header, sizeof header) < 0 ||
        write_at(spool, data, bytes, size) < 0)
        return -1;
    if (queue->records > 0 && write_at(spool, queue->last, &record, sizeof record) < 0)
        return -1;

    if (queue->records++ == 0) {
        queue->first = record;
        spool->queues++;
    }
    queue->last = record;
    spool->end = data + header.size;
    return 0;
}

static int copy_out(struct spool *spool, off_t offset, off_t size, FILE *stream) {
    char buffer[32 * 1024];
    while (size > 0) {
        size_t piece = size < (off_t)sizeof buffer ? (size_t)size : sizeof buffer;
        if (read_at(spool, offset, buffer, piece) < 0 || fwrite(buffer, 1, piece, stream) < piece)
            return -1;
        offset += (off_t)piece;
        size -= (off_t)piece;
    }
    return 0;
}

int spool_drain(struct spool *spool, struct spool_queue *queue, FILE *stream) {
    if (queue->records == 0)
        return 0;
    for (; queue->records > 0; queue->records--) {
        struct header header;
        if (read_at(spool, queue->first, &header, sizeof header) < 0 ||
            copy_out(spool, queue->first + (off_t)sizeof header, header.size, stream) < 0)
            return -1;
        queue->first = header.next;
    }
    if (--spool->queues == 0)
        spool->end = 0; /* nothing is waiting, so the file's space can be used again */
    return 0;
}
