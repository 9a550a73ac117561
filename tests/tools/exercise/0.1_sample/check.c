/* The check. */
#include "part.h"
#include "sample.h"

static void first(void) {
    expect_number("larger(2, 1)", larger(2, 1), 2, NULL);
}

static void second(void) {
    expect_number("larger(1, 2)", larger(1, 2), 2, "it never looks at b");
}

static void negative(void) {
    int before = count_open_descriptors();
    expect_number("larger(-3, 2)", larger(-3, 2), 2, "-3 is the smaller");
    expect_no_new_descriptors(before);
}

#define CAUSE "it should only compare and return"

const struct part parts[] = {
    {"first", first, 0, "the first may be the larger", CAUSE},
    {"second", second, 6, "so may the second", CAUSE},
    {"negative", negative, 4, "either may be negative", CAUSE, .threads = true},
    {0},
};
