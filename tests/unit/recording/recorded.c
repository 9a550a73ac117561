/* Usage: recorded NAME [ARGUMENT]
 * Small programs for recording.c to record. Each prints "done" if it gets to its end. */
#include "ioloop.h"
#include "labels.h"
#include "periodic.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct ioloop *loop;
static char **arguments;

static void must(bool succeeded) {
    if (!succeeded)
        abort();
}

static void finish(void *arg) {
    (void)arg;
    ioloop_stop(loop);
}

/* ---- chain: each kind of work schedules the next ---- */

static struct periodic *periodic;
static int ends[2];

static void beat(void *arg) {
    static int count;
    if (++count < 2)
        return;
    periodic_stop(periodic);
    must(ioloop_call_later(loop, 0, finish, arg));
}

static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    must(ioloop_remove_handler(loop, fd) == 0);
    periodic = periodic_new(loop, IOLOOP_MILLISECOND, beat, arg);
    must(periodic && periodic_start(periodic) == 0);
}

static void posted(void *arg) {
    must(pipe(ends) == 0 && ioloop_add_handler(loop, ends[1], 0, writable, arg) == 0);
    ioloop_label_fd(ends[1], arguments[2]);
    must(ioloop_update_handler(loop, ends[1], IOLOOP_WRITE) == 0);
}

static void *post(void *arg) {
    must(ioloop_add_callback(loop, posted, arg) == 0);
    return NULL;
}

static void chain(void *arg) {
    pthread_t thread;
    must(pthread_create(&thread, NULL, post, arg) == 0 && pthread_join(thread, NULL) == 0);
}

/* ---- The others ---- */

/* Starts again in another folder, as often as the argument has letters. */
static void restart(void *arg) {
    if (*arguments[2]) {
        arguments[2]++;
        must(chdir("/") == 0);
        execv(arguments[0], arguments);
    }
    finish(arg);
}

/* One child uses the loop that it inherits. The other is a new program on a loop of its own. */
static void children(void *arg) {
    for (int i = 0; i < 2; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            ioloop_close(loop);
            if (i == 1)
                execl(arguments[0], arguments[0], "chain", "child", (char *)NULL);
            ioloop_close(ioloop_instance());
            _exit(0);
        }
        must(waitpid(child, &status, 0) == child && status == 0);
    }
    finish(arg);
}

static void stop_on_signal(int number) {
    (void)number;
    ioloop_stop(ioloop_instance());
}

static void idle(void *arg) {
    (void)arg;
    must(sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop_on_signal}, NULL) == 0);
    puts("idle");
    fflush(stdout);
}

static void signalled(void *arg) {
    idle(arg);
    raise(SIGTERM);
}

/* With no loop of its own, it runs one child after another. Each ends in the middle of a run. */
static int supervise(void) {
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0)
            execl(arguments[0], arguments[0], i < 2 ? "quit" : "chain", (char *)NULL);
        must(child > 0 && waitpid(child, NULL, 0) == child);
    }
    return 0;
}

static void quit(void *arg) {
    (void)arg;
    execlp("true", "true", (char *)NULL);
}

static void flood(void *arg) {
    for (int i = 0; i < 2000; i++)
        ioloop_remove_timeout(loop, ioloop_call_later(loop, 0, finish, arg));
    restart(arg);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        ioloop_callback *callback;
    } programs[] = {{"chain", chain}, {"restart", restart},     {"children", children},
                    {"idle", idle},   {"signalled", signalled}, {"quit", quit},
                    {"flood", flood}};
    arguments = argv;
    if (argc > 1 && strcmp(argv[1], "supervise") == 0)
        return supervise();
    must(argc > 1 && (loop = ioloop_instance()));
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) == 0)
            must(ioloop_add_callback_named(loop, programs[i].callback, NULL, argv[1]) == 0);
    }
    must(ioloop_start(loop) == 0);
    if (periodic) {
        periodic_free(periodic);
        close(ends[0]);
        close(ends[1]);
    }
    ioloop_close(loop);
    puts("done");
    return 0;
}
