/* A first try at a general loop. It has no waker and naps for 0.2 s instead, keeps its callbacks in
 * a set, and keeps its timeouts in a sorted list on the wall clock. It is wrong on purpose, and
 * chapter 3 shows how. Descriptors are left out, since they would change nothing. */
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MOST = 8 }; /* this program never has more of either kind */

typedef void callback(void);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static callback *callbacks[MOST];
static size_t callback_count;
static struct timeout {
    double deadline;
    callback *function;
} timeouts[MOST]; /* the earliest is last */
static size_t timeout_count;
static bool stopped;

static double wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void add_callback(callback *function) {
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < callback_count && callbacks[i] != function)
        i++;
    if (i == callback_count) /* a set holds each member once */
        callbacks[callback_count++] = function;
    pthread_mutex_unlock(&lock);
}

static void call_later(double delay, callback *function) {
    struct timeout timeout = {wall_clock() + delay, function};
    size_t i = timeout_count++;
    for (; i > 0 && timeouts[i - 1].deadline <= timeout.deadline; i--)
        timeouts[i] = timeouts[i - 1];
    timeouts[i] = timeout;
}

static void run_callbacks(void) {
    callback *batch[MOST];
    pthread_mutex_lock(&lock);
    size_t count = callback_count;
    memcpy(batch, callbacks, sizeof batch);
    callback_count = 0;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        batch[i]();
}

static void start(void) {
    while (!stopped) {
        run_callbacks();
        while (timeout_count > 0 && timeouts[timeout_count - 1].deadline <= wall_clock())
            timeouts[--timeout_count].function();
        poll(NULL, 0, 200); /* where the descriptors would be waited for */
    }
}

/* ---- Some work for it ---- */

static double began;

static void report(const char *what) {
    printf("%s ran at %.0f ms\n", what, (wall_clock() - began) * 1000);
}

static void twice(void) {
    report("the callback that was added twice");
}

static void due(void) {
    report("the timeout that was due at 20 ms");
}

static void result(void) {
    report("the result that a thread added at 250 ms");
    stopped = true;
}

static void *work(void *arg) {
    poll(NULL, 0, 250);
    add_callback(result);
    return arg;
}

int main(void) {
    began = wall_clock();
    add_callback(twice);
    add_callback(twice);
    call_later(0.02, due);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0) {
        fputs("naive_loop: cannot start a thread\n", stderr);
        return 1;
    }
    start();
    pthread_join(thread, NULL);
    return 0;
}
