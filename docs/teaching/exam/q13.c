#include "exam.h"

static int runs;

int main(int argc, char **argv) {
    runs++;
    printf("run %d\n", runs);
    fflush(stdout);
    if (!getenv("AGAIN")) {
        setenv("AGAIN", "yes", 1);
        printf("goodbye");
        execv(argv[0], argv);
        puts("back");
    }
    puts("done");
}
