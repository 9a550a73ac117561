/* Answers commands from standard input, while the loop stays free for other work. */
#include <ioloop/ioloop_input.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int status;

static void command(const char *line, void *loop) {
    if (!line && errno != 0) {
        perror("standard input");
        status = 1;
    }
    if (line)
        printf("%zu letters\n", strlen(line));
    else
        ioloop_stop(loop);
}

int main(void) {
    struct ioloop *loop = ioloop_instance();
    struct ioloop_input *input = loop ? ioloop_input_new(loop, STDIN_FILENO, command, loop) : NULL;
    if (!input || ioloop_start(loop) < 0) {
        perror("commands");
        status = 1;
    }
    ioloop_input_free(input);
    ioloop_close(loop);
    return status;
}
