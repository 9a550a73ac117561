/* Stand-ins for some of Linux's calls, to be loaded ahead of libc. Variables turn them on:
 *
 *   PAUSE_FOLDER   the first call that takes a file from its name pauses before it does, and after.
 *                  It makes the folder "before" or "after" in there, and waits until that is gone.
 *   DISK_IS_FULL   mkdirat fails with ENOSPC
 *   LIKE_FAT       fstatat gives the modification time as the change time
 *   LIKE_XNU       accept drops the client when it meets EMFILE, and listen's queue holds 128 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void pause_at(const char *place) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("PAUSE_FOLDER"), place);
    mkdir(path, 0777);
    while (access(path, F_OK) == 0)
        poll(NULL, 0, 1);
}

static int call_with_pauses(long number, int from, const char *name, long to,
                            const char *new_name) {
    static int calls;
    bool pauses = getenv("PAUSE_FOLDER") && calls++ == 0;
    if (pauses)
        pause_at("before");
    int result = (int)syscall(number, from, name, to, new_name, 0);
    if (pauses && result == 0)
        pause_at("after");
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each libc has its own */

int renameat(int from, const char *name, int to, const char *new_name) {
    return call_with_pauses(SYS_renameat2, from, name, to, new_name);
}

int unlinkat(int folder, const char *name, int flags) {
    return call_with_pauses(SYS_unlinkat, folder, name, flags, NULL);
}

int mkdirat(int folder, const char *name, mode_t mode) {
    errno = ENOSPC;
    return getenv("DISK_IS_FULL") ? -1 : (int)syscall(SYS_mkdirat, folder, name, mode);
}

int fstatat(int folder, const char *name, struct stat *file, int flags) {
    int result = (int)syscall(SYS_newfstatat, folder, name, file, flags);
    if (result == 0 && getenv("LIKE_FAT"))
        file->st_ctim = file->st_mtim;
    return result;
}

static int spare = -1; /* closed for a moment, to take a client out of the queue */

__attribute__((constructor)) static void open_spare(void) {
    if (getenv("LIKE_XNU"))
        spare = open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int listen(int fd, int backlog) {
    bool is_cut = spare >= 0 && (backlog <= 0 || backlog > 128);
    return (int)syscall(SYS_listen, fd, is_cut ? 128 : backlog);
}

int accept(int listener, struct sockaddr *address, socklen_t *size) {
    int fd = (int)syscall(SYS_accept4, listener, address, size, 0);
    if (fd >= 0 || errno != EMFILE || spare < 0)
        return fd;
    close(spare);
    close((int)syscall(SYS_accept4, listener, NULL, NULL, 0));
    open_spare();
    errno = EMFILE;
    return -1;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
