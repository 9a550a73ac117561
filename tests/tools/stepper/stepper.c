/* Records a command, and writes a page on which the run can be followed one step at a time. */
#include "events.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_LINE "<!-- Written by stepper, which may replace this file. -->\n"

enum { EXIT_USAGE = 2 };

/* ---- Writing the page ---- */

static bool is_earlier_page(const char *path) {
    char line[sizeof FIRST_LINE] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool is_ours = fgets(line, sizeof line, file) && strcmp(line, FIRST_LINE) == 0;
    fclose(file);
    return is_ours;
}

/* Returns NULL if a page may be written to `path`, or else the reason why not. It may take the
 * place of an empty file or of an earlier page, and of nothing else. */
static const char *page_refusal(const char *path) {
    struct stat info;
    if (lstat(path, &info) == 0) {
        if (!S_ISREG(info.st_mode) || (info.st_size > 0 && !is_earlier_page(path)))
            return "it exists, and is not a page that stepper wrote";
        if (access(path, W_OK) < 0)
            return strerror(errno);
    } else if (errno != ENOENT || !*path || ends_with(path, "/")) {
        return strerror(errno);
    }
    return access(dirname(format("%s", path)), W_OK | X_OK) < 0 ? strerror(errno) : NULL;
}

/* The text of the file whose name comes after `opening` in the line, or NULL if none does. */
static const char *file_named_after(const char *line, const char *opening) {
    if (!starts_with(line, opening))
        return NULL;
    const char *name = line + strlen(opening);
    return file_text(format(STEPPER_ROOT "/docs/stepper/%.*s", (int)strcspn(name, "\""), name));
}

/* Copies index.html, with each style sheet and script in place of the line that names it. */
static void print_page(FILE *out, const struct buffer *events) {
    struct args lines = lines_of(file_text(STEPPER_ROOT "/docs/stepper/index.html"));
    fputs(FIRST_LINE, out);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (starts_with(line, "<script src=\"lessons.js"))
            continue;
        const char *style = file_named_after(line, "<link rel=\"stylesheet\" href=\"");
        const char *script = file_named_after(line, "<script src=\"");
        if (style)
            fprintf(out, "<style>\n%s</style>\n", style);
        else if (script)
            fprintf(out, "<script>\n%s</script>\n", script);
        else
            fprintf(out, "%s\n", line);
        if (strcmp(line, "</main>") == 0)
            fprintf(out, "<script id=\"recording\" type=\"application/json\">%s</script>\n",
                    events_as_array(events));
    }
}

/* Returns NULL, or what went wrong. It writes a new file and then renames it, so that nobody ever
 * finds half a page. */
static const char *page_write(const char *path, const struct buffer *events) {
    const char *problem = page_refusal(path); /* the command may have made the file */
    if (problem)
        return problem;
    const char *draft = format("%s/.stepper-%ld", dirname(format("%s", path)), (long)getpid());
    FILE *out = fopen(draft, "wx");
    if (!out)
        return strerror(errno);
    print_page(out, events);
    bool has_failed = ferror(out);
    if (fclose(out) == 0 && !has_failed && rename(draft, path) == 0)
        return NULL;
    problem = strerror(errno);
    remove(draft);
    return problem;
}

/* ---- Recording the command ---- */

static void do_nothing(int number) {
    (void)number;
}

/* A second Ctrl-C must not lose the page. The command does not inherit a handler, as it would
 * inherit SIG_IGN. */
static void survive(int number) {
    struct sigaction before, action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

/* If the text begins with a user and password, returns the '@' that ends them, and otherwise NULL.
 * A password may hold a '/' or a blank, so after a colon only a port shows that there is none. */
static const char *end_of_password(const char *text, bool has_scheme) {
    size_t user = strcspn(text, ":@/?#[ ");
    const char *after_port = text + user + (text[user] == ':');
    after_port += strspn(after_port, "0123456789");
    bool is_port = after_port > text + user + 1 && strchr("/?# ", *after_port);
    bool has_secret = text[user] == ':' ? !is_port : text[user] == '@' && has_scheme;
    const char *at = has_secret ? strchr(text, '@') : NULL;
    while (at && at[1 + strcspn(at + 1, "@/?# ")] == '@') /* the password has an '@' of its own */
        at = strchr(at + 1, '@');
    return at;
}

/* Pages get shared, so passwords are hidden. A word may be a script with several URLs in it. */
static const char *without_passwords(const char *word, bool follows_scheme) {
    const char *scheme = strstr(word, "://");
    bool begins_with_scheme = scheme && scheme == strchr(word, ':') && !follows_scheme;
    const char *at = begins_with_scheme ? NULL : end_of_password(word, follows_scheme);
    if (at)
        return format("***%s", without_passwords(at, false));
    if (!scheme)
        return word;
    const char *rest = scheme + strlen("://");
    return format("%.*s%s", (int)(rest - word), word, without_passwords(rest, true));
}

static const char *command_as_shown(char **words) {
    struct args shown = {0};
    for (char **word = words + 1; *word; word++)
        args_add(&shown, without_passwords(*word, false));
    return command_as_typed((struct command){.program = words[0], .args = shown.items});
}

static int record(const char *page, char **words) {
    const char *recording = temp_path("recording.json");
    struct command command = {
        .program = words[0],
        .args = (const char *const *)words + 1,
        .env = ARGS(format("IOLOOP_RECORD=%s", recording), "IOLOOP_RECORD_LAUNCH=stepper"),
        .is_tool = true};
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        survive(signals[i]);

    struct buffer events = {0};
    events_add_command(&events, "", "", command_as_shown(words));
    int exit_code = capture_run(command, &events, true);
    const char *problem = events_add_recording(&events, recording)
                              ? page_write(page, &events)
                              : "nothing was recorded; that takes a program on the reference's "
                                "selector or loop, or on yours from a lab";
    buffer_free(&events);
    if (problem)
        fprintf(stderr, "stepper: did not write %s: %s\n", page, problem);
    else
        fprintf(stderr, "stepper: wrote %s; open it in a browser\n", page);
    return problem && exit_code == 0 ? EXIT_FAILURE : exit_code;
}

/* ---- The command line ---- */

static void print_help(void) {
    printf("Usage: stepper --out FILE COMMAND [ARGUMENT]...\n"
           "Run COMMAND, record its event loop and its output, and write one web page on which\n"
           "you can follow the run step by step. The page needs no other file.\n\n"
           "  --out FILE   the page; it replaces an earlier page, but no other file\n\n"
           "COMMAND must use this project's selector or loop, or start a program that does.\n"
           "Ctrl-C stops COMMAND, and the page is still written. The exit code is COMMAND's.\n\n"
           "Example:\n"
           "  stepper --out run.html build/bin/playground build/bin/stage3_ioloop slow.test/a\n");
}

static int refuse(const char *word, const char *problem) {
    fprintf(stderr, "stepper: %s: %s\n", word, problem);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    const char *page = NULL;
    int first = 1;
    while (first < argc && argv[first][0] == '-') {
        const char *option = argv[first++];
        if (strcmp(option, "--") == 0)
            break;
        if (strcmp(option, "-h") == 0 || strcmp(option, "--help") == 0) {
            print_help();
            return EXIT_SUCCESS;
        }
        if (starts_with(option, "--out="))
            page = option + strlen("--out=");
        else if (strcmp(option, "--out") != 0)
            return refuse(option, "unknown option; see --help");
        else if (first < argc)
            page = argv[first++];
    }
    if (!page || first == argc)
        return refuse("usage", "stepper --out FILE COMMAND [ARGUMENT]...; see --help");
    const char *problem = page_refusal(page);
    return problem ? refuse(page, problem) : record(page, argv + first);
}
