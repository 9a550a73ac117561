/* Reads the command line: first each argument, by a table of rules, and then the --urls files. */
#include "options.h"

#include "clock.h"
#include "grow.h"
#include "printout.h"
#include "text.h"
#include "url.h"
#include "version.h" /* written by CMake */

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

int string_list_add(struct string_list *list, const char *text, size_t size) {
    char **items = grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return -1;
    list->items = items;
    items[list->count] = strndup(text, size);
    if (!items[list->count])
        return -1;
    list->count++;
    return 0;
}

void string_list_free(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct string_list){0};
}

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

/* ---- From the rules to getopt_long ---- */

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

static bool parse_operand(struct arguments *arguments, const char *text) {
    const char *problem = arguments->add_operand(text, arguments->arg);
    return !problem || refuse(arguments, text, problem);
}

/* getopt_long also accepts the first letters of a name, so that --d could mean --delete. */
static bool is_in_full(const char *argument, const struct option_rule *rule) {
    return strcspn(argument, "=") == strlen("--") + strlen(rule->name);
}

/* `found` is what getopt_long returned on reading `argument`. */
static bool parse_option(struct arguments *arguments, int found, const char *argument) {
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
        if (found == OPERAND ? !parse_operand(arguments, optarg)
                             : !parse_option(arguments, found, argv[position]))
            return false;
    }
    for (int i = optind; i < argc; i++) { /* those after "--" */
        if (!parse_operand(arguments, argv[i]))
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

/* ---- The fetchers' options ---- */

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

/* ---- Blanks ---- */

/* The invisible characters that typing or pasting leaves around a URL: Unicode's white space, the
 * zero-width spaces, the byte order mark and the marks for the direction of text. */
enum { BLANK_MAX = 3 }; /* bytes of UTF-8 */
static const char blanks[][BLANK_MAX + 1] = {
    " ",      "\t",     "\v",     "\f",     "\xc2\x85", "\u00a0", "\u1680", "\u180e",
    "\u2000", "\u2001", "\u2002", "\u2003", "\u2004",   "\u2005", "\u2006", "\u2007",
    "\u2008", "\u2009", "\u200a", "\u200b", "\u200e",   "\u200f", "\u2028", "\u2029",
    "\u202a", "\u202b", "\u202c", "\u202d", "\u202e",   "\u202f", "\u205f", "\u2060",
    "\u2066", "\u2067", "\u2068", "\u2069", "\u3000",   "\ufeff"};

/* The size of the blank that the text ends with, or 0. */
static size_t last_blank(const char *text, size_t size) {
    if (size > 0 && text[size - 1] > ' ' && text[size - 1] <= '~') /* the usual case, quickly */
        return 0;
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
        size_t blank = strlen(blanks[i]);
        if (blank <= size && memcmp(text + size - blank, blanks[i], blank) == 0)
            return blank;
    }
    return 0;
}

/* ---- Parsing ---- */

/* A shell removes the ASCII blanks around an argument, and this removes the longer ones. */
static const char *add_url(const char *text, void *urls) {
    size_t size = strlen(text);
    while (last_blank(text, size) > 1)
        size -= last_blank(text, size);
    size_t start = 0;
    for (size_t end = 1; end <= size && end <= start + BLANK_MAX; end++) {
        if (end - start > 1 && last_blank(text, end) == end - start)
            start = end;
    }
    return string_list_add(urls, text + start, size - start) < 0 ? strerror(errno) : NULL;
}

static void print_help_or_version(struct options *options) {
    stream_wait(STDOUT_FILENO);
    if (options->help)
        print_help(options);
    else
        printf("%s (ioloop) " IOLOOP_VERSION "\n", options->program);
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
    arguments->add_operand = add_url;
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

/* ---- Lists of URLs ---- */

struct line {
    /* Room for the longest URL and a little more, so that a longer one is noticed. */
    char text[URL_MAX + 2 * BLANK_MAX];
    size_t size;
};

/* Blanks are dropped at the start and past the limit. So a line that fills the buffer holds a URL
 * that really is too long, and url_parse will say so. */
static void append(struct line *line, char byte) {
    if (line->size == sizeof line->text)
        return;
    line->text[line->size++] = byte;
    size_t blank = last_blank(line->text, line->size);
    if (blank == line->size || line->size - blank > URL_MAX)
        line->size -= blank;
}

static const char *end_line(struct line *line, struct string_list *urls) {
    while (line->size > 0 && last_blank(line->text, line->size) > 0)
        line->size -= last_blank(line->text, line->size);
    size_t size = line->size;
    line->size = 0;
    if (size == 0 || line->text[0] == '#')
        return NULL;
    if (urls->count >= URL_LIST_MAX)
        return "too many URLs: the limit is 1,000,000";
    return string_list_add(urls, line->text, size) < 0 ? strerror(errno) : NULL;
}

/* getc, for a standard input that may be non-blocking. Only this thread uses the stream. */
static int next_byte(FILE *stream) {
    int byte;
    while ((byte = getc_unlocked(stream)) == EOF && ferror(stream) && errno == EAGAIN) {
        clearerr(stream);
        stream_wait(fileno(stream));
    }
    return byte;
}

/* It goes byte by byte and not with getline, so that a file that is no list at all (a disk image,
 * /dev/zero) is refused before it fills the memory. */
const char *url_list_read(FILE *stream, struct string_list *urls) {
    struct line line = {.size = 0};
    size_t size = 0, gap = 0;
    for (int byte; (byte = next_byte(stream)) != EOF;) {
        if (byte == '\0')
            return "it holds NUL bytes, as UTF-16 does; save it as UTF-8 text";
        if (++size > URL_LIST_SIZE_MAX)
            return "it is over the limit of 1 GiB";
        if (++gap > URL_LIST_GAP_MAX)
            return "a line, or a run of lines with no URL, is over the limit of 16 MiB";
        if (byte != '\n' && byte != '\r') {
            append(&line, (char)byte);
            continue;
        }
        size_t count = urls->count;
        const char *problem = end_line(&line, urls);
        if (problem)
            return problem;
        if (urls->count > count)
            gap = 0;
    }
    return ferror(stream) ? strerror(errno) : end_line(&line, urls);
}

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
