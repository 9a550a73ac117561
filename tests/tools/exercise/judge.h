/* Compiles an answer to an exercise, and runs each part of the check on it. Whatever the answer
 * does, this returns a report, which lasts until exit. */
#ifndef EXERCISE_JUDGE_H
#define EXERCISE_JUDGE_H

#include "catalogue.h"

struct finding {
    const char *name, *about, *cause, *crash_cause; /* as in the check's list of parts */
    int points;
    bool threads, passed;
    int score;
    const char *why; /* if it failed: what was expected and seen, in lines */
};

struct report {
    const struct exercise *exercise;
    const char *obstacle; /* why no part could be run, or NULL */
    const char *warnings; /* the compiler's, if it succeeded */
    struct finding *findings;
    size_t count;
    int score, points;
    bool passed; /* every part did */
};

enum checker { WITH_SANITIZERS, WITH_VALGRIND, WITH_TSAN };

/* `path` is the answer's one file. */
struct report judge(const struct exercise *exercise, const char *path, enum checker checker);

/* Runs just one part, for at most `seconds` if that is not 0. */
struct report judge_part(const struct exercise *exercise, const char *path, const char *name,
                         double seconds);

#endif
