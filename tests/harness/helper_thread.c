/* A new thread inherits the signal mask of the thread that makes it. */
#include "helper_thread.h"

#include "expect.h"

#include <errno.h>
#include <signal.h>

enum { STACK_SIZE = 256 * 1024 };

pthread_t helper_thread_start(void *(*function)(void *arg), void *arg) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    errno = pthread_create(&thread, &attributes, function, arg);
    must(errno == 0, "pthread_create");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return thread;
}
