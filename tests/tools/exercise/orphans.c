/* Killing the process group misses a process that has left it. On Linux such an orphan can be made
 * to come to this process in place of init, and then it can be found. */
#include "orphans.h"

#include "kit.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

static struct args children_of(pid_t parent) {
    char line[4096] = "";
    FILE *list = fopen(format("/proc/%ld/task/%ld/children", (long)parent, (long)parent), "r");
    bool is_read = list && fgets(line, sizeof line, list);
    if (list)
        fclose(list);
    return words_of(is_read ? format("%s", line) : "");
}

static pid_t pid_from(const char *word) {
    return (pid_t)strtol(word, NULL, 10);
}

void orphans_prepare(void) {
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

/* Each one that is killed may leave orphans of its own, so the list is read until it is empty. */
void orphans_end(pid_t group) {
    kill(-group, SIGKILL);
    for (struct args children; (children = children_of(getpid())).count > 0;) {
        kill(pid_from(children.items[0]), SIGKILL);
        waitpid(pid_from(children.items[0]), NULL, 0);
    }
}

bool has_children(pid_t parent) {
    return children_of(parent).count > 0;
}

/* A test may run a copy of the program, so only the last part of its path is compared. */
int signal_descendants(pid_t parent, const char *program, int signal) {
    struct args children = children_of(parent);
    int count = 0;
    for (size_t i = 0; i < children.count; i++) {
        char path[PATH_MAX] = "";
        pid_t child = pid_from(children.items[i]);
        if (readlink(format("/proc/%ld/exe", (long)child), path, sizeof path - 1) > 0 &&
            ends_with(path, format("/%s", program)))
            count += kill(child, signal) == 0;
        else
            count += signal_descendants(child, program, signal);
    }
    return count;
}
