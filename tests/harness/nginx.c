/* nginx runs as one process in the foreground, and writes only to the temporary folder. */
#include "nginx.h"

#include "expect.h"
#include "files.h"

enum { SPARE_CONNECTIONS = 32 };

const char *nginx_find(void) {
    return file_exists("/usr/sbin/nginx") ? "/usr/sbin/nginx" : find_on_path("nginx");
}

/* It closes idle connections when it is nearly full, so it gets more room than was asked for. */
static struct command command_for(int port, const void *connections) {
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
        start_on_free_port(command_for, &connections, "getrlimit(RLIMIT_NOFILE)");
    expect_true(server.port > 0, "nginx to start", NULL);
    return server;
}
