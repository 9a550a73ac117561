/* Fetches one URL over a blocking socket. */
#ifndef BLOCKING_FETCH_H
#define BLOCKING_FETCH_H

#include "transfer.h"

/* Returns when the reply is complete or the transfer has failed. The caller begins and ends the
 * transfer. Several threads may each fetch their own. */
void fetch(struct transfer *transfer);

#endif
