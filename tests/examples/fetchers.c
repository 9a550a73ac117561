/* The examples that fetch. */
#include "client.h"

#include <string.h>

/* ---- threads: concurrent like stage 2, and at the price of a thread for each URL ---- */

enum { PARTY = 20 };

static struct process *start_on(struct server *server, const char *path) {
    const char *list = temp_file("urls", repeated(format("%s\n", server_url(server, path)), PARTY));
    return process_start(EXAMPLE("--urls", list));
}

static const char *threads_meet(void) {
    struct process *run = start_on(server_start(), "/barrier/20");
    expect_exit(run, 0, "every URL must be in flight at once");
    expect_text("the output", run->out.data, repeated("/barrier/20\n", PARTY), NULL);
    return OK;
}

static const char *thread_for_each(void) {
    struct server *server = server_start();
    struct process *run = start_on(server, "/hold");
    server_await(server, PARTY, NULL);
    long count = proc_status(run->pid, "Threads");
    server_release(server);
    expect_exit(run, 0, NULL);
    if (count < 0 || is_instrumented())
        skip("the program's threads cannot be counted here");
    expect_number("the number of threads", count, PARTY + 1, NULL);
    return OK;
}

/* ---- coroutine: its fetches overlap, and one that fails does not harm the others ---- */

static struct command on_server(struct server *server, struct command command) {
    struct args env = {0};
    args_add(&env, format("LOOKUP_PORT=%d", server_port(server)));
    command.env = env.items;
    return with_fake_lookups(command);
}

static const char *barrier(void) {
    struct server *server = server_start();
    const char *url = server_url(server, "/barrier/3");
    struct process *run = process_run(EXAMPLE(url, url + strlen("http://"), url));
    expect_exit(run, 0, "every URL must be in flight at once");
    expect_number("the replies", occurrences(run->out.data, "\r\n\r\n/barrier/3\n"), 3, NULL);
    expect_text(
        "the request", server_request(server, 0).head,
        format("GET /barrier/3 HTTP/1.0\r\nHost: 127.0.0.1:%d\r\n\r\n", server_port(server)), NULL);
    return OK;
}

static const char *lookups(void) {
    struct server *server = server_start();
    struct process *run = process_start(
        on_server(server, EXAMPLE("held.test/late", "web.test/second", "missing.test")));
    process_await_out(run, "/second\n", 1, "a lookup blocks the loop");
    lookups_release();
    expect_exit(run, 1, NULL);
    expect_contains("the output", run->out.data, "/late\n", NULL);
    expect_contains("the message", run->err.data, "missing.test: ", NULL);
    return OK;
}

static const char *in_pieces(void) {
    struct server *server = server_start();
    const char *reply = format("HTTP/1.0 200 OK\r\n\r\n%s", repeated("0123456789\n", 1000));
    struct script script = {.bytes = reply, .piece = 1000, .pause = 0.005};
    struct process *run = process_run(EXAMPLE(server_script(server, script)));
    expect_exit(run, 0, NULL);
    expect_text("the output", run->out.data, reply, "a count was lost across a pause");
    return OK;
}

static const char *errors(void) {
    struct server *server = server_start();
    const char *good = server_url(server, "/good");
    expect_refusal(EXAMPLE(NULL), 2, "usage");
    for (const char *const *url =
             ARGS("", "--help", ":80", "web.test:80x", "web.test:65536", "https://web.test/",
                  "me@web.test", "web.test/a b", "web.test/\r\nA:b",
                  format("web.test/%s", repeated("x", 5000)));
         *url; url++)
        expect_refusal(on_server(server, EXAMPLE(*url)), 2, "usage");
    expect_number("the connections", (long)server_connections(server), 0, NULL);

    struct process *run = process_run(
        EXAMPLE(format("127.0.0.1:%d", net_closed_port()), server_url(server, "/reset"),
                server_url(server, "/empty"), server_url(server, "/bytes/2000000"), good));
    expect_exit(run, 1, NULL);
    expect_number("the messages", occurrences(run->err.data, "\n"), 4, NULL);
    expect_contains("the messages", run->err.data, "refused", NULL);
    expect_contains("the output", run->out.data, "\r\n\r\n/good\n", NULL);
    if (file_exists("/dev/full")) {
        struct command command = EXAMPLE(good);
        command.output_path = "/dev/full";
        expect_refusal(command, 1, "space");
    }
    return OK;
}

#define THREADS ON_STAGE(1, OK), .program = "threads"
#define COROUTINE ON_STAGE(5, OK), .program = "coroutine"

const struct scenario fetchers[] = {
    {"threads-barrier", "20 requests meet at a barrier", threads_meet, THREADS},
    {"thread-for-each", "20 URLs take 21 threads", thread_for_each, THREADS},
    {"coroutine-barrier", "three requests meet at a barrier", barrier, COROUTINE},
    {"coroutine-lookups", "a slow name holds up no other", lookups, COROUTINE},
    {"coroutine-pieces", "a reply that comes in pieces is printed whole", in_pieces, COROUTINE},
    {"coroutine-errors", "each failure gets a message, and the others go on", errors, COROUTINE},
    {0},
};
