/* Exercise 2.4, another way: the handler dials the second address, and every socket is closed only
 * at the end. */
#include "race.h"

#include <errno.h>
#include <unistd.h>

struct state {
    struct selector *selector;
    int fds[2], dialled, failed, winner, error;
};

static void dial_next(struct state *state);

static void fail(struct state *state, int error) {
    state->error = error;
    state->failed++;
    dial_next(state);
}

static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    struct state *state = arg;
    selector_modify(state->selector, fd, 0);
    int error = dial_error(fd);
    if (error)
        fail(state, error);
    else
        state->winner = fd;
}

static void dial_next(struct state *state) {
    if (state->dialled == 2)
        return;
    int address = state->dialled++, fd = state->fds[address] = dial(address);
    if (fd < 0)
        fail(state, errno);
    else
        selector_register(state->selector, fd, SELECTOR_WRITE, writable, state);
}

int race(struct selector *selector, int64_t head_start) {
    struct state state = {selector, {-1, -1}, .winner = -1};
    int64_t deadline = clock_after(ioloop_clock(), head_start);
    dial_next(&state);
    while (state.winner < 0 && state.failed < 2) {
        int64_t left = deadline - ioloop_clock();
        selector_select(selector, state.dialled == 2 ? SELECTOR_FOREVER : left > 0 ? left : 0);
        selector_dispatch(selector);
        if (state.winner < 0 && ioloop_clock() >= deadline)
            dial_next(&state);
    }
    for (int i = 0; i < 2; i++) {
        selector_unregister(selector, state.fds[i]);
        if (state.fds[i] != state.winner)
            close(state.fds[i]);
    }
    errno = state.error;
    return state.winner;
}
