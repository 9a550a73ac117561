/* Starts a program in a known state. The test may have threads, so all that needs memory is made
 * ready before the fork. */
#include "launch.h"

#include "expect.h"
#include "files.h"
#include "lines.h"
#include "valgrind.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#define PRELOAD_VARIABLE "DYLD_INSERT_LIBRARIES"
#else
#define PRELOAD_VARIABLE "LD_PRELOAD"
#endif

/* A test defines IMITATE_MACOS, to try on Linux what we do for macOS. No Mac has run it. */
#if defined(__APPLE__) || defined(IMITATE_MACOS)
static const bool is_macos = true;
#else
static const bool is_macos = false;
#endif

enum { EXIT_CANNOT_START = 127, STRAY_FD_LIMIT = 256, VALGRIND_OWN_FDS = 13 };

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

/* Whether the word names a program that comes with the system, or a script, which one runs. */
static bool is_system_program(const char *word) {
    static const char *const folders[] = {"/bin/",      "/sbin/",        "/usr/bin/",
                                          "/usr/sbin/", "/usr/libexec/", "/System/"};
    const char *found = strchr(word, '/') ? word : find_on_path(word);
    char path[PATH_MAX], start[sizeof "#!"] = "";
    if (!found || !realpath(found, path) || access(path, X_OK) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (starts_with(path, folders[i]))
            return true;
    }
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool is_script = fgets(start, sizeof start, file) && strcmp(start, "#!") == 0;
    fclose(file);
    return is_script;
}

/* macOS's own programs never load a library of ours. With System Integrity Protection (SIP) on,
 * they drop the request. With it off, they abort, because they are built for arm64e and we for
 * arm64. The arguments count too, since in `timeout 1 sh ...` the shell inherits the request. */
const char *program_that_refuses_preload(struct command command) {
    if (!is_macos)
        return NULL;
    for (const char *const *arg = command.args; arg && *arg; arg++) {
        if (is_system_program(*arg))
            return *arg;
    }
    return is_system_program(command.program) ? command.program : NULL;
}

static bool is_named_in(const char *const *settings, const char *setting) {
    size_t length = strcspn(setting, "=");
    for (; settings && *settings; settings++) {
        if (strcspn(*settings, "=") == length && strncmp(*settings, setting, length) == 0)
            return true;
    }
    return false;
}

/* Of two settings of one name, the later wins. */
static const char **make_environment(const struct command *command) {
    struct args all = {0}, kept = {0};
    args_add_all(&all, (const char *const *)environ);
    if (!command->is_tool) /* a trace left on in the shell would fill standard error */
        args_add_all(&all, ARGS("IOLOOP_TRACE", "IOLOOP_RECORD"));
    if (command->preload && !program_that_refuses_preload(*command)) {
        const char *options = getenv("ASAN_OPTIONS");
        args_add(&all, format(PRELOAD_VARIABLE "=%s", command->preload));
        args_add(&all, format("ASAN_OPTIONS=verify_asan_link_order=0:%s", options ? options : ""));
    }
    args_add_all(&all, command->env);
    for (size_t i = 0; i < all.count; i++) {
        if (strchr(all.items[i], '=') && !is_named_in(all.items + i + 1, all.items[i]))
            args_add(&kept, all.items[i]);
    }
    return kept.items ? kept.items : arena_alloc(sizeof(char *));
}

static int open_input(const char *text) {
    int fd = temp_descriptor();
    size_t size = text ? strlen(text) : 0;
    must(size == 0 || (write(fd, text, size) == (ssize_t)size && lseek(fd, 0, SEEK_SET) == 0),
         "write the program's input");
    return fd;
}

static int open_output(const struct command *command, int capture_fd) {
    int fd = command->output_path
                 ? open(command->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                 : fcntl(command->output_fd ? command->output_fd : capture_fd, F_DUPFD_CLOEXEC, 0);
    must(fd >= 0, "open the program's output");
    return fd;
}

/* Makes fds[i] descriptor i, and closes those that the test itself was started with. */
static void arrange_descriptors(const int *fds, int count) {
    for (int fd = 0; fd < count; fd++) {
        dup2(fds[fd], fd);
        fcntl(fd, F_SETFD, 0);
    }
    for (int fd = count; fd < STRAY_FD_LIMIT; fd++)
        close(fd);
}

static void reset_signals(int ignored) {
    for (int number = 1; number < NSIG; number++)
        signal(number, number == ignored ? SIG_IGN : SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A macro, because each libc has its own type for `resource`. */
#define SET_LIMIT(resource, value)                                                                 \
    ((value) == 0 || setrlimit(resource, &(struct rlimit){(rlim_t)(value), (rlim_t)(value)}) == 0)

static _Noreturn void give_up(const char *problem, const char *program) {
    const char *const pieces[] = {problem, program, "\n"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (write(STDERR_FILENO, pieces[i], strlen(pieces[i])) < 0)
            break;
    }
    _exit(EXIT_CANNOT_START);
}

static _Noreturn void execute(const char *const *argv, const char **environment) {
    environ = (char **)environment;
    execvp(argv[0], (char *const *)argv);
    give_up(errno == ENOENT ? "there is no such program (is it built?): " : "cannot run ", argv[0]);
}

pid_t launch(const struct command *command, int out_fd, int err_fd, int log_fd) {
    struct args argv = {0};
    long max_descriptors = command->max_descriptors;
    if (log_fd >= 0) {
        valgrind_add_command(&argv);
        max_descriptors += max_descriptors ? VALGRIND_OWN_FDS : 0;
    }
    args_add(&argv, command->program);
    args_add_all(&argv, command->args);
    const char **environment = make_environment(command);
    int fds[] = {open_input(command->input), open_output(command, out_fd),
                 command->error_fd ? command->error_fd : err_fd, log_fd};

    pid_t pid = fork();
    must(pid >= 0, "fork");
    setpgid(pid, 0); /* in both processes, so that it is done whichever runs first */
    if (pid == 0) {
        arrange_descriptors(fds, log_fd >= 0 ? VALGRIND_LOG_FD + 1 : VALGRIND_LOG_FD);
        reset_signals(command->ignored_signal);
        if (!SET_LIMIT(RLIMIT_NOFILE, max_descriptors) ||
            !SET_LIMIT(RLIMIT_FSIZE, command->max_file_size) ||
            (command->cwd && chdir(command->cwd) < 0))
            give_up("cannot set the limits or the folder for ", command->program);
        execute(argv.items, environment);
    }
    close(fds[STDIN_FILENO]);
    close(fds[STDOUT_FILENO]);
    return pid;
}

/* ---- In the foreground ---- */

static volatile sig_atomic_t foreground_pid;

static bool is_in_terminal_foreground(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK);
    if (terminal < 0)
        return false;
    bool is_foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return is_foreground;
}

/* Linux gives the terminal's signals no sender. macOS names whichever process passed the key to the
 * terminal, so there we ask whether the keyboard could have sent this signal to us. */
static bool is_from_terminal(int number, const siginfo_t *about) {
    if (is_macos)
        return (number == SIGINT || number == SIGQUIT) && is_in_terminal_foreground();
    return about->si_pid == 0;
}

/* A signal from the terminal has reached the program already. */
static void pass_on(int number, siginfo_t *about, void *context) {
    (void)context;
    int saved_errno = errno;
    if (!is_from_terminal(number, about))
        kill((pid_t)foreground_pid, number);
    errno = saved_errno;
}

int run_in_foreground(struct command command) {
    struct args argv = {0};
    args_add(&argv, command.program);
    args_add_all(&argv, command.args);
    const char **environment = make_environment(&command);

    /* The signals are blocked until there is a program to pass them on to. */
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO};
    sigset_t usual_mask;
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&action.sa_mask, signals[i]);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, &usual_mask);
    pid_t pid = fork();
    must(pid >= 0, "fork");
    if (pid == 0) {
        pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
        if (command.output_fd)
            dup2(command.output_fd, STDOUT_FILENO);
        if (command.error_fd)
            dup2(command.error_fd, STDERR_FILENO);
        execute(argv.items, environment);
    }

    foreground_pid = pid;
    struct sigaction before[COUNT_OF(signals)];
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, &before[i]);
    pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
    int status;
    while (waitpid(pid, &status, 0) < 0)
        must(errno == EINTR, "waitpid");
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
