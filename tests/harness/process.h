/* Runs a program as a black box. Whatever is still running when the test exits is stopped. Call
 * these from the test's main thread. */
#ifndef HARNESS_PROCESS_H
#define HARNESS_PROCESS_H

#include "buffer.h"

#include <stdbool.h>
#include <sys/types.h>

/* Only `program` is needed: process_run((struct command){.program = path, .args = ARGS("-h")}). */
struct command {
    const char *program;     /* a path, or a name to look for on PATH */
    const char *const *args; /* after the program's name */
    const char *const *env;  /* "NAME=value" sets a variable, and a bare "NAME" removes it */
    const char *preload;     /* a shared library to load ahead of libc */
    const char *cwd;
    const char *input;       /* the text on standard input, which is otherwise empty */
    const char *output_path; /* sends standard output to this file, uncaptured... */
    int output_fd;           /* ...or to this descriptor */
    int error_fd;            /* sends standard error to this descriptor, uncaptured */
    long max_descriptors;    /* ulimit -n */
    long max_file_size;      /* ulimit -f, in bytes */
    int ignored_signal;      /* ignored at the start, as under nohup; the rest are at default */
    double watchdog;         /* seconds that process_wait allows, if the usual is too short */
    bool is_tool; /* not under test: never under Valgrind, and its output is not checked */
};

struct process {
    pid_t pid;
    const char *command_line; /* as it would be typed */
    struct buffer out, err;   /* whole once it has ended; until then, as of the last look */
    double started;           /* on the clock of seconds_now */

    /* These are known once it has ended. */
    double ended, cpu_seconds;
    int exit_code; /* -1 after death by a signal */
    int signal;    /* 0 after an exit */
    long peak_kib; /* resident memory; Linux counts the test's own at the fork as a floor */

    /* Private. */
    bool running, is_tool;
    double watchdog;
    int out_fd, err_fd, log_fd;
    struct process *previous;
};

/* The result lasts until the test exits. */
struct process *process_start(struct command command);
struct process *process_run(struct command command); /* starts it and waits */

/* Runs it as a shell would, on this process's own streams, with no watchdog and no checks. Only
 * `program`, `args`, `env`, `preload`, `output_fd` and `error_fd` count. Returns the exit code, or
 * 128 + the signal. */
int run_in_foreground(struct command command);

/* The word of the command for whose sake `preload` is left out, or NULL. Only macOS has any. */
const char *program_that_refuses_preload(struct command command);

/* Each of these looks at the process and brings `out` and `err` up to date. On finding that it has
 * ended, they fail the test if a sanitizer or Valgrind reported anything. */
bool process_is_running(struct process *process);
void process_wait(struct process *process);
bool process_wait_at_most(struct process *process, double seconds); /* false: it had to be killed */
void process_stop(struct process *process, int signal);             /* sends the signal and waits */

/* Waits until the stream holds `part` that many times. It is a failure if the process ends first.
 */
void process_await_out(struct process *process, const char *part, int times, const char *cause);
void process_await_err(struct process *process, const char *part, int times, const char *cause);

void process_signal(struct process *process, int signal);

/* Frees `out` and `err`. Only a test that runs thousands of programs need bother. */
void process_forget_output(struct process *process);

/* These wait for the end, and check how it came. */
void expect_exit(struct process *process, int code, const char *cause);
void expect_death_by(struct process *process, int signal, const char *cause);

/* Facts from /proc about any live process, or -1 where there is no /proc. */
long count_descriptors(pid_t pid);
long proc_status(pid_t pid, const char *field); /* "Threads", "VmRSS" (in KiB), "PPid"... */

/* A command, or one word of it, as a shell would need it written. */
const char *command_as_typed(struct command command);
const char *shell_quoted(const char *word);

#endif
