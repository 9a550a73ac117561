/* Tests the playground from outside, and also a copy of it that does what it would do on macOS. */
#include "kit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define AS_ON_MACOS "playground_as_on_macos"

static struct process *play(const char *const *args) {
    return process_start((struct command){.program = bin_path("playground"), .args = args});
}

static void test_server(void) {
    const char *program = stage_program(TOUR_STAGES[0] - '0');
    struct process *run = play(ARGS(program, "{}/a", "$SERVER/b", "{}/truncate"));
    expect_exit(run, 18, "the playground's exit code is the command's");
    expect_text("the output", run->out.data, "/a\n/b\nhalf\n", NULL);

    if (lookups_can_be_faked(program)) {
        run = play(ARGS(program, "slow-1.test/c"));
        expect_exit(run, 0, "a name in .test needs no port");
        expect_text("the output", run->out.data, "/c\n", NULL);
    }

    struct process *serving = play(NULL);
    process_await_out(serving, "any other path", 1, NULL);
    const char *base = strstr(serving->out.data, "http://");
    expect_true(base, "the playground to print its URL", NULL);
    run = process_run((struct command){
        .program = program, .args = ARGS(format("%.*s/d", (int)strcspn(base, " "), base))});
    expect_text("the output", run->out.data, "/d\n", NULL);
    process_stop(serving, SIGINT);
}

/* ---- Options ---- */

static void test_time(void) {
    struct process *run = play(ARGS("--time", "sh", "-c", "sleep 0.1; echo done; exit 3"));
    expect_exit(run, 3, NULL);
    expect_text("the output", run->out.data, "done\n", NULL);
    expect_true(starts_with(run->err.data, "playground: took "), "the time on standard error",
                NULL);
    char *end;
    long took = strtol(run->err.data + strlen("playground: took "), &end, 10);
    expect_between("the time", took, 100, (long)((run->ended - run->started) * 1000) + 1, NULL);
    expect_text("what follows it", end, " ms\n", NULL);

    expect_exit(play(ARGS("--time")), 2, "an option needs a command");
    expect_exit(play(ARGS("--tiem", "true")), 2, NULL);
}

static const char *without_stamps(const char *output) {
    struct args lines = lines_of(output);
    for (size_t i = 0; i < lines.count; i++)
        lines.items[i] += strspn(lines.items[i], " 0123456789");
    return lines_joined(lines, "");
}

static void test_stamps(void) {
    const char *script =
        "printf 'a\\r\\n'; echo error >&2; until test -e \"$0\"; do sleep 0.01; done;"
        "sleep 0.1; printf b";
    struct process *run = play(ARGS("--stamp", "sh", "-c", script, temp_path("go")));
    process_await_out(run, " ms  a\n", 1, "a line is passed on as soon as it is complete");
    temp_file("go", "");
    expect_exit(run, 0, NULL);
    expect_text("the output", without_stamps(run->out.data), "ms  a\nms  b\n", NULL);
    expect_text("standard error", run->err.data, "error\n", NULL);
    long first = strtol(run->out.data, NULL, 10);
    long second = strtol(strchr(run->out.data, '\n'), NULL, 10);
    expect_true(second - first >= 99, "the stamps to be at least the sleep apart", NULL);

    const char *both = "\"$0\" --stamp sh -c 'echo a; echo b >&2; echo c' 2>&1";
    run = process_run(
        (struct command){.program = "sh", .args = ARGS("-c", both, bin_path("playground"))});
    expect_text("both streams", without_stamps(run->out.data), "ms  a\nms  b\nms  c\n", NULL);
}

static void test_no_heads(void) {
    const char *replies = "HTTP/1.1 200 OK\r\nA: b\r\n\r\nno newline"
                          "HTTP/1.0 404 Not Found\r\nan error\nC: d\r\n\r\n"
                          "GET / HTTP/1.1\r\n\r\nend";
    struct process *run = play(ARGS("--no-heads", "printf", replies));
    expect_exit(run, 0, NULL);
    expect_text("the output", run->out.data, "no newlinean error\nGET / HTTP/1.1\r\n\r\nend", NULL);
}

/* ---- What differs on macOS ---- */

static struct process *play_as_on_macos(const char *const *args) {
    return process_run((struct command){.program = bin_path(AS_ON_MACOS), .args = args});
}

static void test_system_programs(void) {
    const char *show = "echo \"[$LD_PRELOAD$DYLD_INSERT_LIBRARIES]\"";
    const char *script = temp_file("script", format("#!/bin/sh\n%s\n", show));
    must(chmod(script, 0700) == 0, "chmod");
    const char *cause = "macOS aborts a system program that is asked to load our library";
    expect_text("sh's preload", play_as_on_macos(ARGS("sh", "-c", show))->out.data, "[]\n", cause);
    expect_text("a script's preload", play_as_on_macos(ARGS(script))->out.data, "[]\n", cause);

    struct process *run = play_as_on_macos(ARGS("sh", "-c", "echo web.test/a"));
    expect_exit(run, 2, NULL);
    expect_contains("the error", run->err.data, "use {}", NULL);

    const char *program = stage_program(TOUR_STAGES[0] - '0');
    if (lookups_can_be_faked(program))
        expect_text("the output", play_as_on_macos(ARGS(program, "web.test/a"))->out.data, "/a\n",
                    "our own programs still load the library");
}

/* The command for the tests below. It leaves the terminal's process group, so the only signals that
 * it gets are those that the playground passes on. Its exit code is the first of them. */
static int exit_with_first_signal(const char *ready_file) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    must(sigprocmask(SIG_BLOCK, &signals, NULL) == 0 && setpgid(0, 0) == 0, "setpgid");
    signal(SIGINT, SIG_DFL);
    alarm((unsigned)scaled(WATCHDOG_SECONDS) + 1);
    file_write(ready_file, "", 0);
    int number;
    must(sigwait(&signals, &number) == 0, "sigwait");
    return number;
}

/* Starts a playground in a session of its own, whose terminal is `terminal` or none. */
static pid_t start_in_session(const char *name, const char *terminal) {
    const char *program = bin_path(name), *command = bin_path("playground_test");
    const char *ready_file = temp_path("ready");
    pid_t pid = fork();
    must(pid >= 0, "fork");
    if (pid == 0) {
        if (setsid() >= 0 && (!terminal || ioctl(open(terminal, O_RDWR), TIOCSCTTY, 0) == 0))
            execl(program, program, command, ready_file, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    WAIT_UNTIL(remove(ready_file) == 0, "the command to start", NULL);
    return pid;
}

/* Sends the signal. With a sanitizer it sends it again, because gcc 12's TSan can lose one. */
static void expect_first_signal(pid_t playground, int expected, const char *cause) {
    int status = 0;
    kill(playground, expected);
    for (double give_up = seconds_now() + scaled(WATCHDOG_SECONDS), again = seconds_now() + 3;
         waitpid(playground, &status, WNOHANG) != playground;) {
        watchdog_tick(give_up, "the playground to end", cause);
        if (is_instrumented() && seconds_now() > again) {
            kill(playground, expected);
            again += 3;
        }
    }
    expect_number("the first signal passed on", WEXITSTATUS(status), expected, cause);
}

static void test_signals(const char *name, bool has_sender) {
    expect_case("%s", name);
    pid_t pid = start_in_session(name, NULL);
    expect_first_signal(pid, SIGINT, "a signal from kill has not reached the command");

    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    must(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0, "posix_openpt");
    pid = start_in_session(name, ptsname(terminal));
    char echo;
    if (has_sender) /* as a Ctrl-C looks on macOS */
        kill(-pid, SIGINT);
    else /* the terminal echoes ^C after it has sent the signal */
        must(write(terminal, "\003", 1) == 1 && read(terminal, &echo, 1) == 1, "type Ctrl-C");
    expect_first_signal(pid, SIGTERM, "a command that got Ctrl-C from the terminal gets it twice");
    close(terminal);
}

int main(int argc, char **argv) {
    if (argc > 1)
        return exit_with_first_signal(argv[1]);
    test_server();
    test_time();
    test_stamps();
    test_no_heads();
    test_system_programs();
    test_signals("playground", false);
    test_signals(AS_ON_MACOS, true);
    return 0;
}
