/* The parts for step 1, and the list of all the capstone's parts. */
#include "check_rig.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int bind_to(uint32_t host, int port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(host)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0, "setsockopt");
    return bind(fd, (struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

static void listens(void) {
    start_relay(NO_TIMES, PLAINLY);
    expect_true(bind_to(INADDR_LOOPBACK + 1, rig.probe->port) >= 0 || errno != EADDRINUSE,
                "it to listen on 127.0.0.1 only", "it binds to INADDR_ANY, not INADDR_LOOPBACK");
    await_sleep("it polls in a loop of its own, and does not wait in ioloop_start");
    process_signal(rig.relay, SIGSTOP);
    for (int i = 0; i < 100; i++)
        dial("it has not called listen, or asks for too short a queue");
    expect_common_rules();
    process_stop(rig.relay, SIGKILL);
}

static void expect_refusal(struct setup setup, int code, const char *cause) {
    spawn_relay(setup);
    WAIT_UNTIL(!process_is_running(rig.relay) || rig.probe->runs > 0, "it to exit", cause);
    if (rig.relay->running && rig.probe->faults.failures > 0) { /* it never made that call */
        end_relay();
        return;
    }
    expect_true(rig.probe->runs == 0, "it to exit, and not to start the loop", cause);
    expect_exit(rig.relay, code,
                rig.relay->signal ? cause : "step 1 gives each kind of error its own exit code");
    expect_true(count_errors() > 0, "a line on standard error that starts with \"relay: \"",
                "the message is missing, or goes to standard output");
    expect_common_rules();
}

/* On Linux, our socket keeps the port from everyone but a relay that sets SO_REUSEADDR. */
static void given_port(void) {
    int holder, port;
    do { /* a port whose two bytes are equal would hide a missing htons or ntohs */
        holder = bind_to(INADDR_LOOPBACK, 0);
        port = net_port(holder);
    } while (port / 256 == port % 256);
#ifndef __linux__
    close(holder);
#endif
    const char *const *args = ARGS(format("0%d", port), SETTINGS);
    expect_case("the PORT %s, which can be bound only with SO_REUSEADDR", args[0]);
    start_relay(NO_TIMES, (struct setup){.args = args});
    expect_number("the port", rig.probe->port, port,
                  "PORT is not used, or is read as octal, or htons or ntohs is missing");
    expect_case("a port on which another relay is listening");
    struct process *first = rig.relay;
    expect_refusal((struct setup){.args = args}, 1, "the result of bind is not checked");
    process_stop(first, SIGKILL);
    for (const char *const *call = ARGS("socket", "bind", "listen"); *call; call++) {
        expect_case("%s fails", *call);
        struct setup setup = {.faults = {.failures = 1, .error = EACCES}};
        snprintf(setup.faults.call, sizeof setup.faults.call, "%s", *call);
        setup.args = strcmp(*call, "bind") == 0 ? ARGS("65535", SETTINGS) : NULL;
        expect_refusal(setup, 1, "the result of that call is not checked");
    }
}

static void command_line(void) {
    const char *const *const cases[] = {ARGS(NULL),
                                        ARGS("0"),
                                        ARGS("0", SETTINGS, "more"),
                                        ARGS("65536", SETTINGS),
                                        ARGS("-1", SETTINGS),
                                        ARGS("0x", SETTINGS),
                                        ARGS("+0", SETTINGS),
                                        ARGS(" 0", SETTINGS),
                                        ARGS("4294967296", SETTINGS),
                                        ARGS("", SETTINGS)};
    save_settings(settings_text(net_closed_port(), NO_TIMES));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("%s", command_as_typed((struct command){.program = "relay", .args = cases[i]}));
        expect_refusal((struct setup){.args = cases[i]}, 2,
                       "argc or PORT is not checked fully, or PORT overflows");
    }
}

static void good_settings(void) {
    const char *const cases[] = {
        "drain_ms 86400000\nstats_ms 86400000\nidle_ms 86400000\nupstream 65535",
        "# upstream 2 3\n\n \t\n\t upstream \t 1 \n  #note\nidle_ms 09\nstats_ms 0\ndrain_ms 0\n",
        "upstream 80\r\n\r\nidle_ms 0\r\nstats_ms 0\r\ndrain_ms 0\r\n",
        format("upstream %s80\nidle_ms\r0\nstats_ms%s0\ndrain_ms 0\n", repeated("0", 189),
               repeated(" ", 191)),
        format("%s%s", repeated(format("#%s\n", repeated("x", 199)), 400),
               settings_text(80, NO_TIMES))};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("the settings %s", escaped(cases[i], strnlen(cases[i], 450)));
        save_settings(cases[i]);
        launch_relay(PLAINLY);
        end_relay();
    }
}

static void expect_bad_settings(const char *cause) {
    expect_refusal(PLAINLY, 2, cause);
    expect_contains("the message", rig.relay->err.data, SETTINGS, "it does not name the file");
}

static void expect_edit_refused(const char *from, const char *to, const char *cause) {
    const char *text = replaced(settings_text(80, NO_TIMES), from, to);
    expect_case("the settings %s", escaped(text, strlen(text)));
    save_settings(text);
    expect_bad_settings(cause);
}

static void bad_settings(void) {
    static const struct {
        const char *from, *to, *cause;
    } edits[] = {
        {"idle_ms 0", "stats_ms 0", "it counts four lines, and not four different names"},
        {"80\n", "80 ", "two settings may not share a line; fscanf does not see lines"},
        {"idle_ms 0", "idle_ms\n0", "a setting may not take two lines; fscanf does not see lines"},
        {"idle_ms", "idle", "only the start of the name is compared"},
        {"idle_ms 0", "idle_ms0", "a space in a sscanf format also matches no space at all"},
        {"80", "80#web", "a # inside a word is taken for the start of a comment"},
        {"80", "18446744073709551696", "the number overflows before it is checked"},
        {"drain_ms 0", "drain_ms -0", "strtol and sscanf accept a sign, and the task does not"},
        {"drain_ms 0", "drain_ms 0\ncolour 1", "an unknown name is skipped"},
        {"idle_ms", "idle_msec", "only the start of the name is compared"},
        {"80", "0", "the upstream's port may not be 0"},
        {"80", "65536", "the upstream's port may not be over 65535"},
        {"80", "070000", "a number with a leading 0 is read as octal"},
        {"80", "4294967376", "the number is cut down to an int before it is checked"},
        {"upstream", "Upstream", "names are compared without regard to case"},
        {"80", "0x50", "strtol with base 0 accepts hexadecimal"},
        {"80", "80x", "what follows the digits is not checked"},
        {"80", "80 81", "a third word is not noticed"},
        {"80", "80 # web", "a # after the first word is taken for the start of a comment"},
        {"idle_ms 0", "idle_ms", "a missing value is not noticed"},
        {"idle_ms 0", "idle_ms +5", "strtol and sscanf accept a sign, and the task does not"},
    };
    expect_case("a file that does not exist");
    expect_bad_settings("the result of fopen is not checked");
    const char *const lines[] = {"upstream 80\n", "idle_ms 0\n", "stats_ms 0\n", "drain_ms 0\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        expect_edit_refused(lines[i], "", "a missing setting is not noticed");
        expect_edit_refused(lines[i], repeated(lines[i], 2), "a repeated setting is not noticed");
        expect_edit_refused(lines[i], replaced(lines[i], "0", "86400001"),
                            "a number is over its limit");
    }
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        expect_edit_refused(edits[i].from, edits[i].to, edits[i].cause);
}

/* Each wait of the rig has a limit of its own, so this one can suit the busiest machine. */
#define STEP(number) .step = (number), .seconds = 600

const struct part parts[] = {
    {"listens", listens, 3, "it listens on a free port of 127.0.0.1, and says which", STEP(1)},
    {"given-port", given_port, 1, "it takes the port that it is given, or exits with 1", STEP(1)},
    {"command-line", command_line, 1, "a wrong command line is refused", STEP(1)},
    {"good-settings", good_settings, 2, "every form of good settings is accepted", STEP(1)},
    {"bad-settings", bad_settings, 3, "bad settings are refused", STEP(1)},

    {"both-ways", both_ways, 7, "any bytes pass both ways, whichever side speaks first", STEP(2)},
    {"many", many, 4, "300 connections work at once", STEP(2)},
    {"slow-connect", slow_connect, 3, "a pending connect holds up nobody else", STEP(2)},
    {"only-the-loop", only_the_loop, 1, "no path sleeps, or starts a thread", STEP(2),
     .no_sanitizer = true},

    {"short-sends", short_sends, 5, "short sends, EAGAIN and EINTR lose no byte", STEP(3)},
    {"back-pressure", back_pressure, 6, "a slow reader slows only its own sender", STEP(3)},
    {"flat-memory", flat_memory, 4, "memory does not grow with the bytes", STEP(3),
     .no_sanitizer = true},

    {"half-close", half_closes, 5, "one direction ends, and the other goes on", STEP(4)},
    {"end-comes-last", end_comes_last, 4, "the end comes after every byte", STEP(4)},
    {"early-end", early_end, 1, "a client may end while the connect is pending", STEP(4)},
    {"closes", closes, 3, "finished connections are closed, and the others go on", STEP(4)},

    {"refused", refused, 2, "a refused connect is reported, and resets the client", STEP(5)},
    {"resets", resets, 3, "a reset on one side becomes a reset on the other", STEP(5)},
    {"peer-has-gone", peer_has_gone, 2, "a send to a peer that has gone harms no other", STEP(5)},
    {"failed-calls", failed_calls, 2, "any failed send, recv or shutdown is an abort", STEP(5)},
    {"no-descriptors", no_descriptors, 2, "it survives running out of descriptors", STEP(5)},
    {"back-ends", back_ends, 1, "ends and failures work on select and on poll", STEP(5)},

    {"idle", idle, 3, "a silent connection is aborted, neither early nor late", STEP(6)},
    {"idle-states", idle_states, 2, "the time runs in every state of a connection", STEP(6)},
    {"busy", busy, 3, "bytes in either direction keep their own connection open", STEP(6)},

    {"stats", stats, 3, "the four numbers are right", STEP(7)},
    {"stats-beat", stats_beat, 2, "there is a line every stats_ms, and none for 0", STEP(7)},
    {"large-counts", large_counts, 1, "the counters do not overflow", STEP(7),
     .no_sanitizer = true},

    {"stops", stops, 3, "SIGINT and SIGTERM give a last line and exit code 0", STEP(8)},
    {"stops-when-busy", stops_when_busy, 2, "open connections are aborted and freed", STEP(8)},
    {"frees", frees, 1, "no failure has leaked memory", STEP(8)},

    {"reloads", reloads, 3, "reloads refuse no client, and bring in the new settings", STEP(9)},
    {"drains", drains, 3, "open connections finish, and new clients wait", STEP(9)},
    {"drains-when-full", drains_when_full, 1, "new clients also wait if descriptors had run out",
     STEP(9)},
    {"drain-limit", drain_limit, 2, "the drain lasts for drain_ms at most", STEP(9)},
    {"called-off", called_off, 1, "it carries on when a reload is called off", STEP(9)},
    {"bad-edit", bad_edit, 3, "a bad edit leaves the last good settings in use", STEP(9)},
    {"stops-while-draining", stops_while_draining, 1, "Ctrl-C wins over a reload", STEP(9)},
    {"new-program", new_program, 1, "a new executable is started too", STEP(9)},
    {0},
};
