/* A write blocks when the reader is slow. We cannot make the standard streams non-blocking, because
 * the shell and other programs share that flag with us. So a write is treated like a name lookup:
 * it goes to another thread, and its result comes back as a callback.
 *
 * There are two printouts. The loop fills one while the thread writes the other. */
#include "writer.h"

#include "clock.h"
#include "ioloop.h"
#include "signals.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct {
    struct scheduler *scheduler; /* NULL until the thread has started */
    pthread_t thread;

    /* The writer's thread uses these from when it is given work until `written` runs. At other
     * times, only the loop's thread does. */
    struct printout *printout;
    struct run_result result;

    /* Use these only while holding the lock. */
    bool has_work, must_end;
} writer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void written(void *arg);

/* ---- On the writer's thread ---- */

/* Returns false when it is time to end. */
static bool wait_for_work(void) {
    pthread_mutex_lock(&lock);
    while (!writer.has_work && !writer.must_end)
        pthread_cond_wait(&changed, &lock);
    bool has_work = writer.has_work;
    writer.has_work = false;
    pthread_mutex_unlock(&lock);
    return has_work;
}

static void *write_printouts(void *loop) {
    while (wait_for_work()) {
        printout_write(writer.printout, &writer.result);
        while (ioloop_add_callback(loop, written, NULL) < 0) /* no memory, so try again */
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

static bool start_thread(const struct options *options) {
    writer.printout = printout_new(options);
    if (writer.printout &&
        signals_start_thread(&writer.thread, write_printouts, ioloop_instance()) == 0)
        return true;
    free(writer.printout);
    return false;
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

static bool must_wait_for_reader(const struct printout *printout) {
    static bool known, out_has_reader, err_has_reader;
    if (!known) {
        out_has_reader = has_reader(STDOUT_FILENO);
        err_has_reader = has_reader(STDERR_FILENO);
        known = true;
    }
    return (printout->out_size > 0 && out_has_reader) || (printout->err_size > 0 && err_has_reader);
}

void writer_print(struct scheduler *scheduler) {
    /* With no reader to wait for, writing here is faster. If the system refuses us a thread, it is
     * better to block than to lose the output. */
    if (!must_wait_for_reader(scheduler->printout) ||
        (!writer.scheduler && !start_thread(scheduler->options))) {
        printout_write(scheduler->printout, &scheduler->result);
        return;
    }
    struct printout *empty = writer.printout;
    writer.scheduler = scheduler;
    writer.printout = scheduler->printout;
    writer.result = scheduler->result;
    scheduler->printout = empty;
    scheduler->printing = true;
    tell_thread(&writer.has_work);
}

static void take_result(void) {
    writer.scheduler->result = writer.result;
    writer.scheduler->printing = false;
}

static void written(void *arg) {
    (void)arg;
    take_result();
    scheduler_advance(writer.scheduler);
}

void writer_shutdown(void) {
    if (!writer.scheduler)
        return;
    tell_thread(&writer.must_end);
    pthread_join(writer.thread, NULL);
    if (writer.scheduler->printing)
        take_result();
    free(writer.printout);
}
