/* Each worker leaves its result in a temporary file, so that it never waits for its parent. */
#include "engine.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Results ---- */

void transfer_bytes(struct channel channel, void *bytes, size_t size) {
    size_t done = channel.is_writing ? fwrite(bytes, 1, size, channel.file)
                                     : fread(bytes, 1, size, channel.file);
    if (done != size)
        refuse("cannot keep a result in %s", temp_dir());
}

void transfer_text(struct channel channel, const char **text) {
    size_t size = channel.is_writing && *text ? strlen(*text) + 1 : 0;
    transfer_bytes(channel, &size, sizeof size);
    if (!channel.is_writing)
        *text = size > 0 ? arena_alloc(size) : NULL;
    if (size > 0)
        transfer_bytes(channel, (char *)*text, size);
}

static void transfer_result(const struct jobs *jobs, size_t job, const char *folder,
                            bool is_writing) {
    const char *path = format("%s/%zu", folder, job);
    FILE *file = fopen(path, is_writing ? "w" : "r");
    if (file)
        jobs->transfer(jobs->context, job, (struct channel){file, is_writing});
    if (!file || fclose(file) == EOF)
        refuse("cannot keep a result in %s", temp_dir());
}

/* ---- Workers ---- */

static pid_t *workers; /* one for each job that has started; 0 once its worker has ended */
static size_t started;

static void stop_workers(void) {
    for (size_t i = 0; i < started; i++) {
        if (workers[i])
            kill(workers[i], SIGTERM);
    }
    for (; started > 0; started--) {
        if (workers[started - 1])
            waitpid(workers[started - 1], NULL, 0);
    }
}

static void start_worker(const struct jobs *jobs, const char *folder) {
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        refuse("cannot start another process");
    if (pid == 0) {
        size_t job = started;
        jobs->run(jobs->context, job);
        transfer_result(jobs, job, folder, true);
        _exit(EXIT_SUCCESS);
    }
    workers[started++] = pid;
}

/* Collects the workers that have ended, and returns how many have not. */
static size_t count_running(void) {
    size_t running = 0;
    for (size_t i = 0; i < started; i++) {
        int status;
        if (workers[i] && waitpid(workers[i], &status, WNOHANG) == workers[i]) {
            workers[i] = 0;
            sleep_seconds(0); /* exits if Ctrl-C is the reason */
            if (status != 0)
                refuse("a process that was checking the code ended early");
        }
        running += workers[i] != 0;
    }
    return running;
}

void run_jobs(const struct jobs *jobs) {
    static pid_t owner;
    const char *folder = scratch_folder();
    workers = arena_alloc(jobs->count * sizeof *workers);
    started = 0;
    if (owner != getpid())
        clean_up_at_exit(stop_workers);
    owner = getpid();
    for (size_t count = jobs->count, finished = 0; finished < count;) {
        size_t running = count_running();
        if (finished < started && !workers[finished]) {
            transfer_result(jobs, finished, folder, false);
            if (!jobs->finish(jobs->context, finished++))
                break;
        } else if (started == count || running >= jobs->at_once) {
            sleep_seconds(0.002);
        } else if (!jobs->prepare || jobs->prepare(jobs->context, started)) {
            start_worker(jobs, folder);
        } else {
            count = started;
        }
    }
    stop_workers();
    remove_tree(folder);
}
