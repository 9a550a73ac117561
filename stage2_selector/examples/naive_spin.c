/* Waits for two sockets without a selector, by asking each again and again. It is wasteful on
 * purpose, and chapter 2 counts the cost. A child process plays two servers that take 0.3 s. */
#include "selector.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SOCKETS = 2 };

/* Returns how many calls it took to get a byte from every socket. */
static long spin(const int fds[SOCKETS]) {
    bool answered[SOCKETS] = {false};
    long calls = 0;
    for (int waiting = SOCKETS; waiting > 0;) {
        for (int i = 0; i < SOCKETS; i++) {
            if (answered[i])
                continue;
            char byte;
            calls++;
            answered[i] = recv(fds[i], &byte, 1, 0) >= 0; /* -1 and EAGAIN: "not yet" */
            waiting -= answered[i];
        }
    }
    return calls;
}

static int answer_late(const int fds[SOCKETS]) {
    nanosleep(&(struct timespec){.tv_nsec = 300L * 1000 * 1000}, NULL);
    for (int i = 0; i < SOCKETS; i++)
        send(fds[i], "!", 1, 0);
    return 0;
}

int main(void) {
    int ours[SOCKETS], theirs[SOCKETS];
    for (int i = 0; i < SOCKETS; i++) {
        int pair[2]; /* two sockets that are connected to each other */
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0 || selector_prepare_fd(pair[0]) < 0) {
            perror("naive_spin: socketpair");
            return 1;
        }
        ours[i] = pair[0];
        theirs[i] = pair[1];
    }
    pid_t child = fork();
    if (child < 0) {
        perror("naive_spin: fork");
        return 1;
    }
    if (child == 0)
        return answer_late(theirs);
    for (int i = 0; i < SOCKETS; i++)
        close(theirs[i]);

    long calls = spin(ours);
    printf("%d bytes took %ld calls of recv and %ld ms of CPU\n", SOCKETS, calls,
           (long)clock() * 1000 / (long)CLOCKS_PER_SEC);
    waitpid(child, NULL, 0);
    return 0;
}
