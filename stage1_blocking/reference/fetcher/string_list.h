/* A growing list of strings, which it owns. All zeros is an empty list. */
#ifndef STRING_LIST_H
#define STRING_LIST_H

#include <stddef.h>

struct string_list {
    char **items;
    size_t count;
    size_t capacity;
};

/* Appends a copy of the first `size` bytes of `text`. Returns 0, or -1 with errno set. */
int string_list_add(struct string_list *list, const char *text, size_t size);
void string_list_free(struct string_list *list);

#endif
