/* Exercise 5.3. README.md has the task. This keeps the bytes in memory. */
#include "carry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void *saved;
static size_t saved_size;

int carry_save(const void *bytes, size_t size) {
    free(saved);
    saved = malloc(size);
    if (!saved)
        return -1;
    memcpy(saved, bytes, size);
    saved_size = size;
    return 0;
}

void *carry_load(size_t *size) {
    void *bytes = saved;
    saved = NULL;
    *size = saved_size;
    return bytes;
}
