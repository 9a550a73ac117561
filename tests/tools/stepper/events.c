/* Writes the stepper's own events, and copies a recording's. */
#include "events.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* ---- Source lines ----
 *
 * A recording has only the name that the compiler was given for each file. The file of that name
 * may now be another, or may have been edited. It is better to show no line than a wrong one. */

/* The program that is running at some point of the recording. */
struct program {
    const char *path;           /* "" if the system did not tell the recorder */
    double built;               /* in microseconds */
    struct args found, missing; /* the calls whose source has been looked for */
};

/* The value of a text field, or "". The recorder escapes only as \uXXXX, and only ASCII or a byte
 * that is not UTF-8. */
static const char *text_field(const char *event, const char *opening) {
    const char *text = strstr(event, opening);
    text = text ? text + strlen(opening) : "";
    char *plain = arena_alloc(strcspn(text, "\"") + 1), *to = plain;
    while (*text && *text != '"') {
        bool is_escape = starts_with(text, "\\u00") && strlen(text) >= strlen("\\u0000");
        *to++ = (char)(is_escape ? strtol(format("%.4s", text + 2), NULL, 16) : *text);
        text += is_escape ? strlen("\\u0000") : 1;
    }
    return plain;
}

/* A relative name counts from where the compiler ran. That is usually the program's folder or one
 * above it. Our own folder says nothing, and may well hold another main.c. */
static const char *find_source(const struct program *program, const char *name) {
    if (*name == '/')
        return name;
    for (const char *folder = program->path; strlen(folder) > 1;) {
        folder = format("%s", dirname(format("%s", folder)));
        if (file_exists(format("%s/%s", folder, name)))
            return format("%s/%s", folder, name);
    }
    return "";
}

static bool is_after_build(const struct program *program, struct timespec time) {
    return *program->path &&
           (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3 > program->built;
}

/* Adds the lines round the call that `event` names. Returns false if they cannot be trusted. */
static bool add_source(struct buffer *events, const struct program *program, const char *event,
                       long wanted) {
    const char *name = text_field(event, "\"file\":\""), *path = find_source(program, name);
    struct stat info;
    if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) || access(path, R_OK) < 0 ||
        is_after_build(program, info.st_mtim))
        return false;
    long first = wanted > LINES_AROUND ? wanted - LINES_AROUND : 1;
    struct args all = lines_of(file_text(path));
    if (wanted < 1 || (size_t)wanted > all.count)
        return false;
    const char *lines = "";
    for (long line = first; line <= wanted + LINES_AROUND && (size_t)line <= all.count; line++)
        lines = format("%s%.*s\n", lines, SOURCE_LINE_MAX, all.items[line - 1]);

    /* If the folder is a guess, or an older file was moved here, the lines must name the function.
     */
    bool is_certain = *name == '/' && *program->path && !is_after_build(program, info.st_ctim);
    const char *function = text_field(event, "\"function\":\"");
    if (!is_certain && !strstr(lines, format("%.*s", (int)strcspn(function, " ."), function)))
        return false;
    begin(events, "source", 0);
    add_string(events, "file", name);
    buffer_printf(events, ",\"line\":%ld", first);
    add_string(events, "bytes", lines);
    end(events);
    return true;
}

/* An event names its call as "line":N,"file":"PATH". Returns false if that source is missing. */
static bool add_source_once(struct buffer *events, struct program *program, const char *event) {
    const char *site = strstr(event, "\"line\":");
    const char *file = site ? strstr(site, ",\"file\":\"") : NULL;
    if (!file)
        return true;
    file += strlen(",\"file\":\"");
    char call[2048];
    snprintf(call, sizeof call, "%.*s", (int)(file + strcspn(file, "\"") - site), site);
    if (!is_listed(program->found, call) && !is_listed(program->missing, call)) {
        bool is_found =
            add_source(events, program, event, strtol(site + strlen("\"line\":"), NULL, 10));
        args_add(is_found ? &program->found : &program->missing, format("%s", call));
    }
    return is_listed(program->found, call);
}

/* ---- The recording ---- */

/* The recorder writes one event on each line. If a kill has cut the last one, it is left out. */
bool events_add_recording(struct buffer *events, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    struct program program = {.path = ""};
    bool has_events = false;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        char *last = strrchr(line, '}');
        if (*line != '{' || !last || last[-1] != '}' || strchr(line, '<'))
            continue; /* the array's brackets, and flow arrows, which the page does not use */
        if (strstr(line, "\"version\":")) { /* the first event of each program */
            const char *built = strstr(line, "\"built\":");
            program =
                (struct program){.path = text_field(line, "\"program\":\""),
                                 .built = built ? strtod(built + strlen("\"built\":"), NULL) : 0};
        }
        bool has_source = add_source_once(events, &program, line);
        buffer_add(events, line, (size_t)(last - 1 - line));
        add_text(events, has_source ? "" : ",\"no_source\":1");
        end(events);
        has_events = true;
    }
    free(line);
    fclose(file);
    return has_events;
}

const char *events_as_array(const struct buffer *events) {
    return format("[\n%.*s\n]", (int)(events->size - strlen(",\n")), events->data);
}
