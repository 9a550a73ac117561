/* Sockets are put at chosen descriptor numbers, and handlers add and remove watches. A small model
 * knows which handlers each turn must call. */
#include "watchlist.h"
#undef poll

#include "part.h"

#include <fcntl.h>
#include <unistd.h>

enum { A = 20, B = 31, C = 32, D = 40, LAST = WATCHLIST_MAX - 1 };

#define STALE "poll's answer was about the old socket, and the new one only has its number"

static struct slot {
    bool is_open, is_watched, is_readable, has_hung_up, has_error;
    bool is_due; /* it was readable when the turn began, and its handler is still to be called */
    bool is_new; /* it was added in this turn */
    int peer;
    watch_handler *handler;
    void *arg;
} slots[WATCHLIST_MAX];

static void (*in_handler)(int fd);                    /* what each handler does, or NULL */
static const char *history = "before the first turn"; /* of this turn, for the report */
static bool is_interrupted;

int checked_poll(struct pollfd *list, nfds_t count, int timeout) {
    expect_number("poll's timeout", timeout, 0, "a turn looks without waiting");
    if (is_interrupted) {
        is_interrupted = false;
        errno = EINTR;
        return -1;
    }
    int result = poll(list, count, 0);
    for (nfds_t i = 0; i < count; i++) {
        if (list[i].fd >= 0 && list[i].fd <= LAST && slots[list[i].fd].has_error)
            list[i].revents = POLLERR;
    }
    return result;
}

static void log_event(const char *event, int fd) {
    history = format("%s; %s %d", history, event, fd);
    expect_case("%s", history);
}

/* ---- The handlers ---- */

static void expect_none_due_below(int limit, const char *cause) {
    for (int fd = 0; fd < limit; fd++) {
        if (!slots[fd].is_due)
            continue;
        if (slots[fd].has_hung_up)
            cause = "after a hang-up, revents may have POLLHUP with or without POLLIN";
        if (slots[fd].has_error)
            cause = "after an error, a read would not block, and revents may have only POLLERR";
        if (!slots[fd].is_readable)
            cause = "it was readable when the turn began: look once, and do not ask again";
        expect_failed(format("the handler of %d to be called next", fd),
                      limit < WATCHLIST_MAX ? format("that of %d", limit) : "the end of the turn",
                      cause);
    }
}

static void called(int fd, watch_handler *handler, void *arg) {
    expect_between("the handler's descriptor", fd, 0, LAST, NULL);
    struct slot *slot = &slots[fd];
    if (!slot->is_due)
        expect_failed(format("no call for %d now", fd), "a call of its handler",
                      !slot->is_watched   ? "a watch that was removed gets nothing"
                      : !slot->is_new     ? "it was not found readable, or has been served already"
                      : slot->is_readable ? "a watch that is added in a turn waits for the next one"
                                          : STALE);
    expect_none_due_below(fd, "a watch that was found readable is skipped, or the order is wrong");
    expect_that(handler == slot->handler && arg == slot->arg, "the watch's own handler and arg",
                "another handler or arg", "those of an older watch were kept");
    slot->is_due = false;
    log_event("called", fd);
    if (in_handler)
        in_handler(fd);
}

static void usual_handler(int fd, void *arg) {
    called(fd, usual_handler, arg);
}

static void other_handler(int fd, void *arg) {
    called(fd, other_handler, arg);
}

/* ---- What the check and the handlers can do ---- */

static int moved_up(int fd) {
    int high = fcntl(fd, F_DUPFD, WATCHLIST_MAX);
    must(high >= 0 && close(fd) == 0, "F_DUPFD");
    return high;
}

static void open_at(int fd, const int ends[2]) {
    int reader = moved_up(ends[0]);
    slots[fd] = (struct slot){.is_open = true, .peer = moved_up(ends[1])};
    must(dup2(reader, fd) == fd && close(reader) == 0, "dup2");
}

/* Watches the socket at `fd`, which is a new one if none is open there. */
static void add_with(int fd, watch_handler *handler, void *arg) {
    if (!slots[fd].is_open) {
        int ends[2];
        open_pair(ends);
        open_at(fd, ends);
    }
    log_event("added", fd);
    slots[fd].is_watched = slots[fd].is_new = true;
    watch_add(fd, slots[fd].handler = handler, slots[fd].arg = arg);
}

static void add(int fd) {
    add_with(fd, usual_handler, &slots[fd]);
}

static void unwatch(int fd) {
    log_event("removed", fd);
    slots[fd].is_watched = slots[fd].is_due = false;
    watch_remove(fd);
}

static void discard(int fd) {
    unwatch(fd);
    close_pair((int[]){fd, slots[fd].peer});
    slots[fd].is_open = slots[fd].is_readable = false;
}

static void set_readable(int fd, bool is_readable) {
    if (is_readable && !slots[fd].is_readable)
        send_byte(slots[fd].peer);
    if (!is_readable && slots[fd].is_readable)
        must(read(fd, &(char){0}, 1) == 1, "read");
    slots[fd].is_readable = is_readable;
}

static void turn(void (*what_handlers_do)(int fd)) {
    in_handler = what_handlers_do;
    history = "a turn begins with these readable:";
    for (int fd = 0; fd < WATCHLIST_MAX; fd++) {
        slots[fd].is_new = false;
        slots[fd].is_due = slots[fd].is_watched && slots[fd].is_readable;
        history = slots[fd].is_due ? format("%s %d", history, fd) : history;
    }
    expect_case("%s", history);
    bool may_do_nothing = is_interrupted;
    watch_turn();
    if (!may_do_nothing)
        expect_none_due_below(
            WATCHLIST_MAX, "only a watch that is removed loses its event, and only in that turn");
}

/* A to D are readable in a first turn. A second finds them as they were left, and a third finds
 * every one that is watched readable again. */
static void three_turns(void (*what_handlers_do)(int fd)) {
    const int fds[] = {D, B, A, C};
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        if (!slots[fds[i]].is_watched)
            add(fds[i]);
        set_readable(fds[i], true);
    }
    turn(what_handlers_do);
    turn(NULL);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        set_readable(fds[i], slots[fds[i]].is_watched);
    turn(NULL);
}

/* ---- The parts ---- */

static void drain_self_and_c(int fd) {
    set_readable(fd, false);
    set_readable(C, false);
}

static void plain(void) {
    turn(NULL);
    add(LAST), add(0);
    set_readable(LAST, true), set_readable(0, true);
    three_turns(drain_self_and_c);

    set_readable(A, false);
    is_interrupted = true;
    turn(NULL);
    is_interrupted = false;

    int ends[2]; /* on some systems, a pipe's hang-up is POLLHUP with no POLLIN */
    must(pipe(ends) == 0, "pipe");
    open_at(A + 1, ends);
    add(A + 1);
    close(slots[A + 1].peer);
    slots[A + 1].is_readable = slots[A + 1].has_hung_up = true;
    turn(NULL);

    set_readable(B, true); /* Linux gives POLLERR alone for a UDP socket that was refused */
    slots[B].has_error = true;
    turn(NULL);
}

static void remove_b_and_c(int fd) {
    if (fd == A)
        discard(B), unwatch(C);
}

static void removed(void) {
    three_turns(remove_b_and_c);
    three_turns(discard);
}

static void replace_d(int fd) {
    if (fd == C)
        discard(D), add_with(D, other_handler, NULL);
}

static void replace_d_and_send(int fd) {
    replace_d(fd);
    set_readable(D, true);
}

static void reused(void) {
    three_turns(replace_d);
    three_turns(replace_d_and_send);
}

static void reopen_d(int fd) {
    if (fd == C)
        discard(D), add(D);
}

static void rewatch_d(int fd) {
    for (int i = 0; fd == C && i < 256; i++) { /* a small count of changes comes round again */
        history = "a handler removes a watch and adds it again, many times";
        unwatch(D), add(D);
    }
}

static void same_handler(void) {
    three_turns(reopen_d);
    three_turns(rewatch_d);
}

static void replace_b(int fd) {
    if (fd == A)
        discard(B), add(B);
}

static void replace_all_but_c(int fd) {
    if (fd == A)
        discard(A), discard(B), discard(D), add(D), add(B), add(A);
}

static void bystander(void) {
    three_turns(replace_b);
    three_turns(replace_all_but_c);
}

static void change_at_random(int unused) {
    (void)unused;
    const int fds[] = {0, A, B, C, C + 1, A + 32, LAST};
    for (unsigned changes = random_below(6); changes > 0; changes--) {
        int fd = fds[random_below(COUNT_OF(fds))];
        if (slots[fd].is_watched && random_below(2))
            (random_below(4) ? discard : unwatch)(fd);
        if (!slots[fd].is_watched && random_below(4))
            add_with(fd, random_below(4) ? usual_handler : other_handler, &slots[random_below(2)]);
        if (slots[fd].is_open)
            set_readable(fd, random_below(3));
    }
}

static void mixed(void) {
    random_seed(first_seed());
    for (int i = 0; i < 600; i++) {
        change_at_random(-1);
        turn(change_at_random);
    }
}

#define SPINS "a loop starts again after each handler, or the turn waits"

const struct part parts[] = {
    {"plain", plain, 0, "each watch that is found readable is served once, in order", SPINS},
    {"removed", removed, 0, "a watch that is removed in the turn gets nothing", SPINS},
    {"reused", reused, 4, "a new socket that gets its number waits for the next turn", SPINS},
    {"same-handler", same_handler, 2, "it waits even if it has the same handler and arg", SPINS},
    {"bystander", bystander, 2, "the other sockets are still served in that turn", SPINS},
    {"mixed", mixed, 2, "handlers may add and remove any number of watches", SPINS},
    {0},
};
