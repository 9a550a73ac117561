/* A workload is one whole run of a stage, made to be repeated with a different fault each time. */
#ifndef FAULTS_WORKLOAD_H
#define FAULTS_WORKLOAD_H

#include "kit.h"

enum { TARGET_COUNT = 2 };

/* No byte occurs twice in the bodies, so any piece of the output can be traced to its place. */
struct target {
    const char *url, *body;
};

struct workload {
    struct command command;
    struct target targets[TARGET_COUNT];
    int rounds;
    bool times_out;      /* every URL does, even with no fault */
    const char *edited;  /* this file is touched after the first round, and SIGTERM ends the run */
    const char *reaches; /* a call that it is there to exercise */
};

/* Each is for the stage under test. */
struct workload workload_fetch(void);    /* a list file, a lookup, two addresses, the spool */
struct workload workload_traced(void);   /* the same under IOLOOP_TRACE */
struct workload workload_deadline(void); /* a silent server and a slow lookup */
struct workload workload_rounds(void);
struct workload workload_edit(void);    /* a reload for the list */
struct workload workload_rebuild(void); /* a reload for the program */

struct run {
    struct process *process;
    bool hung, was_stopped;
};

/* `settings` are added to the environment. A run that takes over `patience` seconds has hung. */
struct run workload_run(const struct workload *workload, const char *const *settings,
                        double patience);

/* How many lines on standard error are about this URL. */
int complaints_about(const struct process *process, const struct target *target);

/* In judge.c. Returns NULL, or what is wrong. Unless `may_fail`, even a clean error is wrong. */
const char *judge(const struct workload *workload, struct run run, bool may_fail);

#endif
