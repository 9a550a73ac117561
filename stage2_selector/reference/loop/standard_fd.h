/* Standard input, output and error need special care, because other programs share them. */
#ifndef IOLOOP_STANDARD_FD_H
#define IOLOOP_STANDARD_FD_H

/* Does what is safe of selector_prepare_fd, for descriptor 0, 1 or 2. Returns 0, or -1 with errno
 * set. */
int ioloop_prepare_standard_fd(int fd);

#endif
