/* What no_periodic.h puts in the place of periodic_start. */
#include "no_periodic.h"

#include "part.h"

int forbidden_periodic_start(struct periodic *periodic) {
    (void)periodic;
    expect_failed("no use of periodic.h", "a call of periodic_start",
                  "the task is to do this with the loop's own timeouts");
}
