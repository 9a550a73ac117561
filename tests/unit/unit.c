/* Runs a list of tests under a watchdog, and gives them their tools. */
#define _GNU_SOURCE /* for glibc to declare posix_openpt */
#include "unit.h"

#include "watchdog.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char notes_text[4096];
static bool has_skipped;

/* ---- Checking ---- */

static void set_place(const char *file, int line) {
    static _Thread_local char place[512];
    snprintf(place, sizeof place, "%s:%d", file, line);
    expect_set_place(place);
}

void check_failed(const char *file, int line, const char *what, const char *expected,
                  const char *seen) {
    set_place(file, line);
    expect_failed(format("%s to be %s", what, expected), seen, NULL);
}

void check_equal(const char *file, int line, const char *what, int64_t seen, int64_t expected) {
    if (seen == expected)
        return;
    set_place(file, line);
    expect_number(what, seen, expected, NULL);
}

void check_text(const char *file, int line, const char *what, const char *seen,
                const char *expected) {
    if (seen && strcmp(seen, expected) == 0)
        return;
    set_place(file, line);
    expect_text(what, seen, expected, NULL);
}

void expect_errno(const char *call, bool has_failed, int error, const char *cause) {
    int seen = errno;
    if (has_failed && seen == error)
        return;
    const char *expected = format("%s to fail with \"%s\"", call, strerror(error));
    expect_failed(expected, has_failed ? format("errno \"%s\"", strerror(seen)) : "success", cause);
}

void skip_test(const char *reason) {
    print_skip(reason);
    has_skipped = true;
}

/* ---- Running ---- */

static void on_watchdog(int number) {
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it calls only strlen, write and _exit */
    expect_failed_in_handler("the test to end",
                             "a hang (on a slow machine, raise HARNESS_TIME_SCALE)");
}

static void begin_test(const char *program, const char *name) {
    static char rerun[4096];
    const char *backend = getenv("IOLOOP_BACKEND");
    snprintf(rerun, sizeof rerun, "IOLOOP_BACKEND=%s \"%s\" %s", backend ? backend : "", program,
             name);
    expect_set_rerun(rerun);
    expect_set_title(name);
    expect_case("%s", "");
    forget_notes();
    alarm(1 + (unsigned)scaled(2 * WATCHDOG_SECONDS));
}

static bool is_chosen(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], name) == 0)
            return true;
    }
    return argc == 1;
}

int run_tests(int argc, char **argv, void (*before)(void), void (*after)(void),
              const struct test *tests) {
    signal(SIGALRM, on_watchdog);
    int count = 0;
    for (const struct test *test = tests; test->name; test++) {
        if (!is_chosen(test->name, argc, argv))
            continue;
        begin_test(argv[0], test->name);
        if (before)
            before();
        test->run();
        if (after)
            after();
        printf("ran   %s\n", test->name);
        fflush(stdout);
        count++;
    }
    if (count == 0)
        fprintf(stderr, "%s: no test has that name\n", argv[0]);
    return count == 0 ? 2 : has_skipped ? EXIT_SKIP : EXIT_SUCCESS;
}

/* ---- Tools for tests ---- */

void note(const char *pattern, ...) {
    size_t used = strlen(notes_text);
    CHECK(used + 2 < sizeof notes_text);
    if (used > 0)
        notes_text[used++] = ' ';
    va_list values;
    va_start(values, pattern);
    vsnprintf(notes_text + used, sizeof notes_text - used, pattern, values);
    va_end(values);
}

void note_text(void *text) {
    note("%s", (const char *)text);
}

const char *notes(void) {
    return notes_text;
}

void forget_notes(void) {
    *notes_text = '\0';
}

static unsigned short random_state[3];

unsigned first_seed(void) {
    const char *setting = getenv("IOLOOP_SEED");
    return setting ? (unsigned)strtoul(setting, NULL, 10) : 1;
}

void random_seed(unsigned seed) {
    random_state[0] = 0x330e;
    random_state[1] = (unsigned short)seed;
    random_state[2] = (unsigned short)(seed >> 16);
    expect_case("IOLOOP_SEED=%u", seed);
}

unsigned random_below(unsigned limit) {
    return (unsigned)(erand48(random_state) * limit);
}

void open_pair(int ends[2]) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
}

void close_pair(const int ends[2]) {
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

void send_byte(int fd) {
    CHECK_EQUAL(write(fd, "x", 1), 1);
}

void open_terminal(int ends[2]) {
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(ends[1] >= 0 && grantpt(ends[1]) == 0 && unlockpt(ends[1]) == 0);
    const char *name = ptsname(ends[1]);
    CHECK(name && (ends[0] = open(name, O_RDWR | O_NOCTTY)) >= 0);
}

static FILE *capture;
static int real_stderr;

void capture_stderr(void) {
    capture = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    CHECK(capture && real_stderr >= 0 && dup2(fileno(capture), STDERR_FILENO) >= 0);
}

const char *captured_stderr(void) {
    static char text[16 * 1024];
    ssize_t size = pread(fileno(capture), text, sizeof text - 1, 0);
    CHECK(size >= 0 && dup2(real_stderr, STDERR_FILENO) >= 0);
    text[size] = '\0';
    close(real_stderr);
    fclose(capture);
    return text;
}
