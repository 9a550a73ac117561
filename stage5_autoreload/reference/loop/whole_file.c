/* A file of code starts with a header, which says where the file's parts are. If a part is missing,
 * execv may still succeed, and the process then crashes when it touches that part. */
#include "whole_file.h"

#include "executable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char cut_short[] = "the file is cut short";

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool fits(uint64_t offset, uint64_t length, uint64_t file_size) {
    return offset <= file_size && length <= file_size - offset;
}

#ifdef __APPLE__ /* ---- Mach-O, the format of macOS ---- */

#include <arpa/inet.h>
#include <mach-o/fat.h>
#include <mach-o/loader.h>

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

#else /* ---- ELF, the format of Linux and FreeBSD ---- */

#include <link.h>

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

static const char *check_file(int fd) {
    struct stat info;
    char start[2];
    if (fstat(fd, &info) < 0)
        return strerror(errno);
    if (read_at(fd, start, sizeof start, 0) && memcmp(start, "#!", sizeof start) == 0)
        return NULL; /* a script, which has no header to check */
    return check_format(fd, (uint64_t)info.st_size);
}

const char *ioloop_why_not_whole(const char *path) {
    if (strcmp(path, ioloop_executable_path()) == 0 && access(path, X_OK) < 0)
        return strerror(errno);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return strerror(errno);
    const char *problem = check_file(fd);
    close(fd);
    return problem;
}
