/* No request is sent until the server itself has said that it is listening. */
#include "listening.h"

#include "expect.h"
#include "net.h"
#include "watchdog.h"

#include <stdlib.h>
#include <string.h>

#define LISTENING "listening on http://127.0.0.1:"

enum { START_ATTEMPTS = 3 };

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
