/* A write blocks when the reader is slow. We cannot make the standard streams non-blocking, because
 * the shell and other programs share that flag with us. So a write is treated like a name lookup:
 * it goes to another thread, and its result comes back as a callback. */
#define _GNU_SOURCE /* for F_SETPIPE_SZ */
#include "loop_fetch.h"

#include "clock.h"
#include "ioloop.h"
#include "signals.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The one write that is under way. The loop's thread fills this in before it sets `has_job`. */
static struct job {
    struct printout *printout;
    struct run_result *result;
    ioloop_callback *done;
    void *arg;
} job;

static pthread_t thread;
static bool has_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool has_job, must_end; /* use these only while holding the lock */

/* ---- On the writer's thread ---- */

/* Returns false when it is time to end. */
static bool wait_for_job(void) {
    pthread_mutex_lock(&lock);
    while (!has_job && !must_end)
        pthread_cond_wait(&changed, &lock);
    bool found = has_job;
    has_job = false;
    pthread_mutex_unlock(&lock);
    return found;
}

static void *write_printouts(void *loop) {
    signals_allow_alarm(true);
    while (wait_for_job()) {
        printout_write(job.printout, job.result);
        ioloop_callback *written = job.done;
        while (ioloop_add_callback(loop, written, job.arg) < 0) /* no memory, so try again */
            nanosleep(&(struct timespec){.tv_nsec = 10 * MILLISECOND}, NULL);
    }
    return NULL;
}

/* ---- On the loop's thread ---- */

static void tell_thread(bool *flag) {
    pthread_mutex_lock(&lock);
    *flag = true;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&changed);
}

/* A pipe, a socket or a terminal has a reader who may pause. A file and /dev/null have none. */
static bool has_reader(int fd) {
    struct stat stream, null;
    if (fstat(fd, &stream) < 0)
        return true;
    if (S_ISCHR(stream.st_mode) && stat("/dev/null", &null) == 0)
        return stream.st_rdev != null.st_rdev;
    return !S_ISREG(stream.st_mode);
}

/* Handing a large body to the thread, piece by piece, costs more than writing it. So the first
 * large piece enlarges the pipe, which only Linux can do, and a piece that surely fits needs no
 * thread. The unread bytes count double, because the pipe's pages may be only half full. */
static bool fits_in_pipe(const struct printout *printout) {
#ifdef F_SETPIPE_SZ
    enum { PIPE_SIZE = 1024 * 1024, MARGIN = 128 * 1024 };
    static int capacity; /* 0 before the first try, and -1 if that failed */
    if (capacity == 0 && printout->out_size >= PRINTOUT_FULL) {
        capacity = fcntl(STDOUT_FILENO, F_GETPIPE_SZ);
        if (capacity < PIPE_SIZE)
            capacity = fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE);
    }
    int unread;
    return capacity > 0 && ioctl(STDOUT_FILENO, FIONREAD, &unread) == 0 &&
           2 * (size_t)unread + printout->out_size + MARGIN <= (size_t)capacity;
#else
    (void)printout;
    return false;
#endif
}

static bool must_wait_for_reader(const struct printout *printout) {
    static bool known, out_has_reader, err_has_reader;
    if (!known) {
        out_has_reader = has_reader(STDOUT_FILENO);
        err_has_reader = has_reader(STDERR_FILENO);
        known = true;
    }
    return (printout->out_size > 0 && out_has_reader && !fits_in_pipe(printout)) ||
           (printout->err_size > 0 && err_has_reader);
}

/* With no reader to wait for, the caller's own write is faster. And if the system refuses us a
 * thread, it is better to block than to lose the output. */
bool writer_start(struct printout *printout, struct run_result *result, void (*done)(void *arg),
                  void *arg) {
    if (!must_wait_for_reader(printout))
        return false;
    if (!has_thread && signals_start_thread(&thread, write_printouts, ioloop_instance()) != 0)
        return false;
    has_thread = true;
    job = (struct job){printout, result, done, arg};
    tell_thread(&has_job);
    return true;
}

void writer_shutdown(void) {
    if (!has_thread)
        return;
    tell_thread(&must_end);
    signals_allow_alarm(false); /* the alarm must go to the thread that is writing */
    pthread_join(thread, NULL);
    signals_allow_alarm(true);
}
