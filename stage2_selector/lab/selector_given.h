/* What lab 2 gives you. selector_given.c also has selector_explain, selector_backend_name and
 * selector_prepare_fd. */
#ifndef LAB_SELECTOR_GIVEN_H
#define LAB_SELECTOR_GIVEN_H

/* Returns 0 if `fd` may be registered. Otherwise returns -1 and sets errno: to EBADF if it is not
 * open, or to EPERM if it is a file on disk. */
int selector_check_fd(int fd);

#endif
