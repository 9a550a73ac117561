/* Sets hello_server beside nginx, and dev_server beside Tornado. */
#include "bench.h"
#include "steady_client.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CROWD = 10000, FEW = 16 };

/* ---- Starting them ---- */

const char *find_nginx(void) {
    return file_exists("/usr/sbin/nginx") ? "/usr/sbin/nginx" : find_on_path("nginx");
}

/* Debian's package is for the system's Python, which may not be the first on PATH. */
const char *find_python_with_tornado(void) {
    struct command test = {
        .program = "/usr/bin/python3", .args = ARGS("-c", "import tornado"), .is_tool = true};
    return file_exists(test.program) && process_run(test)->exit_code == 0 ? test.program : NULL;
}

struct running_server start_nginx(int connections) {
    int port = net_free_port();
    const char *settings =
        format("daemon off; master_process off; pid nginx.pid; error_log stderr notice;\n"
               "events { worker_connections %d; }\n"
               "http { access_log off; sendfile on; keepalive_requests 100000000;\n"
               "  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;\n"
               "  uwsgi_temp_path t; scgi_temp_path t;\n"
               "  server { listen 127.0.0.1:%d; root .;\n"
               "    location = / { return 200 'Hello, world!\\n'; } } }\n",
               2 * FEW + connections * 11 / 10, port); /* it drops idle ones when nearly full */
    struct process *process = process_start(
        (struct command){.program = find_nginx(),
                         .args = ARGS("-p", temp_dir(), "-c", temp_file("nginx.conf", settings)),
                         .is_tool = true});
    process_await_err(process, "nginx/", 1, NULL); /* which it says once the port is its own */
    return (struct running_server){process, port};
}

struct running_server start_ours(const char *program, const char *const *args) {
    struct process *process =
        process_start((struct command){.program = program, .args = args, .is_tool = true});
    process_await_out(process, "/\n", 1, NULL); /* listening on http://127.0.0.1:PORT/ */
    return (struct running_server){process,
                                   (int)strtol(strrchr(process->out.data, ':') + 1, NULL, 10)};
}

static struct running_server start(const struct entrant *entrant, int connections) {
    return strcmp(entrant->name, "nginx") == 0 ? start_nginx(connections)
                                               : start_ours(entrant->program, entrant->args.items);
}

static void beside_nginx(struct contest contest) {
    contest_enter(&contest, "hello_server", bin_path("hello_server"), ARGS("0"));
    contest_enter(&contest, "nginx", find_nginx(), NULL);
    contest_hold(&contest);
}

/* ---- Requests ---- */

static void serve_wrk(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    struct running_server server = start(entrant, 100);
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
    struct running_server server = start(entrant, count);
    for (int i = 0; i < count; i++) {
        struct buffer reply = {0};
        fds[i] = net_connect(server.port);
        must(fds[i] >= 0 && net_send_text(fds[i], "GET / HTTP/1.1\r\nHost: test\r\n\r\n") &&
                 net_receive_until(fds[i], &reply, "Hello"),
             "make a request");
        buffer_free(&reply);
    }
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

static void reload_once(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    const char *page = temp_file("page.html", "one\n");
    struct args args = {0};
    args_add_all(&args, entrant->args.items);
    args_add_all(&args, ARGS(format("%d", net_free_port()), page));
    struct running_server server = start_ours(entrant->program, args.items);
    sleep_seconds(0.7); /* Tornado takes its first look at a file only at its first check */

    struct steady_client client;
    steady_client_start(&client, server.port);
    temp_file("page.html", "two\n");
    process_await_out(server.process, "listening on", 2, NULL);
    sleep_seconds(0.1);
    steady_client_stop(&client);
    process_stop(server.process, SIGTERM);
    figures[0] = client.longest_gap * 1000;
    figures[1] = (double)client.failed;
}

void bench_reload(void) {
    struct contest contest = {
        "a reload", {"ms between replies, at most", "failed requests"}, reload_once, .rounds = 11};
    contest_enter(&contest, "dev_server", bin_path("dev_server"), NULL);
    contest_enter(&contest, "Tornado", find_python_with_tornado(), ARGS(WITH_TORNADO, "serve"));
    contest_hold(&contest);
}
