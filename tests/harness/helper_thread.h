/* Threads that work for a test or a tool, beside its main thread. */
#ifndef HARNESS_HELPER_THREAD_H
#define HARNESS_HELPER_THREAD_H

#include <pthread.h>

/* The thread has every signal blocked, so that they all go to the main thread. Its stack is only
 * 256 KiB, since a server may have thousands of threads. The caller joins or detaches it. */
pthread_t helper_thread_start(void *(*function)(void *arg), void *arg);

#endif
