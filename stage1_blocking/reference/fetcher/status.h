/* The result of a URL, or of the whole run. The numbers are the exit codes, chosen from curl's. */
#ifndef STATUS_H
#define STATUS_H

enum status {
    STATUS_OK = 0, /* a complete reply, whatever its HTTP status code */
    STATUS_NOT_HTTP = 1,
    STATUS_USAGE = 2, /* also: could not start, with too little memory or no descriptor */
    STATUS_BAD_URL = 3,
    STATUS_LOOKUP = 6,
    STATUS_CONNECT = 7,
    STATUS_MALFORMED = 8,
    STATUS_CUT_SHORT = 18,
    STATUS_OUTPUT = 23,
    STATUS_NO_MEMORY = 27,
    STATUS_TIMED_OUT = 28,
    STATUS_INTERRUPTED = 42,
    STATUS_EMPTY_REPLY = 52,
    STATUS_SEND = 55,
    STATUS_RECEIVE = 56,
};

/* A status with its explanation. All zeros means that nothing has failed. */
struct failure {
    enum status status;
    const char *cause; /* a string that is never freed */
    int error;         /* an errno value to print after the cause, or 0 */
};

#endif
