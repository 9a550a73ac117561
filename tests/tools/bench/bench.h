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

/* These find a peer, or return NULL. */
const char *find_nginx(void), *find_python_with_tornado(void);

struct running_server {
    struct process *process;
    int port;
};

/* nginx greets at /, and serves the temporary folder's files. Stop a server with process_stop. */
struct running_server start_nginx(int connections);
struct running_server start_ours(const char *program, const char *const *args);

#endif
