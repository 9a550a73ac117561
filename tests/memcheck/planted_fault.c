/* Commits the faults that its arguments name, in order, for under_valgrind_test.c to find. "exec"
 * starts it again with the arguments that are left. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *volatile kept;

static void commit(const char *fault) {
    if (strcmp(fault, "keep") == 0) {
        kept = strdup("never freed");
    } else if (strcmp(fault, "lose") == 0) {
        kept = malloc(1);
        kept = NULL;
    } else if (strcmp(fault, "overrun") == 0) {
        kept = malloc(1);
        kept[1] = 0;
        free(kept);
    } else if (strcmp(fault, "open") == 0) {
        open("/dev/null", O_RDONLY);
    } else if (strcmp(fault, "die") == 0) {
        puts("standard output now has a buffer, which is libc's own");
        raise(SIGTERM);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "exec") == 0) {
            argv[i] = argv[0];
            execv(argv[0], argv + i);
            return EXIT_FAILURE;
        }
        commit(argv[i]);
    }
    return EXIT_SUCCESS;
}
