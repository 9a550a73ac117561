/* The command line. Stage 1's options are built in, and each later stage adds its own. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "arguments.h"
#include "status.h"
#include "string_list.h"

#include <stdbool.h>
#include <stdint.h>

enum { OPTION_NOT_GIVEN = -1 };

struct options {
    const char *program; /* the name that starts each message */
    struct string_list urls;
    struct string_list url_files;
    bool include;
    bool summary;
    int64_t max_time;   /* 0 or OPTION_NOT_GIVEN: no limit */
    enum status status; /* the exit code, after a call has returned false */

    /* Only options.c uses the rest. */
    const char *purpose, *example;
    bool help, version;
    struct arguments arguments;
};

/* `purpose` and `example` (arguments only) are for --help. The struct must not move afterwards. */
void options_init(struct options *options, const char *purpose, const char *example);
void options_add(struct options *options, struct option_rule rule);

/* Each returns true to go on, or false after printing help or an error. options_read is the other
 * two in turn: it parses the arguments, and then loads the --urls files. argv is left unchanged. */
bool options_read(struct options *options, int argc, char **argv);
bool options_parse(struct options *options, int argc, char **argv);
bool options_load_urls(struct options *options);

/* Both print "program: subject: text", and may block. options_refuse also sets the status, and
 * returns false. */
void options_say(const struct options *options, const char *subject, const char *text);
bool options_refuse(struct options *options, const char *subject, const char *problem);

/* Prints "program: out of memory" and returns the exit code for that. */
enum status options_out_of_memory(const struct options *options);

/* Frees the URLs and the lists of every `files` option. */
void options_free(struct options *options);

#endif
