/* Writes marks. Names and output come from students, and stay text. */
#ifndef EXERCISE_REPORTS_H
#define EXERCISE_REPORTS_H

#include "marking.h"

#include <stdio.h>

/* For the instructor to read: the total, where points were lost, and the notes. */
void write_text(FILE *file, const struct submission *submission);

/* Gradescope's results.json, with a test for each part, and one for what slips cost. Whatever
 * depends on a hidden part is in a test that has this visibility. */
void write_json(FILE *file, const struct submission *submission, const char *visibility);

/* RFC 4180. The heading is for submissions with the same exercises as this one. */
void write_csv_heading(FILE *file, const struct submission *submission);
void write_csv_row(FILE *file, const struct submission *submission);

#endif
