/* The real selector.c, and a function that can see inside it. */
#include "../../../stage2_selector/reference/loop/selector.c" // NOLINT(bugprone-suspicious-include)

#include "observer.h"
#include "real_state.h"

void print_real_selector(FILE *out, const struct selector *selector) {
    const char *comma = "";
    for (size_t fd = 0; fd < selector->watch_count; fd++) {
        const struct watch *watch = &selector->watches[fd];
        if (!watch->handler)
            continue;
        fprintf(out, "%s[%zu,%lld,%u,%u]", comma, fd, (long long)((struct work *)watch->arg)->id,
                watch->wanted, watch->pending & watch->wanted);
        comma = ",";
    }
}
