/* Runs a command beside the test server, so that the command has something to fetch. */
#include "filter.h"
#include "kit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static void print_help(void) {
    printf("Usage: playground [OPTION]... [COMMAND [ARGUMENT]...]\n"
           "Start a test server on a free loopback port, run COMMAND, and stop the server.\n"
           "With no command, serve until Ctrl-C.\n\n"
           "  --time       when COMMAND ends, say on standard error how long it took\n"
           "  --stamp      put the milliseconds since the start before each line of output\n"
           "  --no-heads   leave out the head of each HTTP reply in the output\n\n"
           "The output is COMMAND's standard output. If standard error goes to the same place,\n"
           "such as the terminal, it is included, so that the lines stay in order.\n\n"
           "In an argument, {} stands for the server's URL, http://127.0.0.1:PORT. So does\n"
           "$SERVER, which is also in COMMAND's environment.\n\n"
           "Paths:\n");
    server_print_paths(stdout);
    printf("\nHost names, for COMMAND only. They need no port, and no name server is asked:\n"
           "  web.test          the server, as is any other name that ends in .test\n"
           "  slow.test         the server, after a lookup of one second\n"
           "  slow-MS.test      the server, after a lookup of MS milliseconds\n"
           "  missing.test      does not exist, and nor does any name outside .test\n"
           "On macOS they do not work through a script or a system program such as sh.\n\n"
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

static struct command command_for(const struct server *server, char **words) {
    const char *base = server_url(server, "");
    struct args args = {0}, env = {0};
    for (; *words; words++)
        args_add(&args, replaced(replaced(*words, "{}", base), "$SERVER", base));
    args_add(&env, format("SERVER=%s", base));
    args_add(&env, format("LOOKUP_PORT=%d", server_port(server)));
    return (struct command){
        .program = args.items[0],
        .args = args.items + 1,
        .env = env.items,
        .preload = preload_path("fake_lookup"),
        .is_tool = true,
    };
}

static int run(struct command command, struct filter *filter, bool is_timed) {
    bool is_filtered = filter->stamps || filter->hides_heads;
    double started = seconds_now();
    if (is_filtered)
        filter_start(filter, &command, started);
    int exit_code = run_in_foreground(command);
    double took = seconds_now() - started;
    if (is_filtered && !filter_finish(filter) && exit_code == 0)
        exit_code = EXIT_FAILURE;
    if (is_timed)
        fprintf(stderr, "playground: took %.0f ms\n", took * 1000);
    return exit_code;
}

/* Without the preloaded library, a name in .test would go to a real name server. */
static bool names_would_fail(struct command command) {
    const char *program = program_that_refuses_preload(command);
    if (!program || !strstr(command_as_typed(command), ".test"))
        return false;
    fprintf(stderr, "playground: on macOS, names in .test do not work through %s; use {}\n",
            program);
    return true;
}

static int refuse(const char *word, const char *problem) {
    fprintf(stderr, "playground: %s: %s; see --help\n", word, problem);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    struct filter filter = {0};
    bool is_timed = false;
    int first = 1;
    for (; first < argc && argv[first][0] == '-'; first++) {
        const char *option = argv[first];
        if (strcmp(option, "--time") == 0) {
            is_timed = true;
        } else if (strcmp(option, "--stamp") == 0) {
            filter.stamps = true;
        } else if (strcmp(option, "--no-heads") == 0) {
            filter.hides_heads = true;
        } else if (strcmp(option, "-h") == 0 || strcmp(option, "--help") == 0) {
            print_help();
            return EXIT_SUCCESS;
        } else {
            return refuse(option, "unknown option");
        }
    }
    if (first == argc && argc > 1)
        return refuse(argv[1], "this option needs a command");

    struct server *server = server_start();
    if (first == argc)
        serve_until_stopped(server);
    struct command command = command_for(server, argv + first);
    int exit_code = names_would_fail(command) ? EXIT_USAGE : run(command, &filter, is_timed);
    server_stop(server);
    return exit_code;
}
