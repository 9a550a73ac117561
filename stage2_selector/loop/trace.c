/* Writes the trace. Each line has the time since the selector was made, the turn, and one event. */
#include "trace.h"

#include "clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOO_LONG (50 * MILLISECOND) /* for anything to keep the loop from its next wait */

enum { LINE_MAX_SIZE = 512, FDS_SHOWN = 6 };

atomic_bool ioloop_tracing;
static _Atomic int64_t opened;
static atomic_int named_fd;
static const char *_Atomic fd_name;

/* Each thread has its own, since each may have a selector. */
static _Thread_local struct {
    bool has_selector;
    uint64_t turns_ended, runs;
    int64_t since; /* when the current wait, callback or stretch between them began */
    int64_t timeout;
    const char *reason, *reason_name;
    struct trace_run current;
} here;

static double in_milliseconds(int64_t time) {
    return (double)time / (double)MILLISECOND;
}

__attribute__((format(printf, 2, 3))) static void say(const char *verb, const char *format, ...) {
    int saved = errno;
    char text[LINE_MAX_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "trace %9.3f ms  turn %-3" PRIu64 " %-4s  %s\n",
            in_milliseconds(ioloop_clock() - opened), here.turns_ended + 1, verb, text);
    here.since = ioloop_clock(); /* the time taken to print is nobody's */
    errno = saved;
}

void ioloop_trace_open(const char *backend) {
    const char *setting = getenv("IOLOOP_TRACE");
    ioloop_tracing = setting && *setting && strcmp(setting, "0") != 0;
    if (!ioloop_tracing)
        return;
    opened = ioloop_clock();
    named_fd = -1;
    memset(&here, 0, sizeof here);
    here.has_selector = true;
    say("open", "a selector on %s", backend);
}

/* ---- Waits ---- */

void ioloop_trace_reason(const char *reason, const char *name) {
    here.reason = reason;
    here.reason_name = name;
}

void ioloop_trace_name_fd(int fd, const char *name) {
    fd_name = name;
    named_fd = fd;
}

static void flag_stall_between_callbacks(void) {
    int64_t took = ioloop_clock() - here.since;
    if (here.has_selector && took > TOO_LONG)
        say("SLOW", "code outside any callback held the loop for %.3f ms", in_milliseconds(took));
    here.has_selector = true;
}

void ioloop_trace_wait(int64_t timeout) {
    flag_stall_between_callbacks();
    if (!here.reason)
        ioloop_trace_reason(timeout < 0 ? "there is no deadline" : "the caller has a deadline", "");
    if (timeout > 0)
        say("wait", "up to %.3f ms: %s%s", in_milliseconds(timeout), here.reason, here.reason_name);
    else
        say("wait", "%s: %s%s", timeout < 0 ? "for ever" : "not at all", here.reason,
            here.reason_name);
    here.reason = NULL;
    here.timeout = timeout;
}

static void list_fds(char *text, size_t size, const int *ready, size_t count) {
    for (size_t i = 0; i < count && i <= FDS_SHOWN; i++) {
        size_t used = strlen(text);
        const char *comma = i > 0 ? ", " : "";
        if (i == FDS_SHOWN)
            snprintf(text + used, size - used, " and %zu more", count - i);
        else if (ready[i] == named_fd)
            snprintf(text + used, size - used, "%s%s", comma, fd_name);
        else
            snprintf(text + used, size - used, "%sfd %d", comma, ready[i]);
    }
}

void ioloop_trace_woke(const int *ready, size_t count, int error) {
    char fds[LINE_MAX_SIZE / 2] = "";
    list_fds(fds, sizeof fds, ready, count);
    const char *cause = fds;
    if (error)
        cause = error == EINTR ? "a signal" : strerror(error);
    else if (count == 0)
        cause = here.timeout > 0 ? "the deadline" : "nothing is ready";
    say("woke", "after %.3f ms: %s", in_milliseconds(ioloop_clock() - here.since), cause);
}

void ioloop_trace_end_turn(void) {
    here.turns_ended++;
}

/* ---- Callbacks ---- */

struct trace_run ioloop_trace_origin(void) {
    if (here.current.number > 0)
        return here.current;
    return (struct trace_run){0, here.has_selector ? "main" : "another thread"};
}

void ioloop_trace_enter(const char *name) {
    flag_stall_between_callbacks();
    here.current = (struct trace_run){++here.runs, name ? name : "(no name)"};
    here.since = ioloop_clock();
}

void ioloop_trace_leave(const char *kind, struct trace_run origin) {
    int64_t took = ioloop_clock() - here.since;
    struct trace_run run = here.current;
    here.current = (struct trace_run){0};

    char number[32] = "";
    if (origin.number > 0)
        snprintf(number, sizeof number, "#%" PRIu64 " ", origin.number);
    say("ran", "#%" PRIu64 " %s (%s) for %.3f ms, from %s%s", run.number, run.name, kind,
        in_milliseconds(took), number, origin.name);
    if (took > TOO_LONG)
        say("SLOW", "#%" PRIu64 " %s held the loop for %.3f ms", run.number, run.name,
            in_milliseconds(took));
}

/* ---- Handlers ---- */

struct traced_handler {
    selector_handler *handler;
    void *arg;
    const char *name;
    struct trace_run origin;
};

static void run_traced_handler(int fd, unsigned events, void *arg) {
    /* A copy, since the handler may remove itself. */
    struct traced_handler traced = *(struct traced_handler *)arg;
    char kind[64];
    snprintf(kind, sizeof kind, "fd %d%s%s%s", fd, events & SELECTOR_READ ? " READ" : "",
             events & SELECTOR_WRITE ? " WRITE" : "", events & SELECTOR_ERROR ? " ERROR" : "");
    ioloop_trace_enter(traced.name);
    traced.handler(fd, events, traced.arg);
    ioloop_trace_leave(kind, traced.origin);
}

void ioloop_trace_wrap_handler(selector_handler **handler, void **arg, const char *name) {
    struct traced_handler *traced = ioloop_tracing ? malloc(sizeof *traced) : NULL;
    if (!traced)
        return;
    *traced = (struct traced_handler){*handler, *arg, name, ioloop_trace_origin()};
    *handler = run_traced_handler;
    *arg = traced;
}

void ioloop_trace_forget_handler(selector_handler *handler, void *arg) {
    if (handler == run_traced_handler)
        free(arg);
}
