/* Random programs against a plain model of the loop. Each change is made to both, from outside the
 * loop and from inside every kind of work. Whenever something runs or the loop is about to wait,
 * the model, which only ever scans arrays, must have expected just that. */
#include "fake_time.h"

#include <string.h>
#include <unistd.h>

enum { PROGRAMS = 60, CHANGES = 600, TIMERS = 64, SOCKETS = 5 };

static struct model {
    enum { HANDLERS, CALLBACKS, TIMEOUTS } phase;
    int changes_left;

    char callbacks[CHANGES]; /* only their addresses matter */
    int added, run, due;     /* `due` were queued when this turn began */

    struct timer {
        ioloop_timeout handle; /* kept after it has gone, to be tried again */
        bool live;
        int64_t deadline, serial;
    } timers[TIMERS];
    int64_t serial, first_new, phase_began;

    struct socket {
        int ends[2], bytes;
        bool open, excused; /* it stopped wanting what was found, at some point in this batch */
        unsigned wanted, found;
    } sockets[SOCKETS];
} model;

static void make_changes(void);

/* ---- What the model expects ---- */

static struct timer *earliest(void) {
    struct timer *best = NULL;
    for (struct timer *each = model.timers; each < model.timers + TIMERS; each++) {
        if (each->live && (!best || each->deadline < best->deadline ||
                           (each->deadline == best->deadline && each->serial < best->serial)))
            best = each;
    }
    return best;
}

static bool is_due(const struct timer *timer) {
    return timer && timer->deadline <= model.phase_began && timer->serial < model.first_new;
}

/* A phase can end only when all its work is done. */
static void move_on_to(unsigned phase) {
    CHECK(model.phase <= phase);
    if (model.phase == HANDLERS && phase > HANDLERS) {
        for (int i = 0; i < SOCKETS; i++)
            CHECK(!model.sockets[i].found || model.sockets[i].excused);
        model.due = model.added;
        model.phase = CALLBACKS;
    }
    if (model.phase == CALLBACKS && phase > CALLBACKS) {
        CHECK_EQUAL(model.run, model.due);
        model.phase_began = ioloop_time(loop);
        model.first_new = model.serial;
        model.phase = TIMEOUTS;
    }
}

static void on_callback(void *callback) {
    move_on_to(CALLBACKS);
    CHECK(model.run < model.due && callback == &model.callbacks[model.run++]);
    make_changes();
}

static void on_timeout(void *arg) {
    struct timer *timer = arg;
    move_on_to(TIMEOUTS);
    CHECK(timer == earliest() && is_due(timer));
    timer->live = false;
    make_changes();
}

static void on_ready(int fd, unsigned events, void *arg) {
    struct socket *socket = arg;
    move_on_to(HANDLERS);
    CHECK(socket->open && fd == socket->ends[0] && events != 0);
    CHECK_EQUAL(events, socket->found & socket->wanted);
    socket->found = 0;
    if (events & IOLOOP_READ)
        socket->bytes -= (int)read(fd, &(char){0}, 1);
    make_changes();
}

static void on_wait(int64_t timeout) {
    move_on_to(TIMEOUTS);
    const struct timer *next = earliest();
    CHECK(!is_due(next));
    int64_t left = next ? next->deadline - ioloop_time(loop) : -1;
    CHECK_EQUAL(timeout, model.run < model.added || (next && left < 0) ? 0 : left);

    for (struct socket *each = model.sockets; each < model.sockets + SOCKETS; each++) {
        each->found = each->wanted & (IOLOOP_WRITE | (each->bytes > 0 ? IOLOOP_READ : 0U));
        each->excused = false;
    }
    model.phase = HANDLERS;
    if (timeout < 0)
        ioloop_stop(loop);
}

/* ---- Changes ---- */

static void change_timer(struct timer *timer, bool removing) {
    if (removing) {
        ioloop_remove_timeout(loop, timer->handle);
        timer->live = false;
        return;
    }
    int64_t deadline = ioloop_time(loop) + random_below(40) - 5; /* many ties, and some past */
    CHECK_EQUAL(ioloop_move_timeout(loop, timer->handle, deadline), timer->live ? 0 : -1);
    if (!timer->live)
        CHECK((timer->handle = ioloop_add_timeout(loop, deadline, on_timeout, timer)) != 0);
    if (model.phase == TIMEOUTS && deadline < model.phase_began)
        deadline = model.phase_began;
    *timer = (struct timer){timer->handle, true, deadline, model.serial++};
}

static void close_socket(struct socket *socket) {
    if (!socket->open)
        return;
    CHECK_EQUAL(ioloop_remove_handler(loop, socket->ends[0]), 0);
    close_pair(socket->ends);
    *socket = (struct socket){0};
}

static void change_socket(struct socket *socket, unsigned how) {
    unsigned wanted = random_below(4);
    if (how == 0 || !socket->open) { /* the new one is likely to get the old one's number */
        close_socket(socket);
        *socket = (struct socket){.open = true, .wanted = wanted};
        open_pair(socket->ends);
        CHECK_EQUAL(ioloop_add_handler(loop, socket->ends[0], wanted, on_ready, socket), 0);
    } else if (how == 1) {
        close_socket(socket);
    } else if (how == 2) {
        CHECK_EQUAL(ioloop_update_handler(loop, socket->ends[0], wanted), 0);
        socket->wanted = wanted;
        socket->excused |= !(socket->found & wanted);
    } else {
        send_byte(socket->ends[1]);
        socket->bytes++;
    }
}

static void make_changes(void) {
    for (unsigned i = random_below(4); i > 0 && model.changes_left > 0; i--) {
        model.changes_left--;
        unsigned choice = random_below(16);
        if (choice < 4)
            change_socket(&model.sockets[random_below(SOCKETS)], choice);
        else if (choice < 12)
            change_timer(&model.timers[random_below(TIMERS)], choice < 6);
        else if (choice < 15)
            CHECK_EQUAL(ioloop_add_callback(loop, on_callback, &model.callbacks[model.added++]), 0);
        else
            fake_clock_advance(random_below(8));
    }
    for (int i = 0; i < SOCKETS && model.changes_left == 0; i++)
        close_socket(&model.sockets[i]);
}

static void random_programs_do_what_the_model_does(void) {
    for (unsigned seed = first_seed(); seed < first_seed() + PROGRAMS; seed++) {
        random_seed(seed);
        memset(&model, 0, sizeof model);
        model.changes_left = CHANGES;
        open_loop_at_zero();
        fake_clock_watch_waits(on_wait);
        while (model.changes_left > 0 || model.run < model.added || earliest()) {
            make_changes();
            run();
        }
        CHECK(model.run > 0 && model.serial > 0);
        close_loop();
    }
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(random_programs_do_what_the_model_does));
}
