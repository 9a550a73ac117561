/* The examples' messages and exit codes. The parsing and the signals are the fetchers' own:
 * options.c from stage 1, and signals.c from stage 3. */
#include "cli.h"

#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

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

static const char *add_operand(const char *text, void *arg) {
    struct cli *cli = arg;
    if (cli->operand_count == cli->operands_max)
        return "one argument too many; see --help";
    cli->operands[cli->operand_count++] = text;
    return NULL;
}

bool cli_parse(struct cli *cli, int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* a pipe whose reader has gone is an error like any other */
    bool help = false;
    struct arguments arguments = {.add_operand = add_operand, .arg = cli};
    arguments_add(&arguments, (struct option_rule){"help", 'h', .flag = &help});
    for (int i = 0; i < CLI_OPTIONS_MAX && cli->options[i].name; i++)
        arguments_add(&arguments, cli->options[i]);
    if (!arguments_parse(&arguments, argc, argv) && !help)
        return cli_refuse(cli, arguments.subject, arguments.problem);
    if (help && (fputs(cli->help, stdout) == EOF || fflush(stdout) == EOF))
        cli_fail(cli, "cannot write output", strerror(errno));
    return !help;
}

bool cli_parse_port(struct cli *cli, const char *text, int *port) {
    unsigned long number = strtoul(text, NULL, 10);
    if (!*text || strspn(text, "0123456789") != strlen(text) || number > UINT16_MAX)
        return cli_refuse(cli, text, "PORT is a number from 0 to 65535");
    *port = (int)number;
    return true;
}

/* ---- The loop's life ---- */

struct ioloop *cli_open_loop(struct cli *cli) {
    struct ioloop *loop = signals_open_loop();
    if (!loop)
        cli_fail(cli, "cannot make the loop", ioloop_explain(errno));
    return loop;
}

void cli_run_loop(struct cli *cli, struct ioloop *loop) {
    if (ioloop_start(loop) < 0)
        cli_fail(cli, "the loop failed", strerror(errno));
}

int cli_close_loop(struct cli *cli, struct ioloop *loop) {
    signals_close_loop(loop);
    return cli->status;
}
