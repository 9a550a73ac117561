/* execv keeps the process and replaces the program in it. Memory, threads and signal handlers go.
 * The PID, the directory, the environment and every descriptor that is not close-on-exec stay. So
 * notes for the next run go in the environment. */
#include "restart.h"

#include "autoreload.h"
#include "grow.h"
#include "image.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RELOADED "IOLOOP_RELOADED"
#define KEPT_FD "IOLOOP_FD_"

enum { NAME_SIZE_MAX = 32 };

static char start_folder[PATH_MAX]; /* empty if it could not be found */
static bool reloaded;
static int *kept;
static size_t kept_count, kept_capacity;

/* ---- Notes ---- */

/* A note is "PID:number". A child process inherits the environment too, but not the PID. */
static int write_note(const char *variable, int number) {
    char text[48];
    snprintf(text, sizeof text, "%ld:%d", (long)getpid(), number);
    return setenv(variable, text, 1);
}

/* The number, or -1 if there is no such note for this process. */
static int read_note(const char *variable) {
    const char *text = getenv(variable);
    char *colon;
    if (!text || strtol(text, &colon, 10) != getpid() || *colon != ':')
        return -1;
    return (int)strtol(colon + 1, NULL, 10);
}

/* A constructor runs before main, and so before main can change directory. */
__attribute__((constructor)) static void remember_start(void) {
    if (!getcwd(start_folder, sizeof start_folder))
        start_folder[0] = '\0';
    ioloop_image_locate(start_folder);
    reloaded = read_note(RELOADED) == 1;
}

int ioloop_restart_prepare(void) {
    return write_note(RELOADED, 1);
}

bool autoreload_reloaded(void) {
    return reloaded;
}

/* ---- Kept descriptors ---- */

static int name_variable(char *variable, size_t size, const char *name) {
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    if (!name || !*name || name[strspn(name, allowed)] != '\0' || strlen(name) > NAME_SIZE_MAX) {
        errno = EINVAL;
        return -1;
    }
    return snprintf(variable, size, KEPT_FD "%s", name);
}

int autoreload_keep_fd(const char *name, int fd) {
    char variable[sizeof KEPT_FD + NAME_SIZE_MAX];
    if (name_variable(variable, sizeof variable, name) < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
        return -1;
    int *fds = grow(kept, &kept_capacity, kept_count + 1, sizeof *fds);
    if (!fds)
        return -1;
    kept = fds;
    if (write_note(variable, fd) < 0)
        return -1;
    kept[kept_count++] = fd;
    return 0;
}

int autoreload_inherited_fd(const char *name) {
    char variable[sizeof KEPT_FD + NAME_SIZE_MAX];
    if (name_variable(variable, sizeof variable, name) < 0)
        return -1;
    int fd = read_note(variable);
    if (fd < 0 || fcntl(fd, F_GETFD) != 0) { /* one that came through an exec has no FD_CLOEXEC */
        errno = ENOENT;
        return -1;
    }
    unsetenv(variable);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static void set_kept_flags(int flags) {
    for (size_t i = 0; i < kept_count; i++)
        fcntl(kept[i], F_SETFD, flags);
}

void ioloop_restart_forget(void) {
    free(kept);
    kept = NULL;
    kept_count = kept_capacity = 0;
}

/* ---- The exec ---- */

/* Relative paths among the arguments must mean what they meant the first time. */
static int exec_from_start_folder(char **argv) {
    char folder[PATH_MAX];
    bool moved =
        getcwd(folder, sizeof folder) && *start_folder && strcmp(folder, start_folder) != 0;
    if (chdir(start_folder) < 0 && moved)
        return -1;
    set_kept_flags(0);
    execv(ioloop_image_path(), argv);

    int error = errno;
    set_kept_flags(FD_CLOEXEC);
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
