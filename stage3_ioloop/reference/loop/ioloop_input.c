/* The descriptor is left blocking, so it is read only once each time that it is ready. A file and
 * /dev/null cannot be waited for, since they are always ready. They are read once in each turn. */
#include "ioloop_input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ioloop_input {
    struct ioloop *loop;
    int fd;
    ioloop_line_callback *callback;
    void *arg;
    bool has_handler;
    ioloop_timeout timeout; /* for the next read, if there is no handler */
    bool reading, freed;
    size_t size;
    char buffer[IOLOOP_LINE_MAX];
};

static void stop_reading(struct ioloop_input *input) {
    if (input->has_handler)
        ioloop_remove_handler(input->loop, input->fd);
    input->has_handler = false;
    ioloop_remove_timeout(input->loop, input->timeout);
}

static void finish(struct ioloop_input *input, int error) {
    stop_reading(input);
    errno = error;
    if (!input->freed)
        input->callback(NULL, input->arg);
}

/* Passes on each whole line, and keeps the rest. Returns 0 or an errno value. */
static int pass_lines(struct ioloop_input *input) {
    char *line = input->buffer, *end = line + input->size, *newline;
    while (!input->freed && (newline = memchr(line, '\n', (size_t)(end - line)))) {
        if (memchr(line, '\0', (size_t)(newline - line)))
            return EILSEQ;
        *(newline > line && newline[-1] == '\r' ? newline - 1 : newline) = '\0';
        input->callback(line, input->arg);
        line = newline + 1;
    }
    input->size = (size_t)(end - line);
    memmove(input->buffer, line, input->size);
    return input->size == sizeof input->buffer ? EMSGSIZE : 0;
}

static void read_once(struct ioloop_input *input) {
    ssize_t count =
        read(input->fd, input->buffer + input->size, sizeof input->buffer - input->size);
    if (count < 0) {
        if (errno != EINTR && errno != EAGAIN)
            finish(input, errno);
        return;
    }
    input->size += (size_t)count;
    if (count == 0 && input->size > 0) /* the last line has no ending */
        input->buffer[input->size++] = '\n';
    int error = pass_lines(input);
    if (error || count == 0)
        finish(input, error);
}

static void read_input(void *arg) {
    struct ioloop_input *input = arg;
    input->reading = true;
    if (!input->has_handler)
        input->timeout = ioloop_call_later(input->loop, 0, read_input, input);
    if (input->has_handler || input->timeout)
        read_once(input);
    else
        finish(input, errno);
    input->reading = false;
    if (input->freed)
        free(input);
}

static void input_ready(int fd, unsigned events, void *input) {
    (void)fd;
    (void)events;
    read_input(input);
}

struct ioloop_input *ioloop_input_new(struct ioloop *loop, int fd, ioloop_line_callback *callback,
                                      void *arg) {
    if (!callback) {
        errno = EINVAL;
        return NULL;
    }
    struct ioloop_input *input = calloc(1, sizeof *input);
    if (!input)
        return NULL;
    input->loop = loop;
    input->fd = fd;
    input->callback = callback;
    input->arg = arg;
    input->has_handler = ioloop_add_handler(loop, fd, IOLOOP_READ, input_ready, input) == 0;
    if (!input->has_handler && errno == EPERM)
        input->timeout = ioloop_call_later(loop, 0, read_input, input);
    if (input->has_handler || input->timeout)
        return input;
    free(input);
    return NULL;
}

void ioloop_input_free(struct ioloop_input *input) {
    if (!input)
        return;
    stop_reading(input);
    if (input->reading)
        input->freed = true; /* read_input is further up the stack and still needs it */
    else
        free(input);
}
