/* The poster changes the queue and then writes the byte. The collector empties the pipe and then
 * looks at the queue. In that order, if the collector misses a letter, that letter's byte is still
 * to be read. The worst that can happen is a wake-up with nothing to do.
 *
 * Every use of the queue was under the lock, so no race detector would have found this. The same
 * two rules hold for condition variables, interrupts and any other way for one side to sleep until
 * the other has news. */
#include "mailbox.h"

#include <pthread.h>
#include <string.h>

static struct ioloop *the_loop;
static void (*deliver_letter)(int letter);
static int ends[2];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int letters[LETTERS_MAX];
static size_t count;

void mailbox_post(int letter) {
    pthread_mutex_lock(&lock);
    letters[count++] = letter;
    pthread_mutex_unlock(&lock);

    write(ends[1], "", 1); /* only now, so that the loop cannot wake and find nothing */
}

static void collect(int fd, unsigned events, void *arg) {
    (void)events, (void)arg;
    /* First, so that any byte thrown away belongs to a letter that is about to be taken. */
    char bytes[256];
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;

    int taken[LETTERS_MAX];
    pthread_mutex_lock(&lock);
    size_t taken_count = count;
    memcpy(taken, letters, sizeof taken);
    count = 0;
    pthread_mutex_unlock(&lock);

    for (size_t i = 0; i < taken_count; i++)
        deliver_letter(taken[i]);
}

int mailbox_open(struct ioloop *loop, void (*deliver)(int letter)) {
    the_loop = loop;
    deliver_letter = deliver;
    if (pipe(ends) < 0 || ioloop_prepare_fd(ends[0]) < 0 || ioloop_prepare_fd(ends[1]) < 0)
        return -1;
    return ioloop_add_handler(loop, ends[0], IOLOOP_READ, collect, NULL);
}

void mailbox_close(void) {
    ioloop_remove_handler(the_loop, ends[0]);
    close(ends[0]);
    close(ends[1]);
}
