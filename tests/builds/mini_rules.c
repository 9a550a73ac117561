/* A program on mini_loop.h that checks the rules which the labs also ask for. It is built on the
 * small loop and on the library. Each piece of work adds a letter to `order`. */
#include "../../stage3_ioloop/mini_loop.h"

#include <err.h>
#include <string.h>
#include <unistd.h>

static char order[16];
static int pipes[2][2];

static void note(void *letter) {
    strncat(order, letter, sizeof order - strlen(order) - 1);
}

static void expect_order(const char *rule, const char *expected) {
    if (start() < 0 || strcmp(order, expected) != 0)
        errx(1, "%s: expected the order \"%s\", and saw \"%s\"", rule, expected, order);
    order[0] = '\0';
}

static void last(void *letter) {
    note(letter);
    stop();
}

static void sets_more(void *letter) {
    note(letter);
    add_timeout(0, last, (void *)"e");
    add_callback(note, (void *)"d");
}

static void never_ready(int fd, unsigned event, void *arg) {
    (void)fd, (void)event;
    note(arg);
}

/* Gives the other pipe's number to a descriptor that is not ready. */
static void replaces_other(int fd, unsigned event, void *arg) {
    (void)event;
    int other = fd == pipes[0][0] ? pipes[1][0] : pipes[0][0], empty[2];
    remove_handler(other);
    if (pipe(empty) < 0 || dup2(empty[0], other) < 0)
        err(1, "pipe");
    add_handler(other, READ, never_ready, (void *)"X");
    last(arg);
}

int main(void) {
    double time = now();
    add_timeout(time - 1, note, (void *)"b");
    add_timeout(time - 1, note, (void *)"c");
    add_timeout(time - 2, sets_more, (void *)"a");
    remove_timeout(add_timeout(time - 3, note, (void *)"X"));
    expect_order("a timeout that a timeout sets waits for the next turn", "abcde");

    for (int i = 0; i < 2; i++) {
        if (pipe(pipes[i]) < 0 || write(pipes[i][1], "x", 1) != 1)
            err(1, "pipe");
        add_handler(pipes[i][0], READ, replaces_other, (void *)"a");
    }
    expect_order("a new descriptor does not get the event of an old one with its number", "a");
    close_loop();
    return 0;
}
