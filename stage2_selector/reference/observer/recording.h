/* IOLOOP_RECORD=FILE: the events as Trace Event JSON. docs/recording.md describes the format.
 * Except for ioloop_recording_is_wanted, call these under the observer's lock. They write nothing
 * while there is no recording. */
#ifndef IOLOOP_RECORDING_H
#define IOLOOP_RECORDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool ioloop_recording_is_wanted(void);
bool ioloop_recording_is_on(void);

/* Starts the recording, or continues that of an earlier program. Only the first call does anything.
 * Returns whether there is a recording. `thread` is the caller's number. */
bool ioloop_recording_open(int thread);
void ioloop_recording_close(void);

/* A number that nothing else in the recording has, even before an exec. */
int64_t ioloop_recording_new_id(void);

/* An event is a begin, any number of values, and an end. `type` is its "ph" and `title` its "name".
 */
void ioloop_record_begin_at(char type, const char *title, const char *event, int thread,
                            int64_t time);
void ioloop_record_end(void);

/* Also writes the start ('s'), a step ('t') or the finish ('f') of a flow arrow. */
void ioloop_record_end_with_flow(char type, int64_t id);

void ioloop_record_number(const char *key, int64_t number);
void ioloop_record_time(const char *key, int64_t time);       /* NEVER is null */
void ioloop_record_text(const char *key, const char *string); /* left out if NULL or empty */
void ioloop_record_address(const char *key, const void *address);

/* A list of pairs of numbers. */
void ioloop_record_begin_list(const char *key);
void ioloop_record_pair(int64_t first, int64_t second);
void ioloop_record_end_list(void);

#endif
