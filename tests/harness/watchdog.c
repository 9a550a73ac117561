/* The clock, the watchdogs, and an orderly end when the test is interrupted. */
#include "watchdog.h"

#include "expect.h"
#include "valgrind.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define VALGRIND_SCALE 10.0
enum { CLEANERS_MAX = 8, STACK_SIZE = 256 * 1024 };

static volatile sig_atomic_t interruption;
static void (*cleaners[CLEANERS_MAX])(void);
static size_t cleaner_count;
static pid_t owner;
static _Atomic bool has_fired;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_seconds(double seconds) {
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (seconds > 0 && !interruption && nanosleep(&left, &left) < 0)
        continue;
    if (interruption)
        exit(128 + (int)interruption);
}

double scaled(double seconds) {
    const char *setting = getenv("HARNESS_TIME_SCALE");
    if (!setting || !*setting)
        return valgrind_is_on() ? seconds * VALGRIND_SCALE : seconds;
    char *end;
    double scale = strtod(setting, &end);
    if (*end != '\0' || !(scale > 0 && scale <= 1000))
        expect_failed("HARNESS_TIME_SCALE to be a number above 0 and at most 1000", setting, NULL);
    return seconds * scale;
}

void watchdog_tick(double deadline, const char *expected, const char *cause) {
    if (seconds_now() > deadline) {
        has_fired = true;
        expect_failed(expected, "a hang (on a slow machine, raise HARNESS_TIME_SCALE)", cause);
    }
    sleep_seconds(0.001);
}

bool watchdog_has_fired(void) {
    return has_fired;
}

static void note_interruption(int number) {
    interruption = number;
    signal(number, SIG_DFL); /* a second one ends the test at once */
}

static void run_cleaners(void) {
    while (getpid() == owner && cleaner_count > 0)
        cleaners[--cleaner_count]();
}

void clean_up_at_exit(void (*clean_up)(void)) {
    if (owner != getpid()) {
        owner = getpid();
        cleaner_count = 0;
        atexit(run_cleaners);
        const int signals[] = {SIGINT, SIGTERM, SIGHUP};
        for (size_t i = 0; i < COUNT_OF(signals); i++)
            signal(signals[i], note_interruption);
    }
    expect_true(cleaner_count < CLEANERS_MAX, "room for another clean-up", NULL);
    cleaners[cleaner_count++] = clean_up;
}

/* A new thread inherits the signal mask of the thread that makes it. */
pthread_t helper_thread_start(void *(*function)(void *arg), void *arg) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    errno = pthread_create(&thread, &attributes, function, arg);
    must(errno == 0, "pthread_create");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return thread;
}
