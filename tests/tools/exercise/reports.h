/* Writes marks for other programs to read. Names and output come from students, and stay text. */
#ifndef EXERCISE_REPORTS_H
#define EXERCISE_REPORTS_H

#include "assess.h"

#include <stdio.h>

/* One submitted folder. */
struct submission {
    const char *name;
    struct report *reports;
    size_t count;
    int score, points;
};

/* Gradescope's results.json, with a test for each part, and one for what slips cost. */
void write_json(FILE *file, const struct submission *submission);

/* RFC 4180. The heading is for submissions with the same exercises as this one. */
void write_csv_heading(FILE *file, const struct submission *submission);
void write_csv_row(FILE *file, const struct submission *submission);

#endif
