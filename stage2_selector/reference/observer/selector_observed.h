/* Sends a program's calls of the selector through the observer, which writes the trace and the
 * recording. The file that implements selector.h defines SELECTOR_IMPLEMENTATION, and so gets none
 * of these macros. Include selector.h, and not this. */
#ifndef IOLOOP_SELECTOR_OBSERVED_H
#define IOLOOP_SELECTOR_OBSERVED_H

IOLOOP_BEGIN_PUBLIC

struct selector *selector_new_observed(void);
void selector_free_observed(struct selector *selector);
int selector_register_named(struct selector *selector, int fd, unsigned events,
                            selector_handler *handler, void *arg, const char *name);
int selector_modify_observed(struct selector *selector, int fd, unsigned events);
int selector_set_handler_named(struct selector *selector, int fd, selector_handler *handler,
                               void *arg, const char *name);
int selector_unregister_observed(struct selector *selector, int fd);
int selector_select_observed(struct selector *selector, int64_t timeout);
void selector_dispatch_observed(struct selector *selector);

IOLOOP_END_PUBLIC

#ifndef SELECTOR_IMPLEMENTATION
#define selector_new selector_new_observed
#define selector_free selector_free_observed
#define selector_register(...) selector_register_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define selector_modify selector_modify_observed
#define selector_set_handler(...)                                                                  \
    selector_set_handler_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define selector_unregister selector_unregister_observed
#define selector_select selector_select_observed
#define selector_dispatch selector_dispatch_observed
#endif

#endif
