/* Sends a program's calls of the periodic through the observer, which writes the trace and the
 * recording. The file that implements periodic.h defines PERIODIC_IMPLEMENTATION, and so gets none
 * of these macros. Include periodic.h, and not this. */
#ifndef IOLOOP_PERIODIC_OBSERVED_H
#define IOLOOP_PERIODIC_OBSERVED_H

IOLOOP_BEGIN_PUBLIC

struct periodic *periodic_new_named(struct ioloop *loop, int64_t interval,
                                    ioloop_callback *callback, void *arg, const char *name);
int periodic_start_observed(struct periodic *periodic);
void periodic_stop_observed(struct periodic *periodic);
void periodic_free_observed(struct periodic *periodic);

IOLOOP_END_PUBLIC

#ifndef PERIODIC_IMPLEMENTATION
#define periodic_new(...) periodic_new_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define periodic_start periodic_start_observed
#define periodic_stop periodic_stop_observed
#define periodic_free periodic_free_observed
#endif

#endif
