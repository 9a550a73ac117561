/* A line of output, split into the text that must be the same in every run and the times in it. */
#ifndef DOCS_LINE_H
#define DOCS_LINE_H

#include "kit.h"

enum time_kind {
    ELAPSED,      /* a busy machine makes it longer */
    FROM_OUTSIDE, /* the same, and it includes the start of a process */
    WAIT,         /* a busy machine can also make it shorter, because the wait begins late */
};

struct time {
    double milliseconds;
    enum time_kind kind;
};

struct line {
    const char *text; /* with a mask in place of each time, port, PID and so on */
    struct time *times;
    size_t time_count; /* the same for two lines that have the same text */
};

/* If `loose`, every number is masked, and the line has no times. The result lasts until exit. */
struct line line_read(const char *text, bool loose);

#endif
