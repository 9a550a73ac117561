/* Decides whether a run came out right, or failed cleanly, or neither. */
#ifndef FAULTS_JUDGE_H
#define FAULTS_JUDGE_H

#include "workload.h"

/* Returns NULL, or what is wrong. Unless `may_fail`, even a clean error is wrong. */
const char *judge(const struct workload *workload, struct run run, bool may_fail);

#endif
