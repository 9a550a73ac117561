/* Exercise 3.1, another way. The pipe is the queue: a write as small as an int is never split. */
#include "mailbox.h"

static struct ioloop *the_loop;
static void (*deliver_letter)(int letter);
static int ends[2];

void mailbox_post(int letter) {
    write(ends[1], &letter, sizeof letter);
}

static void collect(int fd, unsigned events, void *arg) {
    (void)events, (void)arg;
    int letter;
    if (read(fd, &letter, sizeof letter) == sizeof letter)
        deliver_letter(letter);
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
