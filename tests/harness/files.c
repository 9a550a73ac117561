/* A temporary folder for each test, and whole-file reads and writes. */
#include "files.h"

#include "expect.h"
#include "watchdog.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path) {
    enum { OPEN_FOLDERS_MAX = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
}

static void remove_root(void) {
    remove_tree(root);
}

const char *temp_dir(void) {
    if (!*root) {
        const char *parent = getenv("TMPDIR");
        char *name = format("%s/ioloop-test-XXXXXX", parent && *parent ? parent : "/tmp");
        must(mkdtemp(name) && realpath(name, root), name);
        clean_up_at_exit(remove_root);
    }
    return root;
}

const char *temp_path(const char *name) {
    return format("%s/%s", temp_dir(), name);
}

const char *temp_file(const char *name, const char *text) {
    const char *path = temp_path(name);
    file_write(path, text, strlen(text));
    return path;
}

const char *temp_folder(const char *name) {
    const char *path = temp_path(name);
    must(mkdir(path, 0777) == 0, format("mkdir %s", path));
    return path;
}

int temp_descriptor(void) {
    char *name = format("%s/unnamed-XXXXXX", temp_dir());
    int fd = mkostemp(name, O_APPEND | O_CLOEXEC);
    must(fd >= 0 && unlink(name) == 0, "mkostemp");
    return fd;
}

const char *bin_path(const char *name) {
    const char *for_tests = format("%s/%s", HARNESS_TEST_BIN, name);
    return file_exists(for_tests) ? for_tests : format("%s/%s", HARNESS_BIN, name);
}

const char *find_on_path(const char *name) {
    for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        const char *path = format("%.*s/%s", length, rest, name);
        if (length > 0 && access(path, X_OK) == 0)
            return path;
        rest += length;
    }
    return NULL;
}

bool file_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

void file_write(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    must(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0,
         format("write %s", path));
}

void file_copy(const char *from, const char *to) {
    struct buffer contents = {0};
    struct stat status;
    file_read(from, &contents);
    file_write(to, buffer_text(&contents), contents.size);
    buffer_free(&contents);
    must(stat(from, &status) == 0 && chmod(to, status.st_mode & 0777) == 0, "chmod");
}

void file_read(const char *path, struct buffer *buffer) {
    FILE *file = fopen(path, "r");
    must(file != NULL, format("open %s", path));
    char piece[16 * 1024];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        buffer_add(buffer, piece, size);
    must(!ferror(file), format("read %s", path));
    fclose(file);
}

const char *file_text(const char *path) {
    struct buffer contents = {0};
    file_read(path, &contents);
    const char *text = format("%s", buffer_text(&contents));
    buffer_free(&contents);
    return text;
}

void file_catch_up(int fd, struct buffer *buffer) {
    char piece[16 * 1024];
    ssize_t size;
    do {
        size = pread(fd, piece, sizeof piece, (off_t)buffer->size);
        must(size >= 0, "pread");
        buffer_add(buffer, piece, (size_t)size);
    } while (size == sizeof piece);
}

bool streams_go_to_one_place(void) {
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}
