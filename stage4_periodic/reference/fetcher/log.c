/* Writes an outcome as a line of --log. */
#include "log.h"

#include "clock.h"

#include <string.h>
#include <time.h>

/* The date at which the URL ended, in ISO 8601 and UTC, and then the round. The line may have had
 * to wait for a slow reader, so that date is not always now. */
static void add_time_and_round(struct printout *printout, const struct outcome *outcome,
                               long round) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ended = now.tv_sec * SECOND + now.tv_nsec - (ioloop_clock() - outcome->ended_at);
    time_t seconds = (time_t)(ended / SECOND);
    struct tm date;
    char text[80];
    size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &date));
    snprintf(text + size, sizeof text - size, ".%03dZ\t%ld\t", (int)(ended % SECOND / MILLISECOND),
             round);
    printout_add_text(printout, outcome->index, text);
}

void round_log_add(struct round_log *log, struct printout *printout,
                   const struct outcome *outcome) {
    struct failure failure = outcome->failure;
    if (failure.status == STATUS_INTERRUPTED)
        return;
    if (failure.status != STATUS_OK &&
        (log->status == STATUS_OK || outcome->index < log->failed_index)) {
        log->status = failure.status;
        log->failed_index = outcome->index;
    }
    char cause[256];
    snprintf(cause, sizeof cause, "\t%s%s%s\n", failure.cause ? failure.cause : "-",
             failure.error ? ": " : "", failure.error ? strerror(failure.error) : "");
    add_time_and_round(printout, outcome, log->round);
    printout_add_summary(printout, outcome);
    printout_add_text(printout, outcome->index, cause);
}
