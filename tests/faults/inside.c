/* Linked into each faulty program. It fails the call that the plan names, and audits the memory,
 * threads and descriptors when the program ends. That is cheap enough for thousands of runs, which
 * Valgrind is not. fault.c has the common stubs, and the rest are here.
 *
 * A call fails only as its manual says that it can in the state that it is in. A test that invents
 * failures asks for code that nobody needs. */
#include "protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FD_LIMIT = 64 }; /* far more than any workload opens */

void *__real_malloc(size_t size);
void __real_free(void *block);
ssize_t __real_write(int fd, const void *bytes, size_t size);

/* While this is set, the thread's calls are not the stage's (gcov's, say) and are left alone. */
static _Thread_local bool is_suspended;

/* Writes on standard error. glibc's dprintf would race with another thread's fflush(NULL). */
__attribute__((format(printf, 1, 2))) static void report(const char *pattern, ...) {
    char text[256];
    va_list values;
    va_start(values, pattern);
    vsnprintf(text, sizeof text, pattern, values);
    va_end(values);
    __real_write(STDERR_FILENO, text, strlen(text));
}

/* ---- The plan ---- */

static struct {
    char call[32];
    int fate;
    long skip, times;
    atomic_long seen;
} plan;

/* A blocking socket gives EAGAIN only when its timeout has really run out. */
static bool is_impossible(const struct fault_call *call) {
    return plan.fate == EAGAIN && (!strcmp(call->name, "send") || !strcmp(call->name, "recv")) &&
           !(fcntl(call->fd, F_GETFL) & O_NONBLOCK);
}

static int follow_plan(struct fault_call *call) {
    if (is_suspended)
        return 0;
    if (!strcmp(call->name, "close") && fcntl(call->fd, F_GETFD) < 0)
        report(NOTE_WRONG "descriptor %d was closed when it was not open\n", call->fd);
    /* A write to standard output has its own name, since it can fail in more ways. */
    bool is_output = !strcmp(call->name, "write") && call->fd == STDOUT_FILENO;
    const char *name = is_output ? "output" : call->name;
    if (!*plan.call)
        report(NOTE_CALL "%s\n", name);
    if (strcmp(name, plan.call) != 0 || is_impossible(call))
        return 0;
    long number = plan.seen++;
    if (number < plan.skip || number >= plan.skip + plan.times)
        return 0;

    report(NOTE_FIRED "\n");
    if (plan.fate == CRASH)
        kill(getpid(), SIGKILL); /* leaves no core file */
    while (plan.fate == HANG)
        pause();
    return plan.fate;
}

/* The priority puts it before the stage's own constructors. */
__attribute__((constructor(101))) static void read_plan(void) {
    fault_set_hook(follow_plan);
    char *text = getenv(PLAN_VARIABLE);
    if (!text)
        return;
    int size = (int)strcspn(text, " ");
    snprintf(plan.call, sizeof plan.call, "%.*s", size, text);
    plan.fate = (int)strtol(text + size, &text, 10);
    plan.skip = strtol(text, &text, 10);
    plan.times = strtol(text, &text, 10);
}

/* Puts what is left of the plan in the environment, for the program that execv starts. */
static void export_plan(void) {
    char text[128];
    snprintf(text, sizeof text, "%s %d %ld %ld", plan.call, plan.fate, plan.skip - plan.seen,
             plan.times);
    if (*plan.call)
        setenv(PLAN_VARIABLE, text, true);
}

/* ---- System calls ---- */

/* A whole stub, for a call that either does nothing and returns `failure`, or goes through. */
#define MAY_FAIL(type, name, failure, arguments, ...)                                              \
    FAULT_STUB(type, name, __VA_ARGS__) {                                                          \
        return fault_for(#name) ? (failure) : __real_##name arguments;                             \
    }

MAY_FAIL(int, setsockopt, -1, (fd, level, name, value, size), int fd, int level, int name,
         const void *value, socklen_t size)
MAY_FAIL(int, getsockopt, -1, (fd, level, name, value, size), int fd, int level, int name,
         void *value, socklen_t *size)
MAY_FAIL(int, epoll_create1, -1, (flags), int flags)
MAY_FAIL(int, timerfd_create, -1, (clock, flags), int clock, int flags)
MAY_FAIL(int, epoll_wait, -1, (fd, found, most, timeout), int fd, struct epoll_event *found,
         int most, int timeout)
MAY_FAIL(int, select, -1, (limit, in, out, odd, timeout), int limit, fd_set *in, fd_set *out,
         fd_set *odd, struct timeval *timeout)
MAY_FAIL(FILE *, fopen, NULL, (path, mode), const char *path, const char *mode)
MAY_FAIL(int, mkstemp, -1, (path), char *path)
MAY_FAIL(int, stat, -1, (path, info), const char *path, struct stat *info)
MAY_FAIL(int, fstat, -1, (fd, info), int fd, struct stat *info)
MAY_FAIL(int, access, -1, (path, mode), const char *path, int mode)
MAY_FAIL(int, chdir, -1, (path), const char *path)
MAY_FAIL(char *, getcwd, NULL, (path, size), char *path, size_t size)
MAY_FAIL(int, setenv, -1, (name, value, replace), const char *name, const char *value, int replace)

/* Taking a descriptor off the list cannot fail, and only adding one can find the list full. */
FAULT_STUB(int, epoll_ctl, int epoll, int operation, int fd, struct epoll_event *event) {
    bool can_fail =
        operation == EPOLL_CTL_ADD || (operation == EPOLL_CTL_MOD && plan.fate != ENOSPC);
    return can_fail && fault_for("epoll_ctl") ? -1 : __real_epoll_ctl(epoll, operation, fd, event);
}

FAULT_STUB(int, open, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fault_for("open") ? -1 : __real_open(path, flags, mode);
}

FAULT_STUB(ssize_t, pread, int fd, void *bytes, size_t size, off_t offset) {
    struct fault_call call = {"pread", fd, bytes, size};
    return fault_for_call(&call) > 0 ? -1 : __real_pread(fd, bytes, call.size, offset);
}

FAULT_STUB(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset) {
    struct fault_call call = {"pwrite", fd, bytes, size};
    return fault_for_call(&call) > 0 ? -1 : __real_pwrite(fd, bytes, call.size, offset);
}

/* ---- Lookups and threads ---- */

static atomic_long other_blocks; /* a correction to fault_blocks_in_use */
static atomic_long threads_unclaimed, threads_running;

/* A numeric address is only parsed, so it can fail for want of memory and nothing else. */
FAULT_STUB(int, getaddrinfo, const char *host, const char *port, const struct addrinfo *hints,
           struct addrinfo **list) {
    if (fault_for("malloc"))
        return EAI_MEMORY;
    int error = hints->ai_flags & AI_NUMERICHOST ? 0 : fault_for("getaddrinfo");
    if (error == EAGAIN)
        errno = 0;
    if (error)
        return error == EAGAIN ? EAI_AGAIN : EAI_SYSTEM;
    int code = __real_getaddrinfo(host, port, hints, list);
    other_blocks += code == 0;
    return code;
}

FAULT_STUB(void, freeaddrinfo, struct addrinfo *list) {
    other_blocks--;
    __real_freeaddrinfo(list);
}

typedef void *thread_body(void *arg);

struct start {
    thread_body *body;
    void *arg;
};

static void *run_thread(void *arg) {
    struct start start = *(struct start *)arg;
    __real_free(arg);
    void *result = start.body(start.arg);
    threads_running--;
    return result;
}

FAULT_STUB(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
           thread_body *body, void *arg) {
    if (fault_for("pthread_create"))
        return errno;
    struct start *start = __real_malloc(sizeof *start);
    if (!start)
        abort();
    *start = (struct start){body, arg};
    threads_running++;
    threads_unclaimed++;
    if (__real_pthread_create(thread, attributes, run_thread, start) != 0)
        abort();
    return 0;
}

FAULT_STUB(int, pthread_join, pthread_t thread, void **result) {
    threads_unclaimed--;
    return __real_pthread_join(thread, result);
}

FAULT_STUB(int, pthread_detach, pthread_t thread) {
    threads_unclaimed--;
    return __real_pthread_detach(thread);
}

/* ---- The three ways for a program to end ---- */

static void report_descriptors(int excusing_flags, const char *problem) {
    for (int fd = STDERR_FILENO + 1; fd < FD_LIMIT; fd++) {
        int flags = fcntl(fd, F_GETFD);
        if (flags >= 0 && !(flags & excusing_flags))
            report(NOTE_WRONG "descriptor %d %s\n", fd, problem);
    }
}

__attribute__((destructor)) static void audit(void) {
    is_suspended = true;
    while (threads_running > 0) /* an abandoned lookup frees its own memory when it returns */
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    long blocks = fault_blocks_in_use() + other_blocks;
    if (blocks != 0)
        report(NOTE_WRONG "%ld blocks were never freed\n", blocks);
    if (threads_unclaimed != 0)
        report(NOTE_WRONG "a thread was neither joined nor detached\n");
    report_descriptors(0, "was never closed");
    report(NOTE_AUDITED "\n");
}

FAULT_STUB(int, raise, int number) {
    audit();
    return __real_raise(number);
}

FAULT_STUB(int, execv, const char *path, char *const *argv) {
    if (fault_for("execv"))
        return -1;
    is_suspended = true;
    report_descriptors(FD_CLOEXEC, "would leak through execv");
    export_plan();
    int result = __real_execv(path, argv);
    is_suspended = false;
    return result;
}

/* In a coverage build, gcc sends execv through gcov, whose allocations are not the stage's. */
#ifdef WITH_GCOV
void __gcov_dump(void), __gcov_reset(void);

FAULT_STUB(int, __gcov_execv, const char *path, char *const *argv) {
    is_suspended = true;
    other_blocks += fault_blocks_in_use();
    __gcov_dump();
    __gcov_reset();
    other_blocks -= fault_blocks_in_use();
    is_suspended = false;
    return __wrap_execv(path, argv);
}
#endif
