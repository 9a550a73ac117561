/* Works out the loop's state from a recording, by the rules in docs/recording.md. */
#ifndef REPLAY_H
#define REPLAY_H

/* Takes the next line that holds an event. */
void replay_event(const char *line);

/* The state, as random_run writes it. */
const char *replayed_state(void);

/* The text of a value in an event's line, up to the next comma or brace, or "" if there is none. */
const char *value_in(const char *line, const char *key);

#endif
