/* Adds add_periodic to stage 3's calls, on the library's periodic or on the one from lab 4. */
#include "../../stage3_ioloop/reference/mini_loop.h"
#include "periodic.h"

enum { MAX_PERIODICS = 16 };
static struct periodic *periodics[MAX_PERIODICS];
static size_t periodic_count;

static inline void start_and_keep(struct periodic *periodic) {
    if (periodic_count == MAX_PERIODICS)
        errx(1, "more than %d periodics are running", MAX_PERIODICS);
    must_succeed(periodic && periodic_start(periodic) == 0, "add_periodic");
    periodics[periodic_count++] = periodic;
}

#define add_periodic(interval, function, arg)                                                      \
    start_and_keep(periodic_new(instance(), nanoseconds(interval), function, arg))

static inline void free_periodics_and_close(void) {
    while (periodic_count > 0)
        periodic_free(periodics[--periodic_count]);
    close_loop();
}
#define close_loop free_periodics_and_close
