/* Decides which calls fail, and holds the stubs that most tests need. */
#include "fault.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static _Thread_local struct injection {
    const char *calls;
    long nth, seen;
    int error;
    bool has_fired;
} injection;

static fault_hook *the_hook;

void fault_inject(const char *calls, long nth, int error) {
    injection = (struct injection){.calls = calls, .nth = nth, .error = error};
}

bool fault_clear(void) {
    bool has_fired = injection.has_fired;
    injection = (struct injection){0};
    return has_fired;
}

void fault_set_hook(fault_hook *hook) {
    the_hook = hook;
}

static bool has_word(const char *list, const char *word) {
    for (const char *at = list; at && (at = strstr(at, word)); at++) {
        char next = at[strlen(word)];
        if ((at == list || at[-1] == ' ') && (next == ' ' || next == '\0'))
            return true;
    }
    return false;
}

int fault_for_call(struct fault_call *call) {
    int fate = 0, saved = errno;
    if (has_word(injection.calls, call->name) &&
        (++injection.seen == injection.nth || injection.nth == FAULT_EVERY_CALL)) {
        injection.has_fired = true;
        fate = injection.error;
    } else if (the_hook) {
        fate = the_hook(call);
    }
    if (fate == FAULT_SHORT && call->size > 1)
        call->size = 1;
    errno = fate > 0 ? fate : saved;
    return fate;
}

int fault_for(const char *name) {
    return fault_for_call(&(struct fault_call){.name = name, .fd = -1});
}

/* ---- Memory ---- */

/* The count is relaxed, so that it does not order the threads and hide a race from TSan. */
static atomic_long blocks;

long fault_blocks_in_use(void) {
    return atomic_load_explicit(&blocks, memory_order_relaxed);
}

static void *counted(void *block) {
    atomic_fetch_add_explicit(&blocks, block != NULL, memory_order_relaxed);
    return block;
}

static bool allocation_fails(void *block, size_t size) {
    return fault_for_call(&(struct fault_call){"malloc", -1, block, size}) > 0;
}

FAULT_STUB(void *, malloc, size_t size) {
    return allocation_fails(NULL, size) ? NULL : counted(FAULT_REAL(malloc)(size));
}

FAULT_STUB(void *, calloc, size_t count, size_t size) {
    return allocation_fails(NULL, count * size) ? NULL : counted(FAULT_REAL(calloc)(count, size));
}

FAULT_STUB(void *, realloc, void *block, size_t size) {
    if (allocation_fails(block, size))
        return NULL;
    return block ? FAULT_REAL(realloc)(block, size) : counted(FAULT_REAL(malloc)(size));
}

FAULT_STUB(char *, strdup, const char *text) {
    return allocation_fails(NULL, strlen(text) + 1) ? NULL : counted(FAULT_REAL(strdup)(text));
}

FAULT_STUB(char *, strndup, const char *text, size_t size) {
    return allocation_fails(NULL, size + 1) ? NULL : counted(FAULT_REAL(strndup)(text, size));
}

FAULT_STUB(void, free, void *block) {
    if (!block || fault_for_call(&(struct fault_call){"free", -1, block, 0}) == FAULT_SKIP)
        return;
    atomic_fetch_sub_explicit(&blocks, 1, memory_order_relaxed);
    FAULT_REAL(free)(block);
}

/* ---- Descriptors ---- */

static int fault_on(const char *name, int fd) {
    return fault_for_call(&(struct fault_call){.name = name, .fd = fd});
}

FAULT_STUB(int, pipe, int ends[2]) {
    return fault_for("pipe") ? -1 : FAULT_REAL(pipe)(ends);
}

FAULT_STUB(int, socket, int family, int type, int protocol) {
    return fault_for("socket") ? -1 : FAULT_REAL(socket)(family, type, protocol);
}

/* An interrupted connect goes on in the background. */
FAULT_STUB(int, connect, int fd, const struct sockaddr *address, socklen_t size) {
    int error = fault_on("connect", fd);
    if (error && error != EINTR)
        return -1;
    int result = FAULT_REAL(connect)(fd, address, size);
    if (!error || (result < 0 && errno != EINPROGRESS))
        return result;
    errno = EINTR;
    return -1;
}

FAULT_STUB(int, shutdown, int fd, int how) {
    return fault_on("shutdown", fd) ? -1 : FAULT_REAL(shutdown)(fd, how);
}

FAULT_STUB(int, close, int fd) {
    return fault_on("close", fd) == FAULT_SKIP ? 0 : FAULT_REAL(close)(fd);
}

FAULT_STUB(ssize_t, read, int fd, void *bytes, size_t size) {
    struct fault_call call = {"read", fd, bytes, size};
    return fault_for_call(&call) > 0 ? -1 : FAULT_REAL(read)(fd, bytes, call.size);
}

FAULT_STUB(ssize_t, recv, int fd, void *bytes, size_t size, int flags) {
    struct fault_call call = {"recv", fd, bytes, size};
    return fault_for_call(&call) > 0 ? -1 : FAULT_REAL(recv)(fd, bytes, call.size, flags);
}

FAULT_STUB(ssize_t, write, int fd, const void *bytes, size_t size) {
    struct fault_call call = {"write", fd, bytes, size};
    int fate = fault_for_call(&call);
    if (fate == FAULT_SKIP)
        return (ssize_t)size;
    return fate > 0 ? -1 : FAULT_REAL(write)(fd, bytes, call.size);
}

FAULT_STUB(ssize_t, send, int fd, const void *bytes, size_t size, int flags) {
    struct fault_call call = {"send", fd, bytes, size};
    return fault_for_call(&call) > 0 ? -1 : FAULT_REAL(send)(fd, bytes, call.size, flags);
}

/* ---- Waiting ---- */

FAULT_STUB(int, poll, struct pollfd *list, nfds_t count, int milliseconds) {
    return fault_for("poll") ? -1 : FAULT_REAL(poll)(list, count, milliseconds);
}

/* It never fails, but a hook sees it. */
FAULT_STUB(int, pthread_mutex_lock, pthread_mutex_t *mutex) {
    fault_for("pthread_mutex_lock");
    return FAULT_REAL(pthread_mutex_lock)(mutex);
}
