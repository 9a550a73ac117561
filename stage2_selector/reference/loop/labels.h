/* Labels say what a descriptor or a piece of work is for, in the trace and in the recording. They
 * work with the selector and with the loop, and do nothing while both of those are off.
 *
 * A label is copied, and cut to 255 bytes. NULL is no label. These calls leave errno alone. Any
 * thread may make them, but not a signal handler. */
#ifndef IOLOOP_LABELS_H
#define IOLOOP_LABELS_H

#include "ioloop_public.h"

#include <stdbool.h>

IOLOOP_BEGIN_PUBLIC

/* Labels a descriptor until it is no longer watched. Call it while `fd` is watched, or just before
 * this thread starts to watch it. */
void ioloop_label_fd(int fd, const char *label);

/* Labels the next piece of work that this thread schedules. Call it just before. */
void ioloop_label_next(const char *label);

/* Records what this thread is doing now for the thing with that label, such as "sends the reply".
 * The stepper shows the text as a step, after the name of the function or thread. */
void ioloop_note(const char *label, const char *text);

/* Whether the trace or the recording is on. Ask it before making a label that takes some work. */
bool ioloop_labels_wanted(void);

IOLOOP_END_PUBLIC

#endif
