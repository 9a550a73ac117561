/* The fetchers have options.c and program.c for this. The examples use nothing of the project but
 * the library's public headers, so that one can be copied out as the start of a new program. */
#include "cli.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define VALUE_MAX 1000000000

/* ---- Messages ---- */

/* Control characters come out as \xNN, and so does the backslash, or two names could look alike. */
void cli_print_name(FILE *stream, const char *name) {
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f) /* U+0080 to U+009F, in UTF-8 */
            fprintf(stream, "\\xc2\\x%02x", *++c);
        else if (*c < ' ' || *c == 0x7f || *c == '\\')
            fprintf(stream, "\\x%02x", *c);
        else
            putc(*c, stream);
    }
}

void cli_say(const struct cli *cli, const char *subject, const char *text) {
    fprintf(stderr, "%s: ", cli->program);
    cli_print_name(stderr, subject);
    fprintf(stderr, ": %s\n", text);
}

bool cli_refuse(struct cli *cli, const char *subject, const char *problem) {
    cli_say(cli, subject, problem);
    cli->status = CLI_USAGE;
    return false;
}

bool cli_fail(struct cli *cli, const char *subject, const char *problem) {
    cli_say(cli, subject, problem);
    cli->status = CLI_FAILED;
    return false;
}

void cli_fail_to_listen(struct cli *cli, int port) {
    fprintf(stderr, "%s: cannot listen on port %d: %s; give another PORT, or 0 for any free one\n",
            cli->program, port, strerror(errno));
    cli->status = CLI_FAILED;
}

/* ---- Arguments ---- */

/* What getopt_long returns for an operand, for --help, and for the first of the program's own. */
enum { OPERAND = 1, HELP = 'h', FIRST_OPTION = 256 };

/* The number, or -1. Left to itself, strtod would also take signs, spaces, hex and "nan". */
static double read_number(const char *text, const char *allowed) {
    char *end;
    double number = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, allowed)] && number <= VALUE_MAX ? number : -1;
}

/* Returns NULL, or what is wrong with the value. */
static const char *set_value(const struct cli_option *option, const char *text) {
    if (option->seconds) {
        *option->seconds = (int64_t)(read_number(text, DIGITS ".") * (double)IOLOOP_SECOND);
        if (*option->seconds <= 0)
            return "takes seconds, such as 2 or 0.5: more than 0, and at most 1,000,000,000";
    } else if (option->number) {
        *option->number = (long)read_number(text, DIGITS);
        if (*option->number <= 0)
            return "takes a whole number from 1 to 1,000,000,000";
    } else {
        *option->flag = true;
    }
    return NULL;
}

static bool take_option(struct cli *cli, const struct cli_option *option, const char *text) {
    char name[32];
    snprintf(name, sizeof name, "--%s", option->name);
    const char *problem = set_value(option, text);
    return !problem || cli_refuse(cli, name, problem);
}

static bool take_operand(struct cli *cli, const char *text) {
    if (cli->operand_count == cli->operands_max)
        return cli_refuse(cli, text, "one argument too many; see --help");
    cli->operands[cli->operand_count++] = text;
    return true;
}

/* `found` is what getopt_long returned on reading `argument`. */
static bool take_argument(struct cli *cli, int found, const char *argument) {
    if (found == OPERAND)
        return take_operand(cli, optarg);
    if (found >= FIRST_OPTION)
        return take_option(cli, &cli->options[found - FIRST_OPTION], optarg);
    if (found != HELP)
        return cli_refuse(cli, argument, found == ':' ? "needs a value" : "unknown; see --help");
    if (fputs(cli->help, stdout) == EOF || fflush(stdout) == EOF)
        cli_fail(cli, "cannot write output", strerror(errno));
    return false;
}

bool cli_parse(struct cli *cli, int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* a pipe whose reader has gone is an error like any other */
    struct option names[CLI_OPTIONS_MAX + 2] = {{"help", no_argument, NULL, HELP}};
    for (int i = 0; i < CLI_OPTIONS_MAX && cli->options[i].name; i++) {
        int value = cli->options[i].flag ? no_argument : required_argument;
        names[i + 1] = (struct option){cli->options[i].name, value, NULL, FIRST_OPTION + i};
    }
    int found;
    for (int at = optind; (found = getopt_long(argc, argv, "-:h", names, NULL)) != -1;
         at = optind) {
        if (!take_argument(cli, found, argv[at]))
            return false;
    }
    while (optind < argc && take_operand(cli, argv[optind])) /* those after "--" */
        optind++;
    return optind >= argc;
}

bool cli_parse_port(struct cli *cli, const char *text, int *port) {
    *port = (int)read_number(text, DIGITS);
    return (*port >= 0 && *port <= UINT16_MAX) ||
           cli_refuse(cli, text, "PORT is a number from 0 to 65535");
}

/* ---- The loop's life ---- */

static volatile sig_atomic_t stopped_by;

static void stop_on_signal(int number) {
    stopped_by = number;
    ioloop_stop(ioloop_instance());
}

/* Without SA_RESTART, so that a signal also ends a write to a pipe that nobody reads. One that was
 * ignored at the start stays so. */
static void handle_stop_signals(void (*handler)(int)) {
    const int numbers[] = {SIGINT, SIGTERM};
    struct sigaction before, after = {.sa_handler = handler};
    sigemptyset(&after.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &after, NULL);
    }
}

struct ioloop *cli_open_loop(struct cli *cli) {
    struct ioloop *loop = ioloop_instance();
    if (loop)
        handle_stop_signals(stop_on_signal);
    else
        cli_fail(cli, "cannot make the loop", ioloop_explain(errno));
    return loop;
}

void cli_run_loop(struct cli *cli, struct ioloop *loop) {
    if (ioloop_start(loop) < 0)
        cli_fail(cli, "the loop failed", strerror(errno));
}

int cli_close_loop(struct cli *cli, struct ioloop *loop) {
    handle_stop_signals(SIG_DFL); /* first, so that no handler can use a closed loop */
    ioloop_close(loop);
    if (stopped_by)
        raise((int)stopped_by);
    return cli->status;
}
