/* Looks up a host's addresses. */
#ifndef RESOLVE_H
#define RESOLVE_H

#include "status.h"

#include <netdb.h>

/* Sets *addresses to a list for the caller to free with freeaddrinfo, or to NULL and says why.
 * `flags` are getaddrinfo's. It blocks for as long as the name server takes, and nothing can cut
 * that short. Any thread may call it. */
struct failure resolve(const char *host, const char *port, int flags, struct addrinfo **addresses);

#endif
