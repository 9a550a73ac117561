/* A student's marks, and the three formats for them. Names and output from students stay text. */
#ifndef EXERCISE_REPORTS_H
#define EXERCISE_REPORTS_H

#include "assess.h"
#include "instructor.h"

#include <stdio.h>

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

/* For the instructor to read: the total, where points were lost, and the notes. */
void write_text(FILE *file, const struct submission *submission);

/* Gradescope's results.json, with a test for each part, and one for what slips cost. Whatever
 * depends on a hidden part is in a test that has this visibility. */
void write_json(FILE *file, const struct submission *submission, const char *visibility);

/* RFC 4180. The heading is for submissions with the same exercises as this one. */
void write_csv_heading(FILE *file, const struct submission *submission);
void write_csv_row(FILE *file, const struct submission *submission);

#endif
