/* Finds the marks. A read may end in the middle of one. */
#include "marks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define OPENING "\033_ioloop "
#define SHAPE OPENING "00000000000000000000\033\\" /* each 0 stands for any digit */

enum { MARK_SIZE = sizeof SHAPE - 1 };

/* Whether a mark begins here, as far as the bytes go. */
static bool begins_mark(const char *bytes, size_t size) {
    for (size_t i = 0; i < size && i < MARK_SIZE; i++) {
        if (SHAPE[i] == '0' ? !isdigit((unsigned char)bytes[i]) : bytes[i] != SHAPE[i])
            return false;
    }
    return true;
}

size_t marks_next_output(struct marked_text *text, bool is_whole, const char **output) {
    const char *rest = buffer_text(&text->bytes) + text->taken;
    size_t left = text->bytes.size - text->taken;
    for (; left >= MARK_SIZE && begins_mark(rest, left); rest += MARK_SIZE, left -= MARK_SIZE)
        text->after = strtoll(rest + strlen(OPENING), NULL, 10);

    size_t size = 0;
    while (size < left && !begins_mark(rest + size, left - size))
        size++;
    if (size == 0 && is_whole)
        size = left;
    *output = rest;
    text->taken = text->bytes.size - left + size;
    if (size == 0 && text->taken > 0) { /* keep only what may be the start of a mark */
        memmove(text->bytes.data, rest, left);
        text->bytes.size = left;
        text->taken = 0;
    }
    return size;
}
