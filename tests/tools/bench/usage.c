/* Usage: usage PROGRAM [ARGUMENT]...
 * Runs a program with its output thrown away, and prints its milliseconds, its milliseconds of CPU
 * and its peak MiB. A child's peak starts from its parent's, so the parent has to be this small. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double milliseconds_in(struct timeval time) {
    return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int argc, char **argv) {
    double began = milliseconds_now();
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        if (nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0)
            execv(argv[1], argv + 1);
        perror(argv[1]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
        return 1;
    printf("%f %f %f\n", milliseconds_now() - began,
           milliseconds_in(usage.ru_utime) + milliseconds_in(usage.ru_stime),
           (double)usage.ru_maxrss / 1024);
    return 0;
}
