/* What the example programs have in common as commands: arguments, messages, Ctrl-C and the exit
 * code. For the main thread. */
#ifndef CLI_H
#define CLI_H

#include "ioloop.h"
#include "options.h"

#include <stdio.h>

enum { CLI_FAILED = 1, CLI_USAGE = 2 }; /* exit codes */
enum { CLI_OPTIONS_MAX = 4, CLI_OPERANDS_MAX = 2 };

struct cli {
    const char *program; /* the name that starts each message */
    const char *help;
    struct option_rule options[CLI_OPTIONS_MAX];
    int operands_max;

    /* The rest starts as zeros. */
    const char *operands[CLI_OPERANDS_MAX]; /* the arguments that are not options */
    int operand_count;
    int status; /* the exit code */
};

/* Each returns true to go on, or false after printing help or an error. A long option must be
 * written in full. argv is left unchanged. */
bool cli_parse(struct cli *cli, int argc, char **argv);
bool cli_parse_port(struct cli *cli, const char *text, int *port);

/* Prints a name that came from outside, so that it cannot break a line or steer the terminal. */
void cli_print_name(FILE *stream, const char *name);

/* All print "program: subject: text". The last two also set the status, and return false. */
void cli_say(const struct cli *cli, const char *subject, const char *text);
bool cli_refuse(struct cli *cli, const char *subject, const char *problem);
bool cli_fail(struct cli *cli, const char *subject, const char *problem);

/* cli_fail, for a port that errno says could not be had. */
void cli_fail_to_listen(struct cli *cli, int port);

/* Returns the loop, which SIGINT and SIGTERM will now stop, or NULL after cli_fail. */
struct ioloop *cli_open_loop(struct cli *cli);

/* Runs the loop until it is stopped. */
void cli_run_loop(struct cli *cli, struct ioloop *loop);

/* Closes the loop, if there is one. If a signal stopped it, the process then dies by that signal.
 * Otherwise returns the exit code. */
int cli_close_loop(struct cli *cli, struct ioloop *loop);

#endif
