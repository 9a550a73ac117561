/* Blocking TCP sockets on the loopback interface, and nowhere else. All are close-on-exec. */
#ifndef HARNESS_NET_H
#define HARNESS_NET_H

#include "buffer.h"

#include <stdbool.h>

/* Listens on a free port of 127.0.0.1 (AF_INET) or ::1 (AF_INET6). -1 if there is no such address.
 */
int net_listen(int family);
int net_port(int fd);

/* A port of 127.0.0.1 that refuses connections. It is held until exit, so no other test gets it. */
int net_closed_port(void);

/* A port that was free a moment ago, for a server that cannot pick its own. */
int net_free_port(void);

/* Connects to 127.0.0.1. Returns -1 with errno set if that fails. */
int net_connect(int port);

/* Sends all the bytes. Returns false, without SIGPIPE, if the peer has gone. */
bool net_send(int fd, const void *bytes, size_t size);
bool net_send_text(int fd, const char *text);

/* Whether a recv would return at once, after waiting at most `seconds` for that. */
bool net_readable(int fd, double seconds);

/* These add to the buffer, and fail the test if the peer is silent until the watchdog. The first
 * two return false if the peer closed or reset the connection instead. */
bool net_receive(int fd, struct buffer *buffer); /* one recv */
bool net_receive_until(int fd, struct buffer *buffer, const char *part);
void net_receive_all(int fd, struct buffer *buffer);

/* Closes with a reset in place of an orderly end. */
void net_reset(int fd);

/* Raises this process's limit on descriptors as far as it goes, and returns it. */
long raise_descriptor_limit(void);

#endif
