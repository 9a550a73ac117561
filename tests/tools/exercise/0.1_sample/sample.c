/* The starter. */
#include "sample.h"

int larger(int a, int b) {
    (void)b;
    return a;
}
