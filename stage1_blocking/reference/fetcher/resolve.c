/* Calls getaddrinfo, and makes sense of its errors. */
#include "resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

/* If getaddrinfo has no free descriptor to open /etc/hosts, it may report that there is no such
 * name. Some C libraries leave the real cause in errno. For the others, try to get a descriptor. */
static int descriptor_shortage(int error) {
    if (error == EMFILE || error == ENFILE)
        return error;
    int probe = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (probe < 0)
        return errno == EMFILE ? EMFILE : 0;
    close(probe);
    return 0;
}

static struct failure explain(int code, int error) {
    int shortage = descriptor_shortage(error);
    if (code == EAI_MEMORY)
        return (struct failure){STATUS_NO_MEMORY, "out of memory", 0};
    if (shortage || code == EAI_SYSTEM)
        return (struct failure){STATUS_LOOKUP, "host lookup failed", shortage ? shortage : error};
    if (code == EAI_AGAIN)
        return (struct failure){STATUS_LOOKUP, "host lookup failed: no answer", 0};
    return (struct failure){STATUS_LOOKUP, "host lookup failed: no such name", 0};
}

struct failure resolve(const char *host, const char *port, int flags, struct addrinfo **addresses) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags};
    errno = 0;
    int code = getaddrinfo(host, port, &hints, addresses);
    if (code == 0)
        return (struct failure){STATUS_OK, NULL, 0};
    *addresses = NULL;
    return explain(code, errno);
}
