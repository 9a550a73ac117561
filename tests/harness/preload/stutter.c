/* Stand-ins for send and recv, to be loaded ahead of libc. They do what the real ones may do and
 * on loopback never do: every other call fails with EINTR, and the rest move only a few bytes. The
 * first send makes the folder $STUTTER_MARK, to show that they were used. With
 * $STUTTER_WHOLE_RECV set, recv takes all that it can. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { FEW = 7 };

static bool is_interrupted(void) {
    static _Thread_local unsigned calls;
    if (calls++ % 2 != 0)
        return false;
    errno = EINTR;
    return true;
}

ssize_t send(int fd, const void *buf, size_t n, int flags) {
    static _Thread_local bool marked;
    const char *mark = getenv("STUTTER_MARK");
    if (mark && !marked)
        mkdir(mark, 0777);
    marked = true;
    return is_interrupted() ? -1 : sendto(fd, buf, n < FEW ? n : FEW, flags, NULL, 0);
}

ssize_t recv(int fd, void *buf, size_t n, int flags) {
    size_t size = n < FEW || getenv("STUTTER_WHOLE_RECV") ? n : FEW;
    return is_interrupted() ? -1 : recvfrom(fd, buf, size, flags, NULL, NULL);
}
