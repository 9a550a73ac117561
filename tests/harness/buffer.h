/* Growable text and lists of strings. Nothing here fails: without memory, the test ends. */
#ifndef HARNESS_BUFFER_H
#define HARNESS_BUFFER_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(position, first) __attribute__((__format__(__printf__, position, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Any bytes, with a NUL after them once anything has been added. Start with {0}. */
struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_printf(struct buffer *buffer, const char *pattern, ...) PRINTF_LIKE(2, 3);
void buffer_free(struct buffer *buffer);

/* The contents as a string, never NULL. It is good until the buffer next changes. */
const char *buffer_text(const struct buffer *buffer);

/* The rest allocate from an arena: the memory is kept until exit, and nobody frees it. */
void *arena_alloc(size_t size); /* zeroed */
#define lasting arena_alloc     /* the name in an instructor's exercise folder of version 1 */
char *format(const char *pattern, ...) PRINTF_LIKE(1, 2);
char *vformat(const char *pattern, va_list arguments) PRINTF_LIKE(1, 0);
char *repeated(const char *text, size_t times);
char *escaped(const char *bytes, size_t size); /* in double quotes, as C would write it */

/* How many times `part` occurs in `text`. */
int occurrences(const char *text, const char *part);

/* A list of strings that ends in NULL, written in place: ARGS("--summary", url). */
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The same, built piece by piece. Start with {0}. The strings are not copied. */
struct args {
    const char **items;
    size_t count, capacity;
};

void args_add(struct args *args, const char *item);
void args_add_all(struct args *args, const char *const *items); /* NULL adds nothing */

#endif
