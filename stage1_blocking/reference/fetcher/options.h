/* The command line, and the lists of URLs that it names. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* ---- Any command line, from a table of rules. The examples use this part too. ---- */

/* A growing list of strings, which it owns. All zeros is an empty list. */
struct string_list {
    char **items;
    size_t count, capacity;
};

/* Appends a copy of the first `size` bytes of `text`. Returns 0, or -1 with errno set. */
int string_list_add(struct string_list *list, const char *text, size_t size);
void string_list_free(struct string_list *list);

/* One option. Exactly one of the pointers at the end is set: it says what kind of value the option
 * takes, and where the value goes. */
struct option_rule {
    const char *name; /* without the dashes */
    char letter;      /* the short form, or 0 */
    const char *help;
    const char *needs; /* the name of an option that it makes no sense without, or NULL */
    bool zero_allowed; /* for seconds */

    bool *flag;
    int64_t *seconds; /* stored as nanoseconds */
    long *number;     /* 1 or more */
    struct string_list *files;
};

enum { OPTIONS_MAX = 24 };

/* It starts as all zeros. */
struct arguments {
    struct option_rule rules[OPTIONS_MAX];
    size_t rule_count;

    /* Gets each operand: an argument that is not an option. Returns NULL, or what is wrong. */
    const char *(*add_operand)(const char *text, void *arg);
    void *arg;

    /* After a call has returned false: which argument is wrong, and why. */
    const char *subject, *problem;

    /* Only options.c uses the rest. */
    bool given[OPTIONS_MAX];
    char subject_text[64], problem_text[64];
};

void arguments_add(struct arguments *arguments, struct option_rule rule);

/* Stores each option's value. A long option must be written in full. argv is left unchanged. */
bool arguments_parse(struct arguments *arguments, int argc, char **argv);

/* Whether each option that was given also has the option that it needs. */
bool arguments_check_needs(struct arguments *arguments);

/* ---- The fetchers' command line. Each stage adds its own options to stage 1's. ---- */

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

/* A list of URLs has one a line, as editors and spreadsheets really save it. */
enum {
    URL_LIST_MAX = 1000 * 1000,             /* URLs */
    URL_LIST_GAP_MAX = 16 * 1024 * 1024,    /* bytes from the end of one URL's line to the next's */
    URL_LIST_SIZE_MAX = 1024 * 1024 * 1024, /* bytes in all */
};

/* Appends the stream's URLs to `urls`, without checking them. Blank lines and # lines are skipped.
 * Returns NULL, or the reason why the list cannot be used. */
const char *url_list_read(FILE *stream, struct string_list *urls);

/* Both print "program: subject: text", and may block. options_refuse also sets the status, and
 * returns false. */
void options_say(const struct options *options, const char *subject, const char *text);
bool options_refuse(struct options *options, const char *subject, const char *problem);

/* Prints "program: out of memory" and returns the exit code for that. */
enum status options_out_of_memory(const struct options *options);

/* Frees the URLs and the lists of every `files` option. */
void options_free(struct options *options);

#endif
