/* Killing the process group misses a process that has left it. On Linux such an orphan can be made
 * to come to this process in place of init, and then it can be found. */
#include "strays.h"

#include "kit.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

void strays_prepare(void) {
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

/* Each one that is killed may leave orphans of its own, so the list is read until it is empty. */
void strays_end(pid_t group) {
    kill(-group, SIGKILL);
    const char *list = format("/proc/self/task/%ld/children", (long)getpid());
    for (pid_t child;
         file_exists(list) && (child = (pid_t)strtol(file_text(list), NULL, 10)) > 0;) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
}
