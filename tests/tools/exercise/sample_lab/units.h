/* A header in the lab's folder is copied for the learner to read. */
#ifndef UNITS_H
#define UNITS_H

#include <stdint.h>

int64_t to_nanoseconds(int64_t seconds, long nanoseconds);

#endif
