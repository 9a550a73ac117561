/* Makes the standard streams safe to write to. */
#include "streams.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

void streams_prepare(void) {
    /* If the program was started with standard output closed, its first socket would get that
     * number, and the bodies would go to the server. Fill the gap with a descriptor on which reads
     * (for 0) or writes (for 1 and 2) fail. open takes the lowest free number. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }

    /* A pipe whose reader has gone is an error to report, like a full disk. */
    signal(SIGPIPE, SIG_IGN);

    /* Messages are printed piece by piece. This sends each line in one write. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
}
