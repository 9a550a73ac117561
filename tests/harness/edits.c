/* Reads a list of deliberate bugs, and makes them. */
#include "edits.h"

#include "expect.h"
#include "files.h"
#include "lines.h"

#include <string.h>

#define BLANKS " \t\r\n"

static void extend_last(struct args *list, const char *line) {
    list->items[list->count - 1] = format("%s%s\n", list->items[list->count - 1], line);
}

struct edit *edits_read(const char *path) {
    struct args lines = lines_of(file_text(path));
    struct edit *first = NULL, *edit = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        char kind = *lines.items[i];
        const char *text = kind ? past_blanks(lines.items[i] + 1) : "";
        if (kind == '*') {
            edit = *(edit ? &edit->next : &first) = arena_alloc(sizeof *edit);
            edit->name = text;
        }
        if (!edit)
            continue;
        if (kind == '@')
            edit->file = text;
        if (kind == '!')
            edit->catcher = text;
        if (kind == '-' && *lines.items[i - 1] != '-') {
            args_add(&edit->before, "");
            args_add(&edit->after, "");
        }
        if ((kind == '-' || kind == '+') && edit->before.count > 0)
            extend_last(kind == '-' ? &edit->before : &edit->after, text);
    }
    for (edit = first; edit; edit = edit->next)
        expect_true(edit->catcher, format("a ! line for '%s' in %s", edit->name, path), NULL);
    return first;
}

/* If the text starts with these words, with any blanks between, where they end. */
static const char *match(const char *text, struct args words) {
    for (size_t i = 0; i < words.count; i++) {
        text += i > 0 ? strspn(text, BLANKS) : 0;
        if (!starts_with(text, words.items[i]))
            return NULL;
        text += strlen(words.items[i]);
    }
    return text;
}

const char *edit_apply(const struct edit *edit, const char *text) {
    for (size_t i = 0; i < edit->before.count; i++) {
        struct args words = words_of(replaced(edit->before.items[i], "\n", " "));
        const char *changed = text;
        int count = 0;
        for (const char *at = text, *end; *at; at++) {
            if ((end = match(at, words)) && count++ == 0)
                changed = format("%.*s%s%s", (int)(at - text), text, edit->after.items[i], end);
        }
        expect_number(format("the number of places that '%s' could change", edit->name), count, 1,
                      format("the code has moved on from: %s", edit->before.items[i]));
        text = changed;
    }
    return text;
}
