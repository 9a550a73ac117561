/* Sets hello_server beside nginx, and the reloading servers beside Tornado. */
#include "bench.h"
#include "steady_client.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CROWD = 10000, FEW = 16 };

/* ---- Starting them ---- */

/* Debian's package is for the system's Python, which may not be the first on PATH. */
const char *find_python_with_tornado(void) {
    struct command test = {
        .program = "/usr/bin/python3", .args = ARGS("-c", "import tornado"), .is_tool = true};
    return file_exists(test.program) && process_run(test)->exit_code == 0 ? test.program : NULL;
}

struct served start_server(const char *program, const char *const *args) {
    return start_listening((struct command){.program = program, .args = args, .is_tool = true});
}

static struct served start(const struct entrant *entrant, int connections) {
    return strcmp(entrant->name, "nginx") == 0
               ? nginx_start(connections)
               : start_server(entrant->program, entrant->args.items);
}

static void beside_nginx(struct contest contest) {
    contest_enter(&contest, "hello_server", bin_path("hello_server"), ARGS("0"));
    contest_enter(&contest, "nginx", nginx_find(), NULL);
    contest_hold(&contest);
}

/* Asks for /, which must hold `text`, and returns the connection, still open. */
static int request_page(struct served server, const char *text) {
    struct buffer reply = {0};
    int fd = net_connect(server.port);
    must(fd >= 0 && net_send_text(fd, "GET / HTTP/1.1\r\nHost: test\r\n\r\n") &&
             net_receive_until(fd, &reply, text),
         "make a request");
    buffer_free(&reply);
    return fd;
}

/* ---- Requests ---- */

static void serve_wrk(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    struct served server = start(entrant, 100);
    struct process *wrk = process_run((struct command){
        .program = "wrk",
        .args = ARGS("-t1", "-c50", "-d2s", format("http://127.0.0.1:%d/", server.port)),
        .is_tool = true});
    process_stop(server.process, SIGTERM);
    expect_exit(wrk, 0, NULL);
    expect_lacks("wrk's report", wrk->out.data, "errors", NULL);
    expect_lacks("wrk's report", wrk->out.data, "Non-2xx", NULL);
    struct args lines = lines_of(wrk->out.data);
    for (size_t i = 0; i < lines.count; i++) {
        if (strstr(lines.items[i], " requests in "))
            figures[0] = server.process->cpu_seconds * 1e6 / strtod(lines.items[i], NULL);
    }
}

void bench_requests(void) {
    if (find_on_path("wrk"))
        beside_nginx((struct contest){"a request from wrk", {"µs of CPU"}, serve_wrk, .rounds = 9});
    else
        printf("| a request from wrk | | | skipped: wrk is not installed | | | |\n");
}

/* ---- Idle connections ---- */

static long kib_with(const struct entrant *entrant, int count) {
    static int fds[CROWD];
    struct served server = start(entrant, count);
    for (int i = 0; i < count; i++)
        fds[i] = request_page(server, "Hello");
    expect_true(count_descriptors(server.process->pid) > count, "all to be held open", NULL);
    long kib = proc_status(server.process->pid, "RssAnon");
    process_stop(server.process, SIGTERM);
    for (int i = 0; i < count; i++)
        close(fds[i]);
    return kib;
}

/* nginx sets memory aside for each connection at the start, so it takes two servers to compare. */
static void hold_crowd(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    figures[0] = (double)(kib_with(entrant, CROWD) - kib_with(entrant, FEW)) * 1024 / (CROWD - FEW);
}

void bench_connections(void) {
    beside_nginx((struct contest){"an idle connection", {"bytes"}, hold_crowd, .rounds = 3});
}

/* ---- Reloads ---- */

#define CHECK_SECONDS 0.5 /* the default of all three servers */

/* The delay depends on where the edit falls between two checks. So cut that interval into as many
 * parts as there are rounds, and in each round edit at a random moment of another part. Tornado
 * takes its first look at a file only at its first check, so let that check pass first. */
static void sleep_until_edit(const struct entrant *entrant) {
    double phase = (entrant->round + drand48()) / entrant->rounds;
    sleep_seconds((1.2 + phase) * CHECK_SECONDS);
}

static void reload_once(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    const char *page = temp_file("page.html", "one\n");
    struct args args = {0};
    args_add_all(&args, entrant->args.items);
    args_add_all(&args, ARGS(format("%d", net_free_port()), page));
    struct served server = start_server(entrant->program, args.items);
    struct steady_client client;
    steady_client_start(&client, server.port);
    sleep_until_edit(entrant);

    double edited = seconds_now();
    temp_file("page.html", "two\n");
    await_listening(server, 2);
    close(request_page(server, "two\n"));
    figures[0] = (seconds_now() - edited) * 1000;
    sleep_seconds(0.1);
    steady_client_stop(&client);
    process_stop(server.process, SIGTERM);
    figures[1] = client.longest_gap * 1000;
    figures[2] = (double)client.failed;
}

void bench_reload(void) {
    struct contest contest = {
        "a reload",
        {"ms from an edit to the new page", "ms between replies, at most", "failed requests"},
        reload_once,
        .rounds = 21};
    contest_enter(&contest, "dev_server", bin_path("dev_server"), NULL);
    contest_enter(&contest, "supervised_server", bin_path("supervised_server"), NULL);
    contest_enter(&contest, "Tornado", find_python_with_tornado(), ARGS(WITH_TORNADO, "serve"));
    contest_hold(&contest);
}
