/* What one run of the program tells the next: that it is a reload, which descriptors were kept, and
 * what input is unread. The public half is in autoreload.h. Failure is -1 with errno set. */
#ifndef IOLOOP_HANDOVER_H
#define IOLOOP_HANDOVER_H

#include "ioloop_input.h"

#include <stddef.h>

/* Leaves notes in the environment that tell the next run its start folder, and make its
 * autoreload_reloaded true. */
int ioloop_handover_prepare(void);

/* Sets the flags of every descriptor that is passed on: 0 just before execv, and FD_CLOEXEC if
 * there is no reload after all. It fails only if unread input cannot be passed on. */
int ioloop_handover_set_flags(int flags);

/* Forgets the kept descriptors, and removes the notes that this run has left. */
void ioloop_handover_forget(void);

/* ---- For ioloop_input.c ---- */

/* What has been read from `fd`, and not yet given to the program: `bytes` from `start` to `end`. */
struct unread {
    int fd;
    size_t start, end;
    char bytes[IOLOOP_LINE_MAX];

    /* Private. */
    char variable[32];
    int saved;
    struct unread *next;
};

/* Fills `unread` with what the previous run left for its `fd`. Until it is removed, a reload passes
 * its bytes to the next run. */
void ioloop_handover_add_unread(struct unread *unread);
void ioloop_handover_remove_unread(const struct unread *unread);

#endif
