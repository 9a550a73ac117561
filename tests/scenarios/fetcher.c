/* Runs the program under test, and checks the parts of the contract that many scenarios meet. */
#include "fetcher.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define GRACE_SECONDS 0.15

struct server *web(void) {
    static struct server *server;
    if (!server)
        server = server_start();
    return server;
}

const char *url(const char *path) {
    return server_url(web(), path);
}

const char *url_at(const char *host, const char *path) {
    return format("http://%s:%d%s", host, server_port(web()), path);
}

const char *copies_of_url(const char *path, size_t count) {
    return repeated(format("%s\n", url(path)), count);
}

const char *refusing_url(void) {
    return format("http://127.0.0.1:%d/", net_closed_port());
}

const char *body_of_size(size_t size) {
    char *body = lasting(size + 1);
    for (size_t i = 0; i < size; i++)
        body[i] = server_body_byte(i);
    return body;
}

int accept_client(int listener) {
    WAIT_UNTIL(net_readable(listener, 0.1), "the program to connect", NULL);
    int fd = accept(listener, NULL, NULL);
    must(fd >= 0, "accept");
    return fd;
}

/* ---- The program ---- */

struct command fetcher(const char *const *args) {
    return (struct command){.program = tested_program(), .args = args};
}

static bool loads_stand_in(void) {
    static bool asked, answer;
    if (!asked)
        answer = lookups_can_be_faked(tested_program());
    asked = true;
    return answer;
}

struct command needing_lookups(struct command command) {
    if (!loads_stand_in())
        skip("the program does not load the stand-in for getaddrinfo");
    return with_fake_lookups(command);
}

struct command offline(struct command command) {
    return loads_stand_in() ? with_fake_lookups(command) : command;
}

bool is_ours(void) {
    return strcmp(tested_program(), stage_program(tested_stage())) == 0;
}

void skip_leak_check_of_sudden_death(void) {
    if (valgrind_is_on() && (tested_stage() < 3 || tested_is_mini()))
        skip("this stage dies at once, with no chance to free anything");
}

/* ---- Waiting ---- */

void allow_time(void) {
    sleep_seconds(scaled(GRACE_SECONDS));
}

double patience_for(const char *if_so) {
    return scaled(is_declared(if_so) ? WATCHDOG_SECONDS : GRACE_SECONDS);
}

static bool has_ended_after_release(struct process *run) {
    server_release(web());
    return !process_is_running(run);
}

void release_until_it_ends(struct process *run) {
    WAIT_UNTIL(has_ended_after_release(run), "the program to end once it has its replies", NULL);
}

/* ---- Expectations ---- */

int count_messages(const struct process *run) {
    return occurrences(run->err.data, "\n") - occurrences(run->err.data, "beats are dropped");
}

void expect_success(struct process *run, const char *output, const char *cause) {
    expect_exit(run, 0, cause);
    expect_bytes("the output", &run->out, output, strlen(output), cause);
    if (count_messages(run) > 0 || !strstr(run->err.data, "beats are dropped"))
        expect_text("standard error", run->err.data, "", "a fetch that works has nothing to say");
}

void expect_failure(struct process *run, int code, const char *output, const char *cause) {
    expect_exit(run, code, cause);
    expect_bytes("the output", &run->out, output, strlen(output),
                 "a failed URL prints what arrived, and the other URLs go on");
    int lines = count_messages(run);
    if (code == EXIT_USAGE && !is_ours()) /* it may add a usage text */
        expect_true(lines > 0, "a message on standard error", NULL);
    else
        expect_number("the number of lines on standard error", lines, 1,
                      "a failure is reported exactly once, on one line");
}

void expect_mention(const struct process *run, const char *const *words) {
    char *message = format("%s", run->err.data);
    for (char *c = message; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    const char *choices = words[0];
    for (size_t i = 0; words[i]; i++) {
        if (strstr(message, words[i]))
            return;
        if (i > 0)
            choices = format("%s or %s", choices, words[i]);
    }
    expect_failed(format("the message to mention %s", choices),
                  escaped(run->err.data, run->err.size), "it does not name the cause");
}

long expect_summary(const struct process *run, int index, const char *status, long bytes,
                    const char *address) {
    const char *cause = "a summary line is status, body bytes, milliseconds and URL, with tabs";
    const char *line = run->out.data;
    for (int i = 0; i < index && strchr(line, '\n'); i++)
        line = strchr(line, '\n') + 1;
    line = format("%.*s", (int)strcspn(line, "\n"), line);

    const char *start = format("%s\t%ld\t", status, bytes);
    bool starts_well = strncmp(line, start, strlen(start)) == 0;
    long milliseconds = starts_well ? strtol(line + strlen(start), NULL, 10) : 0;
    expect_text(format("line %d of the summary", index + 1), line,
                format("%s%ld\t%s", start, milliseconds, address), cause);
    return milliseconds;
}
