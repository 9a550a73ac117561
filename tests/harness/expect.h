/* Expectations. One that fails prints what was expected, what was seen, the likely cause, the last
 * program that was started with its output, and the command that runs the test again. Then it exits
 * with status 1, which stops the test's programs and removes its files.
 *
 * `what` names the thing looked at ("the exit code"). `cause` is a guess for whoever has to mend
 * the program, or NULL.
 *
 * An expectation that holds allocates nothing, so a test under Valgrind may use any of them. */
#ifndef HARNESS_EXPECT_H
#define HARNESS_EXPECT_H

#include "buffer.h"

#include <stdbool.h>

enum { EXIT_SKIP = 77 };

_Noreturn void expect_failed(const char *expected, const char *seen, const char *cause);

/* The same for a signal handler. It exits at once, and cleans nothing up. */
_Noreturn void expect_failed_in_handler(const char *expected, const char *seen);

void expect_number(const char *what, long long seen, long long expected, const char *cause);
void expect_between(const char *what, long long seen, long long low, long long high,
                    const char *cause);
void expect_text(const char *what, const char *seen, const char *expected, const char *cause);
void expect_bytes(const char *what, const struct buffer *seen, const void *expected, size_t size,
                  const char *cause);
void expect_contains(const char *what, const char *seen, const char *part, const char *cause);
void expect_lacks(const char *what, const char *seen, const char *part, const char *cause);

/* `seen` says what has happened if `holds` is false. Give it in a check that a learner reads. */
static inline void expect_that(bool holds, const char *expected, const char *seen,
                               const char *cause) {
    if (!holds)
        expect_failed(expected, seen, cause);
}

/* For an expectation that can fail in only one way, so that there is nothing more to say. */
static inline void expect_true(bool holds, const char *expected, const char *cause) {
    expect_that(holds, expected, NULL, cause);
}

/* For the test's own calls: must(pipe(ends) == 0, "pipe"). A failure is reported with errno. */
_Noreturn void call_failed(const char *call);
static inline void must(bool succeeded, const char *call) {
    if (!succeeded)
        call_failed(call);
}

/* Ends the test with EXIT_SKIP, because this machine cannot run it. */
_Noreturn void skip(const char *reason);
void print_skip(const char *reason); /* only says so */

/* What a failure says besides. In a loop over cases, name each with expect_case. */
void expect_case(const char *pattern, ...) PRINTF_LIKE(1, 2);
void expect_set_place(const char *file_and_line); /* for this thread; NULL for none */
void expect_set_title(const char *title);
void expect_set_rerun(const char *command);
void expect_set_context(void (*print)(void));

#endif
