/* Asks the selector whether a descriptor is registered by trying to unregister it. */
#include "checked_close.h"

#include "part.h"

#include <stdlib.h>
#include <unistd.h>

enum { DESCRIPTORS_MAX = 200 };

static struct selector *selector;

struct selector *checked_selector_new(const char *backend) {
    must(setenv("IOLOOP_BACKEND", backend, 1) == 0, "setenv");
    selector = selector_new();
    must(selector != NULL, "selector_new");
    return selector;
}

void checked_selector_free(void) {
    for (int fd = 0; fd < DESCRIPTORS_MAX; fd++)
        expect_unregistered(fd, "some way out of the code leaves a socket in the selector");
    selector_free(selector);
    selector = NULL;
}

void expect_unregistered(int fd, const char *cause) {
    if (selector_unregister(selector, fd) == 0)
        expect_failed(format("descriptor %d to be unregistered", fd), "it in the selector", cause);
}

int checked_close(int fd) {
    expect_unregistered(fd, "selector_unregister must come before close");
    if (fd >= 0 && close(fd) < 0)
        expect_failed("each socket to be closed once", format("a second close of %d", fd),
                      "its number was kept after the close, and may by then be another socket's");
    errno = EBADF;
    return fd < 0 ? -1 : 0;
}
