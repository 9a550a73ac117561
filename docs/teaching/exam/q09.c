#include "exam.h"

static void again(void *arg) {
    say("callback");
    work(10);
    ioloop_add_callback(LOOP, again, NULL);
}

static void due(void *arg) {
    say("timeout");
}

static void readable(int fd, unsigned events, void *arg) {
    static int calls;
    take(fd, 1);
    if (++calls == 3)
        ioloop_stop(LOOP);
}

int main(void) {
    int ends[2];
    connect_pair(ends);
    put(ends[0], "wxyz");
    ioloop_add_handler(LOOP, ends[1], IOLOOP_READ, readable, NULL);
    ioloop_call_later(LOOP, 15 * MS, due, NULL);
    ioloop_add_callback(LOOP, again, NULL);
    ioloop_start(LOOP);
    ioloop_close(LOOP);
}
