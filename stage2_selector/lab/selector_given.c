/* The parts of a selector that are not the lesson of lab 2. */
#define SELECTOR_IMPLEMENTATION
#include "selector_given.h"

#include "selector.h"
#include "standard_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *selector_explain(int error) {
    return strerror(error);
}

const char *selector_backend_name(const struct selector *selector) {
    (void)selector;
    return "poll";
}

int selector_prepare_fd(int fd) {
    if (fd <= STDERR_FILENO)
        return ioloop_prepare_standard_fd(fd);
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0)
        return -1;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ? -1 : 0;
}

int selector_check_fd(int fd) {
    struct stat info;
    if (fstat(fd, &info) < 0)
        return -1;
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode) && !S_ISBLK(info.st_mode))
        return 0;
    errno = EPERM;
    return -1;
}
