/* Finds a student's answer among the files that they handed in. All of it lasts until exit. */
#ifndef EXERCISE_CANDIDATES_H
#define EXERCISE_CANDIDATES_H

#include "handed_in.h"

/* The likeliest files, all with different texts. Usually there is one. */
struct candidates {
    struct args names, texts;
    bool is_guess; /* they have other names, and were chosen by what they hold or where they are */
    bool is_starter;
};

/* `wanted` is one of the exercise's files. `is_sole_task` says that no other exercise is being
 * graded. The files that are chosen are marked as claimed. */
struct candidates find_candidates(struct handed_file *files, const struct exercise *exercise,
                                  const char *wanted, bool is_sole_task);

/* Lists the files that are not claimed, or returns "". A long list is cut short. */
const char *describe_unclaimed(const struct handed_file *files);

#endif
