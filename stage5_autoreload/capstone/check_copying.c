/* The parts for steps 2 to 5: bytes, ends and failures. */
#include "check_rig.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define ALWAYS_WRITABLE "it asks for WRITE with nothing to send, so it wakes at once"

/* ---- Step 2: copy both ways ---- */

void both_ways(void) {
    start_relay(NO_TIMES, PLAINLY);
    rig.holds_clock = rig.is_about_bytes = true; /* so nothing may wait for a timeout */
    struct link links[] = {open_link(NOT_SERVED), open_link("it serves one client at a time")};
    await_sleep(ALWAYS_WRITABLE);
    expect_true(!net_readable(links[0].fd[CLIENT], 0), "a silent connection to stay open",
                "EAGAIN is taken for a failure, or (from step 6) idle_ms 0 for no time at all");
    transfer(&links[0], 1, 0, 1, "it reads the upstream only after the client has sent something");
    transfer(&links[1], 1, 1, 0, NOT_COPIED);
    transfer(links, 2, 3000, 0, "it stops at a NUL byte, or waits for a reply before it reads on");
    transfer(links, 2, 0, 3000, "it stops at a NUL byte, or waits for the client to speak again");
    transfer(links, 2, 5000, 7000, NOT_COPIED);
    rig.holds_clock = false;
    await_sleep(ALWAYS_WRITABLE);
    end_relay();
}

void many(void) {
    static struct link links[300];
    const char *cause = "there is a fixed limit, or the table of connections moved in a realloc";
    start_relay(NO_TIMES, PLAINLY);
    for (size_t i = 0; i < COUNT_OF(links); i++)
        links[i] = open_link(cause);
    transfer(links, COUNT_OF(links), 700, 900, cause);
    end_relay();
}

void slow_connect(void) {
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

/* The program's list of the functions that it needs covers every path, however rare. It includes
 * the library's needs, so pselect and timerfd_create cannot be forbidden. */
void only_the_loop(void) {
    if (SANITIZED)
        skip("a sanitizer brings some of these functions with it");
    struct args forbidden = words_of(
        "sleep usleep nanosleep clock_nanosleep thrd_sleep pause sigsuspend sigwait sigtimedwait "
        "wait waitpid system popen getchar gethostbyname gethostbyaddr ppoll fork "
        "flock sem_wait sigwaitinfo pthread_create thrd_create alarm setitimer timer_create");
    struct process *nm = process_run(
        (struct command){.program = NM, .args = ARGS("-u", learner_program()), .is_tool = true});
    expect_exit(nm, 0, NULL);
    struct args needed = words_of(replaced(replaced(nm->out.data, "\n", " "), "@", " "));
    for (size_t i = 0; i < needed.count; i++) {
        const char *name = needed.items[i] + (*needed.items[i] == '_');
        if (is_listed(forbidden, name))
            note_slip(SLIP_RULE, "one thread, which waits only in the loop",
                      format("a call of %s", name), "use a timeout or a handler in its place");
    }
}

/* ---- Step 3: slow readers ---- */

void short_sends(void) {
    struct link links[2];
    start_relay(NO_TIMES, SHORT_MOVES);
    rig.is_about_bytes = true;
    const char *cause = "the rest of a short send is dropped, or EAGAIN or EINTR is not retried";
    links[0] = open_link(cause);
    links[1] = open_link(cause);
    for (size_t size = 1; size < MIB; size *= 8)
        transfer(links, 2, size + 2, size, cause);
    end_relay();
}

void back_pressure(void) {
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
    rig.is_about_bytes = true;
    transfer(links, 3, 1000, 1000, "it does not wait for WRITE, or never starts to read again");
    await_sleep("it still asks for WRITE after the buffer is empty");
    end_relay();
}

void flat_memory(void) {
    enum { DIRECTIONS = 4, SLACK_MIB = 4 };
    struct link links[2];
    start_relay(NO_TIMES, PLAINLY);
    long before = proc_status(rig.relay->pid, "VmHWM");
    if (before < 0 || SANITIZED || valgrind_is_on())
        skip("memory is measured only with /proc, and without a sanitizer or Valgrind");
    open_links(links, 1); /* so that any table for all the connections is there */
    int64_t allocated = rig.probe->bytes;
    open_links(links, 2);
    for (int i = 0; i < DIRECTIONS; i++)
        fill(&links[i / 2], (enum side)(i % 2));
    expect_between("the KiB that it allocated for two full connections",
                   (rig.probe->bytes - allocated) / KIB, -MIB, DIRECTIONS * KIB + 256,
                   "a direction has over 1 MiB");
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

void half_closes(void) {
    start_relay(NO_TIMES, PLAINLY);
    rig.is_about_bytes = true;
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

void end_comes_last(void) {
    start_relay(NO_TIMES, SHORT_MOVES);
    rig.is_about_bytes = true;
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

void early_end(void) {
    const char *cause =
        "while the connect is pending, it calls shutdown, or loses the client's bytes or its end";
    start_relay(NO_TIMES, PLAINLY);
    rig.is_about_bytes = true;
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
    if (received != 1)
        fail_step("the client's one byte to reach the upstream", format("%ld", received), cause);
    end_relay();
}

void closes(void) {
    struct link links[10];
    start_relay(NO_TIMES, PLAINLY);
    open_links(links, COUNT_OF(links));
    int64_t blocks = rig.probe->blocks;
    for (size_t i = 0; i < 40; i++) {
        struct link *link = &links[i * 7 % COUNT_OF(links)];
        close_link_from(link, (enum side)(i % 2));
        *link = open_link("a socket is closed before its handler is removed");
        transfer(links, COUNT_OF(links), 5, 5, "closing one connection disturbs another");
    }
    await_sleep(NULL);
    if (rig.probe->blocks >= blocks + 15)
        note_slip(SLIP_LEAK, "a finished connection to be freed",
                  "more and more blocks of memory in use", NULL);
    process_signal(rig.relay, SIGSTOP); /* so that it learns of both ends in one turn */
    for (size_t i = 0; i < 2 * COUNT_OF(links); i++)
        half_close(&links[i / 2], (enum side)(i % 2));
    process_signal(rig.relay, SIGCONT);
    for (size_t i = 0; i < 2 * COUNT_OF(links); i++)
        expect_end(links[i / 2].fd[i % 2], (enum side)(i % 2),
                   "when both ends come at once, one is not passed on");
    expect_all_closed("shutdown does not free a descriptor; only close does. Either "
                      "side may be the last to end");
    end_relay();
}

/* ---- Step 5: failures ---- */

static void expect_failed_connects_handled(struct setup setup) {
    save_settings(settings_text(net_closed_port(), NO_TIMES));
    launch_relay(setup);
    for (int i = 1; i <= 10; i++) {
        expect_reset(dial(NOT_SERVED), CLIENT,
                     "the result of connect or SO_ERROR is not read, or the client is left open");
        pass_time(0);
        expect_true(count_errors() >= i, "an error line for each failed connect",
                    "a failed connect is not reported");
    }
    expect_all_closed("a failed connect leaves a socket open");
    end_relay();
}

void refused(void) {
    expect_failed_connects_handled(PLAINLY);
    expect_case("connect itself fails, and not with EINPROGRESS");
    expect_failed_connects_handled(
        (struct setup){.faults = {.call = "connect", .failures = 10, .error = ECONNREFUSED}});

    expect_case("ioloop_add_handler fails, and then a connect, while another connection is open");
    struct link link;
    start_relay(NO_TIMES, PLAINLY);
    open_links(&link, 1);
    inject((struct faults){.call = "add_handler", .failures = 1, .error = ENOMEM});
    dial(NOT_SERVED);
    inject((struct faults){0});
    lose_upstream();
    talk(&link, "the failure of one connection ends another");
    end_relay();
}

static void expect_resets_passed_on(void) {
    struct link links[9];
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
    expect_all_closed("an abort closes only one of the two sockets");
}

void resets(void) {
    start_relay(NO_TIMES, PLAINLY);
    expect_resets_passed_on();
    end_relay();
}

/* With real sockets, a close after a failure often gives a reset by itself. Here only an abort
 * does. A relay may move the bytes with a call that the probe does not know, which cannot fail. */
static void expect_abort_after(struct faults faults, enum side from) {
    expect_case("%s fails with %s%s, in the direction from %s", faults.call, strerror(faults.error),
                faults.delays ? " after an EAGAIN" : "", name_of(from));
    struct link link = open_link(NOT_SERVED);
    int sender = link.fd[from], receiver = link.fd[other(from)];
    inject(faults);
    if (strcmp(faults.call, "shutdown") == 0)
        half_close(&link, from);
    else
        push(&link, from, 1);
    AWAIT(net_readable(receiver, 0.01), "an abort", "that failure is ignored");
    if (rig.probe->faults.failures > 0)
        skip("here the check cannot make that call fail");
    expect_reset(receiver, other(from), "that failure is ignored");
    expect_reset(sender, from, "only one of the two sockets is closed");
}

void failed_calls(void) {
    static const struct faults cases[] = {
        {.call = "send", .failures = 1, .error = EPIPE},
        {.call = "send", .failures = 1, .error = EPIPE, .delays = 1},
        {.call = "send", .failures = 1, .error = ECONNRESET},
        {.call = "send", .failures = 1, .error = ETIMEDOUT},
        {.call = "recv", .failures = 1, .error = ETIMEDOUT},
        {.call = "shutdown", .failures = 1, .error = ENOTCONN},
    };
    start_relay(NO_TIMES, (struct setup){.has_sigpipe = true});
    for (size_t i = 0; i < 6 * COUNT_OF(cases); i++) /* three times each, to show any leak */
        expect_abort_after(cases[i / 6], (enum side)(i % 2));
    for (int i = 0; i < 9; i++) {
        int error = (int[]){ECONNABORTED, EAGAIN, EINTR}[i % 3];
        expect_case("accept fails with %s", strerror(error));
        inject((struct faults){.call = "accept", .failures = 1, .error = error});
        struct link link = open_link("a client that gave up before the accept stops the listener");
        close_link(&link);
    }
    expect_all_closed("a failed call leaves a socket open");
    end_relay();
}

void peer_has_gone(void) {
    struct link links[3];
    start_relay(NO_TIMES, (struct setup){.has_sigpipe = true});
    open_links(links, COUNT_OF(links));
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        close(links[side].fd[side]);
        expect_end(links[side].fd[other(side)], other(side), "the end is not passed on");
        AWAIT(push(&links[side], other(side), 100) < 0, "a reset for the side that still sends",
              "a failed send is ignored");
    }
    talk(&links[2], "the failure of one connection ends another");
    close_link(&links[2]);
    expect_all_closed("a failed send leaves a socket open");
    end_relay();
}

/* A new client may still be reset, until the relay has seen the earlier ones leave. */
static void expect_service_again(void) {
    const char *cause = "it stopped watching the listener, and never began again";
    int client = -1;
    char byte = 0;
    for (struct patience patience = new_patience(); byte != 'x';) {
        if (client < 0 || net_readable(client, 0)) {
            close(client);
            client = dial(cause);
            net_send_text(client, "x");
        }
        if (!net_readable(rig.upstream, 0.001)) {
            keep_waiting(&patience, "a new client to be served once descriptors are free", cause);
            continue;
        }
        int fd = accept_upstream(cause);
        AWAIT(net_readable(fd, 0.01), "a byte or a reset at the upstream", "a reset is ignored");
        if (recv(fd, &byte, 1, 0) < 1)
            close(fd);
    }
}

static void expect_crowd_survived(struct setup limited) {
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

void no_descriptors(void) {
    with_few_descriptors(expect_crowd_survived);
}

void back_ends(void) {
    for (const char *const *name = ARGS("select", "poll"); *name; name++) {
        expect_case("IOLOOP_BACKEND=%s", *name);
        start_relay(NO_TIMES, (struct setup){.backend = *name});
        expect_half_closes();
        expect_resets_passed_on();
        end_relay();
        expect_failed_connects_handled((struct setup){.backend = *name});
    }
}
