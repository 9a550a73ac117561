/* The classic job for a PeriodicCallback: every so often, clear the old files out of a folder.
 *
 * Others can write to a temporary folder, so nothing here builds a path. Every call names one entry
 * of a folder that was opened once, and no link or rename can make it mean a file elsewhere. */
#include "cli.h"
#include "ioloop.h"
#include "periodic.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char help[] =
    "Usage: sweep DIR --older-than SEC [OPTION]...\n"
    "List the regular files directly in DIR that were last modified more than SEC seconds ago.\n"
    "Links and subfolders are left alone. The first pass is at once.\n\n"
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

    struct cli *cli;
    struct ioloop *loop;
    DIR *folder;
    long passes;
    bool in_pass;
    struct timespec cutoff; /* on the wall clock, since that is what dates a file */
};

/* ---- One entry ---- */

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Returns -1 with errno set if a call failed. Should the file be swapped for a link between the two
 * calls, it is the link that goes: unlinkat never follows one. */
static int sweep_entry(const struct sweep *sweep, const char *name) {
    struct stat info;
    if (fstatat(dirfd(sweep->folder), name, &info, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (!S_ISREG(info.st_mode) || !is_before(info.st_mtim, sweep->cutoff))
        return 0;
    if (sweep->deleting && unlinkat(dirfd(sweep->folder), name, 0) < 0)
        return -1;
    printf("%s ", sweep->deleting ? "deleted" : "would delete");
    cli_print_name(stdout, name);
    printf("\n");
    return 0;
}

/* ---- One pass ---- */

static void give_up(struct sweep *sweep, const char *subject) {
    cli_fail(sweep->cli, subject, strerror(errno));
    ioloop_stop(sweep->loop);
}

/* Returns false at the end of the folder. */
static bool sweep_next(struct sweep *sweep) {
    errno = 0;
    const struct dirent *entry = readdir(sweep->folder);
    if (!entry && errno != 0)
        cli_fail(sweep->cli, sweep->cli->operands[0], strerror(errno));
    if (entry && sweep_entry(sweep, entry->d_name) < 0 && errno != ENOENT) /* it went by itself */
        cli_fail(sweep->cli, entry->d_name, strerror(errno));
    return entry != NULL;
}

/* A million files would hold the loop for seconds. So this does a slice, and queues the rest. */
static void sweep_slice(void *arg) {
    struct sweep *sweep = arg;
    bool more = true;
    for (int i = 0; more && i < ENTRIES_PER_TURN; i++)
        more = sweep_next(sweep);

    if (fflush(stdout) == EOF || ferror(stdout))
        give_up(sweep, "cannot write output"); /* do not go on deleting with no record of it */
    else if (more && ioloop_add_callback(sweep->loop, sweep_slice, sweep) < 0)
        give_up(sweep, "cannot go on");
    else if (!more && sweep->passes == sweep->count)
        ioloop_stop(sweep->loop);
    else if (!more)
        sweep->in_pass = false;
}

static void begin_pass(void *arg) {
    struct sweep *sweep = arg;
    if (sweep->in_pass) /* the last one has overrun */
        return;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t cutoff = now.tv_sec * IOLOOP_SECOND + now.tv_nsec - sweep->older_than;
    sweep->cutoff = (struct timespec){cutoff / IOLOOP_SECOND, cutoff % IOLOOP_SECOND};
    sweep->in_pass = true;
    sweep->passes++;
    rewinddir(sweep->folder);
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
}

static bool open_folder(struct sweep *sweep) {
    struct cli *cli = sweep->cli;
    if (cli->operand_count == 0)
        return cli_refuse(cli, "no DIR", "name the folder to sweep; see --help");
    if (sweep->older_than == 0)
        return cli_refuse(cli, "no --older-than", "say how old a file must be; see --help");
    sweep->folder = opendir(cli->operands[0]);
    return sweep->folder || cli_refuse(cli, cli->operands[0], strerror(errno));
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
    if (!cli_parse(&cli, argc, argv) || !open_folder(&sweep))
        return cli.status;

    sweep.loop = cli_open_loop(&cli);
    if (sweep.loop)
        run(&sweep);
    closedir(sweep.folder);
    return cli_close_loop(&cli, sweep.loop);
}
