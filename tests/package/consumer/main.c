/* Another project's program: three ticks of a periodic, and a word from each public header. It is
 * valid as C and as C++. */
#include <ioloop/autoreload.h>
#include <ioloop/ioloop.h>
#include <ioloop/periodic.h>
#include <ioloop/selector.h>

#include <errno.h>
#include <stdio.h>

static void tick(void *arg) {
    int *ticks = (int *)arg;
    printf("tick %d\n", ++*ticks);
    if (*ticks == 3)
        ioloop_stop(ioloop_instance());
}

int main(void) {
    struct ioloop *loop = ioloop_instance();
    if (!loop) {
        fprintf(stderr, "%s\n", selector_explain(errno));
        return 1;
    }
    printf("%s\n", autoreload_reloaded() ? "reloaded" : "first run");

    int ticks = 0;
    struct periodic *periodic = periodic_new(loop, 10 * IOLOOP_MILLISECOND, tick, &ticks);
    bool failed = !periodic || periodic_start(periodic) < 0 || ioloop_start(loop) < 0;
    if (failed)
        perror("ticker");
    periodic_free(periodic);
    ioloop_close(loop);
    return failed;
}
