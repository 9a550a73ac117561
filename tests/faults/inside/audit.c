/* The calls that take and give back memory and threads, and the audit when the program ends. It is
 * cheap enough for thousands of runs, which Valgrind is not. */
#include "inside.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { FD_LIMIT = 64 }; /* far more than any workload opens */

static atomic_long blocks, threads_unclaimed, threads_running;

/* ---- Memory ---- */

static void *counted(void *block) {
    blocks += block && !off_duty;
    return block;
}

WRAP(void *, malloc, size_t size) {
    return fault("allocate") ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return fault("allocate") ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size) {
    if (fault("allocate"))
        return NULL;
    return block ? __real_realloc(block, size) : counted(__real_realloc(NULL, size));
}

WRAP(char *, strdup, const char *text) {
    return fault("allocate") ? NULL : counted(__real_strdup(text));
}

WRAP(char *, strndup, const char *text, size_t size) {
    return fault("allocate") ? NULL : counted(__real_strndup(text, size));
}

WRAP(void, free, void *block) {
    if (!block || fault("free"))
        return;
    blocks -= !off_duty;
    __real_free(block);
}

/* A numeric address is only parsed, so it can fail for want of memory and nothing else. */
WRAP(int, getaddrinfo, const char *host, const char *port, const struct addrinfo *hints,
     struct addrinfo **list) {
    if (fault("allocate"))
        return EAI_MEMORY;
    int error = hints->ai_flags & AI_NUMERICHOST ? 0 : fault("getaddrinfo");
    if (error == EAGAIN)
        errno = 0;
    if (error)
        return error == EAGAIN ? EAI_AGAIN : EAI_SYSTEM;
    int code = __real_getaddrinfo(host, port, hints, list);
    blocks += code == 0;
    return code;
}

WRAP(void, freeaddrinfo, struct addrinfo *list) {
    blocks--;
    __real_freeaddrinfo(list);
}

/* ---- Threads ---- */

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

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, thread_body *body,
     void *arg) {
    if (fault("pthread_create"))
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

WRAP(int, pthread_join, pthread_t thread, void **result) {
    threads_unclaimed--;
    return __real_pthread_join(thread, result);
}

WRAP(int, pthread_detach, pthread_t thread) {
    threads_unclaimed--;
    return __real_pthread_detach(thread);
}

/* ---- Descriptors ---- */

WRAP(int, close, int fd) {
    if (fault("close"))
        return 0;
    int result = __real_close(fd);
    if (result < 0 && errno == EBADF)
        tell(NOTE_WRONG "descriptor %d was closed when it was not open\n", fd);
    return result;
}

static void report_descriptors(int excusing_flags, const char *problem) {
    for (int fd = STDERR_FILENO + 1; fd < FD_LIMIT; fd++) {
        int flags = fcntl(fd, F_GETFD);
        if (flags >= 0 && !(flags & excusing_flags))
            tell(NOTE_WRONG "descriptor %d %s\n", fd, problem);
    }
}

/* ---- The three ways for a program to end ---- */

__attribute__((destructor)) static void audit(void) {
    off_duty = true;
    while (threads_running > 0) /* an abandoned lookup frees its own memory when it returns */
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    if (blocks != 0)
        tell(NOTE_WRONG "%ld blocks were never freed\n", (long)blocks);
    if (threads_unclaimed != 0)
        tell(NOTE_WRONG "a thread was neither joined nor detached\n");
    report_descriptors(0, "was never closed");
    tell(NOTE_AUDITED "\n");
}

WRAP(int, raise, int number) {
    audit();
    return __real_raise(number);
}

WRAP(int, execv, const char *path, char *const *argv) {
    if (fault("execv"))
        return -1;
    off_duty = true;
    report_descriptors(FD_CLOEXEC, "would leak through execv");
    hand_on_plan();
    int result = __real_execv(path, argv);
    off_duty = false;
    return result;
}

/* In a coverage build, gcc sends execv through gcov, whose own allocations must not fail. */
#ifdef WITH_GCOV
void __gcov_dump(void), __gcov_reset(void);

WRAP(int, __gcov_execv, const char *path, char *const *argv) {
    off_duty = true;
    __gcov_dump();
    __gcov_reset();
    off_duty = false;
    return __wrap_execv(path, argv);
}
#endif
