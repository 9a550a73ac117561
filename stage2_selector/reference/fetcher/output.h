/* The output of one round. Bytes and outcomes come in from the transfers in any order, and go out
 * in the order of the arguments. All these calls are for one thread. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "printout.h"
#include "transfer.h"

struct output;

/* Prints the outcomes as they come, in place of printout_report. Only with options->summary. */
typedef void output_logger(struct printout *printout, const struct outcome *outcome, void *arg);

/* Begins printout_write(printout, result) in the background, and later calls `done`. Returns false
 * if the caller should do the write itself. */
typedef bool output_writer(struct printout *printout, struct run_result *result,
                           void (*done)(void *arg), void *arg);

struct output_hooks {
    void (*resume)(struct transfer *transfer); /* a transfer that was paused has room again */
    output_writer *start_write;                /* or NULL */
    void (*written)(void *arg);                /* that write is over: time for output_advance */
    output_logger *log;                        /* or NULL */
    void *written_arg, *log_arg;
};

/* Returns NULL if memory is short. */
struct output *output_new(const struct options *options, struct output_hooks hooks);

/* The functions for a struct transfer_owner. The transfer's `arg` is the output. */
bool output_has_room(struct transfer *transfer);
char *output_space(const struct transfer *transfer);
void output_add_bytes(struct transfer *transfer, const char *bytes, size_t size);
void output_flush(struct transfer *transfer);

/* A transfer has begun, and has ended. If it `will_retry`, its outcome is not printed. */
void output_begin(struct output *output, struct transfer *transfer);
void output_end(struct output *output, struct transfer *transfer, bool will_retry);

/* Prints all that can be printed now, and resumes the transfers that then have room. */
void output_advance(struct output *output);

/* Prints a message about URL number `index` at once. At most one in a round. */
void output_say(struct output *output, size_t index, const char *text);

/* Whether a new URL would have room, and whether there is nothing left to wait for: all has been
 * written, or nothing more can be. */
bool output_wants_urls(const struct output *output);
bool output_is_done(const struct output *output);

/* Prints whatever is left, blocking to do so, and frees the output. No transfer and no background
 * write may be running. */
struct run_result output_close(struct output *output);

#endif
