/* Each path is in the list once. A hash table finds it, since searching the list for every new path
 * would take seconds for a large tree of files. */
#include "watch.h"

#include "executable.h"
#include "grow.h"
#include "start_folder.h"

#include <string.h>

/* The slot that holds `path`, or else the empty slot where it belongs. The hash is FNV-1a. */
static size_t *find_slot(const struct watch_list *list, const char *path) {
    uint32_t hash = 2166136261U;
    for (const char *c = path; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 16777619U;
    size_t i = hash % list->table_size;
    while (list->table[i] && strcmp(list->items[list->table[i] - 1].path, path) != 0)
        i = (i + 1) % list->table_size;
    return &list->table[i];
}

/* Makes room for one more file. The table stays at least half empty, so searches are short. */
static int make_room(struct watch_list *list) {
    struct watched *items = grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return -1;
    list->items = items;
    if (list->table_size > 2 * list->capacity)
        return 0;
    size_t size = 2 * list->capacity + 1, *table = calloc(size, sizeof *table);
    if (!table)
        return -1;
    free(list->table);
    list->table = table;
    list->table_size = size;
    for (size_t i = 0; i < list->count; i++)
        *find_slot(list, items[i].path) = i + 1;
    return 0;
}

static struct watched *find_or_add(struct watch_list *list, const char *path) {
    if (make_room(list) < 0)
        return NULL;
    size_t *slot = find_slot(list, path);
    if (!*slot) {
        struct watched file = {0};
        if (ioloop_stamp_take(path, &file.first) < 0 || !(file.path = strdup(path)))
            return NULL;
        file.latest = file.first;
        list->items[list->count++] = file;
        *slot = list->count;
    }
    return &list->items[*slot - 1];
}

/* The path is made absolute, as the program may change folder. Symbolic links are left in it, so
 * that pointing one somewhere else counts as a change. */
int ioloop_watch_add(struct watch_list *list, const char *path) {
    if (!path || !*path) {
        errno = EINVAL;
        return -1;
    }
    char absolute[PATH_MAX];
    return ioloop_path_from_here(absolute, path) == 0 && find_or_add(list, absolute) ? 0 : -1;
}

/* Code is loaded before it can be watched. If it was replaced in between, the stamp just taken is
 * of a version that is not running. Forget that stamp, and the next look will see a change. */
static int add_loaded_file(const struct loaded_file *loaded, void *list) {
    struct watched *file = find_or_add(list, loaded->path);
    if (!file)
        return -1;
    if (!file->is_code && ioloop_was_replaced(loaded))
        file->first = file->latest = (struct stamp){0};
    file->is_code = true;
    return 0;
}

int ioloop_watch_add_code(struct watch_list *list) {
    return ioloop_each_loaded_file(add_loaded_file, list);
}

void ioloop_watch_free(struct watch_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    free(list->table);
}
