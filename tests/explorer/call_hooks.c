/* CMakeLists.txt sends the calls of the code under test here. None of them really blocks: it tells
 * take_step what it is waiting for. */
#include "steps.h"

#include "fault.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void use(enum kind kind, const void *object, size_t size, const void *place) {
    take_step((struct step){.kind = kind, .place = place, .object = object, .size = size}, NULL,
              NULL);
}

/* ---- Memory. A block is never really freed, so that any later use of it can be seen. ---- */

static struct block {
    struct block *next;
    void *start;
    size_t size;
} * blocks;

static void *allocate(size_t alignment, size_t size, int filling, const void *place) {
    refuse_in_handler("allocates memory", place);
    struct block *block = malloc(sizeof *block);
    must(block && posix_memalign(&block->start, alignment, size + 1) == 0, "malloc");
    block->size = size;
    block->next = blocks;
    blocks = block;
    return memset(block->start, filling, size);
}

/* Returns the size of the block. */
static size_t release(const void *start, const void *place) {
    refuse_in_handler("frees memory", place);
    const struct block *block = start ? blocks : NULL;
    while (block && block->start != start)
        block = block->next;
    if (block)
        use(FREE, start, block->size, place);
    return block ? block->size : 0;
}

enum { ALIGNMENT = 64, NOT_SET = 0xbe };

HOOK(void *explored_malloc(size_t size)) {
    return allocate(ALIGNMENT, size, NOT_SET, CALLER);
}

HOOK(void *explored_calloc(size_t count, size_t size)) {
    return allocate(ALIGNMENT, count * size, 0, CALLER);
}

HOOK(void *explored_realloc(void *old, size_t size)) {
    void *moved = allocate(ALIGNMENT, size, NOT_SET, CALLER);
    size_t kept = release(old, CALLER);
    return kept ? memcpy(moved, old, kept < size ? kept : size) : moved;
}

HOOK(void explored_free(void *block)) {
    release(block, CALLER);
}

/* ---- Descriptors ---- */

void use_descriptors(enum kind kind, const void *place, readiness *is_ready, const void *arg) {
    static char descriptors;
    struct step step = {.kind = kind, .place = place, .object = &descriptors, .size = 1};
    take_step(step, is_ready, arg);
}

static bool is_readable(const void *fd) {
    return poll(&(struct pollfd){.fd = *(const int *)fd, .events = POLLIN}, 1, 0) != 0;
}

static void begin_read(int fd, int flags, const void *place) {
    bool blocks_if_empty = !(flags & MSG_DONTWAIT) && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    use_descriptors(UPDATE, place, blocks_if_empty ? is_readable : NULL, &fd);
}

static ssize_t checked(int fd, ssize_t result) {
    if (result < 0 && fd >= 0 && (errno == EBADF || errno == EPIPE))
        fail_for_freed("a pipe or socket to be open whenever it is used",
                       "that the last row uses one that has been closed");
    return result;
}

static ssize_t read_at(int fd, void *bytes, size_t size, const void *place) {
    begin_read(fd, 0, place);
    return checked(fd, read(fd, bytes, size));
}

static ssize_t write_at(int fd, const void *bytes, size_t size, const void *place) {
    use_descriptors(UPDATE, place, NULL, NULL);
    return checked(fd, write(fd, bytes, size));
}

HOOK(ssize_t explored_read(int fd, void *bytes, size_t size)) {
    return read_at(fd, bytes, size, CALLER);
}

HOOK(ssize_t explored_write(int fd, const void *bytes, size_t size)) {
    return write_at(fd, bytes, size, CALLER);
}

HOOK(int explored_eventfd_read(int fd, uint64_t *count)) {
    return read_at(fd, count, sizeof *count, CALLER) < 0 ? -1 : 0;
}

HOOK(int explored_eventfd_write(int fd, uint64_t count)) {
    return write_at(fd, &count, sizeof count, CALLER) < 0 ? -1 : 0;
}

HOOK(ssize_t explored_recv(int fd, void *bytes, size_t size, int flags)) {
    begin_read(fd, flags, CALLER);
    return checked(fd, recv(fd, bytes, size, flags));
}

HOOK(ssize_t explored_send(int fd, const void *bytes, size_t size, int flags)) {
    use_descriptors(UPDATE, CALLER, NULL, NULL);
    return checked(fd, send(fd, bytes, size, flags));
}

HOOK(int explored_pipe(int ends[2])) {
    use(WRITE, ends, 2 * sizeof *ends, CALLER);
    return pipe(ends);
}

HOOK(int explored_close(int fd)) {
    use_descriptors(UPDATE, CALLER, NULL, NULL);
    return close(fd);
}

struct poll_list {
    struct pollfd *items;
    nfds_t count;
};

static bool is_any_ready(const void *arg) {
    const struct poll_list *list = arg;
    return poll(list->items, list->count, 0) != 0;
}

/* No time passes in a scene, so a wait with a limit is as long as one without. */
HOOK(int explored_poll(struct pollfd *items, nfds_t count, int milliseconds)) {
    use_descriptors(LOAD, CALLER, milliseconds ? is_any_ready : NULL,
                    &(struct poll_list){items, count});
    return poll(items, count, 0);
}

/* ---- Locks. Each kind is a plain lock here, even one that readers share. ---- */

/* Only the real mutex knows whether it is recursive. So that is locked too, which never blocks. */
static int lock_mutex(pthread_mutex_t *mutex, const void *place, bool waits) {
    bool recurses = holds_lock(mutex) && pthread_mutex_trylock(mutex) == 0;
    if (!take_lock(mutex, place, waits, recurses))
        return EBUSY;
    return recurses ? 0 : pthread_mutex_trylock(mutex);
}

static int unlock_mutex(pthread_mutex_t *mutex, const void *place) {
    release_lock(mutex, place);
    return pthread_mutex_unlock(mutex);
}

#define CALL(name, result)                                                                         \
    HOOK(int explored_##name(void *object)) {                                                      \
        (void)object;                                                                              \
        return result;                                                                             \
    }

CALL(pthread_mutex_lock, lock_mutex(object, CALLER, true))
CALL(pthread_mutex_trylock, lock_mutex(object, CALLER, false))
CALL(pthread_mutex_unlock, unlock_mutex(object, CALLER))
CALL(pthread_spin_lock, !take_lock(object, CALLER, true, false))
CALL(pthread_spin_trylock, take_lock(object, CALLER, false, false) ? 0 : EBUSY)
CALL(pthread_spin_unlock, (release_lock(object, CALLER), 0))
CALL(pthread_rwlock_rdlock, !take_lock(object, CALLER, true, false))
CALL(pthread_rwlock_wrlock, !take_lock(object, CALLER, true, false))
CALL(pthread_rwlock_unlock, (release_lock(object, CALLER), 0))
CALL(pthread_mutex_timedlock, lock_mutex(object, CALLER, false) ? ETIMEDOUT : 0)

HOOK(int explored_pthread_once(pthread_once_t *once, void (*function)(void))) {
    take_lock(once, NULL, true, false);
    int result = pthread_once(once, function);
    release_lock(once, NULL);
    return result;
}

/* ---- Semaphores. The count is an int at the start of the sem_t. ---- */

static int change_count(int *count, int change, enum kind kind, const void *place) {
    struct step step = {.kind = kind, .place = place, .object = count, .size = sizeof *count};
    take_step(step, kind == ACQUIRE ? is_positive : NULL, count);
    if (*count + change < 0) {
        errno = EAGAIN;
        return -1;
    }
    *count += change;
    return 0;
}

HOOK(int explored_sem_init(int *count, int is_shared, unsigned first)) {
    (void)is_shared;
    *count = (int)first;
    return 0;
}

CALL(sem_wait, (refuse_in_handler("waits", CALLER), change_count(object, -1, ACQUIRE, CALLER)))
CALL(sem_trywait, change_count(object, -1, UPDATE, CALLER))
CALL(sem_post, change_count(object, 1, RELEASE, CALLER))
CALL(sem_destroy, 0)

/* ---- Condition variables ---- */

static struct waiter {
    struct waiter *next;
    const void *condition; /* NULL once it has been signalled */
} * waiters;               /* the oldest is first */

static struct waiter **link_to(const struct waiter *waiter) {
    struct waiter **link = &waiters;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

static bool is_signalled(const void *waiter) {
    return !((const struct waiter *)waiter)->condition;
}

static int wait_for(const void *condition, pthread_mutex_t *mutex, bool is_timed,
                    const void *place) {
    static _Thread_local unsigned waits;
    bool ends_by_itself = is_timed || (this_scene.wakes_spuriously && waits++ % 2 == 0);
    struct waiter waiter = {NULL, condition};
    use(UPDATE, condition, 1, place);
    *link_to(NULL) = &waiter;
    unlock_mutex(mutex, place);
    take_step((struct step){.kind = RESUME, .place = place}, ends_by_itself ? NULL : is_signalled,
              &waiter);
    *link_to(&waiter) = waiter.next;
    lock_mutex(mutex, place, true);
    return is_timed && waiter.condition ? ETIMEDOUT : 0;
}

static int wake(const void *condition, int count, const void *place) {
    refuse_in_handler("signals a condition variable", place);
    use(UPDATE, condition, 1, place);
    for (struct waiter *waiter = waiters; waiter && count > 0; waiter = waiter->next) {
        if (waiter->condition == condition) {
            waiter->condition = NULL;
            count--;
        }
    }
    return 0;
}

HOOK(int explored_pthread_cond_wait(void *condition, pthread_mutex_t *mutex)) {
    return wait_for(condition, mutex, false, CALLER);
}

HOOK(int explored_pthread_cond_timedwait(void *condition, pthread_mutex_t *mutex)) {
    return wait_for(condition, mutex, true, CALLER);
}

CALL(pthread_cond_signal, wake(object, 1, CALLER))
CALL(pthread_cond_broadcast, wake(object, THREADS_MAX, CALLER))

/* ---- Threads ---- */

HOOK(int explored_pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                                 void *(*run)(void *), void *arg)) {
    static int count;
    (void)attributes;
    if (fault_for("pthread_create"))
        return EAGAIN;
    *id = start_thread(format("your thread %d", ++count), run, arg);
    return 0;
}

HOOK(int explored_pthread_join(pthread_t id, void **result)) {
    join_thread(id, CALLER);
    return pthread_join(id, result);
}

CALL(pthread_detach, 0)
CALL(sched_yield, (yield_at(CALLER), 0))
CALL(clock_nanosleep, (yield_at(CALLER), 0))
CALL(usleep, (yield_at(CALLER), 0))
CALL(nanosleep, (yield_at(CALLER), 0))

/* ---- C11's names for the same things, where its mtx_t is a pthread_mutex_t ---- */

CALL(mtx_lock, lock_mutex(object, CALLER, true))
CALL(mtx_trylock, lock_mutex(object, CALLER, false) != 0)
CALL(mtx_unlock, unlock_mutex(object, CALLER))
CALL(cnd_signal, wake(object, 1, CALLER))
CALL(cnd_broadcast, wake(object, THREADS_MAX, CALLER))
CALL(thrd_detach, 0)
CALL(thrd_yield, (yield_at(CALLER), 0))
CALL(thrd_sleep, (yield_at(CALLER), 0))

HOOK(void explored_call_once(pthread_once_t *once, void (*function)(void))) {
    explored_pthread_once(once, function);
}

HOOK(int explored_cnd_wait(void *condition, pthread_mutex_t *mutex)) {
    return wait_for(condition, mutex, false, CALLER);
}

HOOK(int explored_thrd_create(pthread_t *id, void *(*run)(void *), void *arg)) {
    return explored_pthread_create(id, NULL, run, arg);
}

HOOK(int explored_thrd_join(pthread_t id)) {
    return explored_pthread_join(id, NULL);
}
