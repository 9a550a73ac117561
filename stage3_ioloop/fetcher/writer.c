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
#include <time.h>

static struct {
    struct scheduler *scheduler; /* NULL until the thread has started */
    pthread_t thread;

    /* The thread's from when it is given work until `written` runs, and otherwise the loop's. */
    struct printout *printout;
    struct run_result result;

    /* Under the lock. */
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
        while (ioloop_add_callback(loop, written, NULL) < 0) /* no memory; the loop must hear */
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

void writer_print(struct scheduler *scheduler) {
    if (!writer.scheduler && !start_thread(scheduler->options)) {
        printout_write(scheduler->printout, &scheduler->result); /* better late than lost */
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
