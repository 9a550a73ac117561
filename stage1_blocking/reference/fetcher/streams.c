/* Prepares the standard streams, waits for them and writes to them. */
#include "streams.h"

#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/select.h>
#include <unistd.h>

static _Thread_local int64_t time_writing;

void streams_prepare(void) {
    /* If the program was started with standard output closed, its first socket would get that
     * number, and the bodies would go to the server. Fill the gap with a descriptor on which reads
     * (for 0) or writes (for 1 and 2) fail. open takes the lowest free number. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }

    /* A pipe whose reader has gone is an error to report, like a full disk. */
    signal(SIGPIPE, SIG_IGN);

    /* Messages are printed piece by piece. This sends each line in one write. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
}

/* It uses select because poll does not work on a terminal on macOS. */
static int select_one(int fd, struct timeval *timeout) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET((uint16_t)fd, &set); /* some libcs want an int and some a size_t; this suits both */
    return fd == STDIN_FILENO ? select(fd + 1, &set, NULL, NULL, timeout)
                              : select(fd + 1, NULL, &set, NULL, timeout);
}

void stream_wait(int fd) {
    select_one(fd, NULL);
}

bool stream_is_full(int fd) {
    return select_one(fd, &(struct timeval){0}) == 0;
}

/* stdio cannot do this job: it treats EAGAIN as a failure, and drops the bytes. */
int stream_write(int fd, const char *bytes, size_t size) {
    int64_t began = ioloop_clock();
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            stream_wait(fd);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    time_writing += ioloop_clock() - began;
    return 0;
}

int64_t stream_time_writing(void) {
    return time_writing;
}
