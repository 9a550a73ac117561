/* O_NONBLOCK belongs to an open file, and not to a descriptor. Descriptors 0, 1 and 2 are often
 * copies of one open file. Setting the flag on standard input would then make printf fail. */
#include "standard_fd.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opens the terminal a second time, so that `fd` has an open file to itself. */
static bool reopen_terminal(int fd, int flags) {
    char path[PATH_MAX];
    if (ttyname_r(fd, path, sizeof path) != 0)
        return false;
    int own = open(path, (flags & O_ACCMODE) | O_NOCTTY | O_CLOEXEC);
    if (own < 0)
        return false;
    bool moved = dup2(own, fd) == fd;
    close(own);
    return moved;
}

static bool has_copy(int fd, int flags) {
    struct stat ours, theirs;
    for (int other = STDIN_FILENO; other <= STDERR_FILENO; other++) {
        if (other != fd && fcntl(other, F_GETFL) == flags && fstat(fd, &ours) == 0 &&
            fstat(other, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
            ours.st_ino == theirs.st_ino)
            return true;
    }
    return false;
}

int ioloop_prepare_standard_fd(int fd) {
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0)
        return -1;
    bool shared = isatty(fd) ? !reopen_terminal(fd, flags) : has_copy(fd, flags);
    return !shared && fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0 ? -1 : 0;
}

int ioloop_above_standard_fds(int fd) {
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}
