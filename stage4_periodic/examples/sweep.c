/* The classic job for a PeriodicCallback: every so often, clear the old files out of a folder.
 *
 * This file has the passes and the output. Other programs can change the folder at any moment, and
 * sweep_delete.c sees to it that the wrong file is never deleted. */
#include "cli.h"
#include "ioloop.h"
#include "periodic.h"
#include "sweep_delete.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: sweep DIR --older-than SEC [OPTION]...\n"
    "List the regular files directly in DIR that arrived there, and were last changed, more than\n"
    "SEC seconds ago. Links and subfolders are left alone. The first pass is at once.\n\n"
    "      --delete          delete the files; without it, nothing is changed\n"
    "      --every SEC       the time between passes; default 1800\n"
    "      --count N         stop after N passes\n"
    "  -h, --help            print this\n\n"
    "Example:\n"
    "  sweep ~/scratch --older-than 86400 --count 1\n";

enum { ENTRIES_PER_TURN = 100 };

struct sweep {
    int64_t older_than, every;
    long count; /* 0: until stopped */
    bool deleting;
    const char *path; /* DIR */
    char *resolved;   /* DIR, without the links that it had at the start */

    struct cli *cli;
    struct ioloop *loop;
    long passes;
    bool in_pass;
    DIR *folder;            /* open during a pass */
    bool folder_is_lost;    /* the last pass could not open it, and that has been said */
    struct timespec cutoff; /* on the wall clock, since that is what dates a file */

    char *line; /* the line about the latest file, until all of it has been written */
    size_t line_size, line_written;
};

/* ---- Output ---- */

static void give_up(struct sweep *sweep, const char *subject) {
    cli_fail(sweep->cli, subject, strerror(errno));
    ioloop_stop(sweep->loop);
}

static void drop_line(struct sweep *sweep) {
    free(sweep->line);
    sweep->line = NULL;
}

static int make_line(struct sweep *sweep, const char *name) {
    FILE *stream = open_memstream(&sweep->line, &sweep->line_size);
    if (!stream)
        return -1;
    fputs(sweep->deleting ? "deleted " : "would delete ", stream);
    cli_print_name(stream, name);
    putc('\n', stream);
    sweep->line_written = 0;
    return fclose(stream);
}

/* If the output fails, sweep stops, and this one line goes to standard error. */
static void write_line(struct sweep *sweep) {
    ssize_t size = write(STDOUT_FILENO, sweep->line + sweep->line_written,
                         sweep->line_size - sweep->line_written);
    if (size < 0 && errno != EAGAIN && errno != EINTR) {
        give_up(sweep, "cannot write output");
        fprintf(stderr, "sweep: %s", sweep->line);
    }
    if (size > 0)
        sweep->line_written += (size_t)size;
    if (sweep->line_written == sweep->line_size)
        drop_line(sweep);
}

/* Returns standard output or standard error if a write to it would have to wait, or else -1. They
 * are not made non-blocking, because that would change them for the shell as well. */
static int full_stream(void) {
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, 0) == 0)
            return fd;
    }
    return -1;
}

/* ---- One entry ---- */

/* Leaves a line to be written if the file was old. Returns -1 with errno set if a call failed. */
static int sweep_entry(struct sweep *sweep, const char *name) {
    int folder = dirfd(sweep->folder);
    if (is_set_aside(name))
        return sweep->deleting ? put_back(folder, name) : 0;
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (!file_is_old(&file, sweep->cutoff))
        return 0;
    int result = make_line(sweep, name); /* first: it needs memory, so it can fail */
    if (result == 0)
        result = sweep->deleting ? delete_if_old(folder, name, sweep->cutoff) : 1;
    if (result != 1)
        drop_line(sweep);
    return result;
}

/* Returns false when the pass is over: at the end of the folder, or if the folder has been renamed.
 */
static bool sweep_next(struct sweep *sweep) {
    if (!folder_is_at(sweep->folder, sweep->path))
        return false;
    errno = 0;
    const struct dirent *entry = readdir(sweep->folder);
    if (!entry && errno != 0)
        cli_fail(sweep->cli, sweep->path, strerror(errno));
    if (!entry || sweep_entry(sweep, entry->d_name) >= 0)
        return entry != NULL;
    if (errno == ENOTSUP) {
        cli_fail(sweep->cli, sweep->path,
                 "not swept: this file system does not record when a file arrives");
        return false;
    }
    if (errno == EEXIST)
        cli_say(sweep->cli, entry->d_name,
                "two files have one name; one is kept in .sweep-aside-*");
    else if (errno != ENOENT) /* ENOENT: another program removed it first */
        cli_fail(sweep->cli, entry->d_name, strerror(errno));
    return true;
}

/* ---- One pass ---- */

/* If the folder is lost, this pass does nothing and the next one tries again. */
static bool open_folder(struct sweep *sweep) {
    sweep->folder = folder_open(sweep->resolved);
    if (sweep->folder)
        errno = 0; /* it stays 0 if one of the user's own links now leads to another folder */
    bool is_lost = !sweep->folder || !folder_is_at(sweep->folder, sweep->path);
    bool is_link = errno == 0 || errno == ELOOP || errno == ENOTDIR || errno == EMLINK;
    if (is_lost && !sweep->folder_is_lost)
        cli_fail(sweep->cli, sweep->path,
                 is_link ? "not swept: a link or a file has taken its place" : strerror(errno));
    sweep->folder_is_lost = is_lost;
    return !is_lost;
}

static void end_pass(struct sweep *sweep) {
    if (sweep->folder)
        closedir(sweep->folder);
    sweep->folder = NULL;
    sweep->in_pass = false;
    forget_links();
}

static void sweep_slice(void *arg);

static void stream_has_room(int fd, unsigned events, void *arg) {
    (void)events;
    struct sweep *sweep = arg;
    ioloop_remove_handler(sweep->loop, fd);
    sweep_slice(sweep);
}

/* A million files would hold the loop for seconds. So this does a slice, and queues the rest.
 * No file is deleted until the line about the one before is out, and there is room for another. */
static void sweep_slice(void *arg) {
    struct sweep *sweep = arg;
    for (int i = 0; i < ENTRIES_PER_TURN && !ioloop_stopping(sweep->loop); i++) {
        int full = full_stream();
        if (full >= 0) {
            if (ioloop_add_handler(sweep->loop, full, IOLOOP_WRITE, stream_has_room, sweep) < 0)
                give_up(sweep, "cannot write output");
            return;
        }
        if (!sweep->line && !((sweep->folder || open_folder(sweep)) && sweep_next(sweep))) {
            end_pass(sweep);
            if (sweep->passes == sweep->count)
                ioloop_stop(sweep->loop);
            return;
        }
        if (sweep->line)
            write_line(sweep);
    }
    if (ioloop_add_callback(sweep->loop, sweep_slice, sweep) < 0)
        give_up(sweep, "cannot go on");
}

static void begin_pass(void *arg) {
    struct sweep *sweep = arg;
    if (sweep->in_pass) /* the last one is still going on */
        return;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t cutoff = now.tv_sec * IOLOOP_SECOND + now.tv_nsec - sweep->older_than;
    sweep->cutoff = (struct timespec){cutoff / IOLOOP_SECOND, cutoff % IOLOOP_SECOND};
    sweep->in_pass = true;
    sweep->passes++;
    sweep_slice(sweep);
}

/* ---- The program ---- */

static void run(struct sweep *sweep) {
    struct periodic *periodic = periodic_new(sweep->loop, sweep->every, begin_pass, sweep);
    if (periodic && periodic_start(periodic) == 0 &&
        ioloop_add_callback(sweep->loop, begin_pass, sweep) == 0)
        cli_run_loop(sweep->cli, sweep->loop);
    else
        cli_fail(sweep->cli, "cannot start", strerror(errno));
    periodic_free(periodic);
    end_pass(sweep);
    drop_line(sweep);
}

static bool prepare(struct sweep *sweep) {
    struct cli *cli = sweep->cli;
    if (cli->operand_count == 0)
        return cli_refuse(cli, "no DIR", "name the folder to sweep; see --help");
    if (sweep->older_than == 0)
        return cli_refuse(cli, "no --older-than", "say how old a file must be; see --help");
    /* If a stream is closed, one of the loop's own descriptors would get its number. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
        return cli_fail(cli, "cannot write output", strerror(errno));
    if (fcntl(STDERR_FILENO, F_GETFD) < 0 && dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) < 0)
        return cli_fail(cli, "/dev/null", strerror(errno));
    sweep->path = cli->operands[0];
    sweep->resolved = folder_resolve(sweep->path);
    return sweep->resolved || cli_refuse(cli, sweep->path, strerror(errno));
}

int main(int argc, char **argv) {
    struct sweep sweep = {.every = 1800 * IOLOOP_SECOND};
    struct cli cli = {"sweep", help,
                      .options = {{"older-than", .seconds = &sweep.older_than},
                                  {"every", .seconds = &sweep.every},
                                  {"count", .number = &sweep.count},
                                  {"delete", .flag = &sweep.deleting}},
                      .operands_max = 1};
    sweep.cli = &cli;
    if (!cli_parse(&cli, argc, argv) || !prepare(&sweep))
        return cli.status;

    sweep.loop = cli_open_loop(&cli);
    if (sweep.loop)
        run(&sweep);
    free(sweep.resolved);
    return cli_close_loop(&cli, sweep.loop);
}
