/* What one run of the program tells the next: that it is a reload, and which descriptors were kept.
 * The public half is in autoreload.h. */
#ifndef IOLOOP_HANDOVER_H
#define IOLOOP_HANDOVER_H

/* Leaves the note that makes autoreload_reloaded true next time. Returns 0, or -1 with errno set.
 */
int ioloop_handover_prepare(void);

/* Sets the descriptor flags, 0 or FD_CLOEXEC, of every kept descriptor. */
void ioloop_handover_set_flags(int flags);

/* Forgets the kept descriptors. */
void ioloop_handover_forget(void);

#endif
