/* Stage 4: with --every, the fetcher becomes an uptime monitor. A PeriodicCallback starts each
 * round after the first. */
#include "monitor.h"
#include "options.h"
#include "periodic.h"

static void start_rounds(struct monitor *monitor) {
    monitor->scheduler.done = monitor_on_round_done;
    if (monitor->every)
        monitor->beat = periodic_new(monitor->loop, monitor->every, monitor_on_beat, monitor);
    if (monitor_start(monitor))
        monitor_on_beat(monitor);
}

int main(int argc, char **argv) {
    struct options options;
    struct monitor monitor = {0};
    options_init(&options, "Fetch the URLs all at once, and again on a steady beat.",
                 "--log --every 5 http://localhost:8000/health");
    monitor_add_options(&monitor, &options);

    if (options_read(&options, argc, argv) && monitor_open(&monitor))
        start_rounds(&monitor);
    monitor_run(&monitor);
    return monitor_close(&monitor);
}
