/* Reads messages from a blocking socket. */
#ifndef EXERCISE_MESSAGE_H
#define EXERCISE_MESSAGE_H

#include <stddef.h>
#include <sys/types.h>

/* Puts the next message, without its two bytes of length, in `buffer`, and returns its length.
 * Returns as soon as the message is whole, and never writes more than `capacity` bytes.
 * Returns 0 if the other side has closed the connection between two messages.
 * Otherwise returns -1 with errno set:
 *   EPROTO     the connection closed in the middle of a message, or of its length
 *   EMSGSIZE   the message is longer than `capacity`
 *   or whatever made recv fail */
ssize_t read_message(int fd, char *buffer, size_t capacity);

#endif
