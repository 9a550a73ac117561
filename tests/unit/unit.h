/* What unit tests are made of. Until a check fails it allocates nothing, so that under Valgrind
 * every byte that is left over belongs to the code under test. The first failure ends the program.
 */
#ifndef UNIT_H
#define UNIT_H

#include "expect.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct test {
    const char *name;
    void (*run)(void);
};

#define TEST(function) ((struct test){#function, function})

/* The whole of main. It runs the tests named as arguments, or else all of them. `before` and
 * `after` are called round each, and may be NULL. */
#define RUN_TESTS(argc, argv, before, after, ...)                                                  \
    run_tests(argc, argv, before, after, (const struct test[]){__VA_ARGS__, {0}})
int run_tests(int argc, char **argv, void (*before)(void), void (*after)(void),
              const struct test *tests);

/* Shorthand for the calls of expect.h. The failure names the expression, its file and its line. */
#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, "true", "false"))
#define CHECK_EQUAL(seen, expected)                                                                \
    check_equal(__FILE__, __LINE__, #seen, (int64_t)(seen), (int64_t)(expected))
#define CHECK_TEXT(seen, expected) check_text(__FILE__, __LINE__, #seen, seen, expected)
#define CHECK_FAILS(call, error) (errno = 0, CHECK_EQUAL(call, -1), CHECK_EQUAL(errno, error))

_Noreturn void check_failed(const char *file, int line, const char *what, const char *expected,
                            const char *seen);
void check_equal(const char *file, int line, const char *what, int64_t seen, int64_t expected);
void check_text(const char *file, int line, const char *what, const char *seen,
                const char *expected);

/* Expects that `call` has just failed, which `has_failed` says, and that errno is `error`. */
void expect_errno(const char *call, bool has_failed, int error, const char *cause);

/* Names the case that a failure will mention, until the test ends. */
#define check_case expect_case

/* Notes that this machine cannot run the test, which should then return. The rest still run, and
 * the program counts as skipped. */
void skip_test(const char *reason);

/* A log of what happened, in order, to compare with what should have. Each test starts afresh. */
void note(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void note_text(void *text); /* fit to be a callback */
const char *notes(void);    /* with spaces between them */
void forget_notes(void);
#define TEXT(literal) ((void *)(literal))

/* The same numbers on every machine. IOLOOP_SEED=N moves to another run of seeds. */
unsigned first_seed(void);
void random_seed(unsigned seed);
unsigned random_below(unsigned limit);

/* Two connected sockets that do not block. */
void open_pair(int ends[2]);
void close_pair(const int ends[2]);
void send_byte(int fd);

/* ends[0] is a pseudo-terminal that a program reads. What is written to ends[1] is typed on it. */
void open_terminal(int ends[2]);

/* Sends standard error to a file, and later returns what was written. */
void capture_stderr(void);
const char *captured_stderr(void);

#endif
