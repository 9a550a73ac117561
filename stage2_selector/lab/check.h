/* The parts, which check.c lists. */
#ifndef LAB_CHECK_H
#define LAB_CHECK_H

void table(void), bad_arguments(void), many(void), no_memory(void);
void calls_back(void), events_passed(void), once(void), failed_poll(void), many_ready(void);
void timeouts(void), signalled(void), hang_ups(void), wants_nothing(void);
void modifies(void), sets_handler(void), meddling(void), against_model(void);

void connects(void), next_address(void), refused(void), cancelled(void), fetch_no_memory(void);
void fetches(void), in_pieces(void), failures(void), sleeps(void), takes_turns(void);
void pauses(void);

#endif
