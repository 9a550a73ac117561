/* The descriptor is left blocking, so it is read only once each time that it is ready. A file and
 * /dev/null cannot be waited for, since they are always ready. They are read once in each turn. */
#include "ioloop_input.h"

#include "handover.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ioloop_input {
    struct ioloop *loop;
    ioloop_line_callback *callback;
    void *arg;
    bool has_handler;
    ioloop_timeout timeout; /* for on_timeout */
    bool reading, freed;
    struct unread unread;
};

static void stop_reading(struct ioloop_input *input) {
    if (input->has_handler)
        ioloop_remove_handler(input->loop, input->unread.fd);
    input->has_handler = false;
    ioloop_remove_timeout(input->loop, input->timeout);
}

/* The last call gets errno as it is now. */
static void finish(struct ioloop_input *input) {
    int error = errno;
    stop_reading(input);
    errno = error;
    if (!input->freed)
        input->callback(NULL, input->arg);
}

/* Passes on each whole line, and keeps the rest. Returns 0 or an errno value. A line is marked as
 * read before its callback, because the callback may cause a reload and never return. */
static int pass_lines(struct ioloop_input *input) {
    struct unread *unread = &input->unread;
    char *line = unread->bytes, *end = line + unread->end, *newline;
    while (!input->freed && (newline = memchr(line, '\n', (size_t)(end - line)))) {
        if (memchr(line, '\0', (size_t)(newline - line)))
            return EILSEQ;
        *(newline > line && newline[-1] == '\r' ? newline - 1 : newline) = '\0';
        unread->start = (size_t)(newline + 1 - unread->bytes);
        input->callback(line, input->arg);
        line = newline + 1;
    }
    unread->end -= unread->start;
    unread->start = 0;
    memmove(unread->bytes, line, unread->end);
    return unread->end == sizeof unread->bytes ? EMSGSIZE : 0;
}

/* Returns false at the end of the input, with errno 0, or after an error. */
static bool read_once(struct ioloop_input *input) {
    struct unread *unread = &input->unread;
    ssize_t count =
        read(unread->fd, unread->bytes + unread->end, sizeof unread->bytes - unread->end);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN;
    unread->end += (size_t)count;
    if (count == 0 && unread->end > 0) /* the last line has no ending */
        unread->bytes[unread->end++] = '\n';
    errno = pass_lines(input);
    return errno == 0 && count > 0;
}

/* Lines that the previous run left unread come first. */
static void advance(struct ioloop_input *input, bool is_readable) {
    input->reading = true;
    errno = pass_lines(input);
    if (errno != 0 || (is_readable && !input->freed && !read_once(input)))
        finish(input);
    input->reading = false;
    if (input->freed)
        free(input);
}

/* Runs once at the start. If there is no handler, it then runs in each turn. */
static void on_timeout(void *arg) {
    struct ioloop_input *input = arg;
    if (!input->has_handler)
        input->timeout = ioloop_call_later(input->loop, 0, on_timeout, input);
    if (input->timeout)
        advance(input, !input->has_handler);
    else
        finish(input);
}

static void input_ready(int fd, unsigned events, void *input) {
    (void)fd;
    (void)events;
    advance(input, true);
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
    input->unread.fd = fd;
    input->callback = callback;
    input->arg = arg;
    input->has_handler = ioloop_add_handler(loop, fd, IOLOOP_READ, input_ready, input) == 0;
    if (input->has_handler || errno == EPERM)
        input->timeout = ioloop_call_later(loop, 0, on_timeout, input);
    if (!input->timeout) {
        stop_reading(input);
        free(input);
        return NULL;
    }
    ioloop_handover_add_unread(&input->unread);
    return input;
}

void ioloop_input_free(struct ioloop_input *input) {
    if (!input)
        return;
    stop_reading(input);
    ioloop_handover_remove_unread(&input->unread);
    if (input->reading)
        input->freed = true; /* advance is further up the stack and still needs it */
    else
        free(input);
}
