/* The solution's opening comment is shown after a pass. It says what the misconception was, and
 * where it turns up. */
#include "sample.h"

int larger(int a, int b) {
    return a > b ? a : b;
}
