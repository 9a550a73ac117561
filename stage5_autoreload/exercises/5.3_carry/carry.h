/* Bytes that outlive a reload. */
#ifndef EXERCISE_CARRY_H
#define EXERCISE_CARRY_H

#include "autoreload.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Copies the bytes. `size` is 1 or more. Returns 0, or -1 with errno set if they could not all be
 * stored, as on a full disk. A later save must work, if there is room by then. */
int carry_save(const void *bytes, size_t size);

/* Returns what the run before this one saved, in memory from malloc, and sets *size. Returns NULL
 * if there is nothing, as on the first run or at a second call, even one after a save. It leaves no
 * descriptor open. */
void *carry_load(size_t *size);

/* The check's stubs. They are the real calls, but the check notes each name that mkstemp
 * makes, and the program may crash just before a name is removed. */
int noted_mkstemp(char *pattern);
const char *before_unlink(const char *path);
#define mkstemp(pattern) noted_mkstemp(pattern)
#define unlink(path) unlink(before_unlink(path))
#define unlinkat(folder, path, flags) unlinkat(folder, before_unlink(path), flags)
#define remove(path) remove(before_unlink(path))

/* The real call. As on a real disk, it works even when the check's disk is full. */
int ftruncate_on_full_disk(int fd, off_t size);
#define ftruncate(...) ftruncate_on_full_disk(__VA_ARGS__)

#endif
