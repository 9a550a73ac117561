/* The stepper must know between which two events each piece of output was printed. So it names, in
 * IOLOOP_RECORD_MARKS, the terminals on which it reads the output, with a colon between them. We
 * write a mark to those after each event, and the stepper takes the marks out again. */
#include "recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TERMINALS_MAX = 2 };

static int terminals[TERMINALS_MAX];
static int terminal_count;

void ioloop_marks_open(void) {
    const char *names = getenv("IOLOOP_RECORD_MARKS");
    while (names && *names && terminal_count < TERMINALS_MAX) {
        char name[PATH_MAX];
        size_t length = strcspn(names, ":");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        names += length + (names[length] == ':');
        int fd = open(name, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        if (fd >= 0)
            terminals[terminal_count++] = fd;
    }
}

void ioloop_marks_write(int64_t time) {
    for (int i = 0; i < terminal_count; i++) {
        char mark[64];
        int size = snprintf(mark, sizeof mark, "\033_ioloop %020" PRId64 "\033\\", time);
        while (write(terminals[i], mark, (size_t)size) < 0 && errno == EINTR)
            continue;
    }
}

void ioloop_marks_close(void) {
    while (terminal_count > 0)
        close(terminals[--terminal_count]);
}
