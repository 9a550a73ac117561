/* Splits text into lines and words, and joins it again. */
#include "lines.h"

#include <ctype.h>
#include <string.h>

struct args lines_of(const char *text) {
    struct args lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\n"), kept = length;
        while (kept > 0 && isspace((unsigned char)text[kept - 1]))
            kept--;
        args_add(&lines, format("%.*s", (int)kept, text));
        text += length + (text[length] == '\n');
    }
    return lines;
}

struct args lines_between(struct args lines, size_t from, size_t to) {
    struct args part = {0};
    for (size_t i = from; i < to; i++)
        args_add(&part, lines.items[i]);
    return part;
}

const char *lines_joined(struct args lines, const char *prefix) {
    struct buffer joined = {0};
    for (size_t i = 0; i < lines.count; i++)
        buffer_printf(&joined, "%s%s\n", *lines.items[i] ? prefix : "", lines.items[i]);
    const char *text = format("%s", buffer_text(&joined));
    buffer_free(&joined);
    return text;
}

const char *replaced(const char *text, const char *part, const char *by) {
    const char *result = "";
    for (const char *found; (found = strstr(text, part)); text = found + strlen(part))
        result = format("%s%.*s%s", result, (int)(found - text), text, by);
    return format("%s%s", result, text);
}

struct args words_of(const char *text) {
    struct args words = {0};
    while (*(text = past_blanks(text))) {
        size_t length = strcspn(text, " \t");
        args_add(&words, format("%.*s", (int)length, text));
        text += length;
    }
    return words;
}

const char *past_blanks(const char *text) {
    return text + strspn(text, " \t");
}

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool is_listed(struct args list, const char *text) {
    for (size_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i], text) == 0)
            return true;
    }
    return false;
}
