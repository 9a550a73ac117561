/* What both reloading servers serve: one file, as it was when the program started. */
#ifndef SITE_H
#define SITE_H

#include "cli.h"
#include "server.h"

/* The part of --help that describes site_parse's options. */
#define SITE_OPTIONS_HELP                                                                          \
    "PORT is 8000 by default, and 0 picks a free one. /delay/MS answers after MS "                 \
    "milliseconds.\n\n"                                                                            \
    "      --check-time SEC  how often to look for changes; default 0.5\n"                         \
    "      --drain-time SEC  how long a reload waits for requests under way; default 5\n"          \
    "      --timeout SEC     a client's time to send a request or take a reply; default 60\n"      \
    "  -h, --help            print this\n\n"

struct site {
    const char *path;
    int port;
    int64_t check_time, drain_time, timeout;
    char *text; /* NULL if the file could not be read */
    size_t size;
};

/* Reads the command line, [PORT] FILE and the options. `cli` has only its name and help set.
 * Returns true to go on, or false after printing help or an error. */
bool site_parse(struct site *site, struct cli *cli, int argc, char **argv);

/* Reads the file, or says why it cannot. On the first run that is an error, and this returns false.
 * After a reload it is a mistake in an edit: the server goes on, and answers 503 until the next. */
bool site_load(struct site *site, struct cli *cli, bool is_reload);

/* For server_new, with the site as its `arg`. */
responder site_respond;

void site_free(struct site *site);

#endif
