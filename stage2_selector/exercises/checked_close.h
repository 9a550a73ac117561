/* For the checks of exercises 2.1 and 2.4: sockets must leave the selector and be closed properly.
 */
#ifndef EXERCISE_CHECKED_CLOSE_H
#define EXERCISE_CHECKED_CLOSE_H

#include "selector.h"

/* Makes the selector that the other calls look at. `backend` is a name, or "" for the best one. */
struct selector *checked_selector_new(const char *backend);

/* Fails the part if anything is still registered, and then frees the selector. */
void checked_selector_free(void);

/* Fails the part, with this likely cause, if `fd` is registered. */
void expect_unregistered(int fd, const char *cause);

/* The learner's close. It fails the part if `fd` is registered or closed already. It changes errno
 * even when it succeeds, as any library call may. */
int checked_close(int fd);

#endif
