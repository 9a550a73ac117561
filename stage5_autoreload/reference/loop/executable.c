/* Finds the files of a program's code (executable.h), and checks that each is whole (whole_file.h).
 * POSIX has no call for either, so each kind of system has a part here.
 *
 * A file of code starts with a header, which says where the file's parts are. If a part is missing,
 * execv may still succeed, and the process then crashes when it touches that part. */
#define _GNU_SOURCE /* for dl_iterate_phdr */
#include "executable.h"

#include "start_folder.h"
#include "whole_file.h"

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

static const char cut_short[] = "the file is cut short";

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool fits(uint64_t offset, uint64_t length, uint64_t file_size) {
    return offset <= file_size && length <= file_size - offset;
}

/* Reads the first bytes of a file, and returns whether it has that many. */
static bool read_start(const char *path, void *bytes, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool has_all = read_at(fd, bytes, size, 0);
    close(fd);
    return has_all;
}

/* A script has no header to check, and the code in memory is its interpreter's. */
static bool is_script(const char *path) {
    char start[2];
    return read_start(path, start, sizeof start) && memcmp(start, "#!", sizeof start) == 0;
}

#ifdef __APPLE__ /* ---- macOS, whose format is Mach-O ---- */

#include <arpa/inet.h>
#include <mach-o/dyld.h>
#include <mach-o/fat.h>
#include <mach-o/loader.h>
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

/* A "fat" file holds code for several processors. It lists the parts in big-endian numbers. */
static const char *check_fat(int fd, uint64_t size) {
    struct fat_header header;
    struct fat_arch part;
    if (!read_at(fd, &header, sizeof header, 0))
        return cut_short;
    for (uint32_t i = 0; i < ntohl(header.nfat_arch); i++) {
        if (!read_at(fd, &part, sizeof part, sizeof header + i * sizeof part) ||
            !fits(ntohl(part.offset), ntohl(part.size), size))
            return cut_short;
    }
    return NULL;
}

static const char *check_format(int fd, uint64_t size) {
    struct mach_header_64 header;
    if (!read_at(fd, &header, sizeof header, 0))
        return cut_short;
    if (ntohl(header.magic) == FAT_MAGIC)
        return check_fat(fd, size);
    if (header.magic != MH_MAGIC_64)
        return strerror(ENOEXEC);
    uint64_t offset = sizeof header;
    for (uint32_t i = 0; i < header.ncmds; i++) {
        struct segment_command_64 command; /* every kind of command starts with cmd and cmdsize */
        if (!read_at(fd, &command, sizeof command, offset) || command.cmdsize == 0 ||
            (command.cmd == LC_SEGMENT_64 && !fits(command.fileoff, command.filesize, size)))
            return cut_short;
        offset += command.cmdsize;
    }
    return NULL;
}

#else /* ---- Linux and FreeBSD, whose format is ELF ---- */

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

/* The table of sections comes at the end. Some linkers give the file its full size first and fill
 * it in afterwards, and until they finish the table's last entry is all zeros. */
static bool has_last_section(int fd, const ElfW(Ehdr) * header) {
    ElfW(Shdr) last;
    uint64_t offset = header->e_shoff + (header->e_shnum - UINT64_C(1)) * header->e_shentsize;
    return read_at(fd, &last, sizeof last, offset) && last.sh_type != SHT_NULL;
}

static const char *check_format(int fd, uint64_t size) {
    ElfW(Ehdr) header;
    if (!read_at(fd, &header, sizeof header, 0))
        return cut_short;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return strerror(ENOEXEC);
    if (header.e_shnum > 1 && !has_last_section(fd, &header))
        return cut_short;
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        if (!read_at(fd, &segment, sizeof segment, header.e_phoff + i * header.e_phentsize) ||
            !fits(segment.p_offset, segment.p_filesz, size))
            return cut_short;
    }
    return NULL;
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

const char *ioloop_why_not_whole(const char *path) {
    if (strcmp(path, ioloop_executable_path()) == 0 && access(path, X_OK) < 0)
        return strerror(errno);
    if (is_script(path))
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return strerror(errno);
    struct stat info;
    const char *problem =
        fstat(fd, &info) < 0 ? strerror(errno) : check_format(fd, (uint64_t)info.st_size);
    close(fd);
    return problem;
}
