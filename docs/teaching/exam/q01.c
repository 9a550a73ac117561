#include "exam.h"

int main(void) {
    int ends[2];
    connect_pair(ends);
    put(ends[0], "ab");
    put(ends[0], "cde");
    close(ends[0]);
    take(ends[1], 4);
    take(ends[1], 4);
    take(ends[1], 4);
}
