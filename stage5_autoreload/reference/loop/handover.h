/* What one run of the program tells the next: that it is a reload, and which descriptors were kept.
 * The public half is in autoreload.h. */
#ifndef IOLOOP_HANDOVER_H
#define IOLOOP_HANDOVER_H

/* Leaves notes in the environment that tell the next run its start folder, and make its
 * autoreload_reloaded true. Returns 0, or -1 with errno set. */
int ioloop_handover_prepare(void);

/* Sets the flags of every kept descriptor: 0 just before execv, and FD_CLOEXEC if that fails. */
void ioloop_handover_set_flags(int flags);

/* Forgets the kept descriptors, and removes the notes that this run has left. */
void ioloop_handover_forget(void);

#endif
