/* The parts for step 9: reloads. */
#include "check_rig.h"

#include "ioloop.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONG_DRAIN ((struct times){.drain_ms = DAY_MS})
#define NOT_KEPT "the listening socket is not kept across the reload"
#define NOT_RESTORED "the new run must fall back on the last good settings, all four of them"

/* The reloader notices a change within two of its checks. */
static void let_reloader_look(void) {
    int64_t check_ms = rig.probe->check_time / IOLOOP_MILLISECOND;
    pass_time(check_ms > 50 && check_ms <= 2000 ? 2 * (int)check_ms + 10 : 110);
}

/* Returns the time of the edit. */
static int begin_drain(const char *settings) {
    pass_time(0);
    int since = relay_ms(), lines = count_lines("draining");
    save_settings(settings);
    let_reloader_look();
    if (count_lines("draining") != lines + 1)
        note_slip(SLIP_WORDING, "the line \"draining\", once, when a reload becomes pending",
                  format("it %d times", count_lines("draining") - lines), NULL);
    return since;
}

static int change_upstream(struct times times) {
    rig.upstream = new_upstream();
    return begin_drain(settings_text(net_port(rig.upstream), times));
}

/* A relay may look now and then whether its drain is over. */
static void await_run(int number, const char *cause) {
    if (rig.probe->runs < number)
        pass_time(1000);
    bool was_held = rig.holds_clock;
    rig.holds_clock = true;
    AWAIT(rig.probe->runs >= number, format("a reload, and then run number %d", number), cause);
    rig.holds_clock = was_held;
    pass_time(0);
    expect_number("the number of runs", rig.probe->runs, number, "one edit gives many reloads");
}

void reloads(void) {
    start_relay(LONG_DRAIN, PLAINLY);
    int port = rig.probe->port;
    expect_number("the check time, in ns", rig.probe->check_time, 50 * IOLOOP_MILLISECOND,
                  "autoreload_start is not called, or is given another time");
    for (int run = 2; run <= 5; run++) {
        save_settings(settings_text(net_port(rig.upstream), (struct times){0, 0, DAY_MS - run}));
        for (struct patience patience = new_patience(); rig.probe->runs < run;) {
            struct link link = open_link(NOT_KEPT);
            talk(&link, "the reload did not wait for an open connection");
            close_link(&link);
            keep_waiting(&patience, "a reload", "the file is not watched, or a hold is kept");
        }
        expect_number("the new run's port", rig.probe->port, port, NOT_KEPT);
    }
    expect_all_closed("each run leaves a file open, or a socket that is not close-on-exec");
    expect_number("the number of statistics, with stats_ms 0", (int)printed_stats().count, 0, NULL);
    change_upstream(EACH_SECOND);
    await_run(6, "with no connection open, nothing releases the hold");
    await_stats(stats_line(0, 0, 0, 0), "the new run keeps the old counts, or the old stats_ms");
    struct link link;
    open_links(&link, 1);
    expect_clean_stop(SIGINT, stats_line(0, 1, 10, 20), "the new run ignores SIGINT");
}

static void expect_no_connect(int upstream, const char *cause) {
    await_sleep("it still watches the listener, but does not accept");
    if (net_readable(upstream, 0))
        expect_failed("new clients to wait for the next run",
                      "a connect to the upstream during the drain", cause);
}

void drains(void) {
    const char *cause = "the reload does not wait for every open connection";
    struct link links[2];
    start_relay(EACH_SECOND, PLAINLY);
    open_links(links, 2);
    int old_upstream = rig.upstream;
    change_upstream(LONG_DRAIN);
    int waiting[] = {dial(NOT_KEPT), dial(NOT_KEPT)};
    net_send_text(waiting[0], "x");
    net_send_text(waiting[1], "x");
    transfer(links, 2, 100, 100, cause);
    await_stats(stats_line(2, 2, 220, 240), "it stops the statistics, or accepts, while it drains");
    close_link(&links[0]);
    half_close(&links[1], CLIENT);
    expect_no_connect(old_upstream, "it accepts while it drains");
    transfer(&links[1], 1, 0, 100000, cause);
    net_reset(links[1].fd[UPSTREAM]);
    await_run(2, "the last connection ended in an abort, and that did not release the hold");
    for (int i = 0; i < 2; i++) {
        int fd = accept_upstream("the waiting clients were lost, or the old settings are in use");
        AWAIT(recv(fd, &(char){0}, 1, 0) == 1, "a waiting client's byte to arrive", NOT_COPIED);
        net_reset(fd);
    }

    expect_case("a drain after failed connects");
    open_links(links, 1);
    inject((struct faults){.call = "connect", .failures = 1, .error = ECONNREFUSED});
    lose_upstream();
    expect_reset(dial(NOT_KEPT), CLIENT, "a failed connect is ignored");
    change_upstream((struct times){.idle_ms = LIMIT_MS, .drain_ms = DAY_MS});
    leap_time(DAY_MS - 60000);
    talk(links, "a failed connect releases a hold that it never took, or drain_ms overflows");
    close_link_from(links, UPSTREAM);
    await_run(3, "a failed connect, or a connection that the upstream ended first, keeps its hold");

    expect_case("a drain in which the last connection is idle");
    rig.holds_clock = true;
    open_links(links, 1);
    int since = relay_ms();
    pass_time(MOST_MS);
    change_upstream(NO_TIMES);
    expect_abort_in_time(links[0].fd[CLIENT], CLIENT, since, LIMIT_MS);
    await_run(4, "the abort of an idle connection does not release the hold");
    end_relay();
}

/* Whatever ends a pause in accepting must not end the drain's pause too. */
static void expect_crowd_to_wait(struct setup limited) {
    struct link links[2];
    start_relay(LONG_DRAIN, limited);
    open_links(links, 2);
    for (int i = 0; i < 16; i++)
        dial(NOT_SERVED);
    int old_upstream = rig.upstream;
    change_upstream(NO_TIMES);
    for (int fd; (fd = accept(old_upstream, NULL, NULL)) >= 0;)
        net_reset(fd);
    dial(NOT_KEPT);
    expect_no_connect(old_upstream, "the code that waits for a free descriptor accepts again");
    transfer(links, 2, 10, 10, "the reload does not wait for every open connection");
    end_relay();
}

void drains_when_full(void) {
    with_few_descriptors(expect_crowd_to_wait);
}

/* Each run has its own limit, and the next run's is in the file. */
void drain_limit(void) {
    const int limits[] = {LIMIT_MS, 1500, 0, LIMIT_MS, DAY_MS};
    struct link links[4];
    start_with_held_clock((struct times){.drain_ms = limits[0]});
    for (int run = 1; run < (int)COUNT_OF(limits); run++) {
        int ms = limits[run - 1];
        expect_case("drain_ms %d, in run number %d", ms, run);
        open_links(links, COUNT_OF(links));
        half_close(&links[1], CLIENT);
        fill(&links[2], UPSTREAM);
        pass_time(MOST_MS);
        int since = change_upstream((struct times){.drain_ms = limits[run]});
        if (ms > 0) { /* nothing that happens in a drain makes it longer */
            pass_time(ms / 4 * 3);
            talk(&links[0], "the drain ends too early");
            close_link(&links[3]);
        }
        expect_abort_in_time(links[0].fd[CLIENT], CLIENT, since, ms);
        expect_reset(links[0].fd[UPSTREAM], UPSTREAM, NULL);
        expect_reset(links[1].fd[CLIENT], CLIENT, "a half-closed connection is not aborted");
        expect_reset(links[2].fd[CLIENT], CLIENT, "a full connection is not aborted");
        await_run(run + 1, "the hold is not released after the drain's limit");
    }
    end_relay();

    if (can_block_upstream()) {
        expect_case("a drain with a connect pending");
        start_with_held_clock((struct times){.drain_ms = 1500});
        block_upstream();
        int client = dial(NOT_SERVED);
        expect_abort_in_time(client, CLIENT, change_upstream(NO_TIMES), 1500);
        await_run(2, "a connection whose connect is pending keeps its hold");
        end_relay();
    }
}

/* Starts a drain, and deletes the file when most of the drain's time has passed. */
static void drain_and_delete(void) {
    begin_drain(settings_text(net_closed_port(), NO_TIMES));
    pass_time(MOST_MS);
    must(unlink(temp_path(SETTINGS)) == 0, "unlink");
}

static void expect_drain_undone(struct setup limited) {
    const char *not_accepted = "it does not accept again when the reload is called off";
    struct link links[2];
    int crowd[16];
    start_relay((struct times){.stats_ms = 1000, .drain_ms = LIMIT_MS}, limited);
    open_links(links, 1);
    drain_and_delete();
    close_link(links); /* the reload is called off inside the release */
    links[0] = open_link(not_accepted);
    drain_and_delete();
    let_reloader_look();
    links[1] = open_link(not_accepted);
    pass_time(2 * LIMIT_MS);
    transfer(links, 2, 10, 10, "it aborts them at the call-off, or leaves the drain's timeout");
    await_stats(stats_line(2, 3, 30, 40), "the statistics must go on");
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = dial(NOT_KEPT);
    await_sleep(NULL);
    expect_served_or_reset(crowd, COUNT_OF(crowd), "step 5's code thinks that the drain goes on");
    rig.holds_clock = true;
    expect_abort_in_time(links[1].fd[CLIENT], CLIENT, change_upstream(NO_TIMES), LIMIT_MS);
    await_run(2, "the hold of the reload that was called off is never released");
    expect_clean_stop(SIGTERM, NULL, "the new run ignores SIGTERM");
}

void called_off(void) {
    with_few_descriptors(expect_drain_undone);
    expect_case("a connection is idle while a reload is called off");
    start_with_held_clock((struct times){.idle_ms = LIMIT_MS, .drain_ms = DAY_MS});
    struct link link = open_link(NOT_SERVED);
    drain_and_delete();
    expect_abort_in_time(link.fd[CLIENT], CLIENT, 0, LIMIT_MS);
    end_relay();
}

void bad_edit(void) {
    start_with_held_clock(LONG_DRAIN);
    const char *stale = settings_text(net_port(rig.upstream), NO_TIMES);
    const char *const edits[] = {format("%soops\n", stale), "", replaced(stale, "drain_ms 0\n", ""),
                                 replaced(stale, "drain_ms 0", "drain_ms -1")};
    change_upstream((struct times){.idle_ms = LIMIT_MS, .stats_ms = 1000, .drain_ms = 1500});
    await_run(2, NOT_KEPT);
    struct link link;
    for (int i = 0; i < (int)COUNT_OF(edits); i++) {
        expect_case("bad edit number %d: %s", i + 1, escaped(edits[i], strlen(edits[i])));
        int since = begin_drain(edits[i]);
        size_t said = rig.relay->err.size;
        if (i > 0)
            expect_abort_in_time(link.fd[CLIENT], CLIENT, since, 1500);
        await_run(3 + i, "a bad file must be watched too, and must not end the new run");
        expect_true(count_errors() > i && strstr(rig.relay->err.data + (i ? said : 0), SETTINGS),
                    "a line \"relay: ...\" that names the file", "a bad edit is not reported");
        link = open_link(NOT_RESTORED);
        transfer(&link, 1, 7, 9, NOT_RESTORED);
        since = relay_ms();
        await_stats(stats_line(1, 1, 7, 9), NOT_RESTORED);
        expect_abort_in_time(link.fd[CLIENT], CLIENT, since, LIMIT_MS);
        expect_all_closed("a bad file is not closed, and the next run inherits it");
        link = open_link(NOT_RESTORED);
    }
    close_link(&link);
    change_upstream(NO_TIMES);
    await_run(7, "after a bad edit, the file is no longer watched");
    link = open_link("the saved settings are used although the file is good again");
    begin_drain("");
    await_run(8, NOT_RESTORED);
    open_links(&link, 1);
    expect_clean_stop(SIGTERM, stats_line(0, 1, 10, 20), "the new run ignores SIGTERM");
}

void stops_while_draining(void) {
    struct link links[2];
    for (int i = 0; i < 2; i++) {
        start_relay(LONG_DRAIN, PLAINLY);
        open_links(links, 2);
        change_upstream(NO_TIMES);
        expect_clean_stop(i ? SIGTERM : SIGINT, stats_line(0, 2, 20, 40),
                          "the last abort releases the hold; call autoreload_stop first");
        for (int k = 0; k < 4; k++)
            expect_reset(links[k / 2].fd[k % 2], (enum side)(k % 2), NULL);
    }
}

void new_program(void) {
    if (valgrind_is_on())
        skip("Valgrind would check the shell too");
    const char *cause = "it does not reload by autoreload.h, or does not give it main's argv";
    const char *program = temp_path("relay");
    file_copy(learner_program(), program);
    start_relay(LONG_DRAIN, (struct setup){.program = program});
    struct link link = open_link(NOT_SERVED);
    const char *script = temp_file("script", "#!/bin/sh\necho \"new: $1, $2\"\nexec sleep 60\n");
    must(chmod(script, 0700) == 0 && rename(script, program) == 0, "replace the program");
    await_sleep(NULL);
    talk(&link, "a new executable must wait for the open connections too");
    net_reset(link.fd[CLIENT]);
    AWAIT(count_lines("new: 0, " SETTINGS) > 0, "the new executable to be started", cause);
    process_stop(rig.relay, SIGKILL);
}
