/* A first try at reloading: compare the program's own mtime in whole seconds, and call execv at
 * once. It is wrong on purpose, and chapter 5 shows how. Each run lasts two seconds. */
#include "ioloop.h"
#include "periodic.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static time_t first_mtime;

static time_t mtime_of(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtime : first_mtime;
}

static void naive_check(void *arg) {
    char **argv = arg;
    if (mtime_of(argv[0]) != first_mtime)
        execv(argv[0], argv);
}

static void stop(void *loop) {
    ioloop_stop(loop);
}

int main(int argc, char **argv) {
    (void)argc;
    first_mtime = mtime_of(argv[0]);
    printf("running as pid %ld\n", (long)getpid());
    fflush(stdout);

    struct ioloop *loop = ioloop_instance();
    struct periodic *checker =
        loop ? periodic_new(loop, 100 * IOLOOP_MILLISECOND, naive_check, argv) : NULL;
    bool ran = checker && periodic_start(checker) == 0 &&
               ioloop_call_later(loop, 2 * IOLOOP_SECOND, stop, loop) && ioloop_start(loop) == 0;
    if (!ran)
        fprintf(stderr, "naive_reloader: %s\n", ioloop_explain(errno));
    periodic_free(checker);
    ioloop_close(loop);
    return !ran;
}
