/* Decides which calls fail. */
#include "inside.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Thread_local bool off_duty;

static struct {
    char call[32];
    int result;
    long skip, times;
    atomic_long seen;
} plan;

ssize_t __real_write(int fd, const void *bytes, size_t size);

void tell(const char *pattern, ...) {
    char text[256];
    va_list values;
    va_start(values, pattern);
    vsnprintf(text, sizeof text, pattern, values);
    va_end(values);
    __real_write(STDERR_FILENO, text, strlen(text));
}

static void read_plan(void) {
    char *text = getenv(PLAN_VARIABLE);
    if (!text)
        return;
    int size = (int)strcspn(text, " ");
    snprintf(plan.call, sizeof plan.call, "%.*s", size, text);
    plan.result = (int)strtol(text + size, &text, 10);
    plan.skip = strtol(text, &text, 10);
    plan.times = strtol(text, &text, 10);
}

int fault_except(const char *call, int impossible) {
    static pthread_once_t once = PTHREAD_ONCE_INIT; /* a stage's constructor may be the first */
    pthread_once(&once, read_plan);
    if (off_duty)
        return 0;
    if (!*plan.call)
        tell(NOTE_CALL "%s\n", call);
    if (strcmp(call, plan.call) != 0 || plan.result == impossible)
        return 0;
    long number = plan.seen++;
    if (number < plan.skip || number >= plan.skip + plan.times)
        return 0;

    tell(NOTE_FIRED "\n");
    if (plan.result == CRASH)
        kill(getpid(), SIGKILL); /* leaves no core file */
    while (plan.result == HANG)
        pause();
    if (plan.result > 0)
        errno = plan.result;
    return plan.result;
}

int fault(const char *call) {
    return fault_except(call, 0);
}

void hand_on_plan(void) {
    char text[128];
    snprintf(text, sizeof text, "%s %d %ld %ld", plan.call, plan.result, plan.skip - plan.seen,
             plan.times);
    if (*plan.call)
        setenv(PLAN_VARIABLE, text, true);
}
