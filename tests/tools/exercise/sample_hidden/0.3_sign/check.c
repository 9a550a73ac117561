/* The parts that students have. */
#include "part.h"
#include "sign.h"

static void expect_signs(long long size) {
    expect_number(format("sign(%lld)", size), sign(size), 1, NULL);
    expect_number(format("sign(%lld)", -size), sign(-size), -1, NULL);
}

static void small(void) {
    expect_signs(7);
}

const struct part parts[] = {{"small", small, 10, "small numbers have a sign", NULL}, {0}};
