#include "exam.h"

int main(void) {
    int ends[2];
    connect_pair(ends);
    signal(SIGPIPE, SIG_IGN);
    struct timeval limit = {.tv_usec = 20000};
    setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);

    take(ends[1], 10);
    put(ends[0], "late");
    close(ends[0]);
    put(ends[1], "hello");
    take(ends[1], 10);
    take(ends[1], 10);
}
