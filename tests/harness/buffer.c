/* Growable text, and memory that lasts until exit so that a test has nothing to free. */
#include "buffer.h"

#include "expect.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *allocated(void *memory) {
    if (!memory) {
        fputs("the test ran out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + size) + 1;
        buffer->data = allocated(realloc(buffer->data, buffer->capacity));
    }
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_printf(struct buffer *buffer, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *text = vformat(pattern, arguments);
    va_end(arguments);
    buffer_add(buffer, text, strlen(text));
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

const char *buffer_text(const struct buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

/* ---- Memory that lasts ---- */

/* The blocks are chained only so that a leak checker can still reach them. */
union block {
    union block *previous;
    max_align_t alignment;
};

void *arena_alloc(size_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static union block *newest;
    union block *block = allocated(calloc(1, sizeof *block + size));
    pthread_mutex_lock(&lock);
    block->previous = newest;
    newest = block;
    pthread_mutex_unlock(&lock);
    return block + 1;
}

char *vformat(const char *pattern, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, pattern, arguments);
    must(length >= 0, "vsnprintf");
    char *text = arena_alloc((size_t)length + 1);
    vsnprintf(text, (size_t)length + 1, pattern, again);
    va_end(again);
    return text;
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = vformat(pattern, arguments);
    va_end(arguments);
    return text;
}

char *repeated(const char *text, size_t times) {
    char *result = arena_alloc(strlen(text) * times + 1);
    for (char *end = result; times > 0; times--)
        end = stpcpy(end, text);
    return result;
}

char *escaped(const char *bytes, size_t size) {
    static const char special[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
    char *result = arena_alloc(4 * size + sizeof "\"\"");
    char *end = stpcpy(result, "\"");
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        const char *found = byte ? strchr(special, byte) : NULL;
        if (found)
            end += snprintf(end, sizeof "\\n", "\\%c", letters[found - special]);
        else if (byte < ' ' || byte > '~')
            end += snprintf(end, sizeof "\\xff", "\\x%02x", byte);
        else
            *end++ = bytes[i];
    }
    *end = '"';
    return result;
}

int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

/* ---- Lists of strings ---- */

void args_add(struct args *args, const char *item) {
    if (args->count + 1 >= args->capacity) {
        args->capacity = 2 * args->count + 8;
        const char **items = arena_alloc(args->capacity * sizeof *items);
        for (size_t i = 0; i < args->count; i++)
            items[i] = args->items[i];
        args->items = items;
    }
    args->items[args->count++] = item;
}

void args_add_all(struct args *args, const char *const *items) {
    for (; items && *items; items++)
        args_add(args, *items);
}
