/* The parts of lab 3's check. check.c says what each is about. */
#ifndef CHECK_H
#define CHECK_H

#include "check_world.h"

#define GIVEN_CODE "the given code at the end of the file has been changed"
#define CHECK_CALL(call, cause) expect_number("the result of " #call, call, 0, cause)

typedef void part_function(void);

part_function in_order, next_turn, early_stop, closing, no_memory;
part_function handlers, sleeping, fairness, failed_wait;
part_function deadlines, slow_work, uneven_time, extremes, timeout_turns;
part_function removing, new_handles, moving, from_a_timeout, flat_memory, random_timeouts;
part_function shared_queue, no_data_race;
part_function waking, no_lost_wake, many_threads, full_waker, waker_descriptors, close_after_add;
part_function stopped_by_thread, signalled, keeps_errno, no_lost_stop, close_after_stop;

#endif
