/* Standard input, output and error. Other programs share them with us, so we never change their
 * flags, and we must work whether or not one of those programs has made them non-blocking. */
#ifndef STREAMS_H
#define STREAMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Makes the streams safe to write to. Call it before the program opens anything. */
void streams_prepare(void);

/* Sleeps until the stream can be read (for 0) or written (for 1 and 2). Any thread may call it. */
void stream_wait(int fd);

/* Whether a write would have to wait. A signal handler may call it. */
bool stream_is_full(int fd);

/* Writes all the bytes, however long that takes. Returns 0, or -1 with errno set. */
int stream_write(int fd, const char *bytes, size_t size);

/* How long the calling thread has spent in stream_write so far. */
int64_t stream_time_writing(void);

#endif
