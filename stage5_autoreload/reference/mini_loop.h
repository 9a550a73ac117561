/* Adds reloading to stage 4's calls, on the library's reloader or on the one from lab 5.
 * autoreload_hold and autoreload_release are the library's own. */
#include "../../stage4_periodic/reference/mini_loop.h"
#include "autoreload.h"

#define autoreload_start(argv, time) autoreload_start(instance(), argv, nanoseconds(time))

#undef close_loop
#define close_loop() (autoreload_stop(), free_periodics_and_close())
