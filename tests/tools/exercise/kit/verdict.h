/* How a part tells the runner what happened: it makes files with these names, in the folder that
 * the environment variable VERDICT_FOLDER names. Anything that it prints is only for the learner.
 */
#ifndef CHECK_VERDICT_H
#define CHECK_VERDICT_H

#define VERDICT_FOLDER "EXERCISE_VERDICT"

#define VERDICT_PASSED "passed"       /* the part returned */
#define VERDICT_HUNG "hung"           /* its watchdog ended a wait */
#define VERDICT_STEP_LOST "step-lost" /* it called fail_step */
#define VERDICT_SLIP "slip-%d"        /* with an enum slip; the file holds the explanation */

enum slip {
    SLIP_LEAK,    /* memory that is not freed, or a descriptor that is not closed */
    SLIP_WORDING, /* a message that has the right facts, and a wrong word, capital or blank */
    SLIP_RULE,    /* a rule that holds in every step is broken, such as "never block" */
    SLIP_KINDS
};

#endif
