/* Starts and stops monitors, and changes their files. */
#include "monitor.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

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
