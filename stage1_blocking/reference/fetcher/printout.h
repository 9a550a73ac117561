/* A printout is text that is ready to go out: bytes for standard output, and then messages for
 * standard error. Filling it never waits, and writing it may wait for as long as the reader pauses.
 * One thread at a time may use a printout. */
#ifndef PRINTOUT_H
#define PRINTOUT_H

#include "options.h"
#include "transfer.h"

enum {
    PRINTOUT_FULL = 128 * 1024,
    /* One that is not yet full has room for one more recv, even if that ends the longest head. */
    PRINTOUT_SIZE = PRINTOUT_FULL + TRANSFER_RECEIVE_MAX + RESPONSE_HEAD_MAX,
};

/* How a run has gone so far. It starts as all zeros. */
struct run_result {
    enum status status; /* the exit code: the first failure that was printed */
    bool output_failed; /* standard output cannot be written, so there is no point in going on */
};

struct printout {
    const struct options *options;
    size_t index;       /* the URL that last added to it */
    enum status status; /* of the failure that it reports, if any */
    size_t out_size, err_size;
    char out[PRINTOUT_SIZE], err[3 * URL_SHOWN_SIZE];
    char shown[URL_SHOWN_SIZE]; /* for url_show; a thread's stack may be too small for it */
};

/* Returns an empty printout for the caller to free, or NULL if memory is short. */
struct printout *printout_new(const struct options *options);

bool printout_is_empty(const struct printout *printout);

/* Whether the printout must be written before more is added. One that holds a message is full,
 * because output that was added later would be printed before that message. */
bool printout_is_full(const struct printout *printout);

/* Where the next bytes go. If the caller puts them there itself, printout_add does not copy
 * them. */
char *printout_end(struct printout *printout);

/* Adds bytes from URL number `index`. They must fit. */
void printout_add(struct printout *printout, size_t index, const char *bytes, size_t size);

/* Adds a string for standard output. */
void printout_add_text(struct printout *printout, size_t index, const char *text);

/* Adds the four fields of --summary, with no newline. */
void printout_add_summary(struct printout *printout, const struct outcome *outcome);

/* Adds the message "program: URL: text", and then the meaning of `error` unless that is 0. */
void printout_say(struct printout *printout, size_t index, const char *text, int error);

/* Adds what is said when a URL has ended: its line of --summary, and a message if it failed. */
void printout_report(struct printout *printout, const struct outcome *outcome);

/* Writes the printout, empties it and updates `result`. This blocks. Once the output has failed,
 * nothing more is written. */
void printout_write(struct printout *printout, struct run_result *result);

/* ---- The standard streams ----
 *
 * Other programs share them with us. So we never change their flags, and we must work whether or
 * not one of those programs has made them non-blocking. */

/* Makes the streams safe to write to. Call it before the program opens anything. */
void streams_prepare(void);

/* Sleeps until the stream can be read (for 0) or written (for 1 and 2). Any thread may call it. */
void stream_wait(int fd);

/* Whether a write would have to wait. A signal handler may call it. */
bool stream_is_full(int fd);

/* Writes all the bytes, however long that takes. Returns 0, or -1 with errno set. */
int stream_write(int fd, const char *bytes, size_t size);

/* A number that changes whenever the output moves. A signal handler may call it. */
unsigned streams_progress(void);

#endif
