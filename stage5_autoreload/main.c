/* Stage 5: with --autoreload, the monitor starts itself again when it is rebuilt or its list of
 * URLs is edited. It has no code to read the list a second time. The new run reads it as any run
 * does. */
#include "autoreload.h"
#include "monitor.h"
#include "options.h"
#include "program.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct settings {
    bool autoreload;
    struct string_list watched;
    int64_t check_time;
};

static void add_options(struct settings *settings, struct options *options) {
    settings->check_time = IOLOOP_SECOND / 2;
    options_add(options,
                (struct option_rule){"autoreload", 0,
                                     "start again when the program or its URL list changes",
                                     .needs = "every", .flag = &settings->autoreload});
    options_add(options, (struct option_rule){"watch", 0, "start again when FILE changes, too",
                                              .needs = "autoreload", .files = &settings->watched});
    options_add(options,
                (struct option_rule){"check-time", 0, "how often to look for changes; default 0.5",
                                     .needs = "autoreload", .seconds = &settings->check_time});
}

static bool can_be_read_again(const char *path) {
    struct stat info;
    return strcmp(path, "-") != 0 &&
           !(stat(path, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode)));
}

static bool watch_files(const struct settings *settings, struct options *options) {
    for (size_t i = 0; i < options->url_files.count; i++) {
        const char *path = options->url_files.items[i];
        if (!can_be_read_again(path))
            return options_refuse(
                options, "--autoreload",
                "--urls must name a file: standard input or a pipe can be read only once");
        if (autoreload_watch(path) < 0)
            return options_refuse(options, path, strerror(errno));
    }
    for (size_t i = 0; i < settings->watched.count; i++) {
        const char *path = settings->watched.items[i];
        struct stat info;
        if (autoreload_watch(path) < 0)
            return options_refuse(options, path, strerror(errno));
        if (stat(path, &info) < 0) /* it may be a slip of the finger */
            options_say(options, path, "not there yet; watching for it");
    }
    return true;
}

/* A reload in the middle of a round would lose that round's output. */
static void hold_reload(void *monitor) {
    (void)monitor;
    autoreload_hold();
}

static void allow_reload(void *monitor) {
    (void)monitor;
    autoreload_release();
}

/* Returns the loop with its work set up, or NULL. If that failed, options->status is set. */
static struct ioloop *start_reloading(struct monitor *monitor, const struct settings *settings,
                                      struct options *options, char **argv) {
    /* Watch first and read second, or an edit between the two would go unseen. */
    struct ioloop *loop = watch_files(settings, options) ? program_open(options) : NULL;
    if (!loop)
        return NULL;
    monitor->round_began = hold_reload;
    monitor->round_ended = allow_reload;
    if (autoreload_start(loop, argv, settings->check_time) < 0) {
        options_refuse(options, "--autoreload", strerror(errno));
    } else if (options_load_urls(options)) {
        monitor_start(monitor, loop, options);
    } else if (autoreload_reloaded()) { /* a slip in an edit must not end the monitor */
        options_say(options, "--autoreload", "waiting for the next edit");
        options->status = STATUS_OK;
    }
    return loop;
}

static struct ioloop *start_plainly(struct monitor *monitor, struct options *options) {
    struct ioloop *loop = options_load_urls(options) ? program_open(options) : NULL;
    if (loop)
        monitor_start(monitor, loop, options);
    return loop;
}

int main(int argc, char **argv) {
    struct options options;
    struct monitor monitor = {0};
    struct settings settings = {0};
    options_init(&options, "Fetch the URLs on a steady beat, and reload when a file changes.",
                 "--summary --every 5 --autoreload --urls sites.txt");
    monitor_add_options(&monitor, &options);
    add_options(&settings, &options);

    struct ioloop *loop = NULL;
    if (options_parse(&options, argc, argv))
        loop = settings.autoreload ? start_reloading(&monitor, &settings, &options, argv)
                                   : start_plainly(&monitor, &options);
    if (loop && options.status == STATUS_OK)
        program_run(loop, &options);
    autoreload_stop();
    monitor_stop(&monitor);
    return program_close(loop, &options, monitor.batch.status);
}
