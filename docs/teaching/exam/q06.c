#include "exam.h"

static struct selector *selector;
static int calls;

static void readable(int fd, unsigned events, void *other) {
    calls++;
    selector_unregister(selector, *(int *)other);
}

int main(void) {
    int a[2], b[2];
    connect_pair(a);
    connect_pair(b);
    selector = selector_new();
    selector_register(selector, a[1], SELECTOR_READ, readable, &b[1]);
    selector_register(selector, b[1], SELECTOR_READ, readable, &a[1]);
    put(a[0], "x");
    put(b[0], "x");
    for (int turn = 1; turn <= 2; turn++) {
        int ready = selector_select(selector, 0);
        selector_dispatch(selector);
        printf("ready: %d, calls so far: %d\n", ready, calls);
    }
    selector_free(selector);
}
