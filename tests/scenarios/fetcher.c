/* The harness: runs any stage's program as a black box against the scripted server. This file has
 * what the scenarios share, and the list of their groups. */
#include "fetcher.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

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
    char *body = arena_alloc(size + 1);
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

int accept_request(int listener) {
    int client = accept_client(listener);
    struct buffer request = {0};
    net_receive_until(client, &request, "\r\n\r\n");
    buffer_free(&request);
    return client;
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

static bool has_stopped(const struct process *run) {
    siginfo_t about = {0}; /* WNOWAIT leaves an exit for process_wait to find */
    must(waitid(P_PID, (id_t)run->pid, &about, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) == 0,
         "waitid");
    return about.si_pid != 0;
}

void suspend(struct process *run, int signal) {
    process_signal(run, signal);
    WAIT_UNTIL(has_stopped(run), "the program to stop", NULL);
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

/* ---- Monitors ---- */

static void add_default(struct args *all, const char *const *given, const char *option,
                        const char *value) {
    for (; *given; given++) {
        if (strcmp(*given, option) == 0)
            return;
    }
    args_add_all(all, ARGS(option, value));
}

struct command monitor(const char *const *args) {
    struct args all = {0};
    args_add(&all, "--autoreload");
    add_default(&all, args, "--every", "3600");
    add_default(&all, args, "--check-time", "0.01");
    args_add_all(&all, args);
    return fetcher(all.items);
}

struct process *start_monitor(struct command command) {
    struct process *run = process_start(command);
    process_await_out(run, "\n", 1, "the first round comes at once, and its output is flushed");
    return run;
}

void stop_monitor(struct process *run) {
    expect_true(process_is_running(run), "the monitor to be running still", NULL);
    process_signal(run, SIGTERM);
    expect_death_by(run, SIGTERM, "a signal that is blocked or ignored stays so across execv");
}

void expect_rounds(struct process *run, int count, const char *cause) {
    process_await_out(run, "\n", count, cause);
    allow_time();
    expect_true(process_is_running(run), "the monitor to be running still", cause);
    expect_number("the number of reloads", occurrences(run->out.data, "\n") - 1, count - 1, cause);
}

static const char *move_draft_to(const char *name) {
    must(rename(temp_path("draft"), temp_path(name)) == 0, "rename");
    return temp_path(name);
}

const char *save(const char *name, const char *bytes, size_t size) {
    file_write(temp_path("draft"), bytes, size);
    return move_draft_to(name);
}

const char *save_list(const char *path) {
    const char *text = copies_of_url(path, 1);
    return save("urls", text, strlen(text));
}

const char *install(const char *program, const char *name) {
    file_copy(program, temp_path("draft"));
    return move_draft_to(name);
}

void expect_successor(struct process *run) {
    process_await_out(run, "successor ", 1,
                      "remember the program's full path at the start, and watch and exec that");
    expect_exit(run, 0, NULL);
    expect_contains("the output", run->out.data, format("successor %ld\n", (long)run->pid),
                    "a reload is an execv, with no fork");
}

/* ---- The groups ---- */

static const struct scenario_group groups[] = {
    {"lessons", lessons},
    {"mini", mini_limits},
    {"command-line", command_line},
    {"urls", urls},
    {"replies", replies},
    {"sockets", sockets},
    {"limits", limits},
    {"lookups", lookups},
    {"environment", environment},
    {"slow-readers", slow_readers},
    {"rounds", rounds},
    {"reloads", reloads},
    {"binaries", binaries},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, groups);
}
