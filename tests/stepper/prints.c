/* Usage: prints COUNT TEXT [stay]
 *
 * A chain of COUNT callbacks. Each has TEXT as its label, and prints its number and TEXT, with no
 * fflush. With "stay", the loop then waits for ever. Otherwise the exit code is 7.
 *
 * Two values of TEXT make the callback do more:
 *     signal   it is interrupted by SIGINT, whose handler stops the loop
 *     stale    it closes a watched pipe too soon, which ends a wait on epoll */
#include "ioloop.h"
#include "labels.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long count, calls;
static bool stays;

static void on_signal(int number) {
    (void)number;
    ioloop_stop(ioloop_instance());
}

static void finish(void *arg) {
    ioloop_stop(arg);
}

static void never_called(int fd, unsigned events, void *arg) {
    (void)fd, (void)events, (void)arg;
    abort();
}

/* The copy that dup makes keeps the pipe in epoll's list. */
static void leave_stale_entry(void *loop) {
    int ends[2];
    if (pipe(ends) < 0 || dup(ends[0]) < 0 || write(ends[1], "", 1) < 0 ||
        ioloop_add_handler(loop, ends[0], IOLOOP_READ, never_called, NULL) < 0)
        abort();
    close(ends[0]);
    ioloop_remove_handler(loop, ends[0]);
    ioloop_call_later(loop, 500 * IOLOOP_MILLISECOND, finish, loop);
}

static void print_one(void *text) {
    printf("%ld %s\n", ++calls, (const char *)text);
    ioloop_label_next(text);
    if (strcmp(text, "signal") == 0 &&
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0)
        raise(SIGINT);
    else if (strcmp(text, "stale") == 0)
        ioloop_add_callback(ioloop_instance(), leave_stale_entry, ioloop_instance());
    else if (calls < count)
        ioloop_add_callback(ioloop_instance(), print_one, text); /* </script><!-- */
    else if (!stays)
        ioloop_stop(ioloop_instance());
}

int main(int argc, char **argv) {
    struct ioloop *loop = argc >= 3 ? ioloop_instance() : NULL;
    if (!loop)
        return 2;
    count = strtol(argv[1], NULL, 10);
    stays = argc > 3 && strcmp(argv[3], "stay") == 0;
    if (ioloop_add_callback(loop, print_one, argv[2]) < 0 || ioloop_start(loop) < 0)
        return 1;
    fputs("done\n", stderr);
    ioloop_close(loop);
    return 7;
}
