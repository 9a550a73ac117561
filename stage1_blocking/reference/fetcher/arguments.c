/* Turns the rules into getopt_long's tables, and checks each value that it finds. */
#include "arguments.h"

#include "clock.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long returns FIRST_RULE + i for the long form of rule i, and OPERAND for an operand. */
enum { OPERAND = 1, FIRST_RULE = 256 };
#define VALUE_MAX 1000000000

void arguments_add(struct arguments *arguments, struct option_rule rule) {
    assert(arguments->rule_count < OPTIONS_MAX);
    arguments->rules[arguments->rule_count++] = rule;
}

static bool refuse(struct arguments *arguments, const char *subject, const char *problem) {
    arguments->subject = subject;
    arguments->problem = problem;
    return false;
}

static bool refuse_rule(struct arguments *arguments, const struct option_rule *rule,
                        const char *problem) {
    snprintf(arguments->subject_text, sizeof arguments->subject_text, "--%s", rule->name);
    return refuse(arguments, arguments->subject_text, problem);
}

/* ---- Values ---- */

static const char *set_seconds(const struct option_rule *rule, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || *end != '\0' || strspn(text, "0123456789.") != strlen(text))
        return "takes a number of seconds, such as 2 or 0.5";
    if (seconds > VALUE_MAX)
        return "takes at most 1,000,000,000 seconds";
    if (seconds == 0 && !rule->zero_allowed)
        return "takes more than 0 seconds";
    int64_t nanoseconds = (int64_t)(seconds * (double)SECOND);
    *rule->seconds = nanoseconds == 0 && seconds > 0 ? 1 : nanoseconds;
    return NULL;
}

static const char *set_number(const struct option_rule *rule, const char *text) {
    unsigned long number = strtoul(text, NULL, 10);
    if (strspn(text, "0123456789") != strlen(text) || number < 1 || number > VALUE_MAX)
        return "takes a whole number from 1 to 1,000,000,000";
    *rule->number = (long)number;
    return NULL;
}

/* Returns NULL, or what is wrong with the value. */
static const char *set_value(const struct option_rule *rule, const char *text) {
    if (rule->seconds)
        return set_seconds(rule, text);
    if (rule->number)
        return set_number(rule, text);
    if (rule->files && !*text)
        return "takes the name of a file";
    if (rule->files)
        return string_list_add(rule->files, text, strlen(text)) < 0 ? strerror(errno) : NULL;
    *rule->flag = true;
    return NULL;
}

/* ---- Arguments ---- */

struct getopt_tables {
    char letters[2 * OPTIONS_MAX + 3];
    struct option names[OPTIONS_MAX + 1];
};

static void fill_tables(const struct arguments *arguments, struct getopt_tables *tables) {
    /* '-' hands over operands where they stand, so argv is not reordered. ':' silences getopt. */
    *tables = (struct getopt_tables){.letters = "-:"};
    char *letter = tables->letters + strlen(tables->letters);
    for (size_t i = 0; i < arguments->rule_count; i++) {
        const struct option_rule *rule = &arguments->rules[i];
        int value = rule->flag ? no_argument : required_argument;
        tables->names[i] = (struct option){rule->name, value, NULL, FIRST_RULE + (int)i};
        if (rule->letter)
            *letter++ = rule->letter;
        if (rule->letter && !rule->flag)
            *letter++ = ':';
    }
}

static bool take_operand(struct arguments *arguments, const char *text) {
    const char *problem = arguments->take_operand(text, arguments->arg);
    return !problem || refuse(arguments, text, problem);
}

/* getopt_long also accepts the first letters of a name, so that --d could mean --delete. */
static bool is_in_full(const char *argument, const struct option_rule *rule) {
    return strcspn(argument, "=") == strlen("--") + strlen(rule->name);
}

/* `found` is what getopt_long returned on reading `argument`. */
static bool take_option(struct arguments *arguments, int found, const char *argument) {
    for (size_t i = 0; i < arguments->rule_count; i++) {
        const struct option_rule *rule = &arguments->rules[i];
        if (found == rule->letter || (found == FIRST_RULE + (int)i && is_in_full(argument, rule))) {
            arguments->given[i] = true;
            const char *problem = set_value(rule, optarg);
            return !problem || refuse_rule(arguments, rule, problem);
        }
    }
    return refuse(arguments, argument,
                  found == ':' ? "needs a value" : "unknown option; see --help");
}

bool arguments_parse(struct arguments *arguments, int argc, char **argv) {
    struct getopt_tables tables;
    fill_tables(arguments, &tables);
    for (;;) {
        int position = optind;
        int found = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (found == -1)
            break;
        if (found == OPERAND ? !take_operand(arguments, optarg)
                             : !take_option(arguments, found, argv[position]))
            return false;
    }
    for (int i = optind; i < argc; i++) { /* those after "--" */
        if (!take_operand(arguments, argv[i]))
            return false;
    }
    return true;
}

static bool was_given(const struct arguments *arguments, const char *name) {
    for (size_t i = 0; i < arguments->rule_count; i++) {
        if (arguments->given[i] && strcmp(arguments->rules[i].name, name) == 0)
            return true;
    }
    return false;
}

bool arguments_check_needs(struct arguments *arguments) {
    for (size_t i = 0; i < arguments->rule_count; i++) {
        const struct option_rule *rule = &arguments->rules[i];
        if (arguments->given[i] && rule->needs && !was_given(arguments, rule->needs)) {
            snprintf(arguments->problem_text, sizeof arguments->problem_text, "needs --%s",
                     rule->needs);
            return refuse_rule(arguments, rule, arguments->problem_text);
        }
    }
    return true;
}
