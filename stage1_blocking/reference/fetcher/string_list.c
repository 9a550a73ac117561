/* A growing list of strings. */
#include "string_list.h"

#include "grow.h"

#include <string.h>

int string_list_add(struct string_list *list, const char *text, size_t size) {
    char **items = grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return -1;
    list->items = items;
    items[list->count] = strndup(text, size);
    if (!items[list->count])
        return -1;
    list->count++;
    return 0;
}

void string_list_free(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct string_list){0};
}
