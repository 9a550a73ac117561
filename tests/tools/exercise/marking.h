/* Gives one student their marks. All of it lasts until exit. */
#ifndef EXERCISE_MARKING_H
#define EXERCISE_MARKING_H

#include "assess.h"
#include "assignment.h"
#include "handed_in.h"

struct mark {
    struct report report; /* with any hidden parts */
    struct report shown;  /* as if there were none */
    double scale;         /* what one of the report's points is worth */
    bool is_missing;      /* no file for it was found */
    double score, points; /* scaled, and rounded to two places */
};

struct submission {
    const char *name;
    struct mark *marks; /* one for each of the assignment's tasks */
    size_t count;
    double score, points;
    struct args notes; /* which files were used or ignored. They say nothing of hidden parts */
    bool needs_a_look; /* a file was missing, or there was a doubt about which to use */
};

struct submission mark_student(const struct student *student, const struct assignment *assignment);

#endif
