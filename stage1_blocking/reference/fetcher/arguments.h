/* Parses a command line from a table of rules. The fetchers and the examples both use it. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "string_list.h"

#include <stdbool.h>
#include <stdint.h>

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

    /* Called for each operand: an argument that is not an option. Returns NULL, or what is wrong.
     */
    const char *(*take_operand)(const char *text, void *arg);
    void *arg;

    /* After a call has returned false: which argument is wrong, and why. */
    const char *subject, *problem;

    /* Only arguments.c uses the rest. */
    bool given[OPTIONS_MAX];
    char subject_text[64], problem_text[64];
};

void arguments_add(struct arguments *arguments, struct option_rule rule);

/* Stores each option's value. A long option must be written in full. argv is left unchanged. */
bool arguments_parse(struct arguments *arguments, int argc, char **argv);

/* Whether each option that was given also has the option that it needs. */
bool arguments_check_needs(struct arguments *arguments);

#endif
