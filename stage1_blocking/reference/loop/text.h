/* Prints text that came from the user, so that it cannot break a line or send commands to the
 * terminal. */
#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

static inline bool text_is_control(char c) {
    return (unsigned char)c < ' ' || c == 0x7f;
}

/* Prints at most `limit` bytes of a string, with each control character as \xNN. */
static inline void text_print(FILE *stream, const char *text, size_t limit) {
    for (size_t i = 0; i < limit && text[i]; i++) {
        if (text_is_control(text[i]))
            fprintf(stream, "\\x%02x", (unsigned)text[i]);
        else
            fputc(text[i], stream);
    }
}

#endif
