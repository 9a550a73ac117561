/* Writes the trace. Each line has the time since the selector was made, the turn, and one event. */
#include "trace.h"

#include "clock.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOO_LONG (50 * MILLISECOND) /* for anything to keep the loop from its next wait */

enum { FDS_SHOWN = 6 };

static atomic_bool tracing;
static _Atomic int64_t opened;

static double in_milliseconds(int64_t time) {
    return (double)time / (double)MILLISECOND;
}

/* Names and labels come from the program, so their control characters are written as \xNN. */
__attribute__((format(printf, 2, 3))) static void say(const char *verb, const char *format, ...) {
    if (!tracing)
        return;
    int saved = errno;
    char text[TRACE_LINE_SIZE], escaped[4 * TRACE_LINE_SIZE], *end = escaped;
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    for (const char *at = text; *at; at++) {
        if (text_is_control(*at))
            end += snprintf(end, sizeof "\\x00", "\\x%02x", (unsigned char)*at);
        else
            *end++ = *at;
    }
    *end = '\0';
    fprintf(stderr, "trace %9.3f ms  turn %-3" PRId64 " %-4s  %s\n",
            in_milliseconds(ioloop_clock() - opened), ioloop_this_thread.turns_ended + 1, verb,
            escaped);
    /* Do not count the time spent printing against the program. */
    ioloop_this_thread.since = ioloop_clock();
    errno = saved;
}

/* The arguments for "%s%s%s" that show a label as " [label]", or not at all. */
#define LABEL(work) *(work)->label ? " [" : "", (work)->label, *(work)->label ? "]" : ""

bool ioloop_trace_configure(void) {
    const char *setting = getenv("IOLOOP_TRACE");
    tracing = setting && *setting && strcmp(setting, "0") != 0;
    return tracing;
}

void ioloop_trace_restart(void) {
    opened = ioloop_clock();
}

void ioloop_trace_open(const char *backend) {
    say("open", "a selector on %s", backend);
}

void ioloop_trace_check_stall(void) {
    struct observed_thread *thread = &ioloop_this_thread;
    int64_t took = ioloop_clock() - thread->since;
    if (thread->has_selector && !thread->current.id && took > TOO_LONG)
        say("SLOW", "code outside any callback held the loop for %.3f ms", in_milliseconds(took));
    thread->has_selector = true;
}

void ioloop_trace_wait(int64_t timeout, const struct wait_reason *reason) {
    char length[64];
    if (timeout > 0)
        snprintf(length, sizeof length, "up to %.3f ms", in_milliseconds(timeout));
    else
        snprintf(length, sizeof length, "%s", timeout < 0 ? "for ever" : "not at all");
    say("wait", "%s: %s%s%s%s%s", length, reason->text, reason->work.name, LABEL(&reason->work));
}

void ioloop_trace_list_ready(struct ready_text *ready, const struct work *handler) {
    if (ready->count++ >= FDS_SHOWN)
        return;
    size_t used = strlen(ready->text), room = sizeof ready->text - used;
    const char *comma = used > 0 ? ", " : "";
    if (handler->role)
        snprintf(ready->text + used, room, "%sthe %s", comma, handler->role);
    else
        snprintf(ready->text + used, room, "%sfd %d%s%s%s", comma, (int)handler->key,
                 LABEL(handler));
}

void ioloop_trace_woke(int64_t slept, const char *cause, const struct ready_text *ready) {
    char more[48] = "";
    if (ready->count > FDS_SHOWN)
        snprintf(more, sizeof more, " and %zu more", ready->count - FDS_SHOWN);
    if (!cause)
        cause = ready->count > 0 ? ready->text : "a descriptor";
    say("woke", "after %.3f ms: %s%s", in_milliseconds(slept), cause, more);
}

void ioloop_trace_ran(const struct work *work, unsigned events, int64_t took) {
    char kind[64], from[32] = "";
    if (events)
        snprintf(kind, sizeof kind, "fd %d%s%s%s", (int)work->key,
                 events & SELECTOR_READ ? " READ" : "", events & SELECTOR_WRITE ? " WRITE" : "",
                 events & SELECTOR_ERROR ? " ERROR" : "");
    else
        snprintf(kind, sizeof kind, "%s", work->list->kind);
    if (work->origin.number > 0)
        snprintf(from, sizeof from, "#%" PRId64 " ", work->origin.number);
    int64_t number = ioloop_this_thread.current.number;
    say("ran", "#%" PRId64 " %s (%s)%s%s%s for %.3f ms, from %s%s", number, work->name, kind,
        LABEL(work), in_milliseconds(took), from, work->origin.name);
    if (took > TOO_LONG)
        say("SLOW", "#%" PRId64 " %s%s%s%s held the loop for %.3f ms", number, work->name,
            LABEL(work), in_milliseconds(took));
}
