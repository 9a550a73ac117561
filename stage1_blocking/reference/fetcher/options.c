/* The fetchers' options, their --help, and the loading of the --urls files. */
#include "options.h"

#include "streams.h"
#include "text.h"
#include "url_list.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define VERSION "1.1.0" /* CMake reads the project's version from this line */

void options_add(struct options *options, struct option_rule rule) {
    arguments_add(&options->arguments, rule);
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
    for (size_t i = 0; i < options->arguments.rule_count; i++) {
        if (options->arguments.rules[i].files)
            string_list_free(options->arguments.rules[i].files);
    }
}

/* ---- Messages ---- */

void options_say(const struct options *options, const char *subject, const char *text) {
    stream_wait(STDERR_FILENO);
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

static void print_help(const struct options *options) {
    printf("Usage: %s [OPTION]... URL...\n%s\n\n", options->program, options->purpose);
    for (size_t i = 0; i < options->arguments.rule_count; i++) {
        const struct option_rule *rule = &options->arguments.rules[i];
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

/* ---- Arguments ---- */

static const char *take_url(const char *text, void *urls) {
    return string_list_add(urls, text, strlen(text)) < 0 ? strerror(errno) : NULL;
}

static void print_help_or_version(struct options *options) {
    stream_wait(STDOUT_FILENO);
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
    struct arguments *arguments = &options->arguments;
    arguments->take_operand = take_url;
    arguments->arg = &options->urls;
    if (!arguments_parse(arguments, argc, argv)) /* a URL is not quoted: it may hold a password */
        return options_refuse(options, arguments->subject[0] == '-' ? arguments->subject : "a URL",
                              arguments->problem);
    if (options->help || options->version) {
        print_help_or_version(options);
        return false;
    }
    if (!arguments_check_needs(arguments))
        return options_refuse(options, arguments->subject, arguments->problem);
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
