/* A call to be made later. It is C's closure: a function, and a pointer to what it works on. */
#ifndef IOLOOP_TASK_H
#define IOLOOP_TASK_H

#include "ioloop.h"

struct task {
    ioloop_callback *callback;
    void *arg;
};

#endif
