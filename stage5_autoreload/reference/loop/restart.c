/* execv keeps the process and replaces the program in it. Memory, threads and signal handlers go.
 * The PID, the directory, the environment and every descriptor that is not close-on-exec stay. */
#include "restart.h"

#include "executable.h"
#include "handover.h"
#include "start_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Relative paths among the arguments must mean what they meant the first time. */
static int exec_from_start_folder(char **argv) {
    const char *start_folder = ioloop_start_folder();
    char folder[PATH_MAX];
    bool moved =
        getcwd(folder, sizeof folder) && *start_folder && strcmp(folder, start_folder) != 0;
    if (chdir(start_folder) < 0 && moved)
        return -1;
    ioloop_handover_set_flags(0);
    execv(ioloop_executable_path(), argv);

    int error = errno;
    ioloop_handover_set_flags(FD_CLOEXEC);
    if (moved && chdir(folder) < 0)
        return -1;
    errno = error;
    return -1;
}

/* Gives a signal its default action, as execv is about to. An ignored signal stays ignored. */
static void stop_catching(int number, struct sigaction *saved) {
    sigaction(number, NULL, saved);
    if (saved->sa_handler != SIG_IGN)
        signal(number, SIG_DFL);
}

/* A handler for Ctrl-C only sets a flag in memory, and execv would lose that flag. So remove the
 * handlers first. An earlier signal has then stopped the loop, and a later one ends the process. */
int ioloop_restart(struct ioloop *loop, char **argv) {
    fflush(NULL); /* execv would throw away what is in stdio's buffers */
    struct sigaction on_interrupt, on_terminate;
    stop_catching(SIGINT, &on_interrupt);
    stop_catching(SIGTERM, &on_terminate);
    int result = ioloop_stopping(loop) ? 0 : exec_from_start_folder(argv);
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    return result;
}
