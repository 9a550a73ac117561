/* The path /delay/MS, which makes any of the example servers as slow as one likes. */
#ifndef DELAY_H
#define DELAY_H

#include "http.h"

#include <stdint.h>

/* Returns the delay that the path asks for, or 0. If it asks badly, replaces the reply. */
int64_t delay_for(const char *path, struct reply *reply);

#endif
