/* Exercise 5.4. README.md has the task. */
#include "tree.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct tree {
    const char *path;
    void (*changed)(void);
    struct periodic *looker;
    uint64_t reported;
};

static uint64_t fingerprint(const char *folder) {
    struct stat info;
    return stat(folder, &info) == 0 ? (uint64_t)info.st_mtim.tv_sec : 0;
}

static void look(void *arg) {
    struct tree *tree = arg;
    uint64_t now = fingerprint(tree->path);
    if (now != tree->reported) {
        tree->reported = now;
        tree->changed();
    }
}

struct tree *tree_watch(struct ioloop *loop, const char *path, int64_t interval,
                        void (*changed)(void)) {
    struct tree *tree = malloc(sizeof *tree);
    if (!tree)
        return NULL;
    *tree = (struct tree){.path = path, .changed = changed, .reported = fingerprint(path)};
    tree->looker = periodic_new(loop, interval, look, tree);
    if (tree->looker && periodic_start(tree->looker) == 0)
        return tree;
    tree_free(tree);
    return NULL;
}

void tree_free(struct tree *tree) {
    periodic_free(tree->looker);
    free(tree);
}
