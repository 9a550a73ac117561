/* Standard input, output and error need special care, because other programs share them. */
#ifndef IOLOOP_STANDARD_FD_H
#define IOLOOP_STANDARD_FD_H

/* Does what is safe of selector_prepare_fd, for descriptor 0, 1 or 2. Returns 0, or -1 with errno
 * set. */
int ioloop_prepare_standard_fd(int fd);

/* A new descriptor gets the lowest free number. If standard input is closed, that is 0, and the
 * program would read the loop's own descriptor. So this moves `fd` to 3 or above. Returns its
 * number then, or -1 with errno set and `fd` closed. An `fd` of -1 is passed through. */
int ioloop_above_standard_fds(int fd);

#endif
