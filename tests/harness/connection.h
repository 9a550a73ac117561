/* What the two halves of the scripted server offer each other. Tests use server.h. */
#ifndef HARNESS_CONNECTION_H
#define HARNESS_CONNECTION_H

#include "server.h"

struct connection;

/* From server.c. Those that return bool return false once the client or the server has gone. */
bool connection_send(struct connection *connection, const char *bytes, size_t size);
bool connection_pause(struct connection *connection, double seconds);
void connection_hold(struct connection *connection);
void connection_meet(struct connection *connection, size_t party);
void connection_end(struct connection *connection, enum ending ending);
const struct script *connection_script(struct connection *connection, size_t number);

/* From replies.c. */
void reply(struct connection *connection, const struct request *request);

#endif
