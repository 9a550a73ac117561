/* Stage 4: with --every, the fetcher becomes an uptime monitor. */
#include "monitor.h"
#include "options.h"
#include "program.h"

int main(int argc, char **argv) {
    struct options options;
    struct monitor monitor = {0};
    options_init(&options, "Fetch the URLs all at once, and again on a steady beat.",
                 "--summary --every 5 http://localhost:8000/health");
    monitor_add_options(&monitor, &options);

    struct ioloop *loop = options_read(&options, argc, argv) ? program_open(&options) : NULL;
    if (loop && monitor_start(&monitor, loop, &options))
        program_run(loop, &options);
    monitor_stop(&monitor);
    return program_close(loop, &options, monitor.batch.status);
}
