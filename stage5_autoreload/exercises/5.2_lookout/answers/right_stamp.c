/* Exercise 5.2, another way. It writes a version out as text, with the ctime and the device too. */
#include "lookout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STAMP_SIZE = 200 };

struct lookout {
    const char *path;
    char stamp[STAMP_SIZE];
};

bool lookout_changed(struct lookout *lookout) {
    struct stat info;
    if (stat(lookout->path, &info) < 0)
        return false;
    char before[STAMP_SIZE];
    memcpy(before, lookout->stamp, sizeof before);
    snprintf(lookout->stamp, STAMP_SIZE, "%lld.%ld %lld.%ld %lld %lld %lld",
             (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec, (long long)info.st_ctim.tv_sec,
             info.st_ctim.tv_nsec, (long long)info.st_size, (long long)info.st_dev,
             (long long)info.st_ino);
    return strcmp(before, lookout->stamp) != 0;
}

struct lookout *lookout_new(const char *path) {
    struct lookout *lookout = calloc(1, sizeof *lookout);
    if (lookout) {
        lookout->path = path;
        lookout_changed(lookout);
    }
    return lookout;
}

void lookout_free(struct lookout *lookout) {
    free(lookout);
}
