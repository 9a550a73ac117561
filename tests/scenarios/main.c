/* The harness: runs any stage's program as a black box against the scripted server. Each group of
 * scenarios has a file of its own. */
#include "fetcher.h"

#include <stddef.h>

static const struct scenario_group groups[] = {
    {"lessons", lessons},
    {"mini", mini_limits},
    {"command-line", command_line},
    {"urls", urls},
    {"replies", replies},
    {"sockets", sockets},
    {"limits", limits},
    {"lookups", lookups},
    {"environment", environment},
    {"slow-readers", slow_readers},
    {"rounds", rounds},
    {"reloads", reloads},
    {"binaries", binaries},
    {NULL, NULL},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, groups);
}
