#include "exam.h"

static void beat(void *arg) {
    static const int takes[] = {20, 250, 110, 0};
    static int calls;
    say("beat");
    work(takes[calls]);
    if (++calls == 4)
        ioloop_stop(LOOP);
}

int main(void) {
    struct periodic *periodic = periodic_new(LOOP, 100 * MS, beat, NULL);
    periodic_start(periodic);
    ioloop_start(LOOP);
    periodic_free(periodic);
    ioloop_close(LOOP);
}
