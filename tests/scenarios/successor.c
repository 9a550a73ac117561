/* The "new version" that scenarios put in a monitor's place. It says how it was started. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char folder[PATH_MAX];
    printf("successor %ld\n", (long)getpid());
    printf("in %s\nwith", getcwd(folder, sizeof folder) ? folder : "?");
    for (int i = 1; i < argc; i++)
        printf(" [%s]", argv[i]);
    printf("\n");
    return 0;
}
