/* Loads the plugin, and runs the loop until the plugin stops it. */
#include "parts.h"

#include <ioloop/ioloop.h>

#include <dlfcn.h>
#include <stddef.h>

static void give_up(void *loop) {
    ioloop_stop(loop);
}

int main(void) {
    other_library_run();
    struct ioloop *loop = ioloop_instance();
    void *library = dlopen(PLUGIN, RTLD_NOW);
    const struct plugin *plugin = library ? dlsym(library, "plugin") : NULL;
    if (!loop || !plugin || plugin->start() < 0 ||
        !ioloop_call_later(loop, IOLOOP_SECOND, give_up, loop) || ioloop_start(loop) < 0)
        return 1;
    plugin->stop();
    ioloop_close(loop);
    return 0;
}
