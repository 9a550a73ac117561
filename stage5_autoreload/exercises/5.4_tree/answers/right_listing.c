/* Exercise 5.4, another way. It compares sorted listings, with no hash, and sets its own timeouts.
 */
#include "tree.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct tree {
    struct ioloop *loop;
    const char *path;
    int64_t interval;
    void (*changed)(void);
    ioloop_timeout timeout;
    char *latest, *reported;
};

static int is_wanted(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

static void list_into(FILE *out, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_wanted, alphasort);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        struct stat info = {0};
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
        if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode))
            list_into(out, path);
        if (S_ISREG(info.st_mode))
            fprintf(out, "%s//%lld %lld %ld\n", path, (long long)info.st_size,
                    (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    }
    free(entries);
}

/* Returns NULL if memory is short. */
static char *listing(const char *folder) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        list_into(out, folder);
        fclose(out);
    }
    return text;
}

static void look(void *arg) {
    struct tree *tree = arg;
    tree->timeout = ioloop_call_later(tree->loop, tree->interval, look, tree);
    char *now = listing(tree->path);
    if (!now)
        return;
    bool is_news = strcmp(now, tree->latest) == 0 && strcmp(now, tree->reported) != 0;
    char **replaced = is_news ? &tree->reported : &tree->latest;
    free(*replaced);
    *replaced = now;
    if (is_news)
        tree->changed();
}

struct tree *tree_watch(struct ioloop *loop, const char *path, int64_t interval,
                        void (*changed)(void)) {
    struct tree *tree = malloc(sizeof *tree);
    if (!tree)
        return NULL;
    *tree = (struct tree){loop, path, interval, changed, 0, listing(path), listing(path)};
    tree->timeout = ioloop_call_later(loop, interval, look, tree);
    if (tree->timeout && tree->latest && tree->reported)
        return tree;
    tree_free(tree);
    return NULL;
}

void tree_free(struct tree *tree) {
    ioloop_remove_timeout(tree->loop, tree->timeout);
    free(tree->latest);
    free(tree->reported);
    free(tree);
}
