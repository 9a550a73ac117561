/* Failure is the easy case, because you are told. The hard one is silence, and the only way to
 * notice silence is a clock. This method is known as Happy Eyeballs, and RFC 8305 describes it.
 *
 * With blocking sockets this would take two threads. Here it took a struct and one deadline. The
 * hard part is the cleaning up: the winner must cancel the other attempt, and both can end in
 * one turn. You also had to write a timer by hand. Stage 3's loop provides timers. */
#include "race.h"

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

struct race {
    struct selector *selector;
    int fds[2]; /* those still in the race, or -1 */
    int winner, error;
};

static void withdraw(struct race *race, int address) {
    int fd = race->fds[address];
    if (fd < 0)
        return;
    selector_unregister(race->selector, fd);
    if (fd != race->winner)
        close(fd);
    race->fds[address] = -1;
}

static void attempt_is_over(int fd, unsigned events, void *arg) {
    (void)events;
    struct race *race = arg;
    int error = dial_error(fd);
    if (error)
        race->error = error;
    else if (race->winner < 0)
        race->winner = fd;
    withdraw(race, fd == race->fds[1]);
}

static void enter(struct race *race, int address) {
    int fd = race->fds[address] = dial(address);
    if (fd < 0 ||
        selector_register(race->selector, fd, SELECTOR_WRITE, attempt_is_over, race) < 0) {
        race->error = errno;
        withdraw(race, address);
    }
}

int race(struct selector *selector, int64_t head_start) {
    struct race race = {selector, {-1, -1}, -1, 0};
    int64_t second_start = ioloop_clock() + head_start;
    bool both_entered = false;
    enter(&race, 0);
    while (race.winner < 0) {
        int64_t left = second_start - ioloop_clock();
        if (!both_entered && (left <= 0 || race.fds[0] < 0)) {
            enter(&race, 1);
            both_entered = true;
        }
        if (race.fds[0] < 0 && race.fds[1] < 0)
            break;
        if (selector_select(selector, both_entered ? SELECTOR_FOREVER : left) < 0) {
            race.error = errno;
            break;
        }
        selector_dispatch(selector);
    }
    withdraw(&race, 0);
    withdraw(&race, 1);
    errno = race.error;
    return race.winner;
}
