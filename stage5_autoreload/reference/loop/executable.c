/* POSIX has no way to ask where a program's code came from, so each kind of system has a part. */
#define _GNU_SOURCE /* for dl_iterate_phdr */
#include "executable.h"

#include "start_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct walk {
    loaded_file_visitor *visit;
    void *arg;
    size_t visited;
};

/* A name without a slash is not a file. The library that the kernel supplies has such a name. */
static int visit_file(struct walk *walk, const char *name, const void *start, size_t size) {
    char path[PATH_MAX];
    walk->visited++;
    if (!name || !strchr(name, '/') || ioloop_path_from_start(path, name) < 0)
        return 0;
    return walk->visit(&(struct loaded_file){path, start, size}, walk->arg);
}

/* Reads the first bytes of a file, and returns whether it has that many. */
static bool read_start(const char *path, void *bytes, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool has_all = pread(fd, bytes, size, 0) == (ssize_t)size;
    close(fd);
    return has_all;
}

#ifdef __APPLE__ /* ---- macOS ---- */

#include <mach-o/dyld.h>
#include <stdlib.h>

static void get_started_path(char path[PATH_MAX]) {
    uint32_t size = PATH_MAX;
    _NSGetExecutablePath(path, &size);
}

/* The executable is not always number 0: libraries from DYLD_INSERT_LIBRARIES come before it. */
static int walk_files(struct walk *walk) {
    for (uint32_t i = 0; i < _dyld_image_count(); i++) {
        const struct mach_header_64 *header = (const void *)_dyld_get_image_header(i);
        if (!header) /* another thread has just unloaded it */
            continue;
        const char *name =
            header->filetype == MH_EXECUTE ? ioloop_executable_path() : _dyld_get_image_name(i);
        if (visit_file(walk, name, header, sizeof *header + header->sizeofcmds) < 0)
            return -1;
    }
    return 0;
}

/* The headers hold an ID that the linker gives to each build, so compare those in memory with those
 * in the file. The system's own libraries come from a cache, and not from their files. */
bool ioloop_was_replaced(const struct loaded_file *file) {
    const struct mach_header_64 *loaded = file->start;
    if (loaded->flags & MH_DYLIB_IN_CACHE)
        return false;
    struct mach_header_64 *on_disk = malloc(file->size);
    bool replaced = on_disk && read_start(file->path, on_disk, file->size) &&
                    on_disk->magic == MH_MAGIC_64 && memcmp(on_disk, loaded, file->size) != 0;
    free(on_disk);
    return replaced;
}

#else /* ---- Linux and FreeBSD ---- */

#include <link.h>
#include <sys/auxv.h>

/* The kernel leaves the path that was given to execve on the new program's stack. */
static void get_started_path(char path[PATH_MAX]) {
#ifdef __FreeBSD__
    elf_aux_info(AT_EXECPATH, path, PATH_MAX);
#else
    const char *given = (const char *)getauxval(AT_EXECFN);
    snprintf(path, PATH_MAX, "%s", given ? given : "");
#endif
}

/* The first object is the executable. A PT_LOAD segment is a part of the file that is in memory. */
static int visit_object(struct dl_phdr_info *object, size_t size, void *arg) {
    (void)size;
    struct walk *walk = arg;
    const char *name = walk->visited == 0 ? ioloop_executable_path() : object->dlpi_name;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            return visit_file(walk, name, (const void *)(object->dlpi_addr + segment->p_vaddr),
                              segment->p_filesz);
    }
    return 0;
}

static int walk_files(struct walk *walk) {
    return dl_iterate_phdr(visit_object, walk);
}

/* For each range of pages that holds part of a file, Linux has a link to that file. The link
 * follows the file if it is renamed, and ends in " (deleted)" if it is removed. */
static bool get_present_name(const struct loaded_file *file, char name[PATH_MAX]) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), start = (uintptr_t)file->start;
    char link[64];
    snprintf(link, sizeof link, "/proc/self/map_files/%zx-%zx", start / page * page,
             (start + file->size + page - 1) / page * page);
    ssize_t size = readlink(link, name, PATH_MAX - 1);
    name[size > 0 ? size : 0] = '\0';
    return size > 0;
}

/* If a script was started, the code in memory is its interpreter's, and never was the script. */
static bool is_script(const char *path) {
    char start[2];
    return read_start(path, start, sizeof start) && memcmp(start, "#!", sizeof start) == 0;
}

bool ioloop_was_replaced(const struct loaded_file *file) {
    char name[PATH_MAX];
    struct stat at_path, loaded;
    if (stat(file->path, &at_path) < 0 || !get_present_name(file, name))
        return false;
    if (stat(name, &loaded) < 0) /* a path such as /dev/fd/3 can lead to the deleted file itself */
        return strstr(name, " (deleted)") && at_path.st_nlink > 0;
    return (loaded.st_dev != at_path.st_dev || loaded.st_ino != at_path.st_ino) &&
           !is_script(file->path);
}

#endif

const char *ioloop_executable_path(void) {
    static char absolute[PATH_MAX];
    if (!*absolute) {
        char path[PATH_MAX] = "";
        get_started_path(path);
        if (!*path || ioloop_path_from_start(absolute, path) < 0)
            absolute[0] = '\0';
    }
    return absolute;
}

int ioloop_each_loaded_file(loaded_file_visitor *visit, void *arg) {
    if (!*ioloop_executable_path()) {
        errno = ENOENT;
        return -1;
    }
    return walk_files(&(struct walk){.visit = visit, .arg = arg});
}
