/* Temporary files. A call that cannot do its job fails the test. Returned names last until exit. */
#ifndef HARNESS_FILES_H
#define HARNESS_FILES_H

#include "buffer.h"

#include <stdbool.h>

/* This test's own folder, with no symlink in its name. It is removed when the test exits. */
const char *temp_dir(void);

/* These return the full name of something in that folder. */
const char *temp_path(const char *name); /* creates nothing */
const char *temp_file(const char *name, const char *text);
const char *temp_folder(const char *name);

/* An open file without a name, close-on-exec, to which every write appends. */
int temp_descriptor(void);

/* The full name of a program in the build's bin/ or tests/bin/. */
const char *bin_path(const char *name);

/* The full name of a program on PATH, or NULL. */
const char *find_on_path(const char *name);

bool file_exists(const char *path);
void file_write(const char *path, const void *bytes, size_t size); /* in place, as `>` does */
void file_copy(const char *from, const char *to);                  /* in place, with its mode */
void file_read(const char *path, struct buffer *buffer);           /* adds to the buffer */
const char *file_text(const char *path);

/* Adds to the buffer whatever the open file holds past the buffer's size. */
void file_catch_up(int fd, struct buffer *buffer);

/* Whether our standard output and error are the same file, pipe or terminal. */
bool streams_go_to_one_place(void);

/* Removes a file, or a folder and all in it, following no symlink. */
void remove_tree(const char *path);

#endif
