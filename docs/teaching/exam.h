/* What the programs in exam.md share. They run on the fake clock, so every time is exact. */
#ifndef EXAM_H
#define EXAM_H

#include "autoreload.h"
#include "fake_clock.h"
#include "periodic.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define LOOP ioloop_instance()
#define MS IOLOOP_MILLISECOND

static inline void connect_pair(int ends[2]) {
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        abort();
}

static inline void put(int fd, const char *text) {
    if (send(fd, text, strlen(text), 0) < 0)
        printf("send: %s\n", errno == EPIPE ? "EPIPE" : "error");
}

static inline void receive(int fd, size_t most) {
    char bytes[100];
    ssize_t got = recv(fd, bytes, most, 0);
    printf("%zd [%.*s]\n", got, got > 0 ? (int)got : 0, bytes);
}

static inline void say(const char *text) {
    printf("%s at %d\n", text, (int)(ioloop_time(LOOP) / MS));
    fflush(stdout);
}

static inline void work(int milliseconds) {
    fake_clock_advance(milliseconds * MS);
}

static inline void stop(void *arg) {
    (void)arg;
    ioloop_stop(LOOP);
}

#endif
