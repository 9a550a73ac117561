/* Finds the program's own files, and tells a whole one from one that is still being written. */
#define _GNU_SOURCE /* for dl_iterate_phdr */
#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef int visitor(const char *path);

static const char *base_folder = "";
static char program[PATH_MAX];

int ioloop_image_join(char joined[PATH_MAX], const char *folder, const char *path) {
    bool absolute = path[0] == '/';
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    int size =
        snprintf(joined, PATH_MAX, "%s%s%s", absolute ? "" : folder, absolute ? "" : "/", path);
    if (size < PATH_MAX && (absolute || *folder))
        return 0;
    errno = size < PATH_MAX ? ENOENT : ENAMETOOLONG;
    joined[0] = '\0';
    return -1;
}

/* A name without a slash is not a file: the kernel's own library has one. */
static int visit_library(visitor *visit, const char *name) {
    char path[PATH_MAX];
    bool is_file = name && strchr(name, '/') && ioloop_image_join(path, base_folder, name) == 0;
    return is_file ? visit(path) : 0;
}

#ifdef __APPLE__ /* ---- Mach-O ---- */

#include <mach-o/dyld.h>

static void get_started_path(char path[PATH_MAX]) {
    uint32_t size = PATH_MAX;
    _NSGetExecutablePath(path, &size);
}

static int each_library(visitor *visit) {
    for (uint32_t i = 1; i < _dyld_image_count(); i++) { /* number 0 is the program */
        if (visit_library(visit, _dyld_get_image_name(i)) < 0)
            return -1;
    }
    return 0;
}

/* This format is not looked into. The stamp's having settled is all there is to go by. */
static const char *format_fault(int fd, uint64_t size) {
    (void)fd;
    return size == 0 ? "the file is empty" : NULL;
}

#else /* ---- ELF ---- */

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

struct walk {
    visitor *visit;
    size_t seen;
};

static int visit_object(struct dl_phdr_info *object, size_t size, void *arg) {
    (void)size;
    struct walk *walk = arg;
    return walk->seen++ == 0 ? 0
                             : visit_library(walk->visit, object->dlpi_name); /* 0: the program */
}

static int each_library(visitor *visit) {
    return dl_iterate_phdr(visit_object, &(struct walk){.visit = visit});
}

static bool fits(uint64_t offset, uint64_t length, uint64_t size) {
    return offset <= size && length <= size - offset;
}

/* The header says where the file's parts are. If one ends past the end of the file, execv may well
 * succeed, and the process then crashes on touching it. */
static const char *format_fault(int fd, uint64_t size) {
    static const char cut[] = "the file is cut short";
    ElfW(Ehdr) header = {0};
    ssize_t got = pread(fd, &header, sizeof header, 0);
    if (got < 0)
        return strerror(errno);
    if (memcmp(header.e_ident, "#!", 2) == 0)
        return NULL;
    if (got > 0 && memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return strerror(ENOEXEC);
    if ((size_t)got < sizeof header ||
        !fits(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, size))
        return cut;
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t offset = (off_t)(header.e_phoff + i * header.e_phentsize);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment ||
            !fits(segment.p_offset, segment.p_filesz, size))
            return cut;
    }
    return NULL;
}

#endif

void ioloop_image_locate(const char *start_folder) {
    char path[PATH_MAX] = "";
    get_started_path(path);
    base_folder = start_folder;
    if (*path)
        ioloop_image_join(program, start_folder, path);
}

const char *ioloop_image_path(void) {
    return program;
}

int ioloop_image_each_file(visitor *visit) {
    if (!*program) {
        errno = ENOENT;
        return -1;
    }
    return visit(program) < 0 ? -1 : each_library(visit);
}

const char *ioloop_image_fault(const char *path) {
    if (strcmp(path, program) == 0 && access(path, X_OK) < 0)
        return strerror(errno);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return strerror(errno);
    struct stat info;
    const char *fault =
        fstat(fd, &info) < 0 ? strerror(errno) : format_fault(fd, (uint64_t)info.st_size);
    close(fd);
    return fault;
}
