/* The recorder writes one event to a line, so no JSON parser is needed. */
#include "replay.h"

#include "kit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS_MAX = 2048, FDS_MAX = 256 };

struct list {
    struct item {
        long work;
        double deadline;
    } items[ITEMS_MAX];
    size_t count;
};

static struct list queue, timeouts;
static struct handler { long work, events, ready; } handlers[FDS_MAX];
static long waker;

static const char *after_key(const char *line, const char *key) {
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\":", key);
    const char *found = strstr(line, quoted);
    return found ? found + strlen(quoted) : "";
}

const char *value_in(const char *line, const char *key) {
    const char *value = after_key(line, key);
    return format("%.*s", (int)strcspn(value, ",}"), value);
}

static long number(const char *line, const char *key) {
    return strtol(after_key(line, key), NULL, 10);
}

static bool is(const char *line, const char *key, const char *text) {
    return starts_with(after_key(line, key), format("\"%s\"", text));
}

/* A callback has no deadline, so each goes last. */
static void replay_task(struct list *list, const char *line) {
    struct item item = {number(line, "work"), strtod(after_key(line, "deadline"), NULL)};
    if (starts_with(after_key(line, "deadline"), "null"))
        item.deadline = INFINITY;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].work != item.work)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    if (!is(line, "event", "add") && !is(line, "event", "change"))
        return;
    expect_true(list->count < ITEMS_MAX, "a shorter list", NULL);
    size_t place = list->count++;
    for (; place > 0 && list->items[place - 1].deadline > item.deadline; place--)
        list->items[place] = list->items[place - 1];
    list->items[place] = item;
}

static struct handler *handler_of(long fd) {
    expect_between("a descriptor", fd, 0, FDS_MAX - 1, NULL);
    return &handlers[fd];
}

static void replay_handler(const char *line) {
    struct handler *handler = handler_of(number(line, "fd"));
    if (is(line, "event", "remove")) {
        *handler = (struct handler){0};
    } else if (is(line, "event", "run")) {
        handler->ready = 0;
    } else {
        handler->work = number(line, "work");
        handler->events = number(line, "events");
        handler->ready &= handler->events;
    }
}

static void replay_ready(const char *list) {
    for (char *at = strchr(list + 1, '['); at; at = strchr(at, '[')) {
        struct handler *handler = handler_of(strtol(at + 1, &at, 10));
        handler->ready = strtol(at + 1, &at, 10);
    }
}

void replay_event(const char *line) {
    if (is(line, "kind", "callback"))
        replay_task(&queue, line);
    else if (is(line, "kind", "timeout"))
        replay_task(&timeouts, line);
    else if (is(line, "kind", "handler"))
        replay_handler(line);
    else if (is(line, "event", "woke"))
        replay_ready(after_key(line, "ready"));
    else if (is(line, "event", "waker"))
        waker = number(line, "has_byte");
    else if (is(line, "event", "turn"))
        for (int fd = 0; fd < FDS_MAX; fd++)
            handlers[fd].ready = 0;
}

const char *replayed_state(void) {
    struct buffer text = {0};
    buffer_printf(&text, "\"queue\":[");
    for (size_t i = 0; i < queue.count; i++)
        buffer_printf(&text, "%s%ld", i ? "," : "", queue.items[i].work);
    buffer_printf(&text, "],\"timeouts\":[");
    for (size_t i = 0; i < timeouts.count; i++) {
        struct item item = timeouts.items[i];
        buffer_printf(&text, "%s[%ld,%s]", i ? "," : "", item.work,
                      item.deadline == INFINITY ? "null" : format("%.3f", item.deadline));
    }
    buffer_printf(&text, "],\"handlers\":[");
    for (int fd = 0, count = 0; fd < FDS_MAX; fd++) {
        if (handlers[fd].work)
            buffer_printf(&text, "%s[%d,%ld,%ld,%ld]", count++ ? "," : "", fd, handlers[fd].work,
                          handlers[fd].events, handlers[fd].ready);
    }
    const char *state = format("%s],\"waker\":%ld", buffer_text(&text), waker);
    buffer_free(&text);
    return state;
}
