/* Parses the command line with getopt_long, from a table of rules that also writes --help. */
#include "options.h"

#include "clock.h"
#include "streams.h"
#include "text.h"
#include "url_list.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define VERSION "1.0.0" /* CMake reads the project's version from this line */

/* getopt_long returns FIRST_RULE + i for the long form of rule i, and URL_ARGUMENT for a URL. */
enum { URL_ARGUMENT = 1, FIRST_RULE = 256 };
#define VALUE_MAX 1000000000

void options_add(struct options *options, struct option_rule rule) {
    assert(options->rule_count < OPTIONS_MAX);
    options->rules[options->rule_count++] = rule;
}

void options_init(struct options *options, const char *purpose, const char *example) {
    *options = (struct options){
        .program = "fetch", .max_time = OPTION_NOT_GIVEN, .purpose = purpose, .example = example};
    const struct option_rule rules[] = {
        {"urls", 0, "more URLs, one a line; - is standard input", .files = &options->url_files},
        {"include", 'i', "print each response's head before its body", .flag = &options->include},
        {"summary", 0, "in place of bodies, a line a URL: status, bytes, milliseconds, URL",
         .flag = &options->summary},
        {"max-time", 'm', "limit for each URL, from its own start; 0 is no limit",
         .seconds = &options->max_time, .zero_allowed = true},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        options_add(options, rules[i]);
}

void options_free(struct options *options) {
    string_list_free(&options->urls);
    for (size_t i = 0; i < options->rule_count; i++) {
        if (options->rules[i].files)
            string_list_free(options->rules[i].files);
    }
}

/* ---- Messages ---- */

void options_say(const struct options *options, const char *subject, const char *text) {
    fprintf(stderr, "%s: ", options->program);
    text_print(stderr, subject, PATH_MAX);
    fprintf(stderr, ": %s\n", text);
}

bool options_refuse(struct options *options, const char *subject, const char *problem) {
    options_say(options, subject, problem);
    options->status = STATUS_USAGE;
    return false;
}

enum status options_out_of_memory(const struct options *options) {
    fprintf(stderr, "%s: out of memory\n", options->program);
    return STATUS_NO_MEMORY;
}

static bool refuse_rule(struct options *options, const struct option_rule *rule,
                        const char *problem) {
    char name[64];
    snprintf(name, sizeof name, "--%s", rule->name);
    return options_refuse(options, name, problem);
}

static void print_help(const struct options *options) {
    printf("Usage: %s [OPTION]... URL...\n%s\n\n", options->program, options->purpose);
    for (size_t i = 0; i < options->rule_count; i++) {
        const struct option_rule *rule = &options->rules[i];
        const char *value = rule->seconds ? "SEC" : rule->number ? "N" : rule->files ? "FILE" : "";
        char form[64];
        snprintf(form, sizeof form, "--%s %s", rule->name, value);
        if (rule->letter)
            printf("  -%c, %-18s%s\n", rule->letter, form, rule->help);
        else
            printf("      %-18s%s\n", form, rule->help);
    }
    printf("\nExample:\n  %s %s\n", options->program, options->example);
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
    *rule->number = number;
    return NULL;
}

static const char *add_string(struct string_list *list, const char *text) {
    return string_list_add(list, text, strlen(text)) < 0 ? strerror(errno) : NULL;
}

/* Returns NULL, or what is wrong with the value. */
static const char *set_value(const struct option_rule *rule, const char *text) {
    if (rule->seconds)
        return set_seconds(rule, text);
    if (rule->number)
        return set_number(rule, text);
    if (rule->files)
        return *text ? add_string(rule->files, text) : "takes the name of a file";
    *rule->flag = true;
    return NULL;
}

/* ---- Arguments ---- */

struct getopt_tables {
    char letters[2 * OPTIONS_MAX + 3];
    struct option names[OPTIONS_MAX + 1];
};

static void fill_tables(const struct options *options, struct getopt_tables *tables) {
    /* '-' hands over URLs where they stand, so argv is not reordered. ':' silences getopt. */
    *tables = (struct getopt_tables){.letters = "-:"};
    char *letter = tables->letters + strlen(tables->letters);
    for (size_t i = 0; i < options->rule_count; i++) {
        const struct option_rule *rule = &options->rules[i];
        int value = rule->flag ? no_argument : required_argument;
        tables->names[i] = (struct option){rule->name, value, NULL, FIRST_RULE + (int)i};
        if (rule->letter)
            *letter++ = rule->letter;
        if (rule->letter && !rule->flag)
            *letter++ = ':';
    }
}

static bool take_url(struct options *options, const char *text) {
    const char *problem = add_string(&options->urls, text);
    return !problem || options_refuse(options, "cannot hold the URLs", problem);
}

/* `found` is what getopt_long returned on reading `argument`. */
static bool take_option(struct options *options, int found, const char *argument) {
    for (size_t i = 0; i < options->rule_count; i++) {
        const struct option_rule *rule = &options->rules[i];
        if (found != FIRST_RULE + (int)i && found != rule->letter)
            continue;
        options->given[i] = true;
        const char *problem = set_value(rule, optarg);
        return !problem || refuse_rule(options, rule, problem);
    }
    return options_refuse(options, argument,
                          found == ':' ? "needs a value" : "unknown option; see --help");
}

static bool take_arguments(struct options *options, int argc, char **argv) {
    struct getopt_tables tables;
    fill_tables(options, &tables);
    for (;;) {
        int position = optind;
        int found = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (found == -1)
            break;
        if (found == URL_ARGUMENT ? !take_url(options, optarg)
                                  : !take_option(options, found, argv[position]))
            return false;
    }
    for (int i = optind; i < argc; i++) { /* those after "--" */
        if (!take_url(options, argv[i]))
            return false;
    }
    return true;
}

static bool was_given(const struct options *options, const char *name) {
    for (size_t i = 0; i < options->rule_count; i++) {
        if (options->given[i] && strcmp(options->rules[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool check_needs(struct options *options) {
    for (size_t i = 0; i < options->rule_count; i++) {
        const struct option_rule *rule = &options->rules[i];
        if (options->given[i] && rule->needs && !was_given(options, rule->needs)) {
            char problem[64];
            snprintf(problem, sizeof problem, "needs --%s", rule->needs);
            return refuse_rule(options, rule, problem);
        }
    }
    return true;
}

static void print_help_or_version(struct options *options) {
    if (options->help)
        print_help(options);
    else
        printf("%s (ioloop) " VERSION "\n", options->program);
    if (fflush(stdout) == EOF) {
        options_refuse(options, "cannot write output", strerror(errno));
        options->status = STATUS_OUTPUT;
    }
}

bool options_parse(struct options *options, int argc, char **argv) {
    streams_prepare();
    if (argc > 0) {
        const char *slash = strrchr(argv[0], '/');
        options->program = slash ? slash + 1 : argv[0];
    }
    /* Added here, so that they come last in the help. */
    options_add(options, (struct option_rule){"help", 'h', "print this", .flag = &options->help});
    options_add(options,
                (struct option_rule){"version", 0, "print the version", .flag = &options->version});
    if (!take_arguments(options, argc, argv))
        return false;
    if (options->help || options->version) {
        print_help_or_version(options);
        return false;
    }
    if (!check_needs(options))
        return false;
    if (options->urls.count == 0 && options->url_files.count == 0)
        return options_refuse(options, "no URL", "give at least one; see --help");
    return true;
}

/* ---- Lists ---- */

static bool load_list(struct options *options, const char *path) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    const char *problem = stream ? url_list_read(stream, &options->urls) : strerror(errno);
    if (problem) {
        char message[160];
        snprintf(message, sizeof message, "cannot read the URL list: %s", problem);
        options_refuse(options, path, message);
    }
    if (stream && stream != stdin)
        fclose(stream);
    return !problem;
}

bool options_load_urls(struct options *options) {
    for (size_t i = 0; i < options->url_files.count; i++) {
        if (!load_list(options, options->url_files.items[i]))
            return false;
    }
    if (options->urls.count == 0)
        return options_refuse(options, options->url_files.items[0], "no URL: the list is empty");
    return true;
}

bool options_read(struct options *options, int argc, char **argv) {
    return options_parse(options, argc, argv) && options_load_urls(options);
}
