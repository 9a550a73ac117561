/* The benchmarks that main.c can run, and what they share. */
#ifndef BENCH_H
#define BENCH_H

#include "contest.h"

extern const char *svg_folder; /* where the plots go, or NULL */

/* loops.c: the loop beside other loops. */
void bench_chain(void), bench_timeouts(void), bench_callbacks(void), bench_wake(void),
    bench_punctuality(void), bench_backends(void);

/* fetchers.c: the stages beside curl, and beside each other. */
void bench_urls(void), bench_body(void), bench_scaling(void);

/* servers.c: the example servers beside nginx and Tornado. */
void bench_requests(void), bench_connections(void), bench_reload(void);

/* The full name of a Python that has Tornado, or NULL. */
const char *find_python_with_tornado(void);

/* Starts a server that says where it listens, as ours do. Stop it with process_stop. */
struct served start_server(const char *program, const char *const *args);

#endif
