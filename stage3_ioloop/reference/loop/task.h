/* A call to be made later. It holds a function, and the pointer to pass to that function. */
#ifndef IOLOOP_TASK_H
#define IOLOOP_TASK_H

#include "ioloop.h"

struct task {
    ioloop_callback *callback;
    void *arg;
};

#endif
