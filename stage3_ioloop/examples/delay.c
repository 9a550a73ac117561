/* Reads /delay/MS. The path may go on after the number, as in /delay/100/first. */
#include "delay.h"

#include "ioloop.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_MS = 600 * 1000 };

int64_t delay_for(const char *path, struct reply *reply) {
    static const char prefix[] = "/delay/";
    static const char advice[] = "Ask for /delay/MS, with MS from 0 to 600000.\n";
    if (strncmp(path, prefix, strlen(prefix)) != 0)
        return 0;
    const char *number = path + strlen(prefix);
    size_t digits = strspn(number, "0123456789");
    long milliseconds = strtol(number, NULL, 10);
    if (digits > 0 && digits == strcspn(number, "/") && milliseconds <= LONGEST_MS)
        return milliseconds * IOLOOP_MILLISECOND;
    *reply = (struct reply){400, HTTP_PLAIN_TEXT, advice, strlen(advice)};
    return 0;
}
