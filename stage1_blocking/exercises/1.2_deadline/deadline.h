/* Receives a whole reply within a time limit. */
#ifndef EXERCISE_DEADLINE_H
#define EXERCISE_DEADLINE_H

#include "clock.h" /* ioloop_clock, SECOND and MICROSECOND */

#include <sys/socket.h>
#include <sys/time.h>

/* Receives until the other side closes or the buffer is full, and returns how many bytes came.
 * If that has not happened `limit` nanoseconds after the call, returns -1 with errno ETIMEDOUT: not
 * sooner, and less than a millisecond later. Any other failure is -1 with its own errno.
 * `limit` is from 0 to one day. After EINTR, it may either fail with that errno or go on. */
ssize_t receive_all(int fd, char *buffer, size_t capacity, int64_t limit);

/* The check's stubs. They behave as the real calls do. */
#define recv simulated_recv
#define setsockopt simulated_setsockopt
#define ioloop_clock simulated_clock
ssize_t recv(int fd, void *buffer, size_t size, int flags);
int setsockopt(int fd, int level, int option, const void *value, socklen_t size);
int64_t ioloop_clock(void);

#endif
