/* Usage: record_lessons SCRIPT [FIGURE]
 *
 * Records the lessons that come with the page, from real runs of the chapters' programs on the
 * library, and writes them to SCRIPT. If that is the page's own lessons.js, it can then draw
 * FIGURE, the animation of one turn. Both must be full paths. */
#include "browser.h"
#include "events.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct lesson {
    const char *name, *title, *about;
    const char *command; /* its first word is NAME, for the program NAME_on_library */
};

static const struct lesson lessons[] = {
    {"chain", "Chapter 2: the callback chain",
     "Two fetches share one thread. Each handler does what it can, names the next one, and "
     "returns.",
     "mini2 web.test/delay/300 web.test/delay/600"},
    {"stall", "Chapter 2: a lookup stalls everything",
     "The first socket is connected at once, but its handler must wait, because main is asleep in "
     "getaddrinfo for the second name.",
     "mini2 web.test/delay/100 slow-600.test/delay/300"},
    {"turn", "Chapter 3: one turn",
     "A small program on the chapter's loop. Turn 2 has all four parts: a callback, a timeout, a "
     "wait and a handler.",
     "one_turn"},
    {"waker", "Chapter 3: the waker",
     "Another thread looks up the name, while the loop sleeps. Watch how the answer gets back.",
     "mini3 slow-400.test/delay/200"},
    {"cancel", "Chapter 3: a timeout cancelled",
     "Each fetch has a handler and a timeout. Whichever ends the fetch must remove the other.",
     "mini3 --max-time 0.8 slow-50.test/delay/300 slow-100.test/delay/2000"},
    {"drift", "Chapter 4: drift",
     "This is mini.c with a timeout, tick, in place of its periodic. tick begins a round, works "
     "for "
     "70 ms, and sets its next deadline 200 ms from now. So each call is later than the last.",
     "drift --every 0.2 --count 3 web.test/up"},
    {"overrun", "Chapter 4: beats, and an overrun",
     "This is mini.c with a periodic that calls work every 200 ms. work begins a round, and then "
     "takes 270 ms the first time, and 70 ms the second.",
     "overrun --every 0.2 --count 3 web.test/up"},
    {"reload", "Chapter 5: a reload",
     "A periodic checks the program's file, which changes soon after the start. The reload waits "
     "until the round is over. Then the new program is ended with SIGTERM.",
     "mini5 --autoreload --every 5 web.test/delay/800"},
};

static void await_in_reload(const char *part, int times) {
    const char *path = temp_path("reload.json");
    WAIT_UNTIL(file_exists(path) && occurrences(file_text(path), part) >= times, part, NULL);
}

/* Changes the program's file as a build would, and ends the new program once its request is out.
 * run_in_foreground passes our SIGTERM on. */
static void *rebuild_and_stop(void *program) {
    await_in_reload("\"add readable\"", 1);
    must(utimensat(AT_FDCWD, program, NULL, 0) == 0, "utimensat");
    await_in_reload("\"add readable\"", 2);
    sleep_seconds(0.1);
    kill(getpid(), SIGTERM);
    return NULL;
}

/* Takes out what is true only of this machine. */
static const char *for_any_machine(const char *text) {
    for (const char *at; (at = strstr(text, ",\"launch\":"));) /* and the fields after it */
        text = format("%.*s%s", (int)(at - text), text, strstr(at, "}},\n"));
    text = replaced(text, format("%s/", temp_dir()), "");
    text = replaced(text, CHANGED_MINIS "/", "");
    return replaced(text, STEPPER_ROOT "/", "");
}

static const char *record(const struct lesson *lesson) {
    struct server *server = server_start();
    struct args words = words_of(lesson->command);
    char *program = format("%s", temp_path(words.items[0])); /* a copy, which may be changed */
    file_copy(bin_path(format("%s_on_library", words.items[0])), program);
    const char *recording = temp_path(format("%s.json", lesson->name));
    struct command command = {.program = program,
                              .args = words.items + 1,
                              .env = ARGS(format("IOLOOP_RECORD=%s", recording), "IOLOOP_TRACE",
                                          "IOLOOP_BACKEND",
                                          format("LOOKUP_PORT=%d", server_port(server))),
                              .preload = preload_path("fake_lookup"),
                              .is_tool = true};
    if (is_listed(words, "--autoreload"))
        pthread_detach(helper_thread_start(rebuild_and_stop, program));

    struct buffer events = {0};
    events_add_command(&events, lesson->title, lesson->about, lesson->command);
    capture_run(command, &events, false);
    expect_true(events_add_recording(&events, recording), "a recording", lesson->command);
    const char *text = for_any_machine(events_as_array(&events));
    buffer_free(&events);
    server_stop(server);
    return format("shelf.set(\"%s\", %s);\n", lesson->name, text);
}

/* turn_figure.js runs inside the page, so the figure has the page's own states and sentences. */
static void draw_turn(const char *path) {
    expect_true(browser_start(), "Chromium on PATH, to draw the figure", NULL);
    browser_open(STEPPER_ROOT "/docs/stepper/index.html", "");
    const char *script = file_text(STEPPER_ROOT "/tests/tools/stepper/turn_figure.js");
    const char *svg = browser_run(format("%s\nturnFigure()", script));
    file_write(path, svg, strlen(svg));
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3 || argv[1][0] != '/' || argv[argc - 1][0] != '/') {
        fputs("Usage: record_lessons SCRIPT [FIGURE]\nBoth must be full paths.\n", stderr);
        return 2;
    }
    must(chdir(temp_dir()) == 0, "chdir");
    const char *script = "// Made from real runs by the target `recordings`. Do not edit.\n";
    for (size_t i = 0; i < COUNT_OF(lessons); i++)
        script = format("%s%s", script, record(&lessons[i]));
    file_write(argv[1], script, strlen(script));
    if (argc == 3)
        draw_turn(argv[2]);
    return EXIT_SUCCESS;
}
