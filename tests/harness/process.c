/* Follows a program from its start to its end. Its output goes to files and not to pipes, so it
 * never waits for the test to read. */
#include "process.h"

#include "expect.h"
#include "files.h"
#include "launch.h"
#include "lookups.h"
#include "valgrind.h"
#include "watchdog.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
enum { MAXRSS_PER_KIB = 1024 };
#else
enum { MAXRSS_PER_KIB = 1 };
#endif

static pid_t owner;
static struct process *newest;
static struct process *in_focus; /* the one last dealt with, which a failure describes */

/* ---- When the test fails or exits ---- */

static void print_stream(const char *name, const struct buffer *stream) {
    enum { SHOWN = 600 };
    size_t hidden = stream->size > SHOWN ? stream->size - SHOWN : 0;
    printf("  %-14s%s%s\n", name, hidden ? "..." : "",
           escaped(buffer_text(stream) + hidden, stream->size - hidden));
}

static void describe(void) {
    printf("  %-14s%.600s\n", "command:", in_focus->command_line);
    if (in_focus->running) {
        file_catch_up(in_focus->out_fd, &in_focus->out);
        file_catch_up(in_focus->err_fd, &in_focus->err);
    }
    print_stream("its stdout:", &in_focus->out);
    print_stream("its stderr:", &in_focus->err);
}

/* SIGTERM comes first, so that a program with children or files of its own can clear them away. */
static void stop_all(void) {
    for (struct process *process = newest; process; process = process->previous) {
        if (process->running)
            kill(-process->pid, SIGTERM);
    }
    double deadline = seconds_now() + 2;
    for (struct process *process = newest; process; process = process->previous) {
        if (!process->running)
            continue;
        while (waitpid(process->pid, NULL, WNOHANG) == 0 && seconds_now() < deadline)
            poll(NULL, 0, 1);
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
}

/* ---- The start ---- */

const char *shell_quoted(const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    if (*word && word[strspn(word, plain)] == '\0')
        return word;
    char *result = arena_alloc(4 * strlen(word) + sizeof "''");
    char *end = stpcpy(result, "'");
    for (; *word; word++)
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    *end = '\'';
    return result;
}

const char *command_as_typed(struct command command) {
    struct buffer line = {0};
    buffer_printf(&line, "%s", shell_quoted(command.program));
    for (const char *const *arg = command.args; arg && *arg; arg++)
        buffer_printf(&line, " %s", shell_quoted(*arg));
    const char *text = format("%s", line.data);
    buffer_free(&line);
    return text;
}

struct process *process_start(struct command command) {
    struct process *process = arena_alloc(sizeof *process);
    process->command_line = command_as_typed(command);
    process->is_tool = command.is_tool;
    process->watchdog = command.watchdog > 0 ? command.watchdog : WATCHDOG_SECONDS;
    process->out_fd = temp_descriptor();
    process->err_fd = temp_descriptor();
    process->log_fd = valgrind_is_on() && !command.is_tool ? temp_descriptor() : -1;
    buffer_add(&process->out, "", 0);
    buffer_add(&process->err, "", 0);
    if (owner != getpid()) { /* a forked child stops only the programs that it starts itself */
        owner = getpid();
        newest = NULL;
        clean_up_at_exit(stop_all);
    }

    process->started = seconds_now();
    process->pid = launch(&command, process->out_fd, process->err_fd, process->log_fd);
    process->running = true;
    process->previous = newest;
    newest = in_focus = process;
    expect_set_context(describe);
    return process;
}

struct process *process_run(struct command command) {
    struct process *process = process_start(command);
    process_wait(process);
    return process;
}

/* ---- The end ---- */

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void record_end(struct process *process, int status, const struct rusage *usage) {
    process->running = false;
    process->ended = seconds_now();
    process->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    process->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    process->peak_kib = usage->ru_maxrss / MAXRSS_PER_KIB;
    process->cpu_seconds = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
}

static void check_sanitizers(const struct process *process) {
    const char *err = buffer_text(&process->err);
    if (strstr(err, "Sanitizer") || strstr(err, ": runtime error: "))
        expect_failed("no report from a sanitizer", format("this one:\n%s", err), NULL);
}

static void check_valgrind(const struct process *process) {
    struct buffer log = {0};
    file_catch_up(process->log_fd, &log);
    close(process->log_fd);
    struct excuses excuses = {process->signal != 0, lookups_are_unfinished()};
    const char *fault = valgrind_find_fault(buffer_text(&log), excuses);
    if (fault)
        expect_failed("a clean log from Valgrind", format("this report:\n%s", fault), NULL);
    buffer_free(&log);
}

/* Does not read the output of a running process, which may be large. */
static bool has_ended(struct process *process) {
    in_focus = process;
    if (!process->running)
        return true;
    int status;
    struct rusage usage;
    pid_t ended = wait4(process->pid, &status, WNOHANG, &usage);
    must(ended >= 0, "wait4");
    if (ended == 0)
        return false;

    record_end(process, status, &usage);
    file_catch_up(process->out_fd, &process->out);
    file_catch_up(process->err_fd, &process->err);
    close(process->out_fd);
    close(process->err_fd);
    if (!process->is_tool)
        check_sanitizers(process);
    if (process->log_fd >= 0)
        check_valgrind(process);
    return true;
}

bool process_is_running(struct process *process) {
    if (has_ended(process))
        return false;
    file_catch_up(process->out_fd, &process->out);
    file_catch_up(process->err_fd, &process->err);
    return true;
}

void process_wait(struct process *process) {
    double deadline = seconds_now() + scaled(process->watchdog);
    while (!has_ended(process))
        watchdog_tick(deadline, "the program to end",
                      "it waits for something that will never come");
}

bool process_wait_at_most(struct process *process, double seconds) {
    while (!has_ended(process) && seconds_now() < process->started + seconds)
        sleep_seconds(0.001);
    bool ended = !process->running;
    process_stop(process, SIGKILL);
    return ended;
}

void process_signal(struct process *process, int signal) {
    if (process->running)
        must(kill(process->pid, signal) == 0, "kill");
}

void process_stop(struct process *process, int signal) {
    process_signal(process, signal);
    process_wait(process);
}

void process_forget_output(struct process *process) {
    buffer_free(&process->out);
    buffer_free(&process->err);
}

/* ---- Expectations ---- */

static const char *describe_end(int exit_code, int signal) {
    return signal ? format("death by signal %d (%s)", signal, strsignal(signal))
                  : format("exit code %d", exit_code);
}

static void expect_end(struct process *process, int exit_code, int signal, const char *cause) {
    process_wait(process);
    if (process->exit_code != exit_code || process->signal != signal)
        expect_failed(describe_end(exit_code, signal),
                      describe_end(process->exit_code, process->signal), cause);
}

void expect_exit(struct process *process, int code, const char *cause) {
    expect_end(process, code, 0, cause);
}

void expect_death_by(struct process *process, int signal, const char *cause) {
    expect_end(process, -1, signal, cause);
}

static void await(struct process *process, const struct buffer *stream, const char *part, int times,
                  const char *cause) {
    const char *expected = format("%s on standard %s, %d in all", escaped(part, strlen(part)),
                                  stream == &process->out ? "output" : "error", times);
    double deadline = seconds_now() + scaled(process->watchdog);
    for (;;) {
        bool running = process_is_running(process);
        if (occurrences(buffer_text(stream), part) >= times)
            return;
        if (!running)
            expect_failed(expected, describe_end(process->exit_code, process->signal), cause);
        watchdog_tick(deadline, expected, cause);
    }
}

void process_await_out(struct process *process, const char *part, int times, const char *cause) {
    await(process, &process->out, part, times, cause);
}

void process_await_err(struct process *process, const char *part, int times, const char *cause) {
    await(process, &process->err, part, times, cause);
}

/* ---- /proc ---- */

long count_descriptors(pid_t pid) {
    DIR *folder = opendir(format("/proc/%ld/fd", (long)pid));
    if (!folder)
        return -1;
    long count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

long proc_status(pid_t pid, const char *field) {
    FILE *file = fopen(format("/proc/%ld/status", (long)pid), "r");
    if (!file)
        return -1;
    long value = -1;
    size_t length = strlen(field);
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, field, length) == 0 && line[length] == ':')
            value = strtol(line + length + 1, NULL, 10);
    }
    fclose(file);
    return value;
}
