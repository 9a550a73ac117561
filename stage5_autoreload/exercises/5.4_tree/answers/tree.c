/* A directory is a list of names, and its date is the date of that list. Writing to a file
 * changes neither. So there is no cheap way to ask whether anything under a folder has changed,
 * and a poller has to walk it all, every time.
 *
 * For a large tree that is too slow for one callback. The remedies are to walk it in slices, as
 * in exercise 3.2, or to have the kernel report changes, with inotify or FSEvents. Those still
 * need the ignoring and the settling. */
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
    uint64_t latest, reported;
};

static uint64_t mix(uint64_t hash, int64_t value) {
    hash = (hash ^ (uint64_t)value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const char *path, const struct stat *info) {
    uint64_t hash = 1;
    for (const char *c = path; *c; c++)
        hash = mix(hash, *c);
    return mix(mix(mix(hash, info->st_size), info->st_mtim.tv_sec), info->st_mtim.tv_nsec);
}

/* A sum, so that the order of the entries does not matter. What vanishes meanwhile is left out. */
static uint64_t fingerprint(const char *folder) {
    uint64_t sum = 0;
    DIR *entries = opendir(folder);
    if (!entries)
        return sum;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        char path[PATH_MAX];
        struct stat info;
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (name[0] == '.' || name[strlen(name) - 1] == '~' || lstat(path, &info) < 0)
            continue;
        if (S_ISDIR(info.st_mode))
            sum += fingerprint(path);
        else if (S_ISREG(info.st_mode))
            sum += hash_of(path, &info);
    }
    closedir(entries);
    return sum;
}

static void look(void *arg) {
    struct tree *tree = arg;
    uint64_t now = fingerprint(tree->path);
    bool is_news = now == tree->latest && now != tree->reported;
    tree->latest = now;
    if (is_news) {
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
    tree->latest = tree->reported;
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
