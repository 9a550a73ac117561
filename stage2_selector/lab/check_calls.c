/* lab.cmake sends the learner's calls of poll, malloc, calloc and realloc here. */
#include "check.h"

#include "part.h"

#include <stdlib.h>

struct polls polls;

int watched_poll(struct pollfd *list, nfds_t count, int milliseconds) {
    if (polls.count++ == 0)
        polls.first_timeout = milliseconds;
    polls.last_timeout = milliseconds;
    if (polls.next_error) {
        errno = polls.next_error;
        polls.next_error = 0;
        return -1;
    }
    polls.entries = 0;
    for (nfds_t i = 0; i < count; i++) {
        polls.entries += list[i].fd >= 0;
        list[i].revents = (short)(list[i].fd < 0 ? 0 : polls.revents);
    }
    return polls.revents ? polls.entries : poll(list, count, 0);
}

static int allocations_to_refusal;

void refuse_allocation(int nth) {
    allocations_to_refusal = nth;
}

bool has_refused(void) {
    bool has = allocations_to_refusal == 0;
    allocations_to_refusal = 0;
    return has;
}

static bool refuses(void) {
    if (allocations_to_refusal == 0 || --allocations_to_refusal > 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *watched_malloc(size_t size) {
    return refuses() ? NULL : malloc(size);
}

void *watched_calloc(size_t count, size_t size) {
    return refuses() ? NULL : calloc(count, size);
}

void *watched_realloc(void *memory, size_t size) {
    return refuses() ? NULL : realloc(memory, size);
}
