/* Like loop_stubs.h, and lets a check make pipe and pthread_create fail as well. */
#ifndef EXERCISE_THREAD_STUBS_H
#define EXERCISE_THREAD_STUBS_H

#include "loop_stubs.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#ifndef EXPLORED
#define pipe(...) (fault_for("pipe") ? -1 : pipe(__VA_ARGS__))
#define pthread_create(...) (fault_for("pthread_create") ? EAGAIN : pthread_create(__VA_ARGS__))
#endif

#endif
