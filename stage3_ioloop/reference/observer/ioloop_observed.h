/* Sends a program's calls of the loop through the observer, which writes the trace and the
 * recording. The file that implements ioloop.h defines IOLOOP_IMPLEMENTATION, and so gets none of
 * these macros. Include ioloop.h, and not this. */
#ifndef IOLOOP_OBSERVED_H
#define IOLOOP_OBSERVED_H

IOLOOP_BEGIN_PUBLIC

struct ioloop *ioloop_instance_observed(void);
int ioloop_start_observed(struct ioloop *loop);
void ioloop_stop_observed(struct ioloop *loop);
void ioloop_stop_named(struct ioloop *loop, const char *caller);
void ioloop_close_observed(struct ioloop *loop);
int ioloop_add_callback_named(struct ioloop *loop, ioloop_callback *callback, void *arg,
                              const char *name);
ioloop_timeout ioloop_add_timeout_named(struct ioloop *loop, int64_t deadline,
                                        ioloop_callback *callback, void *arg, const char *name);
ioloop_timeout ioloop_call_later_named(struct ioloop *loop, int64_t delay,
                                       ioloop_callback *callback, void *arg, const char *name);
int ioloop_move_timeout_observed(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline);
void ioloop_remove_timeout_observed(struct ioloop *loop, ioloop_timeout timeout);
int ioloop_add_handler_named(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                             void *arg, const char *name);
int ioloop_update_handler_observed(struct ioloop *loop, int fd, unsigned events);
int ioloop_set_handler_named(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg,
                             const char *name);
int ioloop_remove_handler_observed(struct ioloop *loop, int fd);

IOLOOP_END_PUBLIC

#ifndef IOLOOP_IMPLEMENTATION
#define ioloop_instance ioloop_instance_observed
#define ioloop_start ioloop_start_observed
#define ioloop_stop ioloop_stop_observed /* a function, so that a program can take its address */
#define ioloop_stop_observed(loop) ioloop_stop_named(loop, __func__)
#define ioloop_close ioloop_close_observed
#define ioloop_add_callback(...)                                                                   \
    ioloop_add_callback_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define ioloop_add_timeout(...)                                                                    \
    ioloop_add_timeout_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define ioloop_call_later(...) ioloop_call_later_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define ioloop_move_timeout ioloop_move_timeout_observed
#define ioloop_remove_timeout ioloop_remove_timeout_observed
#define ioloop_add_handler(...)                                                                    \
    ioloop_add_handler_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define ioloop_update_handler ioloop_update_handler_observed
#define ioloop_set_handler(...)                                                                    \
    ioloop_set_handler_named(__VA_ARGS__, IOLOOP_CALL_SITE(#__VA_ARGS__))
#define ioloop_remove_handler ioloop_remove_handler_observed
#endif

#endif
