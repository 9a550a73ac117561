/* The memory that the check shares with probe.c, which is linked into the relay. It is a mapped
 * file, so it outlives execv and takes none of the relay's descriptors. */
#ifndef CAPSTONE_CHECK_PROBE_H
#define CAPSTONE_CHECK_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#define PROBE_FILE "CAPSTONE_PROBE" /* the environment variable that names the file */

/* Fault injection. The check changes these only before the start, or while the relay sleeps. */
struct faults {
    bool short_moves; /* send and recv often move half of the bytes, or say EAGAIN or EINTR */

    char call[16];       /* "send" and "recv" stand for write, readv and the like too */
    int delays;          /* first, that call fails this many times with EAGAIN */
    int failures, error; /* then this many times with this errno */

    int64_t made_up_bytes; /* recv pretends to get this many from each socket; send drops all */
    int made_up_clients;   /* accept returns this many sockets that have no peer */
    int signal_at_output;  /* raised the moment that anything reaches standard output */
};

struct probe {
    /* The relay's clock moves only up to `until`. It stops at the loop's deadlines on the way, and
     * each stop is a wake. After `most_wakes` it jumps over the rest. The check adds 1 to `asked`,
     * and the probe copies that to `answered` when the time has come and the relay has no work. */
    _Atomic int64_t now, until, wakes, most_wakes;
    _Atomic unsigned asked, answered;

    struct faults faults;
    bool compares_memory; /* before and after a signal handler; Valgrind would object */

    /* What the probe has seen. */
    _Atomic int runs, port;
    _Atomic int64_t turns;         /* of the loop */
    _Atomic int64_t moves;         /* the calls of send and recv that moved bytes */
    _Atomic int64_t dropped_bytes; /* by send; see made_up_bytes */
    _Atomic int64_t check_time;    /* as given to autoreload_start */
    _Atomic int64_t blocks, bytes; /* allocated by this run, and not yet freed */
    _Atomic bool loop_is_open, has_held_back_output, has_spun;
    char broken_rule[64], culprit[64]; /* the first that was broken, and by which call */
};

#endif
