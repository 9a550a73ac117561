/* Stage 5: with --autoreload, the monitor starts itself again when it is rebuilt or its list of
 * URLs is edited. It has no code to read the list a second time. The new run reads it as any run
 * does. */
#include "autoreload.h"
#include "monitor.h"
#include "options.h"
#include "periodic.h"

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
        if (stat(path, &info) < 0) /* it may be a typing mistake */
            options_say(options, path, "not there yet; watching for it");
    }
    return true;
}

/* A reload in the middle of a round would lose that round's output. So each round takes a hold when
 * it begins, and releases it when its output is written. */
static void on_beat(void *arg) {
    struct monitor *monitor = arg;
    if (!scheduler_is_running(&monitor->scheduler))
        autoreload_hold();
    monitor_on_beat(monitor);
}

static void on_round_done(void *monitor) {
    autoreload_release();
    monitor_on_round_done(monitor);
}

static void start_rounds(struct monitor *monitor) {
    monitor->scheduler.done = on_round_done;
    if (monitor->every)
        monitor->beat = periodic_new(monitor->loop, monitor->every, on_beat, monitor);
    if (monitor_start(monitor))
        on_beat(monitor);
}

static void start_reloading(struct monitor *monitor, const struct settings *settings, char **argv) {
    struct options *options = monitor->options;
    /* Watch first and read second, or an edit between the two would be missed. */
    if (!watch_files(settings, options) || !monitor_open(monitor))
        return;
    if (autoreload_start(monitor->loop, argv, settings->check_time) < 0) {
        options_refuse(options, "--autoreload", strerror(errno));
    } else if (options_load_urls(options)) {
        start_rounds(monitor);
    } else if (autoreload_reloaded()) { /* a mistake in an edit must not end the monitor */
        options_say(options, "--autoreload", "waiting for the next edit");
        options->status = STATUS_OK;
    }
}

int main(int argc, char **argv) {
    struct options options;
    struct monitor monitor = {0};
    struct settings settings = {0};
    options_init(&options, "Fetch the URLs on a steady beat, and reload when a file changes.",
                 "--summary --every 5 --autoreload --urls sites.txt");
    monitor_add_options(&monitor, &options);
    add_options(&settings, &options);

    if (options_parse(&options, argc, argv)) {
        if (settings.autoreload)
            start_reloading(&monitor, &settings, argv);
        else if (options_load_urls(&options) && monitor_open(&monitor))
            start_rounds(&monitor);
    }
    monitor_run(&monitor);
    autoreload_stop();
    return monitor_close(&monitor);
}
