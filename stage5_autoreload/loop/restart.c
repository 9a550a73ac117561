/* execv keeps the process and replaces the program in it. Memory, threads and signal handlers go.
 * The PID, the directory, the environment and every descriptor that is not close-on-exec stay. */
#include "restart.h"

#include "handover.h"
#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char start_folder[PATH_MAX]; /* empty if it could not be found */

/* A constructor runs before main, and so before main can change directory. */
__attribute__((constructor)) static void remember_start(void) {
    if (!getcwd(start_folder, sizeof start_folder))
        start_folder[0] = '\0';
    ioloop_image_locate(start_folder);
}

/* Relative paths among the arguments must mean what they meant the first time. */
static int exec_from_start_folder(char **argv) {
    char folder[PATH_MAX];
    bool moved =
        getcwd(folder, sizeof folder) && *start_folder && strcmp(folder, start_folder) != 0;
    if (chdir(start_folder) < 0 && moved)
        return -1;
    ioloop_handover_set_flags(0);
    execv(ioloop_image_path(), argv);

    int error = errno;
    ioloop_handover_set_flags(FD_CLOEXEC);
    if (moved && chdir(folder) < 0)
        return -1;
    errno = error;
    return -1;
}

/* execv would reset a handler too, but a moment later. */
static void stop_catching(int number, struct sigaction *saved) {
    sigaction(number, NULL, saved);
    if (saved->sa_handler != SIG_IGN)
        signal(number, SIG_DFL);
}

/* A handler for Ctrl-C only notes it in memory, which is about to be wiped. So first the handlers
 * go: an earlier signal has then stopped the loop, and a later one kills the process. */
int ioloop_restart(struct ioloop *loop, char **argv) {
    fflush(NULL); /* stdio's buffers are memory too */
    struct sigaction on_interrupt, on_terminate;
    stop_catching(SIGINT, &on_interrupt);
    stop_catching(SIGTERM, &on_terminate);
    int result = ioloop_stopping(loop) ? 0 : exec_from_start_folder(argv);
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    return result;
}
