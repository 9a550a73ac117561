/* The solution. */
#include "clock.h"

#include <stdio.h>

int main(int argc, char **argv) {
    printf("%lld %s\n", (long long)ioloop_clock(), argc > 1 ? argv[1] : "");
    return 0;
}
