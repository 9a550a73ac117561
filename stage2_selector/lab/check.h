/* What the files of this check share. */
#ifndef LAB_CHECK_H
#define LAB_CHECK_H

#include "selector.h"

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

/* ---- check_calls.c: the learner's poll and malloc ---- */

/* The learner's poll never sleeps. It notes its timeout, and only looks. */
extern struct polls {
    int count, first_timeout, last_timeout;
    int entries;    /* in the latest list, leaving out any with a negative descriptor */
    int next_error; /* the next call fails with this */
    short revents;  /* if not 0, every entry gets just these */
} polls;

/* Makes the nth allocation from now fail. has_refused ends that, and says whether one did. */
void refuse_allocation(int nth);
bool has_refused(void);

int watched_poll(struct pollfd *list, nfds_t count, int milliseconds);
void *watched_malloc(size_t size);
void *watched_calloc(size_t count, size_t size);
void *watched_realloc(void *memory, size_t size);

/* ---- The parts ---- */

void table(void), bad_arguments(void), many(void), no_memory(void);
void calls_back(void), events_passed(void), once(void), failed_poll(void), many_ready(void);
void timeouts(void), signalled(void), hang_ups(void), wants_nothing(void);
void modifies(void), sets_handler(void), meddling(void), against_model(void);

void connects(void), next_address(void), refused(void), cancelled(void), fetch_no_memory(void);
void fetches(void), in_pieces(void), failures(void), sleeps(void), takes_turns(void);
void pauses(void);

#endif
