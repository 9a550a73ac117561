/* Writes the output on a thread of its own, so that a slow reader cannot block the loop. There is
 * one writer, as there is one standard output. These calls are for the loop's thread. */
#ifndef WRITER_H
#define WRITER_H

#include "scheduler.h"

/* Takes the scheduler's printout, and leaves it an empty one. When that has been written, a
 * callback on the loop advances the scheduler. Output to a file is written at once instead. */
void writer_print(struct scheduler *scheduler);

/* Waits for the write that is under way, if any, and ends the thread. Call it only after the loop
 * has stopped for the last time. */
void writer_shutdown(void);

#endif
