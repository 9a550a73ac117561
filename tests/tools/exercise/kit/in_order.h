/* A loopback server that gives a list of replies in order, one to each connection, whatever it is
 * asked. There is one for each process. */
#ifndef CHECK_IN_ORDER_H
#define CHECK_IN_ORDER_H

#include <stddef.h>

/* Returns "127.0.0.1:PORT". In a reply, HOST stands for that. The last reply is repeated. */
const char *serve_in_order(const char *const *replies);

size_t requests_served(void);
const char *request_served(size_t index); /* its head, or "" */

#endif
