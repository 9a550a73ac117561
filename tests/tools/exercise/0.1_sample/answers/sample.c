/* The solution. */
#include "sample.h"

int larger(int a, int b) {
    return a > b ? a : b;
}
