/* A network for the checks of labs 1 and 2. It has no thread and never sleeps, and its hosts
 * misbehave on request. The lab compiles the learner's file with -Dsend=fake_send and so on. Each
 * socket is one end of a socketpair, so poll and fcntl work on it as usual. */
#ifndef CHECK_FAKE_NETWORK_H
#define CHECK_FAKE_NETWORK_H

#include "buffer.h"
#include "status.h"

#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct fake_address {
    int64_t delay; /* until connect is over; may be NEVER */
    int error;     /* how it ends */
    bool is_ipv6;
};

/* All zeros is a host with one address, which takes a request and closes. */
struct fake_host {
    bool is_missing;
    struct fake_address addresses[3];
    size_t address_count;
    bool interrupts; /* every other call fails with EINTR, or if it cannot block, EINTR or EAGAIN */
    const char *interrupted_call; /* "connect" or "send", if `interrupts` is only for that */

    size_t send_max;     /* the most that one send takes */
    size_t request_max;  /* it takes no more than this in all, and then send waits... */
    int send_error;      /* ...or fails with this */
    const char *reply;   /* sent once the request is whole */
    size_t reply_size;   /* or 0 for strlen(reply) */
    size_t piece;        /* the most that arrives at once */
    int64_t piece_delay; /* before each piece */
    bool stays_open;     /* after the reply, it does not close... */
    bool is_endless;     /* ...or it sends more bytes for ever... */
    int receive_error;   /* ...or recv fails with this */

    /* What it has seen. */
    struct buffer tried; /* the addresses whose connect has ended, such as "1 2" */
    struct buffer request;
    bool is_connected;
    int fd; /* the socket of the latest connect */
};

/* Returns the host's name. The host must not move afterwards. */
const char *fake_network_add(struct fake_host *host);

/* From now on, `socket` fails with this error for this family. */
void fake_network_refuse(int family, int error);

/* From now on, a call that could sleep fails the part. `before_close` sees each socket's close. */
void fake_network_forbid_blocking(void (*before_close)(int fd));

/* The time starts at 0. It moves when a call would have slept, and when the check moves it. */
int64_t fake_network_time(void);
void fake_network_advance(int64_t duration);

int fake_network_open_sockets(void);

/* ---- The stubs. Those that take a descriptor pass any other kind on to the real call. ---- */

struct failure fake_resolve(const char *name, const char *port, int flags, struct addrinfo **found);
void fake_freeaddrinfo(struct addrinfo *list);
int fake_socket(int family, int type, int protocol);
int fake_setsockopt(int fd, int level, int option, const void *value, socklen_t size);
int fake_getsockopt(int fd, int level, int option, void *value, socklen_t *size);
int fake_connect(int fd, const struct sockaddr *address, socklen_t size);
ssize_t fake_send(int fd, const void *bytes, size_t size, int flags);
ssize_t fake_write(int fd, const void *bytes, size_t size);
ssize_t fake_recv(int fd, void *bytes, size_t size, int flags);
ssize_t fake_read(int fd, void *bytes, size_t size);
int fake_poll(struct pollfd *list, nfds_t count, int milliseconds);
int fake_close(int fd);

#endif
