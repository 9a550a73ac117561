/* dev_server and supervised_server. Each scenario runs a copy, which it can then replace. */
#include "client.h"
#include "steady_client.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void save_page(const char *text) {
    must(rename(temp_file("draft", text), temp_path("page.html")) == 0, "rename");
}

static const char *tested_name(void) {
    return strrchr(tested_program(), '/') + 1;
}

static struct served start(const char *program, const char *option) {
    save_page("0");
    bool is_tested = strcmp(program, tested_name()) == 0;
    file_copy(is_tested ? tested_program() : bin_path(program), temp_path(program));
    return start_listening((struct command){
        .program = temp_path(program),
        .args = ARGS("0", temp_path("page.html"), "--check-time", "0.005", option)});
}

/* ---- The same for both ---- */

static const char *command_line(void) {
    expect_help();
    expect_refusal((struct command){.program = tested_program()}, 2, "FILE");
    expect_refusal(EXAMPLE("0", temp_path("absent")), 2, "absent");
    expect_refusal(EXAMPLE("0", temp_dir()), 2, "not a regular file");
    expect_refusal(EXAMPLE("http", temp_file("page", "")), 2, "PORT");
    return OK;
}

static const char *bad_page(void) {
    struct served server = start(tested_name(), NULL);
    expect_contains("the head", get(server, "/").head, "Content-Type: text/html", NULL);
    must(unlink(temp_path("page.html")) == 0, "unlink");
    temp_folder("page.html");
    await_listening(server, 2);
    expect_number("the status", get(server, "/").status, 503, NULL);
    must(rmdir(temp_path("page.html")) == 0, "rmdir");
    save_page("mended");
    await_listening(server, 3);
    expect_text("the body", get(server, "/").body, "mended", NULL);
    return stop_serving(server);
}

/* The client has been accepted, and is half-way through a request for as long as we like. */
static struct client begin_request(struct served server) {
    struct client client = client_open(server);
    net_send_text(client.fd, format("%sGET / HTTP/1.1\r\n", request_for("/")));
    client_read(&client);
    return client;
}

static const char *finishes_first(void) {
    struct served server = start(tested_name(), "--drain-time=3600");
    struct client client = begin_request(server);
    save_page("1");
    sleep_seconds(scaled(0.15));
    net_send_text(client.fd, "Host: test\r\n\r\n");
    expect_text("the body", client_read(&client).body, "0", "the reload cut a request off");
    client_close(&client);
    await_listening(server, 2);
    expect_text("the body afterwards", get(server, "/").body, "1", NULL);
    return stop_serving(server);
}

static const char *bounded_wait(void) {
    struct served server = start(tested_name(), "--drain-time=0.05");
    struct client client = begin_request(server);
    save_page("1");
    await_listening(server, 2);
    expect_closed(&client, NULL);
    return stop_serving(server);
}

/* Puts the first `fraction` of the program under test in the place of its copy. */
static void install_program(double fraction) {
    struct stat whole;
    const char *draft = temp_path("draft");
    file_copy(tested_program(), draft);
    must(stat(draft, &whole) == 0 &&
             truncate(draft, (off_t)((double)whole.st_size * fraction)) == 0 &&
             rename(draft, temp_path(tested_name())) == 0,
         "install the program");
}

static void await_page(struct served server, const char *text) {
    WAIT_UNTIL(strcmp(get(server, "/").body, text) == 0, "the new page to be served", NULL);
}

/* The server says that it cannot reload, serves the old page, and reloads after a good build. */
static void expect_wait_for_build(struct served server, const char *reason, const char *old,
                                  const char *new) {
    process_await_err(server.process, reason, 1, "it must say why it cannot reload");
    expect_text("the body", get(server, "/").body, old, "it must go on serving");
    install_program(1);
    await_page(server, new);
}

static const char *bad_builds(void) {
    struct served server = start(tested_name(), NULL);
    expect_case("the program is half linked");
    install_program(0.5);
    save_page("1");
    expect_wait_for_build(server, "cut short", "0", "1");
    expect_case("it is missing");
    must(unlink(temp_path(tested_name())) == 0, "unlink");
    save_page("2");
    expect_wait_for_build(server, strerror(ENOENT), "1", "2");
    return stop_serving(server);
}

static const char *late_bad_build(void) {
    struct served server = start(tested_name(), "--drain-time=3600");
    struct client client = begin_request(server);
    save_page("1");
    sleep_seconds(scaled(0.15));
    install_program(0.5);
    client_close(&client);
    expect_wait_for_build(server, "cut short", "0", "1");
    return stop_serving(server);
}

/* The file looks whole, so only execv can find that it is not ready. */
static const char *still_open(void) {
    if (valgrind_is_on() || !file_exists("/proc/self/exe"))
        skip("there is no ETXTBSY here");
    struct served server = start(tested_name(), NULL);
    file_copy(tested_program(), temp_path("new"));
    int fd = open(temp_path("new"), O_WRONLY | O_CLOEXEC);
    must(fd >= 0 && rename(temp_path("new"), temp_path(tested_name())) == 0, "install the program");
    WAIT_UNTIL(!process_is_running(server.process) ||
                   occurrences(server.process->out.data, "\n") > 1 ||
                   strstr(server.process->err.data, strerror(ETXTBSY)),
               "an attempt to start the new program", NULL);
    close(fd);
    await_listening(server, 2);
    return stop_serving(server);
}

/* It runs in the folder "site", and is given the page by a relative path. */
static const char *remade_folder(void) {
    install_program(1);
    temp_folder("site");
    temp_file("site/page", "0");
    struct served server =
        start_listening((struct command){.program = temp_path(tested_name()),
                                         .args = ARGS("0", "page", "--check-time", "0.005"),
                                         .cwd = temp_path("site")});
    expect_case("the folder is deleted and made again");
    remove_tree(temp_path("site"));
    temp_folder("site");
    temp_file("site/page", "1");
    await_page(server, "1");

    expect_case("the program is rebuilt while the page is deleted");
    must(unlink(temp_path("site/page")) == 0, "unlink");
    install_program(1);
    WAIT_UNTIL(get(server, "/").status == 503, "a reload, and then 503", NULL);

    if (!valgrind_is_on()) { /* Valgrind cannot start in a deleted folder */
        expect_case("and again while the folder is deleted");
        process_is_running(server.process);
        int starts = occurrences(server.process->out.data, "\n");
        remove_tree(temp_path("site"));
        install_program(1);
        await_listening(server, starts + 1);
        temp_folder("site");
    }
    temp_file("site/page", "2");
    await_page(server, "2");
    return stop_serving(server);
}

/* ---- dev_server ---- */

/* The linker removes the program and writes it anew, as in any rebuild. */
static void relink(const char *program) {
    struct args words = lines_of(file_text(RELINK_COMMAND));
    args_add_all(&words, ARGS("-o", program));
    struct command link = {.program = words.items[0], .args = words.items + 1, .is_tool = true};
    expect_exit(process_run(link), 0, NULL);
}

/* A linker may pause, and then one relink is two reloads. An edit shows when they are all over. */
static void edit_and_await(struct served server, const char *text) {
    save_page(text);
    await_page(server, text);
}

/* Clients come and go, so it is the lowest count that is the server's own. */
static long own_descriptors(struct served server) {
    long lowest = count_descriptors(server.process->pid);
    for (double until = seconds_now() + scaled(0.1); seconds_now() < until; sleep_seconds(0.005)) {
        long count = count_descriptors(server.process->pid);
        lowest = count < lowest ? count : lowest;
    }
    return lowest;
}

static const char *fifty_reloads(void) {
    enum { RELOADS = 50, RELINK_EVERY = 10 };
    struct served server = start("dev_server", "--drain-time=3600");
    long descriptors = own_descriptors(server);
    static struct steady_client client;
    steady_client_start(&client, server.port);
    for (int i = 1; i <= RELOADS; i++) {
        expect_case("reload %d", i);
        if (i % RELINK_EVERY != 1) {
            edit_and_await(server, format("%d", i));
            continue;
        }
        process_is_running(server.process);
        int starts = occurrences(server.process->out.data, "\n");
        relink(temp_path("dev_server"));
        await_listening(server, starts + 1);
    }
    steady_client_stop(&client);
    expect_true(client.answered > 0, "some requests to be answered", NULL);
    expect_number("the number of failed requests", client.failed, 0,
                  "keep the listener across execv, and finish accepted requests first");
    WAIT_UNTIL(own_descriptors(server) == descriptors, "as many descriptors as at the start",
               "one lacks FD_CLOEXEC");
    await_listening(server, RELOADS + 1);
    stop_serving(server); /* the PID is still that of a running server */
    printf("      %ld requests, none failed\n", client.answered);
    return OK;
}

static const char *broken_build(void) {
    struct served server = start("dev_server", NULL);
    const char *program = temp_path("dev_server");
    must(rename(temp_file("draft", "not executable\n"), program) == 0, "spoil the program");
    process_await_err(server.process, "cannot reload", 1, NULL);
    expect_text("the body", get(server, "/").body, "0", "it must accept again if execv fails");
    relink(program);
    await_listening(server, 2);
    return stop_serving(server);
}

/* ---- The contrast ---- */

/* The process's only child, or 0. */
static pid_t child_of(pid_t pid) {
    const char *path = format("/proc/%ld/task/%ld/children", (long)pid, (long)pid);
    if (!file_exists(path))
        skip("a process's children cannot be listed here");
    char *rest;
    pid_t child = (pid_t)strtol(file_text(path), &rest, 10);
    expect_number("a second child, or zombie,", strtol(rest, NULL, 10), 0, NULL);
    return child;
}

static const char *shape_of(const char *program) {
    struct served server = start(program, NULL);
    pid_t first = child_of(server.process->pid);
    edit_and_await(server, "1");
    pid_t child = child_of(server.process->pid), serving = child ? child : server.process->pid;
    long count = proc_status(serving, "Threads");
    stop_serving(server);
    expect_true(kill(serving, 0) < 0, "no process to be left", "pass the signal on, and wait");
    if (is_instrumented())
        skip("the servers ran, but their threads cannot be counted here");
    const char *shape = format("processes: %d, threads in the server: %ld, its PID: %s",
                               child ? 2 : 1, count, child == first ? "same" : "new");
    printf("      %-18s %s\n", program, shape);
    return shape;
}

static const char *execv_or_supervisor(void) {
    expect_text("dev_server", shape_of("dev_server"),
                "processes: 1, threads in the server: 1, its PID: same", NULL);
    expect_text("supervised_server", shape_of("supervised_server"),
                "processes: 2, threads in the server: 2, its PID: new", NULL);
    return OK;
}

static bool is_refused(int port) {
    int fd = net_connect(port);
    return fd < 0 || close(fd) < 0;
}

static const char *no_orphan(void) {
    if (valgrind_is_on())
        skip("SIGKILL leaves no chance to free anything");
    struct served server = start("supervised_server", NULL);
    process_stop(server.process, SIGKILL);
    WAIT_UNTIL(is_refused(server.port), "the child to end too", "it must notice its parent go");
    return OK;
}

static const char *child_dies(void) {
    if (valgrind_is_on())
        skip(
            "libc's blocks are excused only if the process that the test started dies by a signal");
    struct served server = start("supervised_server", NULL);
    must(kill(child_of(server.process->pid), SIGTERM) == 0, "kill");
    expect_exit(server.process, 1, "only EXIT_RESTART asks for another child");
    expect_contains("the message", server.process->err.data, "the server died", NULL);
    return OK;
}

static const char *new_program(void) {
    if (valgrind_is_on())
        skip("Valgrind searches PATH itself, and does not tell the program what it found");
    save_page("0");
    file_copy(tested_program(), temp_path("server"));
    struct served server = start_listening((struct command){
        .program = "server",
        .args = ARGS("0", temp_path("page.html"), "--check-time", "0.005"),
        .env = ARGS(format("PATH=/no/such/folder:%s:%s", temp_dir(), getenv("PATH")))});
    file_copy(tested_program(), temp_path("draft"));
    must(rename(temp_path("draft"), temp_path("server")) == 0, "rename");
    await_listening(server, 2);
    return stop_serving(server);
}

#define DEV ON_STAGE(5, OK), .program = "dev_server"
#define SUPERVISED ON_STAGE(5, OK), .program = "supervised_server"

#define BOTH(name, text, run)                                                                      \
    {"dev-" name, text, run, DEV}, {                                                               \
        "supervised-" name, text, run, SUPERVISED                                                  \
    }

const struct scenario reloading[] = {
    BOTH("usage", "--help, and a FILE that cannot be served", command_line),
    BOTH("bad-page", "a bad edit gives 503 until the next", bad_page),
    BOTH("finishes-first", "a request under way is answered before the reload", finishes_first),
    BOTH("bounded-wait", "but it is not waited for for ever", bounded_wait),
    BOTH("bad-builds", "it serves on while the program is half linked or missing", bad_builds),
    BOTH("late-bad-build", "even if that happens while it finishes a request", late_bad_build),
    BOTH("still-open", "it waits for the linker to close the program", still_open),
    BOTH("remade-folder", "it follows a page or folder that is made again", remade_folder),
    {"fifty-reloads", "edits and relinks fail no request, and keep the PID and descriptors",
     fifty_reloads, DEV},
    {"broken-build", "it serves on when execv fails", broken_build, DEV},
    {"supervised-new-program", "a program found through PATH is watched", new_program, SUPERVISED},
    {"no-orphan", "the child ends when the supervisor is killed", no_orphan, SUPERVISED},
    {"child-dies", "and the supervisor when the child is", child_dies, SUPERVISED},
    {"execv-or-supervisor", "one process, thread and PID, against two, two and a new one",
     execv_or_supervisor, DEV},
    {0},
};
