/* The linker takes this file from the library only for a check that has no hidden/check.c. */
#include "part.h"

const struct part hidden_parts[] = {{0}};
