/* Runs a list of tests under a watchdog, and explains a failure. */
#include "unit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WATCHDOG_SECONDS = 30, EXIT_SKIP = 77 };

static char heading[256], rerun[4096], case_name[512], diary[4096];
static bool has_skipped;

/* ---- Failing ---- */

static void put(const char *text) {
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_FAILURE);
}

static void on_watchdog(int number) {
    (void)number;
    put(heading);
    put("  saw:          a hang (on a slow machine, raise HARNESS_TIME_SCALE)\n");
    put(rerun);
    _exit(EXIT_FAILURE);
}

void check_failed(const char *file, int line, const char *what, const char *expected,
                  const char *seen) {
    printf("%s  at:           %s:%d\n", heading, file, line);
    if (*case_name)
        printf("  case:         %s\n", case_name);
    printf("  expected:     %s to be %s\n  saw:          %s\n%s", what, expected, seen, rerun);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, int64_t seen, int64_t expected) {
    if (seen == expected)
        return;
    char seen_text[32], expected_text[32];
    snprintf(seen_text, sizeof seen_text, "%" PRId64, seen);
    snprintf(expected_text, sizeof expected_text, "%" PRId64, expected);
    check_failed(file, line, what, expected_text, seen_text);
}

void check_text(const char *file, int line, const char *what, const char *seen,
                const char *expected) {
    if (!seen || strcmp(seen, expected) != 0)
        check_failed(file, line, what, expected, seen ? seen : "NULL");
}

void check_case(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    vsnprintf(case_name, sizeof case_name, pattern, values);
    va_end(values);
}

void skip_test(const char *reason) {
    printf("skip  %s\n", reason);
    has_skipped = true;
}

/* ---- Running ---- */

static bool is_chosen(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], name) == 0)
            return true;
    }
    return argc == 1;
}

int run_tests(int argc, char **argv, void (*before)(void), void (*after)(void),
              const struct test *tests) {
    const char *scale = getenv("HARNESS_TIME_SCALE"), *backend = getenv("IOLOOP_BACKEND");
    signal(SIGALRM, on_watchdog);
    int count = 0;
    for (const struct test *test = tests; test->name; test++) {
        if (!is_chosen(test->name, argc, argv))
            continue;
        snprintf(heading, sizeof heading, "FAIL  %s\n", test->name);
        snprintf(rerun, sizeof rerun, "  run it again: IOLOOP_BACKEND=%s \"%s\" %s\n",
                 backend ? backend : "", argv[0], test->name);
        *case_name = *diary = '\0';
        alarm(1 +
              (unsigned)((double)WATCHDOG_SECONDS * (scale && *scale ? strtod(scale, NULL) : 1)));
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
    size_t used = strlen(diary);
    CHECK(used + 2 < sizeof diary);
    if (used > 0)
        diary[used++] = ' ';
    va_list values;
    va_start(values, pattern);
    vsnprintf(diary + used, sizeof diary - used, pattern, values);
    va_end(values);
}

void note_text(void *text) {
    note("%s", (const char *)text);
}

const char *notes(void) {
    return diary;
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
    check_case("IOLOOP_SEED=%u", seed);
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
