/* Sockets a, b and c are all readable, in that order, and a's handler meddles with b. */
#include "part.h"
#include "watchlist.h"

#include <unistd.h>

#define STALE "poll's answer was about the old socket, and the new one only has its number"

static int a[2], b[2], c[2];
static void (*meddle)(void);

static void read_byte(int fd, void *name) {
    note("%s%s", (const char *)name, read(fd, &(char){0}, 1) == 1 ? "" : "(nothing to read)");
    if (fd == a[0] && meddle)
        meddle();
}

static void other_handler(int fd, void *name) {
    read_byte(fd, name);
}

static char name_of_b[] = "b";

static void add_ready(int ends[2], void *name) {
    open_pair(ends);
    send_byte(ends[1]);
    watch_add(ends[0], read_byte, name);
}

static void first_turn(void (*what_a_does)(void), bool with_c) {
    meddle = what_a_does;
    add_ready(a, TEXT("a"));
    add_ready(b, name_of_b);
    if (with_c)
        add_ready(c, TEXT("c"));
    watch_turn();
}

static void close_b(void) {
    watch_remove(b[0]);
    close_pair(b);
}

static void replace_b(void) {
    close_b();
    open_pair(b);
    watch_add(b[0], other_handler, TEXT("new"));
}

static void reopen_b(void) {
    close_b();
    open_pair(b);
    watch_add(b[0], read_byte, name_of_b);
}

static void removed(void) {
    first_turn(close_b, true);
    watch_turn();
    expect_notes("the handlers called", "a c", "a watch that was removed gets nothing");
}

static void reused(void) {
    first_turn(replace_b, false);
    expect_notes("the handlers called, when a closes b and opens a new socket,", "a", STALE);
    send_byte(b[1]);
    watch_turn();
    expect_notes("the handlers called in two turns", "a new", "the new watch is ignored for good");
}

static void same_handler(void) {
    first_turn(reopen_b, false);
    expect_notes("the handlers called", "a",
                 "the same handler and arg do not make it the same watch");
}

static void bystander(void) {
    first_turn(replace_b, true);
    expect_notes("the handlers called", "a c", "only the watch that changed should lose its event");
}

#define CAUSE "a NULL handler is called"

const struct part parts[] = {
    {"removed", removed, 0, "a watch that is removed in the turn gets nothing", CAUSE},
    {"reused", reused, 5, "nor does a new socket that gets its number", CAUSE},
    {"same-handler", same_handler, 3, "not even one with the same handler and arg", CAUSE},
    {"bystander", bystander, 2, "the other sockets are still served in that turn", CAUSE},
    {0},
};
