/* The calls of ../mini_loop.h, on the library's selector or on the one from lab 2. The build
 * includes this before mini.c, and the shared include guard then keeps the small loop out. */
#ifndef MINI_LOOP_H
#define MINI_LOOP_H

#include "labels.h"
#include "selector.h"

#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdlib.h>

enum { READ = SELECTOR_READ, WRITE = SELECTOR_WRITE };
typedef selector_handler handler_function;

static struct selector *selector;
static bool stopping;

static inline void free_selector(void) {
    selector_free(selector);
}

static inline struct selector *the_selector(void) {
    if (!selector) {
        selector = selector_new();
        if (!selector)
            errx(1, "cannot make the selector: %s", selector_explain(errno));
        atexit(free_selector);
    }
    return selector;
}

/* The small loop's calls return no failure, so a failure here ends the program. */
static inline void must_succeed(bool succeeded, const char *call) {
    if (!succeeded)
        err(1, "%s", call);
}

/* These are macros so that a recording names the line in mini.c, and the URL of its `fetch`. */
#define getaddrinfo(...)                                                                           \
    (the_selector(), ioloop_note(fetch->url, "looks up the name"), getaddrinfo(__VA_ARGS__))
#define add_handler(fd, event, function, arg)                                                      \
    (ioloop_label_next((arg)->url),                                                                \
     must_succeed(selector_register(the_selector(), fd, event, function, arg) == 0,                \
                  "add_handler"))
#define remove_handler(fd) ((void)selector_unregister(the_selector(), fd))
#define prepare_fd selector_prepare_fd

static inline int start(void) {
    while (!stopping) {
        if (selector_select(the_selector(), SELECTOR_FOREVER) < 0)
            return -1;
        selector_dispatch(selector);
    }
    stopping = false;
    return 0;
}

static inline void stop(void) {
    stopping = true;
}

#endif
