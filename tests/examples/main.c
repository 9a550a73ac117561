/* Scenarios for the programs in the stages' examples/ folders. */
#include "client.h"

int main(int argc, char **argv) {
    static const struct scenario_group groups[] = {
        {"threads", threads}, {"hello", hello},         {"hello-limits", hello_limits},
        {"sweep", sweep},     {"coroutine", coroutine}, {"reloading", reloading},
        {NULL, NULL},
    };
    return run_scenarios(argc, argv, groups);
}
