/* `exercise check --watch`: a timeout on stage 3's loop looks at the learner's files, and checks
 * them whenever they have changed. */
#include "ioloop.h"
#include "learner.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_INTERVAL (100 * IOLOOP_MILLISECOND)

static struct ioloop *loop;
static const struct study_request *watched;
static struct args paths;
static uint64_t last_seen, last_checked; /* fingerprints */
static pid_t checker;                    /* the process that is checking, or 0 */

/* A hash of the files' bytes. It is 0 while one is missing, as it may be during a save. */
static uint64_t fingerprint(void) {
    uint64_t hash = 1;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat info;
        bool is_file = stat(paths.items[i], &info) == 0 && S_ISREG(info.st_mode);
        FILE *file = is_file ? fopen(paths.items[i], "r") : NULL;
        if (!file)
            return 0;
        for (int byte; (byte = getc(file)) != EOF;)
            hash = hash * 1000003 + (unsigned)byte;
        fclose(file);
        hash = hash * 1000003 + (uint64_t)info.st_mtime; /* a save with no change counts too */
    }
    return hash;
}

/* Each check has a process of its own, so the loop stays free and no memory piles up. */
static void begin_check(void) {
    printf("%s", wants_colour() ? "\033[H\033[2J" : "");
    fflush(stdout);
    must((checker = fork()) >= 0, "fork");
    if (checker == 0) {
        ioloop_close(loop);
        exit(study_check(watched));
    }
}

static void poll_files(void *unused) {
    int status;
    if (checker && waitpid(checker, &status, WNOHANG) == checker) {
        checker = 0;
        if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE)
            exit(EXIT_USAGE);
        printf("Waiting for your next save. Ctrl-C ends this.\n\n");
        fflush(stdout);
    }
    uint64_t seen = fingerprint();
    if (!checker && seen != 0 && seen == last_seen && seen != last_checked) {
        last_checked = seen;
        begin_check();
    }
    last_seen = seen;
    must(ioloop_call_later(loop, POLL_INTERVAL, poll_files, unused) != 0, "ioloop_call_later");
}

static pid_t owner;

static void on_signal(int number) {
    if (getpid() != owner)
        _exit(128 + number);
    ioloop_stop(loop);
}

int study_watch(const struct study_request *request) {
    watched = request;
    paths = answer_paths(request->exercise, request->work);
    if (!(loop = ioloop_instance()))
        refuse("cannot make a loop: %s", ioloop_explain(errno));
    owner = getpid();
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    last_checked = fingerprint();
    begin_check();
    poll_files(NULL);
    must(ioloop_start(loop) == 0, "ioloop_start");
    if (checker) {
        kill(checker, SIGTERM);
        waitpid(checker, NULL, 0);
    }
    return EXIT_SUCCESS;
}
