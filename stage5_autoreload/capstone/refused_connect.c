/* A stand-in for connect, which one part loads into the relay ahead of libc. It fails at once. On
 * Linux, the real one reports a refusal only later, through SO_ERROR. */
#include <errno.h>

/* <sys/socket.h> is left out, since glibc declares the address there with a type of its own. */
struct sockaddr;
int connect(int fd, const struct sockaddr *address, unsigned size);

int connect(int fd, const struct sockaddr *address, unsigned size) {
    (void)fd;
    (void)address;
    (void)size;
    errno = ECONNREFUSED;
    return -1;
}
