/* The list of parts. Steps 1 to 4 are in check_selector.c, and the rest in check_fetch.c. */
#include "check.h"

#include "part.h"

#define RANGE "a descriptor may be beyond the end of the table, and new entries are not cleared"
#define MOVED "a handler may free an entry or move the table, so look each one up again"
#define GONE "after fetch_finish, neither the fetch nor the transfer may be used"
#define LOOPS "a loop over the addresses does not move on, or a handler waits in a loop"

const struct part parts[] = {
    {"table", table, 1, "descriptors are registered and unregistered", NULL,
     "the table starts empty, and selector_free may be given NULL", .step = 1},
    {"bad-arguments", bad_arguments, 1, "bad arguments are refused", NULL, RANGE, .step = 1},
    {"many", many, 1, "the table grows, and is freed", NULL, RANGE, .step = 1},
    {"no-memory", no_memory, 1, "a shortage of memory loses nothing", NULL,
     "keep the old table until you know that realloc or grow has worked", .step = 1},

    {"calls-back", calls_back, 2, "a ready descriptor's handler is called", .step = 2},
    {"events", events_passed, 1, "it gets the events that are ready and wanted", .step = 2},
    {"once", once, 1, "only the latest select is dispatched, and only once", .step = 2},
    {"many-ready", many_ready, 1, "many descriptors can be ready at once", .step = 2},
    {"failed-poll", failed_poll, 1, "a failure of poll or malloc is reported", NULL,
     "the result of malloc is used without a test for NULL", .step = 2},

    {"timeouts", timeouts, 2, "the timeout is turned into milliseconds", NULL,
     "cut a long timeout before you add to it", .step = 3},
    {"signal", signalled, 1, "a signal ends the wait, and is no failure", .step = 3},
    {"hang-ups", hang_ups, 1, "a hang-up or an error reaches the handler", .step = 3},
    {"wants-nothing", wants_nothing, 1, "but not a handler that wants nothing", .step = 3},

    {"modify", modifies, 1, "selector_modify changes the events", NULL, RANGE, .step = 4},
    {"set-handler", sets_handler, 1, "selector_set_handler changes the handler", NULL, RANGE,
     .step = 4},
    {"meddling", meddling, 2, "a handler may change the table", NULL, MOVED, .step = 4},
    {"model", against_model, 1, "two selectors follow thousands of random calls", NULL, MOVED,
     .step = 4},

    {"connects", connects, 1, "it connects, and does not wait", LOOPS, GONE, .step = 5},
    {"next-address", next_address, 2, "it goes on to the next address", LOOPS, GONE, .step = 5},
    {"refused", refused, 1, "it says why no address worked", LOOPS, GONE, .step = 5},
    {"cancelled", cancelled, 1, "fetch_finish ends one fetch, and leaves the others", LOOPS, GONE,
     .step = 5},
    {"cannot-register", fetch_no_memory, 1, "a failure to register ends the fetch", LOOPS, GONE,
     .step = 5},

    {"fetches", fetches, 1, "a page is fetched", LOOPS, GONE, .step = 6},
    {"pieces", in_pieces, 2, "20 fetches at once move a few bytes at a time", LOOPS, GONE,
     .step = 6},
    {"failures", failures, 1, "a failed send or recv is reported", LOOPS, GONE, .step = 6},
    {"sleeps", sleeps, 1, "the loop can sleep while the server is silent", LOOPS, GONE, .step = 6},
    {"takes-turns", takes_turns, 1, "a fast server holds up no other", LOOPS, GONE, .step = 6},

    {"pauses", pauses, 1, "a fetch pauses and resumes", LOOPS, GONE, .step = 7},
    {"fetcher", NULL, 4, "stage 2's program passes the harness", .step = 7,
     .scenarios = "one-url same-output slow-url-first barrier first-failure ipv6 long-url chunked "
                  "until-close cut-short sockets second-address no-such-name endless-drip "
                  "slow-connect unused-limit no-spinning thousand-at-once few-descriptors"},
    {0},
};
