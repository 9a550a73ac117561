/* Puts the capstone's solution between a client and a server that this project did not write. */
#include "kit.h"

#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_SIZE = 3 * 1024 * 1024, DOWNLOADS = 4 };

#define LISTENING "listening on 127.0.0.1:"

static void write_settings(int upstream_port, int idle_ms) {
    temp_file("relay.txt", format("upstream %d\nidle_ms %d\nstats_ms 0\ndrain_ms 600000\n",
                                  upstream_port, idle_ms));
}

static struct process *start_curl(int port, const char *path) {
    return process_start((struct command){.program = "curl",
                                          .args = ARGS("--disable", "--silent", "--show-error",
                                                       "--fail", "--noproxy", "*",
                                                       format("http://127.0.0.1:%d%s", port, path)),
                                          .is_tool = true});
}

static void expect_download(struct process *curl, const char *bytes, size_t size) {
    expect_exit(curl, 0, NULL);
    expect_bytes("what curl got", &curl->out, bytes, size, NULL);
}

static const char *make_file(void) {
    char *bytes = arena_alloc(FILE_SIZE);
    uint32_t seed = 1;
    for (size_t i = 0; i < FILE_SIZE; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = (char)(seed >> 24);
    }
    file_write(temp_path("large"), bytes, FILE_SIZE);
    return bytes;
}

static const char *curl_and_nginx(void) {
    if (!find_on_path("curl"))
        skip("curl is not installed");
    const char *bytes = make_file();
    int nginx_port = nginx_start(4 * DOWNLOADS).port;
    write_settings(nginx_port, 0);
    struct process *relay = process_start(
        (struct command){.program = tested_program(), .args = ARGS("0", temp_path("relay.txt"))});
    process_await_out(relay, "\n", 1, NULL);
    int port = (int)strtol(relay->out.data + strlen(LISTENING), NULL, 10);

    struct process *downloads[DOWNLOADS];
    for (int i = 0; i < DOWNLOADS; i++) {
        downloads[i] = start_curl(port, "/large");
        if (i == DOWNLOADS / 2)
            write_settings(nginx_port, 600000);
    }
    for (int i = 0; i < DOWNLOADS; i++)
        expect_download(downloads[i], bytes, FILE_SIZE);
    process_await_out(relay, format(LISTENING "%d\n", port), 2, "an edit must give a reload");
    expect_download(start_curl(port, "/"), "Hello, world!\n", strlen("Hello, world!\n"));

    process_stop(relay, SIGINT);
    expect_exit(relay, 0, NULL);
    expect_lacks("the relay's errors", relay->err.data, "relay: ", NULL);
    return OK;
}

static const struct scenario scenarios[] = {
    {"curl-and-nginx", "downloads through the relay are whole, across a reload", curl_and_nginx,
     ON_STAGE(5, OK), .program = "relay_solution"},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"relay", scenarios}, {0}});
}
