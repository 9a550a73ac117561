#include "exam.h"

static void readable(int fd, unsigned events, void *arg) {
    take(fd, 1);
}

int main(void) {
    int ends[2];
    connect_pair(ends);
    struct selector *selector = selector_new();
    selector_register(selector, ends[1], SELECTOR_READ, readable, NULL);
    put(ends[0], "hi");
    for (int turn = 1; turn <= 3; turn++) {
        printf("ready: %d\n", selector_select(selector, 0));
        selector_dispatch(selector);
    }
    selector_free(selector);
}
