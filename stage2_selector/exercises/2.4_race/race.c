/* Exercise 2.4. README.md has the task. This tries only the first address. */
#include "race.h"

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

static void attempt_is_over(int fd, unsigned events, void *is_over) {
    (void)fd, (void)events;
    *(bool *)is_over = true;
}

int race(struct selector *selector, int64_t head_start) {
    (void)head_start;
    bool is_over = false;
    int fd = dial(0);
    if (fd < 0)
        return -1;
    selector_register(selector, fd, SELECTOR_WRITE, attempt_is_over, &is_over);
    while (!is_over && selector_select(selector, SELECTOR_FOREVER) >= 0)
        selector_dispatch(selector);
    selector_unregister(selector, fd);

    int error = dial_error(fd);
    if (error == 0)
        return fd;
    close(fd);
    errno = error;
    return -1;
}
