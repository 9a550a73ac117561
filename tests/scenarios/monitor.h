/* What the scenarios about reloading share.
 *
 * They count reloads without reading a word of the program's messages. A monitor runs a round as
 * soon as it starts. So if its rounds are an hour apart, every round after the first is a reload.
 */
#ifndef SCENARIOS_MONITOR_H
#define SCENARIOS_MONITOR_H

#include "fetcher.h"

/* A program in bin/ that takes a monitor's place, says how it was started, and exits. */
#define SUCCESSOR "harness_successor"

/* The program with --autoreload, quick checks, rounds an hour apart, and then these arguments,
 * which may set --every or --check-time again. */
struct command monitor(const char *const *args);

/* Starts it, and waits for the first line of output. */
struct process *start_monitor(struct command command);

/* Sends SIGTERM, of which it must die. */
void stop_monitor(struct process *run);

/* Waits until the output has this many lines, allows time for another, and expects none. */
void expect_rounds(struct process *run, int count, const char *cause);

/* These put a file into the temporary folder in one step, by renaming, and return its full name. */
const char *save(const char *name, const char *bytes, size_t size);
const char *save_list(const char *path); /* the file "urls", holding one URL */
const char *install(const char *program, const char *name);

/* The process became SUCCESSOR, with the same PID. */
void expect_successor(struct process *run);

#endif
