/* The real ioloop.c, and a function that can see inside it. */
#include "../../../stage3_ioloop/reference/loop/ioloop.c" // NOLINT(bugprone-suspicious-include)

#include "observer.h"
#include "real_state.h"

#include <sys/ioctl.h>

static void print_queue(FILE *out, const struct callbacks *callbacks,
                        bool (*has_run)(const void *arg)) {
    const struct callback_list *in_order[] = {&callbacks->local.running, &callbacks->shared.running,
                                              &callbacks->local.queued, &callbacks->shared.queued,
                                              NULL};
    const char *comma = "";
    for (const struct callback_list **list = in_order; *list; list++) {
        for (size_t i = 0; i < (*list)->count; i++) {
            const struct work *work = (*list)->items[i].arg;
            if (has_run(work->arg))
                continue;
            fprintf(out, "%s%lld", comma, (long long)work->id);
            comma = ",";
        }
    }
}

static bool comes_before(const struct timeouts *timeouts, struct timeout_node a,
                         struct timeout_node b) {
    return a.deadline != b.deadline
               ? a.deadline < b.deadline
               : timeouts->slots[a.slot].serial < timeouts->slots[b.slot].serial;
}

static void print_timeouts(FILE *out, const struct timeouts *timeouts) {
    for (size_t place = 0; place < timeouts->count; place++) {
        for (size_t i = 0; i < timeouts->count; i++) {
            struct timeout_node node = timeouts->heap[i];
            size_t ahead = 0;
            for (size_t j = 0; j < timeouts->count; j++)
                ahead += comes_before(timeouts, timeouts->heap[j], node);
            if (ahead != place)
                continue;
            const struct work *work = timeouts->slots[node.slot].callback.arg;
            fprintf(out, "%s[%lld,", place ? "," : "", (long long)work->id);
            if (node.deadline == NEVER)
                fputs("null]", out);
            else
                fprintf(out, "%.3f]", (double)node.deadline / (double)MICROSECOND);
        }
    }
}

void print_real_loop(FILE *out, struct ioloop *loop, bool (*has_run)(const void *arg)) {
    int bytes = 0;
    ioctl(loop->waker.read_end, FIONREAD, &bytes);
    fputs("\"queue\":[", out);
    print_queue(out, &loop->callbacks, has_run);
    fputs("],\"timeouts\":[", out);
    print_timeouts(out, &loop->timeouts);
    fputs("],\"handlers\":[", out);
    print_real_selector(out, loop->selector);
    fprintf(out, "],\"waker\":%d", bytes > 0);
}
