/* The capstone's parts, in the order of README.md's steps. A clock is used only to show that
 * something came too early, which a busy machine cannot cause. */
#include "check_rig.h"

#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_TIMES ((struct times){0})
#define PLAINLY ((struct command){0})
#define UNKINDLY ((struct command){.preload = UNKIND_SOCKETS})
#define NOT_SERVED "the listener has no handler, or the relay waits for a byte before it connects"
#define ALWAYS_WRITABLE                                                                            \
    "it asks for WRITE with nothing to send, and a socket is nearly always writable"
#define NOT_COPIED "one direction is not watched, or a call blocks the loop"

static struct command on_backend(const char *name) {
    struct args env = {0};
    args_add(&env, format("IOLOOP_BACKEND=%s", name));
    return (struct command){.env = env.items};
}

static void open_links(struct link *links, size_t count) {
    for (size_t i = 0; i < count; i++)
        links[i] =
            open_link(NOT_SERVED ", or an old socket was closed with its handler still added");
    transfer(links, count, 10, 20, NOT_COPIED);
}

/* ---- Step 1: start up ---- */

static int bind_to(uint32_t host, int port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(host)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0, "setsockopt");
    return bind(fd, (struct sockaddr *)&address, sizeof address) == 0 ? fd : -1;
}

static void listens(void) {
    start_relay(NO_TIMES, PLAINLY);
    expect_true(bind_to(INADDR_LOOPBACK + 1, rig.port) >= 0 || errno != EADDRINUSE,
                "it to listen on 127.0.0.1 only", "it binds to INADDR_ANY, not INADDR_LOOPBACK");
    await_sleep("it polls in a loop of its own, and does not wait in ioloop_start");
    process_signal(rig.relay, SIGSTOP);
    for (int i = 0; i < 100; i++)
        dial(i == 0 ? "it prints the wrong port (ntohs?), or has not called listen"
                    : "the queue that listen was asked for is too short");
    process_stop(rig.relay, SIGKILL);
}

static void expect_refusal(const char *const *args, int code, const char *cause) {
    rig.relay = process_start(
        (struct command){.program = learner_program(), .args = args, .cwd = temp_dir()});
    WAIT_UNTIL(!process_is_running(rig.relay) || strstr(rig.relay->out.data, LISTENING),
               "it to exit", cause);
    expect_lacks("standard output", rig.relay->out.data, LISTENING, cause);
    expect_exit(rig.relay, code,
                rig.relay->signal ? cause : "step 1 gives each kind of error its own exit code");
    expect_true(count_errors() > 0, "a line on standard error that starts with \"relay: \"",
                "the message is missing, or goes to standard output");
    expect_only_named_lines();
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
    start_relay(NO_TIMES, (struct command){.args = args});
    expect_number("the port", rig.port, port,
                  "PORT is not used, or is read as octal, or htons or ntohs is missing");
    expect_case("a port on which another relay is listening");
    struct process *first = rig.relay;
    expect_refusal(args, 1, "the result of bind is not checked");
    process_stop(first, SIGKILL);
}

static void command_line(void) {
    const char *const *const cases[] = {NULL,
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
        expect_refusal(cases[i], 2, "argc or PORT is not checked fully, or PORT overflows");
    }
}

static void good_settings(void) {
    const char *const cases[] = {
        "drain_ms 86400000\nstats_ms 86400000\nidle_ms 86400000\nupstream 65535",
        "# upstream 2 or 3\n\n \t\n\t upstream \t 1 \n  #note\nidle_ms 09\nstats_ms 0\ndrain_ms "
        "0\n",
        "upstream 80\r\n\r\nidle_ms 0\r\nstats_ms 0\r\ndrain_ms 0\r\n",
        format("#%s\n%s", repeated("x", 199), settings_text(80, NO_TIMES))};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("the settings %s", escaped(cases[i], strlen(cases[i])));
        save_settings(cases[i]);
        launch_relay(PLAINLY);
        end_relay();
    }
}

static void expect_bad_settings(const char *cause) {
    expect_refusal(ARGS("0", SETTINGS), 2, cause);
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

/* ---- Step 2: copy both ways ---- */

static void both_ways(void) {
    start_relay(NO_TIMES, PLAINLY);
    struct link links[] = {open_link(NOT_SERVED), open_link("it serves one client at a time")};
    await_sleep(ALWAYS_WRITABLE);
    expect_true(!net_readable(links[0].fd[CLIENT], 0), "a silent connection to stay open",
                "EAGAIN is taken for a failure, or (from step 6) idle_ms 0 for no time at all");
    transfer(&links[0], 1, 0, 1, "it reads the upstream only after the client has sent something");
    transfer(&links[1], 1, 1, 0, NOT_COPIED);
    transfer(links, 2, 3000, 0, "it stops at a NUL byte, or waits for a reply before it reads on");
    transfer(links, 2, 0, 3000, "it stops at a NUL byte, or waits for the client to speak again");
    transfer(links, 2, 5000, 7000, NOT_COPIED);
    await_sleep(ALWAYS_WRITABLE);
    end_relay();
}

static void many(void) {
    static struct link links[300];
    const char *cause = "there is a fixed limit, or the table of connections moved in a realloc";
    start_relay(NO_TIMES, PLAINLY);
    for (size_t i = 0; i < COUNT_OF(links); i++)
        links[i] = open_link(cause);
    transfer(links, COUNT_OF(links), 700, 900, cause);
    if (!SANITIZED) /* TSan has a thread of its own */
        expect_true(proc_status(rig.relay->pid, "Threads") <= 1, "it to have one thread",
                    "it gives connections to threads, and not to the loop");
    end_relay();
}

static void slow_connect(void) {
    struct link links[2];
    start_relay(NO_TIMES, PLAINLY);
    open_links(links, 2);
    block_upstream();
    dial(NOT_SERVED);
    net_send_text(dial(NOT_SERVED), "early");
    await_sleep("during a connect, it asks for an event that it cannot use yet, on either socket");
    transfer(links, 2, 10, 10, "connect blocks: make the socket non-blocking before the call");
    end_relay();
}

/* ---- Step 3: slow readers ---- */

static void short_sends(void) {
    struct link links[2];
    start_relay(NO_TIMES, UNKINDLY);
    const char *cause = "the rest of a short send is dropped, or EAGAIN or EINTR is not retried";
    links[0] = open_link(cause);
    links[1] = open_link(cause);
    for (size_t size = 1; size < MIB; size *= 8)
        transfer(links, 2, size + 2, size, cause);
    end_relay();
}

static void back_pressure(void) {
    const char *cause = "a full socket blocks the loop: is the accepted socket non-blocking too?";
    struct link links[3];
    start_relay(NO_TIMES, PLAINLY);
    open_links(links, 3);
    for (int round = 0; round < 8; round++) { /* the kernel's buffers may grow after a fill */
        enum side from = (enum side)(round % 2);
        fill(&links[from], from);
        talk(&links[2], cause);
        struct link late = open_link("it stops accepting while a direction is full");
        talk(&late, cause);
        struct link back = links[from]; /* a view of it with nothing owed in the full direction */
        back.arrived[from] = back.sent[from];
        transfer(&back, 1, from == CLIENT ? 0 : 999, from == CLIENT ? 999 : 0,
                 "one full direction stops the other direction too");
        links[from].sent[other(from)] = links[from].arrived[other(from)] = back.sent[other(from)];
    }
    transfer(links, 3, 1000, 1000, "it does not wait for WRITE, or never starts to read again");
    await_sleep("it still asks for WRITE after the buffer is empty");
    end_relay();
}

static void flat_memory(void) {
    enum { DIRECTIONS = 4, SLACK_MIB = 4 };
    struct link links[2];
    start_relay(NO_TIMES, PLAINLY);
    long before = proc_status(rig.relay->pid, "VmHWM");
    if (before < 0 || SANITIZED || valgrind_is_on())
        skip("memory is measured only with /proc, and without a sanitizer or Valgrind");
    open_links(links, 2);
    for (int i = 0; i < DIRECTIONS; i++)
        fill(&links[i / 2], (enum side)(i % 2));
    transfer(links, 2, (size_t)4 * MIB, (size_t)4 * MIB, "it stalls when both directions are full");
    expect_between("the growth of its memory, in KiB, for two connections",
                   proc_status(rig.relay->pid, "VmHWM") - before, -MIB,
                   (long)(DIRECTIONS + SLACK_MIB) * KIB,
                   "a buffer holds over 1 MiB, or bytes that were sent are still kept");
    end_relay();
}

/* ---- Step 4: half-close ---- */

static void expect_half_closes(void) {
    struct link links[2];
    open_links(links, 2);
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        half_close(&links[side], side);
        expect_end(links[side].fd[other(side)], other(side), "shutdown is not called for it");
    }
    await_sleep("it still asks for READ after recv returned 0, so the handler runs in every turn");
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        transfer(&links[side], 1, side == CLIENT ? 0 : 200000, side == CLIENT ? 200000 : 0,
                 "the end of one direction ends the other too");
        half_close(&links[side], other(side));
        expect_end(links[side].fd[side], side,
                   "the second end is not passed on, or IOLOOP_ERROR is taken for a failure");
    }
}

static void half_closes(void) {
    start_relay(NO_TIMES, PLAINLY);
    expect_half_closes();
    end_relay();
}

static void expect_bytes_then_ends(struct link *link) {
    transfer(
        link, 1, 0, 0,
        "it calls shutdown or close while bytes are still in a buffer, perhaps at IOLOOP_ERROR");
    for (enum side side = CLIENT; side <= UPSTREAM; side++)
        expect_end(link->fd[side], side, "an end that had to wait for the buffer is forgotten");
}

static void end_comes_last(void) {
    start_relay(NO_TIMES, UNKINDLY);
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        struct link link = open_link(NOT_SERVED);
        fill(&link, side);
        push(&link, other(side), 30000);
        half_close(&link, side);
        half_close(&link, other(side));
        expect_bytes_then_ends(&link);
    }
    /* A relay that is running may send all the bytes before their end comes. A stopped one finds
     * both at once. About half of the time, a send then fails and it reads the end first. */
    for (int i = 0; i < 20; i++) {
        struct link link = open_link(NOT_SERVED);
        process_signal(rig.relay, SIGSTOP);
        for (enum side side = CLIENT; side <= UPSTREAM; side++) {
            push(&link, side, 30000);
            half_close(&link, side);
        }
        process_signal(rig.relay, SIGCONT);
        expect_bytes_then_ends(&link);
    }
    end_relay();
}

static void early_end(void) {
    const char *cause =
        "while the connect is pending, it calls shutdown, or loses the client's bytes or its end";
    start_relay(NO_TIMES, PLAINLY);
    block_upstream();
    int clients[] = {dial(NOT_SERVED), dial(NOT_SERVED)};
    net_send_text(clients[1], "x");
    shutdown(clients[0], SHUT_WR);
    shutdown(clients[1], SHUT_WR);
    await_sleep("it keeps reading a client that has ended, while the connect is pending");
    struct link flood = link_of(dial(NOT_SERVED), -1);
    fill(&flood, CLIENT);
    unblock_upstream();
    long received = 0;
    for (int i = 0; i < 3; i++) { /* the connects finish in any order */
        int fd = accept_upstream(cause);
        AWAIT(net_readable(fd, 0.01), "a byte or the end of the stream at the upstream", cause);
        char first = 0; /* the flood does not begin with an x */
        if (flood.fd[UPSTREAM] < 0 && recv(fd, &first, 1, MSG_PEEK) == 1 && first != 'x') {
            flood.fd[UPSTREAM] = fd;
            transfer(&flood, 1, 0, 0, cause);
            continue;
        }
        received += recv(fd, &(char){0}, 1, 0);
        expect_end(fd, UPSTREAM, cause);
    }
    expect_number("the number of bytes that reached the upstream", received, 1, cause);
    end_relay();
}

/* `before` was counted with a connection open, so a relay may keep a spare descriptor or two. */
static void await_descriptors(long before, const char *cause) {
    double limit = seconds_now() + scaled(PATIENCE);
    for (long count; (count = count_descriptors(rig.relay->pid)) > before;)
        keep_waiting_with(limit, format("the relay to have at most %ld open descriptors", before),
                          format("%ld", count), cause);
}

static long count_with_one_link(void) {
    struct link link;
    open_links(&link, 1);
    long count = count_descriptors(rig.relay->pid);
    close_link(&link);
    return count;
}

static void closes(void) {
    struct link links[10];
    start_relay(NO_TIMES, PLAINLY);
    long before = count_with_one_link();
    open_links(links, COUNT_OF(links));
    for (size_t i = 0; i < 40; i++) {
        struct link *link = &links[i * 7 % COUNT_OF(links)];
        close_link_from(link, (enum side)(i % 2));
        *link = open_link("a socket is closed before its handler is removed");
        transfer(links, COUNT_OF(links), 5, 5, "closing one connection disturbs another");
    }
    process_signal(rig.relay, SIGSTOP); /* so that it learns of both ends in one turn */
    for (size_t i = 0; i < 2 * COUNT_OF(links); i++)
        half_close(&links[i / 2], (enum side)(i % 2));
    process_signal(rig.relay, SIGCONT);
    for (size_t i = 0; i < 2 * COUNT_OF(links); i++)
        expect_end(links[i / 2].fd[i % 2], (enum side)(i % 2),
                   "when both ends come at once, one is not passed on");
    await_descriptors(before, "shutdown does not free a descriptor; only close does. Either "
                              "side may be the last to end");
    end_relay();
}

/* ---- Step 5: failures ---- */

static void expect_failed_connects_handled(struct command command) {
    save_settings(settings_text(net_closed_port(), NO_TIMES));
    launch_relay(command);
    long before = count_descriptors(rig.relay->pid);
    for (int i = 1; i <= 10; i++) {
        expect_reset(dial(NOT_SERVED), CLIENT,
                     "the result of connect or SO_ERROR is not read, or the client is left open");
        AWAIT(count_errors() >= i,
              "a line \"relay: ...\" on standard error for each failed connect",
              "a failed connect is not reported");
    }
    await_descriptors(before + 4, "a failed connect leaves a socket open");
    expect_only_named_lines();
    end_relay();
}

/* Has a connect fail. A connection must be open, which keeps the port from other programs. */
static void lose_upstream(void) {
    close(rig.upstream);
    expect_reset(dial(NOT_SERVED), CLIENT, "a failed connect is ignored");
}

static void refused(void) {
    expect_failed_connects_handled(PLAINLY);
    expect_case("connect itself fails, and not with EINPROGRESS");
    expect_failed_connects_handled((struct command){.preload = REFUSED_CONNECT});

    expect_case("a connect fails while another connection is open");
    struct link link;
    start_relay(NO_TIMES, PLAINLY);
    open_links(&link, 1);
    lose_upstream();
    talk(&link, "the failure of one connection ends another");
    end_relay();
}

static void expect_resets_passed_on(void) {
    struct link links[9];
    long before = count_with_one_link();
    open_links(links, COUNT_OF(links));
    for (int i = 0; i < 4; i++) {
        enum side side = (enum side)(i % 2);
        if (i >= 2)
            fill(&links[i], other(side));
        net_reset(links[i].fd[side]);
        expect_reset(links[i].fd[other(side)], other(side), "a failed recv or send is ignored");
    }
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        struct link *link = &links[7 + side];
        half_close(link, side);
        expect_end(link->fd[other(side)], other(side), "the end is not passed on");
        net_reset(link->fd[other(side)]);
        expect_reset(link->fd[side], side, "a failure after a half-close is ignored");
    }
    process_signal(rig.relay, SIGSTOP); /* so that it learns of all these in one turn */
    for (int i = 4; i < 6; i++) {
        net_reset(links[i].fd[CLIENT]);
        net_reset(links[i].fd[UPSTREAM]);
    }
    process_signal(rig.relay, SIGCONT);
    talk(&links[6], "the failure of one connection ends another");
    close_link(&links[6]);
    await_descriptors(before, "an abort closes only one of the two sockets");
}

static void resets(void) {
    start_relay(NO_TIMES, PLAINLY);
    expect_resets_passed_on();
    expect_only_named_lines();
    end_relay();
}

/* `from` has sent one byte, or its end if `size` is 0. That may get through, because a relay may
 * use a call that has no stand-in. Returns whether it did. */
static bool expect_abort_unless_passed_on(struct link *link, enum side from, ssize_t size,
                                          const char *cause) {
    int sender = link->fd[from], receiver = link->fd[other(from)];
    AWAIT(net_readable(sender, 0) || net_readable(receiver, 0.01), "an abort", cause);
    if (!net_readable(sender, 0) && recv(receiver, &(char){0}, 1, 0) == size)
        return true;
    expect_reset(sender, from, "only one of the two sockets is closed");
    return false;
}

/* With real sockets, a close after a failed send often gives a reset by itself, because bytes are
 * still unread. Here none are, so only an abort gives one. */
static void expect_failed_sends_to_abort(void) {
    for (int i = 0; i < 4; i++) {
        enum side from = (enum side)(i % 2);
        expect_case("a send to %s fails %s", name_of(other(from)),
                    i < 2 ? "at once" : "after an EAGAIN");
        struct link link = open_link(NOT_SERVED);
        net_send_text(link.fd[from], i < 2 ? "N" : "L");
        expect_abort_unless_passed_on(&link, from, 1, "a failed send is ignored");
    }
}

static void expect_failed_shutdowns_to_abort(void) {
    for (enum side from = CLIENT; from <= UPSTREAM; from++) {
        expect_case("the shutdown of the socket to %s fails", name_of(other(from)));
        struct link link = open_link(NOT_SERVED);
        half_close(&link, from);
        if (expect_abort_unless_passed_on(&link, from, 0, "a failed shutdown is ignored"))
            transfer(&link, 1, from == UPSTREAM, from == CLIENT,
                     "after a failed shutdown, it closes without SO_LINGER");
    }
}

static void peer_has_gone(void) {
    struct link links[3];
    start_relay(NO_TIMES, PLAINLY);
    long before = count_with_one_link();
    open_links(links, COUNT_OF(links));
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        close(links[side].fd[side]);
        expect_end(links[side].fd[other(side)], other(side), "the end is not passed on");
        AWAIT(push(&links[side], other(side), 100) < 0, "a reset for the side that still sends",
              "a failed send is ignored");
    }
    talk(&links[2], "the failure of one connection ends another");
    close_link(&links[2]);
    await_descriptors(before, "a failed send leaves a socket open");
    end_relay();

    start_relay(NO_TIMES, (struct command){.preload = FAILING_CALLS});
    expect_failed_sends_to_abort();
    expect_failed_shutdowns_to_abort();
    end_relay();
}

/* The upstream greets each client. One that has had its answer leaves, which frees descriptors. */
static void expect_served_or_reset(int *clients, size_t count, const char *cause) {
    const char *expected = "each waiting client to be served or reset, once descriptors are free";
    double limit = seconds_now() + scaled(PATIENCE);
    for (size_t waiting = count; waiting > 0;) {
        keep_waiting(limit, expected, cause);
        while (net_readable(rig.upstream, 0))
            net_send_text(accept_upstream(NULL), "x");
        for (size_t i = waiting; i-- > 0;) {
            if (clients[i] >= 0 && !net_readable(clients[i], 0))
                continue;
            /* Valgrind imitates the limit: it lets accept succeed, and then closes the socket. */
            if (recv(clients[i], &(char){0}, 1, 0) == 0 && !valgrind_is_on())
                expect_failed(expected, "an ordinary end of the stream",
                              "a client that cannot be served is closed without SO_LINGER");
            net_reset(clients[i]);
            clients[i] = clients[--waiting];
            limit = seconds_now() + scaled(PATIENCE);
        }
    }
}

/* A new client may still be reset, until the relay has seen the earlier ones leave. */
static void expect_service_again(void) {
    const char *cause = "it stopped watching the listener, and never began again";
    int client = -1;
    char byte = 0;
    for (double limit = seconds_now() + scaled(PATIENCE); byte != 'x';) {
        if (client < 0 || net_readable(client, 0)) {
            close(client);
            client = dial(cause);
            net_send_text(client, "x");
        }
        if (!net_readable(rig.upstream, 0.001)) {
            keep_waiting(limit, "a new client to be served once descriptors are free", cause);
            continue;
        }
        int fd = accept_upstream(cause);
        AWAIT(net_readable(fd, 0.01), "a byte or a reset at the upstream", "a reset is ignored");
        if (recv(fd, &byte, 1, 0) < 1)
            close(fd);
    }
}

/* With one limit it is accept that fails, and with the other it is socket. */
static void with_few_descriptors(void (*test)(struct command limited)) {
    for (long limit = 24; limit <= 25; limit++) {
        expect_case("with at most %ld descriptors", limit);
        test((struct command){.max_descriptors = limit});
    }
}

static void expect_crowd_survived(struct command limited) {
    struct link links[2];
    int crowd[16];
    start_relay(NO_TIMES, limited);
    open_links(links, 2);
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = dial("it closes the listener, or exits, when it has no descriptor");
    await_sleep("accept fails and the listener stays readable; stop watching it for a moment");
    transfer(links, 2, 10, 10, "running out of descriptors harms the open connections");
    expect_served_or_reset(
        crowd, COUNT_OF(crowd),
        "it never watches the listener again, or forgets a client when socket fails");
    expect_service_again();
    end_relay();
}

static void no_descriptors(void) {
    with_few_descriptors(expect_crowd_survived);
}

static void back_ends(void) {
    for (const char *const *name = ARGS("select", "poll"); *name; name++) {
        expect_case("IOLOOP_BACKEND=%s", *name);
        start_relay(NO_TIMES, on_backend(*name));
        expect_half_closes();
        expect_resets_passed_on();
        end_relay();
        expect_failed_connects_handled(on_backend(*name));
    }
}

/* ---- Step 6: idle connections ---- */

enum { IDLE_MS = 150 };

/* `since` was read before the event from which the relay counts. */
static void expect_not_early(double since, int milliseconds, const char *cause) {
    int passed = (int)((seconds_now() - since) * 1000) + 1;
    if (passed < milliseconds)
        expect_failed(format("no abort for %d ms", milliseconds), format("one after %d ms", passed),
                      cause);
}

static void expect_silence_aborted(void) {
    const char *cause = "idle_ms is taken for seconds, or no timeout is set until the first byte";
    start_relay((struct times){.idle_ms = IDLE_MS}, PLAINLY);
    int quitter = dial(NOT_SERVED); /* its timeout, if left behind, is due before the others */
    net_reset(accept_upstream(NOT_SERVED));
    expect_reset(quitter, CLIENT, "a reset is ignored");
    int finished = dial(NOT_SERVED); /* and so is this one's, which ends in the orderly way */
    close(accept_upstream(NOT_SERVED));
    close(finished);
    double since = seconds_now();
    int silent = dial(NOT_SERVED), upstream = accept_upstream(NOT_SERVED), ended = dial(NOT_SERVED);
    shutdown(ended, SHUT_WR);
    accept_upstream(NOT_SERVED);
    sleep_seconds((double)IDLE_MS / 3000);
    double late_since = seconds_now();
    dial(NOT_SERVED);
    int late = accept_upstream(NOT_SERVED);
    shutdown(late, SHUT_WR);
    expect_reset(silent, CLIENT, cause);
    expect_not_early(since, IDLE_MS, "idle_ms is in milliseconds, and the loop counts nanoseconds");
    expect_reset(upstream, UPSTREAM, "only the client's socket is closed");
    expect_reset(ended, CLIENT, "the timeout is removed at a half-close");
    expect_reset(late, UPSTREAM, "the timeout is removed at the upstream's half-close");
    expect_not_early(late_since, IDLE_MS, "each connection must have its own time");
    expect_only_named_lines();
    end_relay();
}

/* Sends all that the relay takes: up on the first link, and down on the second. Returns how many of
 * the two have been reset. */
static int flood_both(struct link *links) {
    int count = 0;
    for (enum side from = CLIENT; from <= UPSTREAM; from++) {
        long size = 1;
        while (size > 0 && links[from].sent[from] < FLOOD_SIZE)
            size = push(&links[from], from, MIB);
        count += size < 0;
    }
    return count;
}

static void expect_stall_aborted(void) {
    expect_case("one side sends, and the other never reads");
    start_relay((struct times){.idle_ms = IDLE_MS}, PLAINLY);
    struct link links[2];
    for (enum side from = CLIENT; from <= UPSTREAM; from++) {
        int client = dial(NOT_SERVED);
        links[from] = link_of(client, accept_upstream(NOT_SERVED));
    }
    AWAIT(flood_both(links) == 2, "a connection that is stuck to be aborted",
          "bytes that wait in a buffer do not pass, so the time must still run");
    end_relay();
}

/* Returns whether a byte got through. If not, the connection is over. */
static bool pass_byte(struct link *link, enum side from) {
    int fd = link->fd[other(from)];
    push(link, from, 1);
    AWAIT(net_readable(fd, 0.01), "a byte to get through", NOT_COPIED);
    return recv(fd, &(char){0}, 1, 0) == 1;
}

/* On a busy machine we may pause for too long ourselves. An abort is then right, and is allowed. */
static void busy(void) {
    const char *cause = "bytes in one direction, or in both, do not move the deadline";
    start_relay((struct times){.idle_ms = IDLE_MS}, PLAINLY);
    double began = seconds_now(), active[] = {began, began};
    struct link links[2];
    for (int i = 0; i < 2; i++) {
        int client = dial(NOT_SERVED);
        links[i] = link_of(client, accept_upstream(NOT_SERVED));
    }
    int silent = dial(NOT_SERVED);
    bool is_open[] = {true, true};
    while (seconds_now() < began + 2 * (double)IDLE_MS / 1000 ||
           (silent >= 0 && !net_readable(silent, 0))) {
        for (enum side from = CLIENT; from <= UPSTREAM; from++) {
            double now = seconds_now();
            if (is_open[from] && (is_open[from] = pass_byte(&links[from], from)))
                active[from] = now;
            else
                expect_not_early(active[from], IDLE_MS, cause);
        }
        sleep_seconds(0.01);
        keep_waiting(began + scaled(PATIENCE), "a silent connection to be aborted beside busy ones",
                     "all the connections share one timeout");
    }
    for (enum side from = CLIENT; from <= UPSTREAM; from++) {
        if (is_open[from])
            expect_reset(links[from].fd[other(from)], other(from), "bytes cancel the timeout");
        expect_not_early(active[from], IDLE_MS, cause);
    }
    end_relay();
}

static void idle(void) {
    expect_silence_aborted();
    expect_stall_aborted();
    const int values[] = {0, 4295, DAY_MS}; /* 4295 ms is just over 2^32 ns */
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        expect_case("idle_ms %d", values[i]);
        start_relay((struct times){.idle_ms = values[i]}, PLAINLY);
        double since = seconds_now();
        int client = dial(NOT_SERVED);
        if (client < 0 || net_readable(client, 0.04))
            expect_not_early(since, values[i] ? values[i] : DAY_MS,
                             "0 must mean no limit, and nanoseconds need 64 bits");
        end_relay();
    }
}

static void idle_connect(void) {
    start_relay((struct times){.idle_ms = IDLE_MS}, PLAINLY);
    block_upstream();
    long before = count_descriptors(rig.relay->pid);
    for (int i = 0; i < 6; i++)
        dial(NOT_SERVED);
    double since = seconds_now();
    expect_reset(dial(NOT_SERVED), CLIENT,
                 "the time starts when the connect has finished, and not at the accept");
    expect_not_early(since, IDLE_MS, "a pending connect is taken for a failed one");
    await_descriptors(before + 4, "an abort leaves open a socket whose connect is pending");
    end_relay();
}

/* ---- Step 7: statistics ---- */

static const char *stats_line(int open, int total, size_t up, size_t down) {
    return format("\nstats open=%d total=%d up=%zu down=%zu\n", open, total, up, down);
}

/* Returns a client that the relay has accepted. */
static int start_with_pending_connect(int drain_ms) {
    start_relay((struct times){.stats_ms = 10, .drain_ms = drain_ms}, PLAINLY);
    block_upstream();
    int client = dial(NOT_SERVED);
    await_output(stats_line(1, 1, 0, 0), 1, "a connection is open from the accept on");
    return client;
}

static void stats(void) {
    struct link links[12];
    start_relay((struct times){.stats_ms = 10}, UNKINDLY);
    await_output(stats_line(0, 0, 0, 0), 1, "the line is not flushed, or its form is wrong");
    open_links(links, COUNT_OF(links));
    transfer(links, 2, 70000, 1234, NOT_COPIED);
    await_output(stats_line(12, 12, 140120, 2708), 1,
                 "bytes are counted twice, or only at the close, or up and down are swapped");
    close_link(&links[0]);
    net_reset(links[1].fd[CLIENT]);
    half_close(&links[2], CLIENT);
    expect_end(links[2].fd[UPSTREAM], UPSTREAM, "the end is not passed on");
    close_link_from(&links[3], UPSTREAM);
    net_reset(links[4].fd[UPSTREAM]);
    half_close(&links[5], UPSTREAM);
    expect_end(links[5].fd[CLIENT], CLIENT, "the end is not passed on");
    await_output(
        stats_line(8, 12, 140120, 2708), 3,
        "an abort or a half-close is counted wrongly, or the counts start again each time");
    end_relay();

    expect_case("one client, and an upstream that refuses the connect");
    save_settings(settings_text(net_closed_port(), (struct times){.stats_ms = 10}));
    launch_relay(PLAINLY);
    expect_reset(dial(NOT_SERVED), CLIENT, "a failed connect is ignored");
    await_output(stats_line(0, 1, 0, 0), 1,
                 "a connection is counted when its connect has finished, and not at the accept");
    end_relay();

    expect_case("one client, which is aborted for being idle");
    start_relay((struct times){.idle_ms = 10, .stats_ms = 10}, PLAINLY);
    expect_reset(dial(NOT_SERVED), CLIENT, "a line of statistics counts as activity");
    await_output(stats_line(0, 1, 0, 0), 1, "an idle connection is still counted after its abort");
    end_relay();

    if (can_block_upstream()) {
        expect_case("one client, whose connect is pending");
        start_with_pending_connect(0);
        end_relay();
    }
}

static void stats_beat(void) {
    enum { STATS_MS = 60, LINES = 3 };
    double since = seconds_now();
    start_relay((struct times){.stats_ms = STATS_MS}, PLAINLY);
    await_output("\nstats ", LINES, "it prints once, or only when something has changed");
    int lines = occurrences(rig.relay->out.data, "\nstats ");
    expect_between("the number of lines so far", lines, LINES,
                   (long)((seconds_now() - since) * 1000) / STATS_MS,
                   "the interval is too short, or there is a line at the start");
    end_relay();

    expect_case("stats_ms 0");
    struct link link;
    start_relay(NO_TIMES, PLAINLY);
    open_links(&link, 1);
    close_link(&link);
    await_sleep(NULL);
    process_is_running(rig.relay);
    expect_text("standard output", rig.relay->out.data, format(LISTENING "%d\n", rig.port),
                "0 must mean no statistics, and other messages belong on standard error");
    end_relay();
}

/* ---- Step 8: Ctrl-C ---- */

static void expect_clean_stop(int number, const char *ending, const char *cause) {
    process_signal(rig.relay, number);
    for (double limit = seconds_now() + scaled(PATIENCE); process_is_running(rig.relay);)
        watchdog_tick(limit, "the relay to exit", cause);
    expect_exit(rig.relay, 0,
                rig.relay->signal ? "the signal has no handler" : "main does not return 0");
    if (!ends_with(rig.relay->out.data, ending))
        expect_failed(format("the last line to be %s", lines_of(ending).items[1]), last_line(),
                      "it is missing, or is printed before the connections are aborted");
}

static void stops(void) {
    for (int i = 0; i < 2; i++) {
        expect_case("%s", i ? "SIGTERM" : "SIGINT");
        start_relay(NO_TIMES, PLAINLY);
        expect_clean_stop(i ? SIGTERM : SIGINT, stats_line(0, 0, 0, 0),
                          "the handler sets a flag that the sleeping loop never looks at");
        expect_text("standard output", rig.relay->out.data,
                    format(LISTENING "%d%s", rig.port, stats_line(0, 0, 0, 0)),
                    "it must print one last line, and no more");
    }
}

/* A leak shows only when the relay exits by itself, so the earlier steps could not see these. */
static void expect_failures_to_leak_nothing(void) {
    const char *cause = "a connection that failed is still in its list";
    struct link link;
    expect_case("after a failed connect");
    start_relay(NO_TIMES, PLAINLY);
    open_links(&link, 1);
    lose_upstream();
    expect_clean_stop(SIGTERM, stats_line(0, 2, 10, 20), cause);

    expect_case("after an idle connection was aborted");
    start_relay((struct times){.idle_ms = 10}, PLAINLY);
    expect_reset(dial(NOT_SERVED), CLIENT, "an idle connection is not aborted");
    expect_clean_stop(SIGINT, stats_line(0, 1, 0, 0), cause);
}

static void expect_stop_in_crowd(struct command limited) {
    start_relay(NO_TIMES, limited);
    for (int i = 0; i < 16; i++)
        dial(NOT_SERVED);
    await_sleep(NULL);
    expect_clean_stop(SIGTERM, "", "it waits for a free descriptor");
    expect_contains("the last line", last_line(), "stats open=0 ",
                    "a client that could not be served is still counted as open");
}

static void stops_when_busy(void) {
    struct link links[7];
    start_relay((struct times){.idle_ms = DAY_MS, .stats_ms = DAY_MS, .drain_ms = DAY_MS}, PLAINLY);
    open_links(links, COUNT_OF(links));
    close_link(&links[1]);
    net_reset(links[3].fd[UPSTREAM]);
    expect_reset(links[3].fd[CLIENT], CLIENT, "a reset is ignored");
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        half_close(&links[5 + side], side);
        expect_end(links[5 + side].fd[other(side)], other(side), "the end is not passed on");
    }
    expect_clean_stop(SIGINT, stats_line(0, 7, 70, 140), "it waits for the connections to end");
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        for (size_t i = 0; i < 5; i += 2)
            expect_reset(links[i].fd[side], side, NULL);
        expect_reset(links[5 + side].fd[side], side, NULL);
    }
    expect_only_named_lines();

    expect_case("with bytes waiting in its buffers");
    start_relay(NO_TIMES, PLAINLY);
    open_links(links, 2);
    fill(&links[0], UPSTREAM);
    fill(&links[1], CLIENT);
    expect_clean_stop(SIGTERM, "", "it waits for its buffers to empty");

    if (can_block_upstream()) {
        expect_case("with a connect pending");
        int client = start_with_pending_connect(0);
        expect_clean_stop(SIGTERM, stats_line(0, 1, 0, 0), "it waits for the connect");
        expect_reset(client, CLIENT, NULL);
    }
    expect_failures_to_leak_nothing();
    with_few_descriptors(expect_stop_in_crowd);
}

/* ---- Step 9: reloads ---- */

#define LONG_DRAIN ((struct times){.drain_ms = DAY_MS})
#define NOT_KEPT "the listening socket is not kept across the reload"

static void change_upstream(struct times times) {
    rig.upstream = new_upstream();
    save_settings(settings_text(net_port(rig.upstream), times));
}

static void await_run(int number, const char *cause) {
    await_output(format(LISTENING "%d\n", rig.port), number, cause);
}

static void await_draining(int times) {
    await_output("draining\n", times, "the file is not watched, or the line is not flushed");
}

static void expect_no_connect(int upstream, double seconds, const char *cause) {
    if (net_readable(upstream, seconds))
        expect_failed("new clients to wait for the next run",
                      "a connect to the upstream during the drain", cause);
}

static void reloads(void) {
    start_relay(LONG_DRAIN, PLAINLY);
    long before = count_with_one_link();
    int served = 0;
    for (int run = 2; run <= 5; run++) {
        const char *line = format(LISTENING "%d\n", rig.port);
        save_settings(settings_text(net_port(rig.upstream), (struct times){0, 0, DAY_MS - run}));
        for (double limit = seconds_now() + scaled(PATIENCE);
             occurrences(rig.relay->out.data, line) < run; served++) {
            struct link link = open_link(NOT_KEPT);
            talk(&link, "the reload did not wait for an open connection");
            close_link(&link);
            keep_waiting(limit, "a reload, and the same address printed again",
                         "the file is not watched, or a hold is never released");
        }
    }
    expect_case("after four reloads and %d clients", served);
    await_descriptors(before, "each run leaves a file open, or a socket that is not close-on-exec");
    change_upstream((struct times){.stats_ms = 10});
    await_run(6, "with no connection open, nothing releases the hold");
    await_draining(5);
    await_output(stats_line(0, 0, 0, 0), 1, "the new run does not use the new stats_ms");
    struct link link;
    open_links(&link, 1);
    expect_clean_stop(SIGINT, stats_line(0, 1, 10, 20), "the new run ignores SIGINT");
}

static void expect_every_ending_counted(void) {
    expect_case("a drain after a failed connect");
    struct link link;
    start_relay(LONG_DRAIN, PLAINLY);
    open_links(&link, 1);
    lose_upstream();
    change_upstream((struct times){.idle_ms = 2 * IDLE_MS, .drain_ms = DAY_MS});
    await_draining(1);
    await_sleep(NULL);
    talk(&link, "a failed connect releases a hold that it never took");
    close_link_from(&link, UPSTREAM);
    await_run(2, "a failed connect, or a connection that the upstream ended first, keeps its hold");

    expect_case("a second drain, in which the last connection is idle");
    double since = seconds_now();
    int client = dial(NOT_KEPT);
    accept_upstream(NOT_SERVED);
    change_upstream(NO_TIMES);
    expect_reset(client, CLIENT, "the new idle_ms is not used, or not during a drain");
    expect_not_early(since, 2 * IDLE_MS, "only the first run waits for its connections");
    await_run(3, "the abort of an idle connection does not release the hold");
    expect_only_named_lines();
    end_relay();
}

static void drains(void) {
    const char *cause = "the reload does not wait for every open connection";
    struct link links[2];
    start_relay((struct times){.stats_ms = 50, .drain_ms = DAY_MS}, PLAINLY);
    open_links(links, 2);
    int old_upstream = rig.upstream;
    change_upstream(NO_TIMES);
    await_draining(1);
    int waiting[] = {dial(NOT_KEPT), dial(NOT_KEPT)};
    net_send_text(waiting[0], "x");
    net_send_text(waiting[1], "x");
    await_sleep("it still watches the listener, but does not accept");
    transfer(links, 2, 100, 100, cause);
    expect_no_connect(old_upstream, 0, "it goes on accepting while it drains");
    await_output(stats_line(2, 2, 220, 240), 1, "it stops the statistics while it drains");
    close_link(&links[0]);
    half_close(&links[1], CLIENT);
    await_sleep(NULL);
    transfer(&links[1], 1, 0, 100000, cause);
    net_reset(links[1].fd[UPSTREAM]);
    await_run(2, "the last connection ended in an abort, and that did not release the hold");
    for (int i = 0; i < 2; i++) {
        int fd = accept_upstream("the waiting clients were lost, or the old settings are in use");
        AWAIT(recv(fd, &(char){0}, 1, 0) == 1, "a waiting client's byte to arrive", NOT_COPIED);
    }
    end_relay();
    expect_every_ending_counted();
}

/* Whatever ends a pause in accepting must not end the drain's pause too. */
static void expect_crowd_to_wait(struct command limited) {
    struct link links[2];
    start_relay(LONG_DRAIN, limited);
    open_links(links, 2);
    for (int i = 0; i < 16; i++)
        dial(NOT_SERVED);
    await_sleep(NULL);
    int old_upstream = rig.upstream;
    change_upstream(NO_TIMES);
    await_draining(1);
    await_sleep(NULL);
    for (int fd; (fd = accept(old_upstream, NULL, NULL)) >= 0;)
        net_reset(fd);
    dial(NOT_KEPT);
    expect_no_connect(
        old_upstream, 0.15,
        "the code that waits for a free descriptor starts accepting during the drain");
    transfer(links, 2, 10, 10, "the reload does not wait for every open connection");
    end_relay();
}

static void drains_when_full(void) {
    with_few_descriptors(expect_crowd_to_wait);
}

static void drain_limit(void) {
    enum { DRAIN_MS = 200 };
    struct link links[2];
    start_relay((struct times){.drain_ms = DRAIN_MS}, PLAINLY);
    open_links(links, 2);
    double since = seconds_now();
    change_upstream(NO_TIMES);
    for (int run = 2; run <= 3; run++) {
        expect_case("drain_ms %d", run == 2 ? DRAIN_MS : 0);
        for (int i = 0; i < 4; i++) {
            enum side side = (enum side)(i % 2);
            expect_reset(links[i / 2].fd[side], side,
                         run == 2 ? "the drain has no limit"
                                  : "0 must mean at once, and not no limit");
            expect_not_early(since, DRAIN_MS, "drain_ms is in milliseconds");
        }
        await_run(run, "the hold is not released after the drain's limit");
        if (run == 2) {
            open_links(links, 2);
            change_upstream(NO_TIMES);
        }
    }
    end_relay();

    if (can_block_upstream()) {
        expect_case("drain_ms 20, with a connect pending");
        int client = start_with_pending_connect(20);
        change_upstream(NO_TIMES);
        AWAIT(net_readable(client, 0.01), "the client to see a reset", "the drain has no limit");
        expect_true(recv(client, &(char){0}, 1, 0) < 0, "the client to see a reset, and not an end",
                    "the reload does not wait for a connection until its connect has finished");
        await_run(2, "a connection whose connect is pending keeps its hold");
        end_relay();
    }
}

/* On a busy machine the drain may end before the file is deleted. The rest must hold even then. */
static void expect_drain_undone(struct command limited) {
    enum { DRAIN_MS = 300 };
    struct link first, second;
    int crowd[16];
    start_relay((struct times){.drain_ms = DRAIN_MS}, limited);
    open_links(&first, 1);
    double earliest_limit = seconds_now() + (double)DRAIN_MS / 1000;
    save_settings(settings_text(net_port(rig.upstream), NO_TIMES));
    await_draining(1);
    double since = seconds_now();
    must(unlink(temp_path(SETTINGS)) == 0, "unlink");
    second = open_link("it does not accept again when the reload is called off");
    if (seconds_now() < earliest_limit)
        talk(&first, "it aborts the open connections when the reload is called off");
    sleep_seconds(since + (double)DRAIN_MS / 1000 + 0.02 - seconds_now());
    talk(&second, "the drain's timeout is not removed when the reload is called off");
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = dial(NOT_KEPT);
    await_sleep(NULL);
    expect_served_or_reset(crowd, COUNT_OF(crowd),
                           "step 5's code still thinks that a drain is under way");
    net_reset(first.fd[CLIENT]);
    process_is_running(rig.relay);
    int drains = occurrences(rig.relay->out.data, "draining\n");
    int runs = occurrences(rig.relay->out.data, LISTENING);
    change_upstream(NO_TIMES);
    await_output("draining\n", drains + 1, "it still thinks that the first drain is under way");
    if (limited.max_descriptors % 2 == 0) /* once is enough, since this takes DRAIN_MS */
        expect_reset(second.fd[CLIENT], CLIENT, "a second drain in one run has no limit");
    else
        net_reset(second.fd[CLIENT]);
    await_run(runs + 1, "the hold of the reload that was called off is never released");
    expect_only_named_lines();
    end_relay();
}

static void called_off(void) {
    with_few_descriptors(expect_drain_undone);
}

#define NOT_RESTORED "the new run must fall back on the last good settings, all four of them"

static void expect_times_survive_bad_edit(void) {
    expect_case("idle_ms %d, and then a bad edit", IDLE_MS);
    start_relay((struct times){.idle_ms = IDLE_MS}, PLAINLY);
    save_settings("");
    await_run(2, NOT_RESTORED);
    expect_reset(dial(NOT_KEPT), CLIENT, NOT_RESTORED);
    end_relay();

    expect_case("drain_ms %d, and then a bad edit and a drain", DAY_MS);
    start_relay(LONG_DRAIN, PLAINLY);
    save_settings("");
    await_run(2, NOT_RESTORED);
    struct link link = open_link(NOT_RESTORED);
    change_upstream(NO_TIMES);
    await_draining(2);
    await_sleep(NULL);
    talk(&link, NOT_RESTORED);
    expect_clean_stop(SIGTERM, stats_line(0, 1, 23, 45), "the new run ignores SIGTERM");
}

static void bad_edit(void) {
    start_relay(LONG_DRAIN, PLAINLY);
    int first_port = net_port(rig.upstream);
    change_upstream((struct times){.stats_ms = 10, .drain_ms = DAY_MS});
    await_run(2, NOT_KEPT);
    const char *const edits[] = {format("%soops\n", settings_text(first_port, NO_TIMES)), ""};
    long before = 0;
    for (int i = 0; i < 3; i++) {
        int errors = count_errors();
        size_t said = rig.relay->err.size;
        save_settings(edits[i % 2]);
        await_run(3 + i, "a bad file must be watched too, and must not end the new run");
        expect_true(count_errors() > errors && strstr(rig.relay->err.data + said, SETTINGS),
                    "a line \"relay: ...\" that names the file, before the address",
                    "a bad edit is not reported");
        struct link link = open_link(NOT_RESTORED);
        transfer(&link, 1, 7, (size_t)i + 1, NOT_RESTORED);
        await_output(stats_line(1, 1, 7, (size_t)i + 1), 1, NOT_RESTORED);
        if (i == 0)
            before = count_descriptors(rig.relay->pid);
        await_descriptors(before, "a bad file is not closed, and the next run inherits it");
        close_link(&link);
    }
    change_upstream(NO_TIMES);
    await_run(6, "after a bad edit, the file is no longer watched");
    struct link link = open_link("the saved settings are used although the file is good again");
    talk(&link, NOT_COPIED);
    end_relay();
    expect_times_survive_bad_edit();
}

static void stops_while_draining(void) {
    struct link links[2];
    start_relay(LONG_DRAIN, PLAINLY);
    open_links(links, 2);
    change_upstream(NO_TIMES);
    await_draining(1);
    expect_clean_stop(SIGINT, stats_line(0, 2, 20, 40),
                      "aborting the last connection releases the hold; call autoreload_stop first");
    for (int i = 0; i < 4; i++)
        expect_reset(links[i / 2].fd[i % 2], (enum side)(i % 2), NULL);
}

static void new_program(void) {
    if (valgrind_is_on())
        skip("Valgrind would check the shell too");
    const char *program = temp_path("relay");
    file_copy(learner_program(), program);
    start_relay(NO_TIMES, (struct command){.program = program});
    const char *script = temp_file("script", "#!/bin/sh\necho \"new: $1, $2\"\nexec sleep 60\n");
    must(chmod(script, 0700) == 0 && rename(script, program) == 0, "replace the program");
    await_output("\nnew: 0, " SETTINGS "\n", 1,
                 "it does not reload by autoreload.h, or does not give it main's argv");
    end_relay();
}

#define STEP(number) .step = (number), .seconds = 40

const struct part parts[] = {
    {"listens", listens, 3, "it listens on a free port of 127.0.0.1, and says which", STEP(1)},
    {"given-port", given_port, 1, "it takes the port that it is given, or exits with 1", STEP(1)},
    {"command-line", command_line, 1, "a wrong command line is refused", STEP(1)},
    {"good-settings", good_settings, 2, "every form of good settings is accepted", STEP(1)},
    {"bad-settings", bad_settings, 3, "bad settings are refused", STEP(1)},

    {"both-ways", both_ways, 7, "any bytes pass both ways, whichever side speaks first", STEP(2)},
    {"many", many, 5, "300 connections work at once", STEP(2)},
    {"slow-connect", slow_connect, 3, "a pending connect holds up nobody else", STEP(2)},

    {"short-sends", short_sends, 5, "short sends, EAGAIN and EINTR lose no byte", STEP(3)},
    {"back-pressure", back_pressure, 6, "a slow reader slows only its own sender", STEP(3)},
    {"flat-memory", flat_memory, 4, "memory does not grow with the bytes", STEP(3),
     .no_sanitizer = true},

    {"half-close", half_closes, 5, "one direction ends, and the other goes on", STEP(4)},
    {"end-comes-last", end_comes_last, 4, "the end comes after every byte", STEP(4)},
    {"early-end", early_end, 1, "a client may end while the connect is pending", STEP(4)},
    {"closes", closes, 3, "finished connections are closed, and the others go on", STEP(4)},

    {"refused", refused, 3, "a refused connect is reported, and resets the client", STEP(5)},
    {"resets", resets, 3, "a reset on one side becomes a reset on the other", STEP(5)},
    {"peer-has-gone", peer_has_gone, 3, "a failed send or shutdown ends one connection", STEP(5)},
    {"no-descriptors", no_descriptors, 2, "it survives running out of descriptors", STEP(5)},
    {"back-ends", back_ends, 1, "ends and failures work on select and on poll", STEP(5)},

    {"idle", idle, 3, "a silent connection is aborted, and not early", STEP(6)},
    {"idle-connect", idle_connect, 1, "the time runs while the connect is pending", STEP(6)},
    {"busy", busy, 4, "bytes in either direction keep their own connection open", STEP(6)},

    {"stats", stats, 4, "the four numbers are right", STEP(7)},
    {"stats-beat", stats_beat, 2, "there is a line every stats_ms, and none for 0", STEP(7)},

    {"stops", stops, 3, "SIGINT and SIGTERM give a last line and exit code 0", STEP(8)},
    {"stops-when-busy", stops_when_busy, 3, "open connections are aborted and freed", STEP(8)},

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
