/* What one run of the program passes to the next: the start folder, kept descriptors and unread
 * input. Memory does not survive execv and the environment does, so notes go there. */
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
#define UNREAD "IOLOOP_UNREAD_"

enum { NAME_SIZE_MAX = 32, VARIABLE_SIZE = sizeof KEPT_FD + NAME_SIZE_MAX };

struct kept_fd {
    char variable[VARIABLE_SIZE];
    int fd;
};

static bool reloaded;
static struct kept_fd *kept;
static size_t kept_count, kept_capacity;
static struct unread *all_unread;

/* ---- The start folder ---- */

/* By name, so that a folder which is deleted and made again is still the start folder. */
static char start_folder[PATH_MAX];

/* A constructor runs before main, and so before main can change folder. A deleted folder has no
 * name for getcwd to find, but the run before this one may have left the name. */
__attribute__((constructor)) static void remember_start_folder(void) {
    if (getcwd(start_folder, sizeof start_folder))
        return;
    const char *name = getenv(START_FOLDER_VARIABLE);
    snprintf(start_folder, sizeof start_folder, "%s", name ? name : "");
}

const char *ioloop_start_folder(void) {
    return start_folder;
}

static int join(char absolute[PATH_MAX], const char *folder, const char *path) {
    if (path[0] != '/' && !*folder) {
        errno = ENOENT;
        return -1;
    }
    while (strncmp(path, "./", 2) == 0 && path[2] != '/')
        path += 2;
    int size = path[0] == '/' ? snprintf(absolute, PATH_MAX, "%s", path)
                              : snprintf(absolute, PATH_MAX, "%s/%s", folder, path);
    if (size < PATH_MAX)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}

int ioloop_path_from_start(char absolute[PATH_MAX], const char *path) {
    return join(absolute, start_folder, path);
}

int ioloop_path_from_here(char absolute[PATH_MAX], const char *path) {
    char folder[PATH_MAX] = "";
    if (path[0] == '/' || getcwd(folder, sizeof folder))
        return join(absolute, folder, path);
    return errno == ENOENT ? join(absolute, start_folder, path) : -1;
}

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
    return setenv(START_FOLDER_VARIABLE, start_folder, 1) < 0 ? -1 : write_note(RELOADED, 1);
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

/* Returns the descriptor that the previous run noted in `variable`, or -1. */
static int claim_fd(const char *variable) {
    int fd = read_note(variable);
    if (fd < 0 || fcntl(fd, F_GETFD) != 0) { /* one that came through an exec has no FD_CLOEXEC */
        errno = ENOENT;
        return -1;
    }
    unsetenv(variable);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

int autoreload_inherited_fd(const char *name) {
    char variable[VARIABLE_SIZE];
    return name_variable(variable, name) < 0 ? -1 : claim_fd(variable);
}

/* ---- Unread input ---- */

void ioloop_handover_add_unread(struct unread *unread) {
    snprintf(unread->variable, sizeof unread->variable, UNREAD "%d", unread->fd);
    int saved = claim_fd(unread->variable);
    if (saved >= 0) {
        ssize_t size = read(saved, unread->bytes, sizeof unread->bytes);
        unread->end = size > 0 ? (size_t)size : 0;
        close(saved);
    }
    unread->saved = -1;
    unread->next = all_unread;
    all_unread = unread;
}

void ioloop_handover_remove_unread(const struct unread *unread) {
    struct unread **link = &all_unread;
    while (*link != unread)
        link = &(*link)->next;
    *link = unread->next;
}

/* The bytes cross the execv in a pipe. If they do not fit, there is no reload until they do. */
static int save_unread(struct unread *unread) {
    size_t size = unread->end - unread->start;
    if (size == 0 || fcntl(unread->fd, F_GETFD) != 0) /* no bytes, or execv closes their source */
        return 0;
    int ends[2];
    if (pipe(ends) < 0)
        return -1;
    unread->saved = ends[0];
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    bool has_all = write(ends[1], unread->bytes + unread->start, size) == (ssize_t)size;
    close(ends[1]);
    errno = ENOBUFS;
    return has_all ? write_note(unread->variable, unread->saved) : -1;
}

static void drop_saved(struct unread *unread) {
    if (unread->saved < 0)
        return;
    close(unread->saved);
    unread->saved = -1;
    unsetenv(unread->variable);
}

/* ---- Before and after execv ---- */

int ioloop_handover_set_flags(int flags) {
    for (size_t i = 0; i < kept_count; i++)
        fcntl(kept[i].fd, F_SETFD, flags);
    for (struct unread *unread = all_unread; unread; unread = unread->next) {
        drop_saved(unread);
        if (flags == 0 && save_unread(unread) < 0)
            return -1;
    }
    return 0;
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
