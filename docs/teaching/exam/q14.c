#include "exam.h"

int main(int argc, char **argv) {
    if (getenv("AGAIN")) {
        take(10, 2);
        take(20, 2);
        take(10, 9);
        take(10, 9);
        return 0;
    }
    int ends[2];
    connect_pair(ends);
    put(ends[0], "abcde");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    dup2(ends[1], 10);
    dup2(ends[1], 20);
    fcntl(20, F_SETFD, FD_CLOEXEC);
    take(20, 1);
    fflush(stdout);
    setenv("AGAIN", "yes", 1);
    execv(argv[0], argv);
}
