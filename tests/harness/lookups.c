/* Steers preload/fake_lookup.c through two files: a log that it writes, and a gate it waits for. */
#include "lookups.h"

#include "files.h"

#include <stdlib.h>
#include <string.h>

#define LOG "lookups.log"
#define GATE "lookups.gate"

const char *preload_path(const char *name) {
    /* LD_PRELOAD splits at spaces, and the build folder's name may have some. So use a copy. */
    const char *copy = temp_path(format("%s.so", name));
    if (!file_exists(copy))
        file_copy(format("%s/%s.so", HARNESS_PRELOAD, name), copy);
    return copy;
}

struct command with_fake_lookups(struct command command) {
    if (!file_exists(temp_path(LOG)))
        temp_file(LOG, "");
    struct args env = {0};
    args_add(&env, format("LOOKUP_LOG=%s", temp_path(LOG)));
    args_add(&env, format("LOOKUP_GATE=%s", temp_path(GATE)));
    args_add_all(&env, command.env);
    command.env = env.items;
    command.preload = preload_path("fake_lookup");
    return command;
}

/* Each line is an event, a name and a time. */
static const char *read_log(void) {
    return file_exists(temp_path(LOG)) ? file_text(temp_path(LOG)) : "";
}

static double time_of(const char *event, const char *name, double since) {
    const char *start = format("%s %s ", event, name);
    for (const char *line = read_log(); (line = strstr(line, start)); line++) {
        double time = strtod(line + strlen(start), NULL);
        if (time > since)
            return time;
    }
    return 0;
}

bool lookups_can_be_faked(const char *program) {
    temp_file(LOG, "");
    process_run(with_fake_lookups(
        (struct command){.program = program, .args = ARGS("--version"), .is_tool = true}));
    return time_of("loaded", "-", 0) > 0;
}

bool lookup_has_begun(const char *name) {
    return lookup_began(name, 0) > 0;
}

double lookup_began(const char *name, double since) {
    return time_of("asked", name, since);
}

double lookup_ended(const char *name, double since) {
    return time_of("answered", name, since);
}

bool lookups_are_unfinished(void) {
    const char *log = read_log();
    return occurrences(log, "asked ") > occurrences(log, "answered ");
}

void lookups_release(void) {
    temp_file(GATE, "");
}
