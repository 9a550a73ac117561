#include "exam.h"

static void ready(int fd, unsigned events, void *arg) {
    if (events & SELECTOR_WRITE)
        puts("writable");
    if (events & SELECTOR_READ)
        take(fd, 10);
}

int main(void) {
    int ends[2];
    connect_pair(ends);
    struct selector *selector = selector_new();
    selector_register(selector, ends[1], SELECTOR_WRITE, ready, NULL);
    for (int turn = 1; turn <= 5; turn++) {
        printf("turn %d\n", turn);
        if (turn == 3)
            selector_modify(selector, ends[1], SELECTOR_READ);
        if (turn == 4)
            close(ends[0]);
        selector_select(selector, 0);
        selector_dispatch(selector);
    }
    selector_free(selector);
}
