/* The parts that only the instructor has. This file is compiled in place of the other check.c, and
 * includes it, so these parts can use its helpers. */
#include "../check.c" // NOLINT(bugprone-suspicious-include)

static void huge(void) {
    expect_signs(1LL << 40);
}

static void zero(void) {
    expect_number("sign(0)", sign(0), 0, NULL);
}

const struct part hidden_parts[] = {
    {"huge", huge, 5, "so do numbers that do not fit in an int", NULL},
    {"zero", zero, 0, "zero has none", NULL},
    {0},
};
