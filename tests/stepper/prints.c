/* Usage: prints COUNT TEXT [stay]
 *
 * A chain of COUNT callbacks. Each has TEXT as its label, and prints its number and TEXT, with no
 * fflush. With "stay", the loop then waits for ever. Otherwise the exit code is 7. */
#include "ioloop.h"
#include "labels.h"

#include <stdio.h>
#include <stdlib.h>

static long count, calls;
static bool stays;

static void print_one(void *text) {
    printf("%ld %s\n", ++calls, (const char *)text);
    ioloop_label_next(text);
    if (calls < count)
        ioloop_add_callback(ioloop_instance(), print_one, text); /* </script><!-- */
    else if (!stays)
        ioloop_stop(ioloop_instance());
}

int main(int argc, char **argv) {
    struct ioloop *loop = argc >= 3 ? ioloop_instance() : NULL;
    if (!loop)
        return 2;
    count = strtol(argv[1], NULL, 10);
    stays = argc > 3;
    if (ioloop_add_callback(loop, print_one, argv[2]) < 0 || ioloop_start(loop) < 0)
        return 1;
    fputs("done\n", stderr);
    ioloop_close(loop);
    return 7;
}
