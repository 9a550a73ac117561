/* The small examples of primer.md, as one program. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* ---- Struct shortcuts ---- */

static void show_structs(void) {
    struct point {
        int x, y;
    } points[2]; /* a type, and an array of two of them */
    struct point start = {.y = 2};
    points[0] = start;
    points[1] = (struct point){3, 4};
    printf("points: %d,%d and %d,%d\n", points[0].x, points[0].y, points[1].x, points[1].y);
}

/* ---- Function pointers and void *arg ---- */

typedef void callback(void *arg);

static void call_twice(callback *function, void *arg) {
    function(arg);
    function(arg);
}

static void add_one(void *arg) {
    int *number = arg;
    *number += 1;
}

static void show_callbacks(void) {
    int apples = 10;
    call_twice(add_one, &apples);
    printf("apples: %d\n", apples);
}

/* ---- Threads and locks ---- */

static long total;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *count(void *arg) {
    const long *times = arg;
    for (long i = 0; i < *times; i++) {
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void show_threads(void) {
    long times = 100000;
    pthread_t thread;
    if (pthread_create(&thread, NULL, count, &times) != 0)
        return;
    count(&times); /* this thread counts too, at the same time */
    pthread_join(thread, NULL);
    printf("total: %ld\n", total);
}

/* ---- Bit masks ---- */

static void show_masks(void) {
    enum { READ = 1, WRITE = 2, ERROR = 4 };
    unsigned events = READ | ERROR;
    printf("events: %u, read: %u, write: %u\n", events, events & READ, events & WRITE);
}

/* ---- Atomics ---- */

static void show_atomics(void) {
    static atomic_int running;
    int first = atomic_exchange(&running, 1); /* stores 1, and returns the old value */
    int second = atomic_exchange(&running, 1);
    printf("was running: %d, then %d\n", first, second);
}

int main(void) {
    show_structs();
    show_callbacks();
    show_threads();
    show_masks();
    show_atomics();
    return 0;
}
