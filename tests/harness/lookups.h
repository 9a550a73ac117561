/* Name lookups under a test's control, through a stand-in for getaddrinfo. With it loaded:
 *
 *   NAME.test, localhost     are 127.0.0.1, at once
 *   slow.test, slow-MS.test  take a second, or MS milliseconds
 *   held*.test               wait for lookups_release
 *   first-PORT.test          has two addresses, of which the first is 127.0.0.1:PORT
 *   chdir.test               moves the process that looks it up to /
 *   missing.test             does not exist, and nor does any name outside .test
 *
 * Where LOOKUP_PORT is set, it replaces port 80 in the answers for those names. */
#ifndef HARNESS_LOOKUPS_H
#define HARNESS_LOOKUPS_H

#include "process.h"

/* The full name of a library from preload/: "fake_lookup" or "stutter". */
const char *preload_path(const char *name);

/* Runs `program --version` to find out. A static program, for one, loads no stand-in. */
bool lookups_can_be_faked(const char *program);

/* Returns the command with the stand-in added. */
struct command with_fake_lookups(struct command command);

bool lookup_has_begun(const char *name);

/* When a lookup of this name next began or ended after `since`, by seconds_now; 0 if none has. */
double lookup_began(const char *name, double since);
double lookup_ended(const char *name, double since);

/* Whether some lookup has begun and not ended. */
bool lookups_are_unfinished(void);

/* Lets every lookup of a held name go on, now and from now on. */
void lookups_release(void);

#endif
