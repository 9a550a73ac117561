/* Compares what was seen with what was expected, and explains a difference. */
#include "expect.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXCERPT_MAX = 300, EXCERPT_LEAD = 40 };

static const char *test_title = "", *rerun_command;
static char case_name[1024];
static _Thread_local const char *place;
static void (*print_context)(void);

void expect_case(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(case_name, sizeof case_name, pattern, arguments);
    va_end(arguments);
}

void expect_set_place(const char *file_and_line) {
    place = file_and_line;
}

void expect_set_title(const char *title) {
    test_title = title;
}

void expect_set_rerun(const char *command) {
    rerun_command = command;
}

void expect_set_context(void (*print)(void)) {
    print_context = print;
}

/* It uses write and not printf, so that a signal handler can report a failure too. */
static void print_field(const char *label, const char *value) {
    const char *const pieces[] = {label, value, "\n"};
    for (size_t i = 0; value && i < COUNT_OF(pieces); i++) {
        if (write(STDOUT_FILENO, pieces[i], strlen(pieces[i])) < 0)
            return;
    }
}

static void print_failure(const char *expected, const char *seen, const char *cause,
                          void (*print_more)(void)) {
    print_field("FAIL  ", test_title);
    print_field("  at:           ", place);
    print_field("  case:         ", *case_name ? case_name : NULL);
    print_field("  expected:     ", expected);
    print_field("  saw:          ", seen);
    print_field("  likely cause: ", cause);
    if (print_more) {
        print_more();
        fflush(stdout);
    }
    print_field("  run it again: ", rerun_command);
}

void expect_failed(const char *expected, const char *seen, const char *cause) {
    fflush(stdout);
    print_failure(expected, seen, cause, print_context);
    exit(EXIT_FAILURE);
}

void expect_failed_in_handler(const char *expected, const char *seen) {
    print_failure(expected, seen, NULL, NULL);
    _exit(EXIT_FAILURE);
}

void call_failed(const char *call) {
    const char *reason = strerror(errno);
    expect_failed(format("the test's own call to succeed: %s", call), reason, NULL);
}

void print_skip(const char *reason) {
    printf("skip  %s%s%s\n", test_title, *test_title ? ": " : "", reason);
}

void skip(const char *reason) {
    print_skip(reason);
    exit(EXIT_SKIP);
}

void expect_number(const char *what, long long seen, long long expected, const char *cause) {
    if (seen != expected)
        expect_failed(format("%s to be %lld", what, expected), format("%lld", seen), cause);
}

void expect_between(const char *what, long long seen, long long low, long long high,
                    const char *cause) {
    if (seen < low || seen > high)
        expect_failed(format("%s to be from %lld to %lld", what, low, high), format("%lld", seen),
                      cause);
}

/* A readable part of the bytes, starting at `from`. */
static const char *excerpt(const char *bytes, size_t size, size_t from) {
    if (from == 0 && size <= EXCERPT_MAX)
        return escaped(bytes, size);
    size_t shown = size - from < EXCERPT_MAX ? size - from : EXCERPT_MAX;
    return format("%zu bytes, with %s at offset %zu", size, escaped(bytes + from, shown), from);
}

static void compare(const char *what, const char *seen, size_t seen_size, const char *expected,
                    size_t size, const char *cause) {
    size_t same = 0;
    while (same < size && same < seen_size && seen[same] == expected[same])
        same++;
    if (same == size && same == seen_size)
        return;
    size_t from = same < EXCERPT_MAX ? 0 : same - EXCERPT_LEAD;
    expect_failed(format("%s to be %s", what, excerpt(expected, size, from)),
                  excerpt(seen, seen_size, from), cause);
}

void expect_text(const char *what, const char *seen, const char *expected, const char *cause) {
    if (!seen)
        expect_failed(format("%s to be %s", what, excerpt(expected, strlen(expected), 0)), "NULL",
                      cause);
    compare(what, seen, strlen(seen), expected, strlen(expected), cause);
}

void expect_bytes(const char *what, const struct buffer *seen, const void *expected, size_t size,
                  const char *cause) {
    compare(what, buffer_text(seen), seen->size, expected, size, cause);
}

void expect_contains(const char *what, const char *seen, const char *part, const char *cause) {
    if (!strstr(seen, part))
        expect_failed(format("%s to contain %s", what, excerpt(part, strlen(part), 0)),
                      excerpt(seen, strlen(seen), 0), cause);
}

void expect_lacks(const char *what, const char *seen, const char *part, const char *cause) {
    if (strstr(seen, part))
        expect_failed(format("%s not to contain %s", what, excerpt(part, strlen(part), 0)),
                      excerpt(seen, strlen(seen), 0), cause);
}
