/* Loopback sockets for tests. */
#include "net.h"

#include "expect.h"
#include "watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Makes a socket, and binds or connects it to the loopback address. */
static int open_socket(int family, int port, bool connecting) {
    union address address;
    memset(&address, 0, sizeof address);
    address.any.sa_family = (sa_family_t)family;
    if (family == AF_INET) {
        address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address.v4.sin_port = htons((uint16_t)port);
    } else {
        address.v6.sin6_addr = in6addr_loopback;
        address.v6.sin6_port = htons((uint16_t)port);
    }
    socklen_t size = family == AF_INET ? sizeof address.v4 : sizeof address.v6;

    int fd = socket(family, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    if ((connecting ? connect(fd, &address.any, size) : bind(fd, &address.any, size)) == 0)
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

int net_listen(int family) {
    enum { BACKLOG = 65535 }; /* the kernel lowers it to its own limit */
    int fd = open_socket(family, 0, false);
    must(fd < 0 || listen(fd, BACKLOG) == 0, "listen");
    return fd;
}

int net_port(int fd) {
    union address address;
    memset(&address, 0, sizeof address);
    socklen_t size = sizeof address;
    must(getsockname(fd, &address.any, &size) == 0, "getsockname");
    return ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}

/* The port of a connected socket refuses everyone else. One that is merely bound would do on Linux,
 * but macOS drops connections to it without a word. */
int net_closed_port(void) {
    int listener = net_listen(AF_INET);
    int fd = open_socket(AF_INET, 0, false);
    union address address;
    socklen_t size = sizeof address;
    must(getsockname(listener, &address.any, &size) == 0 && connect(fd, &address.any, size) == 0,
         "connect");
    return net_port(fd);
}

int net_free_port(void) {
    int fd = net_listen(AF_INET);
    int port = net_port(fd);
    close(fd);
    return port;
}

int net_connect(int port) {
    return open_socket(AF_INET, port, true);
}

bool net_send(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        if (sent > 0)
            done += (size_t)sent;
    }
    return true;
}

bool net_send_text(int fd, const char *text) {
    return net_send(fd, text, strlen(text));
}

bool net_readable(int fd, double seconds) {
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    return poll(&wanted, 1, (int)(seconds * 1000 + 0.5)) > 0;
}

bool net_receive(int fd, struct buffer *buffer) {
    WAIT_UNTIL(net_readable(fd, 0.1), "the peer to send something or close", NULL);
    char piece[64 * 1024];
    ssize_t size = recv(fd, piece, sizeof piece, 0);
    buffer_add(buffer, piece, size > 0 ? (size_t)size : 0);
    return size > 0;
}

bool net_receive_until(int fd, struct buffer *buffer, const char *part) {
    while (!memmem(buffer_text(buffer), buffer->size, part, strlen(part))) {
        if (!net_receive(fd, buffer))
            return false;
    }
    return true;
}

void net_receive_all(int fd, struct buffer *buffer) {
    while (net_receive(fd, buffer))
        continue;
}

void net_reset(int fd) {
    struct linger at_once = {.l_onoff = 1, .l_linger = 0};
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    close(fd);
}

long raise_descriptor_limit(void) {
    enum { ENOUGH = 65536 };
    struct rlimit limit;
    must(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
    /* macOS calls its hard limit infinite and then refuses large values, so come down in steps. */
    struct rlimit wanted = {limit.rlim_max < ENOUGH ? limit.rlim_max : ENOUGH, limit.rlim_max};
    for (; wanted.rlim_cur > limit.rlim_cur; wanted.rlim_cur /= 2) {
        if (setrlimit(RLIMIT_NOFILE, &wanted) == 0)
            return (long)wanted.rlim_cur;
    }
    return limit.rlim_cur < ENOUGH ? (long)limit.rlim_cur : ENOUGH;
}
