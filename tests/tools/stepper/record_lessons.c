/* Usage: record_lessons FOLDER
 *
 * Makes the recordings that come with the page, from real runs, and writes them into FOLDER. */
#include "capture.h"
#include "events.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct lesson {
    const char *name, *title, *about;
    const char *command; /* words with spaces between them; {} is the server's address */
    bool is_rebuilt;     /* the program's file changes while it runs */
};

static const struct lesson lessons[] = {
    {"chain", "Chapter 2: the callback chain",
     "Two fetches share one thread. Each handler does what it can, names the next one, and returns."
     " Here the sending has a handler of its own, writable.",
     "stage2_selector web.test/delay/300 web.test/delay/600", false},
    {"stall", "Chapter 2: a lookup stalls everything",
     "The first socket is connected at once, but its handler must wait, because main is asleep in "
     "getaddrinfo for the second name.",
     "stage2_selector web.test/delay/100 slow-600.test/delay/300", false},
    {"turn", "Chapter 3: one turn",
     "Turn 2 has all four parts: a callback, a timeout, a wait and a handler.", "one_turn", false},
    {"waker", "Chapter 3: the waker",
     "Another thread looks up the name, while the loop sleeps. Watch how the answer gets back.",
     "stage3_ioloop slow-400.test/delay/200", false},
    {"cancel", "Chapter 3: a timeout cancelled",
     "Each fetch has a handler and a timeout. Whichever ends the fetch must remove the other.",
     "stage3_ioloop --max-time 0.8 {}/delay/300 {}/delay/2000", false},
    {"drift", "Chapter 4: drift",
     "The interval is 200 ms and the work takes 70 ms. Each deadline is counted from now, so the "
     "calls fall further and further behind the beats.",
     "repeat from-now", false},
    {"overrun", "Chapter 4: beats, and an overrun",
     "A periodic with an interval of 200 ms. The work takes 70 ms, but the second call takes "
     "270 ms.",
     "repeat on-beats", false},
    {"reload", "Chapter 5: a reload",
     "One periodic begins the rounds, and another checks the program's file. That file changes "
     "soon after the start.",
     "stage5_autoreload --autoreload --every 0.8 --count 2 {}/delay/100", true},
};

/* It touches the program's file as soon as the first reply has been printed. */
#define REBUILD                                                                                    \
    "(sleep 0.3; touch \"$0\") & "                                                                 \
    "exec \"$0\" \"$@\""

static struct command command_for(const struct lesson *lesson, const struct server *server) {
    struct args words = words_of(replaced(lesson->command, "{}", server_url(server, "")));
    struct command command = {
        .program = bin_path(words.items[0]), .args = words.items + 1, .is_tool = true};
    if (lesson->is_rebuilt) {
        struct args args = {0};
        const char *copy = temp_path(words.items[0]);
        file_copy(command.program, copy);
        args_add_all(&args, ARGS("-c", REBUILD, copy));
        args_add_all(&args, command.args);
        command.program = "sh";
        command.args = args.items;
    } else { /* not into sh, which may be built on another C library */
        command.preload = preload_path("fake_lookup");
    }
    return command;
}

/* Takes out what is true only of this machine and this run. */
static const char *for_any_machine(const char *text, const struct server *server) {
    text = replaced(text, format("%s/", temp_dir()), "");
    text = replaced(text, STEPPER_ROOT "/", "");
    return replaced(text, server_url(server, ""), "127.0.0.1");
}

static void record(const struct lesson *lesson, const char *folder) {
    struct server *server = server_start();
    const char *recording = temp_path(lesson->name);
    struct command command = command_for(lesson, server);
    command.env = ARGS(format("IOLOOP_RECORD=%s", recording), "IOLOOP_TRACE", "IOLOOP_BACKEND",
                       format("LOOKUP_PORT=%d", server_port(server)));
    struct buffer events = {0};
    events_add_command(&events, lesson->title, lesson->about,
                       replaced(lesson->command, "{}", "127.0.0.1"));
    capture_run(command, &events, false);
    expect_true(events_add_recording(&events, recording), "a recording", lesson->command);
    const char *text = format("// Made from a real run by the target `recordings`. Do not edit.\n"
                              "shelf.set(\"%s\", %s);\n",
                              lesson->name, for_any_machine(events_as_array(&events), server));
    file_write(format("%s/%s.js", folder, lesson->name), text, strlen(text));
    buffer_free(&events);
    server_stop(server);
}

int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] != '/') {
        fputs("Usage: record_lessons FOLDER\nFOLDER must be a full path.\n", stderr);
        return 2;
    }
    must(chdir(temp_dir()) == 0, "chdir");
    for (size_t i = 0; i < COUNT_OF(lessons); i++)
        record(&lessons[i], argv[1]);
    return EXIT_SUCCESS;
}
