/* IOLOOP_RECORD=FILE: the events as Trace Event JSON. docs/recording.md describes the format.
 * Except for ioloop_recording_is_wanted, call these under the observer's lock. */
#ifndef IOLOOP_RECORDING_H
#define IOLOOP_RECORDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- recording.c: events. These write nothing while there is no recording. ---- */

/* Starts the recording, or continues that of an earlier program. Only the first call does anything.
 * Returns whether there is a recording. `thread` is the caller's number. */
bool ioloop_recording_open(int thread);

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

/* ---- recording_file.c: the file, which is a whole JSON array after every write ---- */

bool ioloop_recording_is_wanted(void);
bool ioloop_recording_is_on(void);

/* The id that this program shares with those that it starts, or that started it. */
const char *ioloop_recording_launch(void);

/* What the earlier programs of this launch left in the file. */
enum { UNFINISHED_MAX = 64 };
struct earlier_events {
    int64_t size;                           /* in bytes; 0 for a new recording */
    long process;                           /* the PID in the last event */
    int unfinished_threads[UNFINISHED_MAX]; /* one for each "B" event that has no "E" */
    size_t unfinished_count;
};

bool ioloop_recording_open_file(struct earlier_events *earlier);

/* The size past which no more may be written, but for a last note. */
int64_t ioloop_recording_limit(void);
bool ioloop_recording_has_room(size_t size);

/* `text` is one or more events, each after a comma and a newline. It is changed, and must have
 * RECORDING_SPARE bytes of room after `size`. With `is_last`, the recording ends for good. */
enum { RECORDING_SPARE = 4 };
void ioloop_recording_write(char *text, size_t size, int64_t time, bool is_last);

void ioloop_recording_close(void);

#endif
