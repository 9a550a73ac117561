/* Limits on time, URLs in flight, descriptors, memory and disk. A clock is only ever asked
 * whether something came too early, which no load on the machine can cause. */
#include "fetcher.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void expect_no_sooner(const struct process *run, long milliseconds, const char *cause) {
    expect_between("the run's milliseconds", (long)((run->ended - run->started) * 1000),
                   milliseconds, LONG_MAX, cause);
}

static const char *endless_drip(void) {
    struct process *run = RUN("-m", "0.35", url("/drip/1000000/100"));
    expect_failure(run, EXIT_TIMED_OUT, repeated(".", run->out.size),
                   "the limit is on the whole fetch, not on each recv");
    expect_no_sooner(run, 350, "seconds may be fractional, and a timeout is never early");
    return OK;
}

static const char *limit_for_each(void) {
    const char *hold = url("/hold");
    struct process *run = tested_stage() >= 2
                              ? RUN("--parallel-max", "1", "--max-time", "0.1", hold, hold)
                              : RUN("--max-time", "0.1", hold, hold);
    expect_exit(run, EXIT_TIMED_OUT, "a silent server must not outlast the limit");
    expect_number("the number of messages", occurrences(run->err.data, "\n"), 2, NULL);
    expect_no_sooner(run, 200, "a URL's time starts when it does, not when the program does");
    return OK;
}

/* Linux lets a connect hang while the listener's queue is full. Other systems size the queue
 * differently, and may refuse the connection instead. */
static const char *slow_connect(void) {
#ifndef __linux__
    skip("only Linux is known to let a connect to loopback hang");
#endif
    int listener = net_listen(AF_INET);
    must(listen(listener, 0) == 0 && net_connect(net_port(listener)) >= 0, "fill the queue");
    expect_failure(RUN("-m", "0.1", format("http://127.0.0.1:%d/", net_port(listener))),
                   EXIT_TIMED_OUT, "", "the limit covers connect too");
    return OK;
}

static const char *unused_limit(void) {
    expect_success(RUN("-m", "2592000", url("/delay/20")), "/delay/20\n",
                   "30 days overflow an int of milliseconds, and a finished URL needs no deadline");
    if (is_ours())
        expect_success(RUN("-m", "0", url("/delay/20")), "/delay/20\n", "0 is no limit");
    return OK;
}

static const char *no_spinning(void) {
    if (valgrind_is_on())
        skip("Valgrind's own use of the CPU would hide the program's");
    /* On a busy machine a spinner gets only part of a core, so the allowance has to be small. */
    long allowance = 30 + (long)(3 * RUN(url("/quick"))->cpu_seconds * 1000);
    struct process *run = START(url("/hold"));
    server_await(web(), 2, NULL);
    sleep_seconds(0.3);
    server_release(web());
    expect_success(run, "/hold\n", NULL);
    expect_between("the milliseconds of CPU used in a wait of 300", (long)(run->cpu_seconds * 1000),
                   0, allowance,
                   "a socket is nearly always writable: stop asking once all is sent");
    return OK;
}

/* ---- URLs in flight ---- */

static void expect_in_flight(size_t limit, const char *option) {
    size_t total = limit + 5, before = server_requests(web());
    const char *list = temp_file("urls", copies_of_url("/hold", total));
    struct process *run = START("--urls", list, option);
    server_await(web(), before + limit, "fewer URLs are in flight than the limit allows");
    allow_time();
    expect_number("the number in flight", (long)(server_requests(web()) - before), (long)limit,
                  NULL);
    release_until_it_ends(run);
    expect_success(run, repeated("/hold\n", total), "when one URL ends, start the next");
}

static const char *parallel_max(void) {
    expect_in_flight(3, "--parallel-max=3");
    expect_in_flight(50, NULL);
    return OK;
}

/* macOS cuts a listener's queue to 128, and BSDs reset the connections that do not fit. */
static void skip_crowd_unless_linux(void) {
#ifndef __linux__
    skip("the server's queue of connections may be too short here");
#endif
}

static const char *thousand_at_once(void) {
    skip_crowd_unless_linux();
    enum { PARTY = 1000 };
    if (raise_descriptor_limit() < PARTY + 24)
        skip("the limit on descriptors is too low");
    const char *list = temp_file("urls", copies_of_url("/barrier/1000", PARTY));
    expect_success(RUN("--parallel-max", "1000", "--urls", list),
                   repeated("/barrier/1000\n", PARTY), "some table has a fixed size");
    return OK;
}

/* The first URL is withheld until all the others have been fetched, if the stage can do that. */
static const char *crowd_through(const char *host, struct command (*prepare)(struct command)) {
    enum { CROWD = 500 };
    const char *list = format("%s\n", url("/hold")), *bodies = "/hold\n";
    for (int i = 1; i < CROWD; i++) {
        list = format("%s%s\n", list, url_at(host, format("/%d", i)));
        bodies = format("%s/%d\n", bodies, i);
    }
    bool overlaps = tested_stage() >= 2;
    struct command command = prepare(
        fetcher(ARGS("--urls", temp_file("urls", list), overlaps ? "--parallel-max=500" : NULL)));
    command.max_descriptors = 64;
    struct process *run = process_start(command);
    const char *cause = "on EMFILE, from socket or from getaddrinfo, a URL must wait its turn";
    server_await(web(), overlaps ? CROWD : 1, cause);
    server_release(web());
    expect_success(run, bodies, cause);
    return OK;
}

static const char *few_descriptors(void) {
    return crowd_through("127.0.0.1", offline);
}

static const char *few_descriptors_named(void) {
    return crowd_through("web.test", needing_lookups);
}

/* ---- Memory ---- */

enum { LIMIT_KIB = 8 * 1024 };

/* Reads one body of /bytes/N from a pipe, checking it as it comes. */
static void expect_streamed_body(int fd, size_t size) {
    enum { PIECE = 64 * 1024 };
    const char *pattern = body_of_size(PIECE + SERVER_BODY_PERIOD);
    static char piece[PIECE];
    for (size_t done = 0; done < size;) {
        WAIT_UNTIL(net_readable(fd, 0.1), "more output", NULL);
        ssize_t got = read(fd, piece, size - done < PIECE ? size - done : PIECE);
        if (got <= 0 || memcmp(piece, pattern + done % SERVER_BODY_PERIOD, (size_t)got) != 0)
            expect_failed(format("a body of %zu bytes", size),
                          format("%s after %zu", got > 0 ? "other bytes" : "the end", done), NULL);
        done += (size_t)got;
    }
}

static const char *two_bodies_of(size_t size) {
    int ends[2];
    must(pipe(ends) == 0, "pipe");
    struct command command =
        fetcher(ARGS(url(format("/bytes/%zu", size)), url(format("/chunked/%zu", size))));
    command.output_fd = ends[1];
    struct process *run = process_start(command);
    close(ends[1]);
    expect_streamed_body(ends[0], size);
    expect_streamed_body(ends[0], size);
    expect_success(run, "", NULL);
    if (is_instrumented())
        skip("the bodies were right, but Valgrind and sanitizers hide the program's use of memory");
    expect_between("the peak memory in KiB", run->peak_kib, 1, LIMIT_KIB - 1,
                   "a body that waits its turn belongs in a file, not in memory");
    printf("      peak memory for two bodies of %zu bytes: %ld KiB\n", size, run->peak_kib);
    return OK;
}

static const char *flat_memory(void) {
    return two_bodies_of((size_t)32 * 1000 * 1000);
}

static const char *flat_memory_1gb(void) {
    return two_bodies_of((size_t)1000 * 1000 * 1000);
}

/* ---- The spool ---- */

/* The second URL's body comes while the first is withheld. The third URL starts only when the
 * second has ended, so its request shows that the whole body has been stored. */
static void expect_early_body(struct command command, bool fits) {
    enum { SIZE = 12000000 };
    if (valgrind_is_on())
        skip("Valgrind needs TMPDIR itself, and is too slow for these bodies");
    int ends[2];
    must(pipe(ends) == 0, "pipe"); /* ulimit -f would apply to a file */
    command.output_fd = ends[1];
    struct server *server = server_start();
    command.args = ARGS("--parallel-max=2", server_url(server, "/hold"),
                        server_url(server, format("/bytes/%d", SIZE)), server_url(server, "/last"));
    struct process *run = process_start(command);
    close(ends[1]);
    server_await(server, fits ? 3 : 2, "a body that comes early belongs in the spool");
    /* Go on until the server sends no more. */
    for (double before = -1, sent = 0; sent > before; allow_time()) {
        before = sent;
        sent = server_request(server, 0).ended + server_request(server, 1).ended;
    }
    expect_number("the number of requests", (long)server_requests(server), fits ? 3 : 2,
                  "a body that cannot be stored must wait");
    server_release(server);
    char first[sizeof "/hold"];
    WAIT_UNTIL(net_readable(ends[0], 0.1), "the first body", NULL);
    must(read(ends[0], first, sizeof first) == sizeof first, "read");
    expect_streamed_body(ends[0], SIZE);
    expect_success(run, "", NULL);
    if (!is_instrumented())
        expect_between("the peak memory in KiB", run->peak_kib, 1, LIMIT_KIB - 1,
                       "when the spool is full, stop reading");
}

static const char *no_room_to_spool(void) {
    struct command usual = fetcher(NULL), no_folder = usual, small_files = usual;
    expect_early_body(usual, true);
    expect_case("TMPDIR is missing");
    no_folder.env = ARGS(format("TMPDIR=%s", temp_path("absent")));
    expect_early_body(no_folder, false);
    expect_case("ulimit -f ends the file in the middle of a block");
    small_files.max_file_size = 500000;
    expect_early_body(small_files, false);
    return OK;
}

static const char *file_size_limit(void) {
    struct command command = fetcher(ARGS(url("/bytes/1000000")));
    command.output_path = temp_path("output");
    command.max_file_size = 500000;
    expect_failure(process_run(command), EXIT_OUTPUT, "", "SIGXFSZ kills with no message");
    return OK;
}

const struct scenario limits[] = {
    {"endless-drip", "a byte every 100 ms does not outlast --max-time: exit 28", endless_drip,
     EVERY_STAGE(OK)},
    {"limit-for-each", "each URL has the whole limit, from its own start", limit_for_each,
     EVERY_STAGE(OK)},
    {"slow-connect", "the limit covers a connect that hangs", slow_connect, EVERY_STAGE(OK)},
    {"unused-limit", "a limit of 30 days neither fires nor delays the exit", unused_limit,
     EVERY_STAGE(OK)},
    {"no-spinning", "waiting uses no CPU", no_spinning, EVERY_STAGE(OK)},
    {"parallel-max", "just N URLs are in flight, and 50 by default", parallel_max,
     FROM_STAGE_2(OK)},
    {"thousand-at-once", "1,000 requests meet at a barrier", thousand_at_once, FROM_STAGE_2(OK)},
    {"few-descriptors", "500 URLs succeed under ulimit -n 64, the first one slow", few_descriptors,
     EVERY_STAGE(OK)},
    {"few-descriptors-named", "the same, where lookups run short of descriptors too",
     few_descriptors_named, EVERY_STAGE(OK)},
    {"flat-memory", "two bodies of 32 MB take under 8 MiB", flat_memory, EVERY_STAGE(OK)},
    {"flat-memory-1gb", "so do two of 1 GB", flat_memory_1gb, EVERY_STAGE(OK), .is_slow = true},
    {"no-room-to-spool", "with TMPDIR missing or full, a later body waits and is not lost",
     no_room_to_spool, .outcomes = {NULL, OK, OK}},
    {"file-size-limit", "output past ulimit -f is exit 23", file_size_limit,
     .outcomes = {OK, OK, OK}},
    {0},
};
