/* Memory does not survive execv and the environment does, so notes for the next run go there. */
#include "handover.h"

#include "autoreload.h"
#include "grow.h"
#include "start_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RELOADED "IOLOOP_RELOADED"
#define KEPT_FD "IOLOOP_FD_"

enum { NAME_SIZE_MAX = 32, VARIABLE_SIZE = sizeof KEPT_FD + NAME_SIZE_MAX };

struct kept_fd {
    char variable[VARIABLE_SIZE];
    int fd;
};

static bool reloaded;
static struct kept_fd *kept;
static size_t kept_count, kept_capacity;

/* ---- Notes ---- */

/* A note is "PID:number". A child process inherits the note too, but it has another PID, and so it
 * ignores the note. */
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

/* It is read before main, since autoreload_start writes the same note for the next run. */
__attribute__((constructor)) static void read_reloaded(void) {
    reloaded = read_note(RELOADED) == 1;
}

int ioloop_handover_prepare(void) {
    return setenv(START_FOLDER_VARIABLE, ioloop_start_folder(), 1) < 0 ? -1
                                                                       : write_note(RELOADED, 1);
}

bool autoreload_reloaded(void) {
    return reloaded;
}

/* ---- Kept descriptors ---- */

static int name_variable(char variable[VARIABLE_SIZE], const char *name) {
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    if (!name || !*name || name[strspn(name, allowed)] != '\0' || strlen(name) > NAME_SIZE_MAX) {
        errno = EINVAL;
        return -1;
    }
    return snprintf(variable, VARIABLE_SIZE, KEPT_FD "%s", name);
}

int autoreload_keep_fd(const char *name, int fd) {
    char variable[VARIABLE_SIZE];
    if (name_variable(variable, name) < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
        return -1;
    struct kept_fd *fds = grow(kept, &kept_capacity, kept_count + 1, sizeof *fds);
    if (!fds)
        return -1;
    kept = fds;
    if (write_note(variable, fd) < 0)
        return -1;
    size_t place = 0;
    while (place < kept_count && strcmp(kept[place].variable, variable) != 0)
        place++;
    memcpy(kept[place].variable, variable, sizeof variable);
    kept[place].fd = fd;
    if (place == kept_count)
        kept_count++;
    return 0;
}

int autoreload_inherited_fd(const char *name) {
    char variable[VARIABLE_SIZE];
    if (name_variable(variable, name) < 0)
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

void ioloop_handover_set_flags(int flags) {
    for (size_t i = 0; i < kept_count; i++)
        fcntl(kept[i].fd, F_SETFD, flags);
}

/* A note that stayed behind would name whatever descriptor is given that number next. */
void ioloop_handover_forget(void) {
    unsetenv(RELOADED);
    unsetenv(START_FOLDER_VARIABLE);
    for (size_t i = 0; i < kept_count; i++)
        unsetenv(kept[i].variable);
    free(kept);
    kept = NULL;
    kept_count = kept_capacity = 0;
}
