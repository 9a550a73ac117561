/* What the test and the code inside a faulty program say to each other. */
#ifndef FAULTS_PROTOCOL_H
#define FAULTS_PROTOCOL_H

#include "fault.h"

/* The plan is an environment variable: "CALL RESULT SKIP TIMES". So "recv 4 2 1" lets two calls of
 * recv through and fails the third with errno 4. Without a plan, every call is listed instead. */
#define PLAN_VARIABLE "FAULT_PLAN"

/* RESULT is a fate from fault.h, or one of these. Like FAULT_SKIP, they stand in for bugs, to show
 * that the judge sees them. */
enum { CRASH = -3, HANG = -4 };

/* The answers are lines on standard error. */
#define NOTE "inside: "
#define NOTE_CALL NOTE "call "
#define NOTE_FIRED NOTE "fired"
#define NOTE_WRONG NOTE "wrong: "
#define NOTE_AUDITED NOTE "audited"

#endif
