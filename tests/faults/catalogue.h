/* Every fault that is injected, and how well a stage must bear it. */
#ifndef FAULTS_CATALOGUE_H
#define FAULTS_CATALOGUE_H

enum harm {
    HARMLESS, /* the run must come out just as it does with no fault */
    SHORTAGE, /* so too from stage 2 on, if it happens only once: the URL waits and tries again */
    HARMFUL,  /* a clean error is allowed */
};

struct fault {
    const char *call;
    int result; /* as in protocol.h */
    enum harm harm;
};

extern const struct fault catalogue[]; /* ends with {0} */

#endif
