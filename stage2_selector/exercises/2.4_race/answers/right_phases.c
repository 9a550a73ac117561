/* Exercise 2.4, another way: one loop for the head start and one for the race. The handler only
 * sets a flag. */
#include "race.h"

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

struct attempt {
    int fd; /* -1 when it is out of the race */
    bool is_over;
};

static void set_flag(int fd, unsigned events, void *arg) {
    (void)fd, (void)events;
    ((struct attempt *)arg)->is_over = true;
}

static void begin(struct selector *selector, struct attempt *attempt, int address, int *error) {
    attempt->fd = dial(address);
    if (attempt->fd < 0)
        *error = errno;
    else
        selector_register(selector, attempt->fd, SELECTOR_WRITE, set_flag, attempt);
}

/* Waits once. Returns a socket that has connected, or -1. */
static int turn(struct selector *selector, struct attempt both[2], int64_t timeout, int *error) {
    selector_select(selector, timeout);
    selector_dispatch(selector);
    for (int i = 1; i >= 0; i--) {
        int fd = both[i].fd;
        if (fd < 0 || !both[i].is_over)
            continue;
        selector_unregister(selector, fd);
        both[i].fd = -1;
        if ((*error = dial_error(fd)) == 0)
            return fd;
        close(fd);
    }
    return -1;
}

int race(struct selector *selector, int64_t head_start) {
    struct attempt both[2] = {{-1, false}, {-1, false}};
    int winner = -1, error = 0;
    begin(selector, &both[0], 0, &error);
    int64_t began = ioloop_clock(), left;
    while (both[0].fd >= 0 && (left = head_start - (ioloop_clock() - began)) > 0)
        winner = turn(selector, both, left, &error);
    if (winner < 0)
        begin(selector, &both[1], 1, &error);
    while (winner < 0 && (both[0].fd >= 0 || both[1].fd >= 0))
        winner = turn(selector, both, SELECTOR_FOREVER, &error);
    for (int i = 0; i < 2; i++) {
        if (both[i].fd >= 0) {
            selector_unregister(selector, both[i].fd);
            close(both[i].fd);
        }
    }
    errno = error;
    return winner;
}
