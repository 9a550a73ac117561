/* Compiles a learner's files, and links them into the check or into a real program. */
#ifndef EXERCISE_BUILD_H
#define EXERCISE_BUILD_H

#include "catalogue.h"

#define THE_CHECK "check"

enum sanitizer { NO_SANITIZER, WITH_ASAN, WITH_TSAN, WITH_EXPLORER };

/* The files of one exercise or lab. */
struct answer {
    const struct exercise *exercise;
    struct args paths;            /* one for each of the exercise's files */
    const struct answer *earlier; /* answers to earlier labs, to use in place of the reference */
};

struct build {
    struct answer answer;
    const char *folder; /* it exists, and receives all that is made */
    bool is_for_run;    /* for `exercise run`, so nothing of the check goes into the program */

    const char *build_error; /* why the last try failed, in lines */
    const char *warnings;    /* the compiler's, a line each; NULL until something is compiled */
    struct args made;
};

/* Returns the path of THE_CHECK, or of one of the lab's programs. It is made once for each build.
 * Returns NULL, and sets `build_error`, if the learner's files are at fault. */
const char *build_program(struct build *build, const char *name, enum sanitizer sanitizer);

/* If a comment in the text swallows the next line because of its encoding, a sentence that says so.
 * Otherwise NULL. */
const char *find_swallowed_line(const char *name, const char *text);

/* The check with no learner's code in it, which can be trusted to list its parts. */
const char *build_starter_check(const struct exercise *exercise);

/* Whether the program, which is one of `owner`'s, has any reference file that `lab` replaces. */
bool is_used_by(const struct exercise *lab, const struct exercise *owner, const char *program);

#endif
