/* What happened when, in one run of one stage, and two ways to draw it. */
#ifndef TOUR_TIMELINE_H
#define TOUR_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>

/* Every timeline has the same axis, so that the stages can be compared by eye. */
#define AXIS_SECONDS 2.6
#define AXIS_STEP 0.5

enum { LANES_MAX = 5, SPANS_MAX = 32, MARKS_MAX = 4 };

/* Times are seconds since the program was started. */
struct span {
    size_t lane;
    bool is_lookup; /* or else a request, from its arrival at the server to the reply */
    double start, end;
};

struct mark {
    double time;
    const char *label;
};

struct timeline {
    int stage;
    const char *title, *command;
    const char *change, *figure;  /* what is new in this stage, and a measurement that shows it */
    const char *lanes[LANES_MAX]; /* one for each URL */
    struct span spans[SPANS_MAX];
    struct mark marks[MARKS_MAX];
    size_t lane_count, span_count, mark_count;
};

/* waterfall.c, for the terminal. A live terminal is drawn on again and again as the run goes. */
void waterfall_set_up(void);
void waterfall_print_legend(void);
void waterfall_begin(const struct timeline *timeline);
void waterfall_update(const struct timeline *timeline);
void waterfall_end(const struct timeline *timeline);

/* svg.c writes timeline.svg, and timelineN.svg for each stage. */
void svg_write_figures(const char *folder, const struct timeline *timelines, size_t count);

#endif
