/* Writes the stepper's own events, and copies a recording's. */
#include "events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINES_AROUND = 2, SOURCE_LINE_MAX = 300 };

/* ---- The stepper's own events ---- */

static void add_text(struct buffer *events, const char *text) {
    buffer_add(events, text, strlen(text));
}

/* Each byte becomes one character, so the bytes need not be UTF-8. The page decodes them. */
static void add_bytes(struct buffer *events, const char *key, const char *bytes, size_t size) {
    buffer_printf(events, ",\"%s\":\"", key);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        char text[sizeof "\\u0000"];
        bool is_plain = byte >= ' ' && byte <= '~' && !strchr("\"\\<", byte);
        snprintf(text, sizeof text, is_plain ? "%c" : "\\u%04x", byte);
        add_text(events, text);
    }
    add_text(events, "\"");
}

static void add_string(struct buffer *events, const char *key, const char *text) {
    add_bytes(events, key, text, strlen(text));
}

/* seconds_now reads the same clock as the recorder, which counts in microseconds. */
static void begin(struct buffer *events, const char *event, double seconds) {
    buffer_printf(events, "{\"ts\":%.0f,\"args\":{\"event\":\"%s\"", seconds * 1e6, event);
}

static void end(struct buffer *events) {
    add_text(events, "}},\n");
}

void events_add_command(struct buffer *events, const char *title, const char *about,
                        const char *command) {
    begin(events, "command", 0);
    add_string(events, "title", title);
    add_string(events, "about", about);
    add_string(events, "command", command);
    end(events);
}

void events_add_output(struct buffer *events, long long after, const char *bytes, size_t size) {
    begin(events, "output", seconds_now());
    buffer_printf(events, ",\"after\":%lld.%03lld", after / 1000, after % 1000);
    add_bytes(events, "bytes", bytes, size);
    end(events);
}

void events_add_exit(struct buffer *events, double seconds, int exit_code) {
    begin(events, "exit", seconds);
    buffer_printf(events, ",\"code\":%d", exit_code);
    end(events);
}

void events_add_warning(struct buffer *events, const char *text) {
    begin(events, "warning", 0);
    add_string(events, "bytes", text);
    end(events);
}

/* ---- Source lines ---- */

/* The recorder escapes only as \uXXXX, and only ASCII or a byte that is not UTF-8. */
static const char *unescaped(const char *text) {
    char *plain = lasting(strlen(text) + 1), *to = plain;
    while (*text) {
        bool is_escape = starts_with(text, "\\u00") && strlen(text) >= strlen("\\u0000");
        *to++ = (char)(is_escape ? strtol(format("%.4s", text + 2), NULL, 16) : *text);
        text += is_escape ? strlen("\\u0000") : 1;
    }
    return plain;
}

static void add_source(struct buffer *events, const char *path, long wanted) {
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "r") : NULL;
    if (!file)
        return; /* the page then gives only the file's name and the line's number */
    char *line = NULL;
    size_t capacity = 0;
    for (long number = 1; number - LINES_AROUND <= wanted && getline(&line, &capacity, file) > 0;
         number++) {
        if (number + LINES_AROUND < wanted)
            continue;
        size_t size = strcspn(line, "\r\n");
        begin(events, "source", 0);
        add_string(events, "file", path);
        buffer_printf(events, ",\"line\":%ld", number);
        add_bytes(events, "bytes", line, size < SOURCE_LINE_MAX ? size : SOURCE_LINE_MAX);
        end(events);
    }
    free(line);
    fclose(file);
}

/* An event names its source as "line":N,"file":"PATH". `seen` lists those already added. */
static void add_source_of(struct buffer *events, const char *event, struct args *seen) {
    const char *site = strstr(event, "\"line\":");
    const char *file = site ? strstr(site, ",\"file\":\"") : NULL;
    if (!file)
        return;
    file += strlen(",\"file\":\"");
    int file_size = (int)strcspn(file, "\""), site_size = (int)(file - site) + file_size + 1;
    for (size_t i = 0; i < seen->count; i++) {
        if (strncmp(seen->items[i], site, (size_t)site_size) == 0)
            return;
    }
    args_add(seen, format("%.*s", site_size, site));
    add_source(events, unescaped(format("%.*s", file_size, file)),
               strtol(site + strlen("\"line\":"), NULL, 10));
}

/* ---- The recording ---- */

/* The recorder writes one event on each line. If a kill has cut the last one, it is left out. */
bool events_add_recording(struct buffer *events, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    struct args sites = {0};
    bool has_events = false;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        char *last = strrchr(line, '}');
        if (*line != '{' || !last || last[-1] != '}' || strchr(line, '<'))
            continue; /* the array's brackets, and flow arrows, which the page does not use */
        buffer_add(events, line, (size_t)(last + 1 - line));
        add_text(events, ",\n");
        add_source_of(events, line, &sites);
        has_events = true;
    }
    free(line);
    fclose(file);
    return has_events;
}

const char *events_as_array(const struct buffer *events) {
    return format("[\n%.*s\n]", (int)(events->size - strlen(",\n")), events->data);
}
