/* Records a command, and writes a page on which the run can be followed one step at a time. */
#include "capture.h"
#include "events.h"
#include "page.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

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

/* Pages get shared, so a URL's password is hidden here as it is in the fetcher's messages. */
static const char *without_password(const char *word) {
    const char *scheme_end = strstr(word, "://"), *user = scheme_end ? scheme_end + 3 : word;
    const char *colon = strchr(user, ':'), *at = strrchr(user, '@');
    bool has_secret = at && (scheme_end || (colon && colon < at));
    return has_secret ? format("%.*s***%s", (int)(user - word), word, at) : word;
}

static const char *command_as_shown(char **words) {
    struct args shown = {0};
    for (char **word = words + 1; *word; word++)
        args_add(&shown, without_password(*word));
    return command_as_typed((struct command){.program = words[0], .args = shown.items});
}

static int record(const char *page, char **words) {
    const char *recording = temp_path("recording.json");
    struct command command = {.program = words[0],
                              .args = (const char *const *)words + 1,
                              .env = ARGS(format("IOLOOP_RECORD=%s", recording)),
                              .is_tool = true};
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        survive(signals[i]);

    struct buffer events = {0};
    events_add_command(&events, "", "", command_as_shown(words));
    int exit_code = capture_from_terminal(command, &events);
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
