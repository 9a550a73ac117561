/* The workloads, and how one is run. A fault can keep any request from being sent, so no reply
 * waits at a barrier for another. */
#include "workload.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1a\r\n" LOWER "\r\n"
#define COUNTED "HTTP/1.1 200 OK\r\nContent-Length: 26\r\n\r\n" UPPER

/* ---- The workloads ---- */

static const char *serve(const char *host, struct script script) {
    static struct server *server;
    if (!server)
        server = server_start();
    const char *port_and_path = strrchr(server_script(server, script), ':');
    return format("http://%s%s", host, port_and_path);
}

static struct workload make(const char *first_url, const char *second_url, const char *const *extra,
                            const char *reaches) {
    struct args args = {0};
    args_add_all(&args, ARGS(first_url, "--urls", "urls"));
    args_add_all(&args, extra);
    temp_file("urls", format("# a comment\n%s\n", second_url));
    struct command command = {
        .program = bin_path(format("faulty_stage%d", tested_stage())),
        .args = args.items,
        .cwd = temp_dir(),
        .is_tool = true, /* it audits itself, and the judge reads all that it says */
    };
    if (!lookups_can_be_faked(command.program))
        skip("the program does not load the stand-in for getaddrinfo");
    return (struct workload){.command = with_fake_lookups(command),
                             .targets = {{first_url, LOWER}, {second_url, UPPER}},
                             .rounds = 1,
                             .reaches = reaches};
}

/* The first URL's first address refuses and its reply pauses, so the second waits in the spool. */
static struct workload fetching(const char *const *extra, const char *reaches) {
    struct script paused = {CHUNKED "0\r\n\r\n", .split = sizeof CHUNKED - 10, .pause = 0.002};
    return make(serve(format("first-%d.test", net_closed_port()), paused),
                serve("127.0.0.1", (struct script){.bytes = COUNTED}), extra, reaches);
}

struct workload workload_fetch(void) {
    return fetching(ARGS("--max-time", "3600"), tested_stage() == 1 ? "setsockopt" : "pread");
}

struct workload workload_traced(void) {
    struct workload workload = workload_fetch();
    struct args env = {0};
    args_add_all(&env, workload.command.env);
    args_add(&env, "IOLOOP_TRACE=1");
    workload.command.env = env.items;
    return workload;
}

struct workload workload_deadline(void) {
    struct script endless = {CHUNKED, .ending = THEN_STAY_OPEN};
    struct script cut = {COUNTED, sizeof COUNTED - 10, .ending = THEN_STAY_OPEN};
    struct workload workload = make(serve("127.0.0.1", endless), serve("slow-15.test", cut),
                                    ARGS("--max-time", "0.01"), "socket");
    workload.times_out = true;
    return workload;
}

struct workload workload_rounds(void) {
    struct workload workload = fetching(ARGS("--every", "0.002", "--count", "3"), "pread");
    workload.rounds = 3;
    return workload;
}

static struct workload reloading(const char *edited, const char *reaches) {
    struct workload workload =
        fetching(ARGS("--every", "3600", "--autoreload", "--check-time", "0.003"), reaches);
    workload.rounds = 2;
    workload.edited = temp_path(edited);
    return workload;
}

struct workload workload_edit(void) {
    return reloading("urls", "execv");
}

struct workload workload_rebuild(void) {
    struct workload workload = reloading("program", "access");
    file_copy(workload.command.program, workload.edited);
    workload.command.program = workload.edited;
    return workload;
}

/* ---- Running one ---- */

int complaints_about(const struct process *process, const struct target *target) {
    return occurrences(process->err.data, format(": %s: ", target->url));
}

/* A round is over when its last URL is printed or complained of, or when it could not begin. */
static int rounds_over(const struct workload *workload, const struct process *process) {
    const struct target *last = &workload->targets[TARGET_COUNT - 1];
    const char *name = strrchr(workload->command.program, '/') + 1;
    return occurrences(process->out.data, last->body) + complaints_about(process, last) +
           occurrences(process->err.data, format("%s: out of memory", name));
}

static void touch(const char *path) {
    static time_t when;
    when++;
    const struct timespec times[] = {{.tv_sec = when}, {.tv_sec = when}};
    must(utimensat(AT_FDCWD, path, times, 0) == 0, "utimensat");
}

/* Plays the user of a reloading monitor, who saves the file again whenever it asks for that. */
static void steer(const struct workload *workload, struct run *run, int *edits) {
    int rounds = rounds_over(workload, run->process);
    if (rounds >= workload->rounds && !run->was_stopped) {
        process_signal(run->process, SIGTERM);
        run->was_stopped = true;
    } else if (rounds > 0 && *edits <= occurrences(run->process->err.data, "the next edit")) {
        touch(workload->edited);
        ++*edits;
    }
}

struct run workload_run(const struct workload *workload, const char *const *settings,
                        double patience) {
    struct command command = workload->command;
    struct args env = {0};
    args_add(&env, "IOLOOP_TRACE");
    args_add_all(&env, command.env);
    args_add_all(&env, settings);
    command.env = env.items;

    struct run run = {.process = process_start(command)};
    for (int edits = 0; process_is_running(run.process); sleep_seconds(0.001)) {
        if (seconds_now() > run.process->started + patience) {
            process_stop(run.process, SIGKILL);
            run.hung = true;
        } else if (workload->edited) {
            steer(workload, &run, &edits);
        }
    }
    return run;
}
