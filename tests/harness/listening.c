/* No request is sent until the server itself has said that it is listening. */
#include "listening.h"

#include "expect.h"
#include "files.h"
#include "net.h"
#include "watchdog.h"

#include <stdlib.h>
#include <string.h>

#define LISTENING "listening on http://127.0.0.1:"

enum { START_ATTEMPTS = 3, SPARE_CONNECTIONS = 32 };

struct served start_listening(struct command command) {
    struct process *process = process_start(command);
    process_await_out(process, "\n", 1, "the address must be flushed");
    const char *first = format("%.*s", (int)strcspn(process->out.data, "\n"), process->out.data);
    expect_contains("the first line", first, LISTENING, NULL);
    int port = (int)strtol(first + strlen(LISTENING), NULL, 10);
    expect_text("the first line", first, format(LISTENING "%d/", port), NULL);
    return (struct served){process, port};
}

void await_listening(struct served server, int times) {
    process_await_out(server.process, format(LISTENING "%d/\n", server.port), times,
                      "a change must give a reload, on the same port");
}

struct served start_on_free_port(struct command (*command_for)(int port, const void *arg),
                                 const void *arg, const char *ready) {
    struct process *process = NULL;
    for (int attempt = 0; attempt < START_ATTEMPTS; attempt++) {
        int port = net_free_port();
        process = process_start(command_for(port, arg));
        WAIT_UNTIL(!process_is_running(process) || strstr(process->err.data, ready),
                   "the server to start", NULL);
        if (process_is_running(process))
            return (struct served){process, port};
    }
    return (struct served){process, 0};
}

/* ---- nginx runs as one process in the foreground, and writes only to the temporary folder ---- */

const char *nginx_find(void) {
    return file_exists("/usr/sbin/nginx") ? "/usr/sbin/nginx" : find_on_path("nginx");
}

/* It closes idle connections when it is nearly full, so it gets more room than was asked for. */
static struct command nginx_command(int port, const void *connections) {
    const char *settings =
        format("daemon off; master_process off; pid nginx.pid; error_log stderr notice;\n"
               "events { worker_connections %d; }\n"
               "http { access_log off; sendfile on; keepalive_requests 100000000;\n"
               "  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;\n"
               "  uwsgi_temp_path t; scgi_temp_path t;\n"
               "  server { listen 127.0.0.1:%d; root .;\n"
               "    location = / { return 200 'Hello, world!\\n'; }\n"
               "    location ~ [.]shtml$ { ssi on; ssi_types *; } } }\n",
               SPARE_CONNECTIONS + *(const int *)connections * 11 / 10, port);
    struct args args = {0};
    args_add_all(&args, ARGS("-p", temp_dir(), "-c", temp_file("nginx.conf", settings)));
    return (struct command){.program = nginx_find(), .args = args.items, .is_tool = true};
}

struct served nginx_start(int connections) {
    if (!nginx_find())
        skip("nginx is not installed");
    struct served server =
        start_on_free_port(nginx_command, &connections, "getrlimit(RLIMIT_NOFILE)");
    expect_true(server.port > 0, "nginx to start", NULL);
    return server;
}
