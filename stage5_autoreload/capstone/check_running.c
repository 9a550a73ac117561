/* The parts for steps 6 to 8: idle connections, statistics and signals. */
#include "check_rig.h"

#include <errno.h>
#include <signal.h>

/* ---- Step 6: idle connections ---- */

void idle(void) {
    for (const int *ms = (const int[]){LIMIT_MS, 1500, 40, 0}; *ms; ms++) {
        expect_case("idle_ms %d, and a silent connection", *ms);
        start_with_held_clock((struct times){.idle_ms = *ms});
        rig.wakes_per_second += 10 * 1000 / *ms; /* a relay may look ten times in idle_ms */
        struct link links[2];
        open_links(links, 2); /* their timeouts, if left behind, are due first */
        close_link(&links[0]);
        net_reset(links[1].fd[UPSTREAM]);
        for (int i = 0; i < 3; i++) {
            pass_time(*ms / 2);
            struct link link = open_link(NOT_SERVED);
            expect_abort_in_time(link.fd[CLIENT], CLIENT, relay_ms(), *ms);
            expect_reset(link.fd[UPSTREAM], UPSTREAM, "only the client's socket is closed");
        }
        expect_all_closed("an idle connection's sockets are not both closed");
        end_relay();
    }
    for (int ms = 0; ms <= DAY_MS; ms += DAY_MS) {
        expect_case("idle_ms %d", ms);
        start_with_held_clock((struct times){.idle_ms = ms});
        struct link link;
        open_links(&link, 1);
        leap_time(ms ? ms - 2 : 20 * DAY_MS);
        expect_not_aborted(link.fd[CLIENT], "0 must mean no limit, and nanoseconds need 64 bits");
        end_relay();
    }
}

void idle_states(void) {
    start_with_held_clock((struct times){.idle_ms = LIMIT_MS, .stats_ms = 1000});
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        expect_case("%s half-closes, which is not a byte", name_of(side));
        struct link link = open_link(NOT_SERVED);
        int since = relay_ms();
        pass_time(MOST_MS);
        half_close(&link, side);
        expect_abort_in_time(link.fd[side], side, since, LIMIT_MS);

        expect_case("%s sends, and the other side never reads", name_of(side));
        link = open_link(NOT_SERVED);
        fill(&link, side);
        int64_t moves = rig.probe->moves;
        pass_time(LIMIT_MS / 2);
        expect_not_aborted(link.fd[side], "a full buffer is taken for a failure");
        pass_time(LIMIT_MS / 2 + allowed_lateness(LIMIT_MS));
        while (rig.probe->moves != moves) { /* the kernel found room for more after all */
            moves = rig.probe->moves;
            pass_time(LIMIT_MS + allowed_lateness(LIMIT_MS));
        }
        expect_reset(link.fd[side], side, "bytes that wait in a buffer do not pass");
    }
    if (can_block_upstream()) {
        expect_case("the connect stays pending");
        block_upstream();
        for (int i = 0; i < 3; i++)
            expect_abort_in_time(dial(NOT_SERVED), CLIENT, relay_ms(), LIMIT_MS);
        expect_all_closed("an abort leaves open a socket whose connect is pending");

        expect_case("the connect finishes late, which is not a byte");
        int client = dial(NOT_SERVED), since = relay_ms();
        pass_time(MOST_MS);
        unblock_upstream();
        accept_upstream(NOT_SERVED);
        expect_abort_in_time(client, CLIENT, since, LIMIT_MS);
    }
    end_relay();
}

void busy(void) {
    const char *cause = "a byte in this direction does not start the time again";
    start_with_held_clock((struct times){.idle_ms = LIMIT_MS});
    for (int i = 0; i < 4; i++) {
        enum side from = (enum side)(i % 2);
        expect_case("%s sends a byte now and then%s", name_of(from),
                    i < 2 ? "" : ", after the other side has half-closed");
        struct link link = open_link(NOT_SERVED);
        if (i >= 2)
            half_close(&link, other(from));
        for (int k = 0; k < 3; k++) {
            pass_time(k < 2 ? MOST_MS : 100 + 2500 * (i % 2));
            transfer(&link, 1, from == CLIENT, from == UPSTREAM, cause);
        }
        expect_abort_in_time(link.fd[other(from)], other(from), relay_ms(), LIMIT_MS);
    }
    for (int silent = 0; silent < 2; silent++) {
        expect_case("one connection is silent, and the others are busy");
        struct link links[3];
        open_links(links, 2);
        int since = relay_ms();
        pass_time(MOST_MS);
        open_links(&links[2], 1);
        close_link(&links[2]);
        talk(&links[!silent], cause);
        expect_abort_in_time(links[silent].fd[CLIENT], CLIENT, since, LIMIT_MS);
        talk(&links[!silent], "each connection must have its own time");
    }
    end_relay();
}

/* ---- Step 7: statistics ---- */

void stats(void) {
    static struct link links[300];
    start_relay(EACH_SECOND, SHORT_MOVES);
    await_stats(stats_line(0, 0, 0, 0), "it prints only when something has changed");
    open_links(links, COUNT_OF(links));
    transfer(links, 2, 70000, 1234, NOT_COPIED);
    await_stats(stats_line(300, 300, 143000, 8468),
                "bytes are counted twice, or only at the close, or up and down are swapped");
    for (enum side side = CLIENT; side <= UPSTREAM; side++) {
        close_link_from(&links[side], side);
        net_reset(links[2 + side].fd[side]);
        expect_reset(links[2 + side].fd[other(side)], other(side), "a reset is ignored");
        half_close(&links[4 + side], side);
        expect_end(links[4 + side].fd[other(side)], other(side), "the end is not passed on");
    }
    await_stats(stats_line(296, 300, 143000, 8468),
                "an abort or a half-close is counted wrongly, or the counts start again each time");
    lose_upstream();
    await_stats(stats_line(296, 301, 143000, 8468), "a client whose connect fails counts too");
    end_relay();

    start_with_held_clock((struct times){.idle_ms = LIMIT_MS, .stats_ms = 1000});
    if (can_block_upstream())
        block_upstream();
    int client = dial(NOT_SERVED);
    await_stats(stats_line(1, 1, 0, 0), "a connection is open from the accept on");
    expect_abort_in_time(client, CLIENT, 0, LIMIT_MS);
    await_stats(stats_line(0, 1, 0, 0), "an idle connection is still counted after its abort");
    end_relay();
}

void stats_beat(void) {
    for (const int *ms = (const int[]){1500, 4295, 8, 0}; *ms; ms++) {
        expect_case("stats_ms %d", *ms);
        start_with_held_clock((struct times){.stats_ms = *ms});
        rig.wakes_per_second += 1000 / *ms;
        for (int beat = 0; beat < 12; beat++) {
            pass_time((beat + 1) * *ms - 2 - relay_ms());
            expect_number("the number of lines just before a beat", (int)printed_stats().count,
                          beat, "the interval is too short, or there is a line at the start");
            pass_time(2 + *ms / 8);
            expect_number("the number of lines after a beat", (int)printed_stats().count, beat + 1,
                          "the interval is too long, or something starts it again");
            pass_time(*ms / 2);
            struct link link;
            if (beat % 2 == 0)
                continue;
            open_links(&link, 1);
            close_link(&link);
        }
        end_relay();
    }
    for (int ms = 0; ms <= DAY_MS; ms += DAY_MS) {
        expect_case("stats_ms %d", ms);
        start_with_held_clock((struct times){.stats_ms = ms});
        leap_time(ms ? ms - 2 : 20 * DAY_MS);
        expect_number("the number of lines", (int)printed_stats().count, 0,
                      "0 must mean no statistics, and nanoseconds need 64 bits");
        end_relay();
    }
}

/* The probe makes up the bytes and the clients, which is far quicker than real ones. One real byte,
 * or client, comes after them and keeps the socket readable. */
void large_counts(void) {
    enum { CLIENTS = 65536 };
    const int64_t bytes = (INT64_C(1) << 32) + 1000;
    if (SANITIZED || valgrind_is_on())
        skip("8 GiB would take too long with a sanitizer or Valgrind");
    struct link link;
    start_relay(EACH_SECOND, (struct setup){.backend = "poll"});
    open_links(&link, 1);
    inject((struct faults){.made_up_bytes = bytes});
    push(&link, CLIENT, 1);
    push(&link, UPSTREAM, 1);
    for (int64_t dropped; (dropped = rig.probe->dropped_bytes) < 2 * (bytes + 1);) {
        int64_t moves = rig.probe->moves;
        if (net_readable(link.fd[CLIENT], 0.01) ||
            moves > 3 * rig.probe->dropped_bytes / KIB + 1000)
            skip("the check cannot pass 8 GiB through so small a buffer, or through splice");
        AWAIT(rig.probe->dropped_bytes > dropped, "4 GiB to pass in each direction",
              "a count of bytes overflows");
    }
    inject((struct faults){.call = "connect",
                           .failures = CLIENTS + 1,
                           .error = ECONNREFUSED,
                           .made_up_clients = CLIENTS});
    int client = dial(NOT_SERVED);
    for (int left; (left = rig.probe->faults.made_up_clients) > 0; sleep_seconds(0.01))
        AWAIT(rig.probe->faults.made_up_clients < left, "it to go on accepting", NULL);
    expect_reset(client, CLIENT, "a failed connect is ignored");
    await_stats(stats_line(1, CLIENTS + 2, bytes + 11, bytes + 21),
                "a counter overflows, or is printed as a smaller type; use uint64_t");
    end_relay();
}

/* ---- Step 8: Ctrl-C ---- */

void stops(void) {
    const char *cause = "the handler sets a flag that the sleeping loop never looks at, or main "
                        "does not return 0";
    for (int i = 0; i < 4; i++) {
        int number = i % 2 ? SIGTERM : SIGINT;
        expect_case("%s%s", i % 2 ? "SIGTERM" : "SIGINT",
                    i < 2 ? "" : ", just after the first line");
        if (i < 2)
            start_relay(NO_TIMES, PLAINLY);
        else
            spawn_relay((struct setup){.faults.signal_at_output = number});
        AWAIT(rig.probe->runs > 0 || !process_is_running(rig.relay), "it to start", NULL);
        if (i >= 2 && rig.probe->faults.signal_at_output == 0)
            number = 0; /* the probe has raised it */
        rig.probe->faults.signal_at_output = 0;
        expect_clean_stop(number, stats_line(0, 0, 0, 0), cause);
        expect_number("the number of last lines", (int)printed_stats().count, 1, NULL);
    }
}

static void expect_stop_in_crowd(struct setup limited) {
    start_relay(NO_TIMES, limited);
    for (int i = 0; i < 16; i++)
        dial(NOT_SERVED);
    expect_clean_stop(SIGTERM, NULL, "it waits for a free descriptor");
}

void stops_when_busy(void) {
    struct link links[7];
    for (int i = 0; i < 2; i++) {
        start_relay((struct times){DAY_MS, DAY_MS, DAY_MS}, PLAINLY);
        open_links(links, COUNT_OF(links));
        close_link(&links[1]);
        net_reset(links[3].fd[UPSTREAM]);
        expect_reset(links[3].fd[CLIENT], CLIENT, "a reset is ignored");
        for (enum side side = CLIENT; side <= UPSTREAM; side++)
            half_close(&links[5 + side], side);
        expect_clean_stop(i ? SIGTERM : SIGINT, stats_line(0, 7, 70, 140),
                          "it waits for the connections to end");
        for (enum side side = CLIENT; side <= UPSTREAM; side++) {
            for (size_t k = 0; k < 5; k += 2)
                expect_reset(links[k].fd[side], side, NULL);
            expect_reset(links[5 + side].fd[side], side, NULL);
        }
    }
    expect_case("with bytes waiting in its buffers, and a connect pending");
    start_relay(NO_TIMES, PLAINLY);
    open_links(links, 2);
    fill(&links[0], UPSTREAM);
    fill(&links[1], CLIENT);
    if (can_block_upstream())
        block_upstream();
    int client = dial(NOT_SERVED);
    expect_clean_stop(SIGTERM, NULL, "it waits for its buffers to empty, or for the connect");
    expect_reset(client, CLIENT, NULL);
    expect_reset(links[0].fd[CLIENT], CLIENT, NULL);
    expect_reset(links[1].fd[UPSTREAM], UPSTREAM, NULL);
    with_few_descriptors(expect_stop_in_crowd);
}

/* A leak shows only when the relay exits by itself, so the earlier steps could not see one. */
void frees(void) {
    rig.stops_cleanly = true;
    refused();
    resets();
    no_descriptors();
    expect_case("after idle connections");
    idle();
    failed_calls();
}
