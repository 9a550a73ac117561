/* Lends the scripted server to a command typed by hand, so that there is something to fetch. */
#include "kit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_help(void) {
    printf("Usage: playground [COMMAND [ARGUMENT]...]\n"
           "Start a test server on a free loopback port, run COMMAND, and stop the server.\n"
           "With no command, serve until Ctrl-C.\n\n"
           "In an argument, {} stands for the server's URL, http://127.0.0.1:PORT. So does\n"
           "$SERVER, which is also in COMMAND's environment.\n\n"
           "Paths:\n");
    server_print_paths(stdout);
    printf("\nHost names, for COMMAND only. They need no port, and no name server is asked:\n"
           "  web.test          the server, as is any other name that ends in .test\n"
           "  slow.test         the server, after a lookup of one second\n"
           "  slow-MS.test      the server, after a lookup of MS milliseconds\n"
           "  missing.test      does not exist, and nor does any name outside .test\n\n"
           "Example:\n"
           "  playground build/bin/stage1_blocking --summary {}/delay/500 slow.test/hello\n");
}

static _Noreturn void serve_until_stopped(const struct server *server) {
    printf("Serving %s until Ctrl-C. Paths:\n", server_url(server, ""));
    server_print_paths(stdout);
    fflush(stdout);
    for (;;)
        pause();
}

int main(int argc, char **argv) {
    if (argc > 1 && argv[1][0] == '-') {
        if (strcmp(argv[1], "-h") != 0 && strcmp(argv[1], "--help") != 0) {
            fprintf(stderr, "playground: %s: unknown option; see --help\n", argv[1]);
            return 2;
        }
        print_help();
        return EXIT_SUCCESS;
    }
    struct server *server = server_start();
    if (argc < 2)
        serve_until_stopped(server);

    const char *base = server_url(server, "");
    struct args words = {0};
    for (int i = 1; i < argc; i++)
        args_add(&words, replaced(replaced(argv[i], "{}", base), "$SERVER", base));
    struct command command = {
        .program = words.items[0],
        .args = words.items + 1,
        .env = ARGS(format("SERVER=%s", base), format("LOOKUP_PORT=%d", server_port(server))),
        .preload = preload_path("fake_lookup"),
        .is_tool = true,
    };
    int exit_code = run_in_foreground(command);
    server_stop(server);
    return exit_code;
}
