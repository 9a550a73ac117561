/* The parts that only the instructor has. This file is compiled in place of the other check.c, and
 * includes it, so these parts can use its helpers. */
#include "../check.c" // NOLINT(bugprone-suspicious-include)

#include <errno.h>

static void early(void) {
    expect_number("the year", year_of(&(struct stat){.st_mtim.tv_sec = -1}), 1969, NULL);
}

static void keeps_errno(void) {
    errno = 0;
    year_of(NULL);
    expect_number("errno", errno, 0, NULL);
}

const struct part hidden_parts[] = {
    {"early", early, 5, "a file may be older than 1970", NULL},
    {"keeps-errno", keeps_errno, 0, "NULL is no error", NULL},
    {0},
};
