/* A thread that opens a new connection every 5 ms, makes one request on it, and keeps count. */
#ifndef EXAMPLES_STEADY_CLIENT_H
#define EXAMPLES_STEADY_CLIENT_H

#include <pthread.h>
#include <stdatomic.h>

struct steady_client {
    int port;

    /* These may be read once it has stopped. */
    long answered, failed;
    double longest_gap; /* in seconds, between two good replies */

    atomic_bool stopping;
    pthread_t thread;
};

void steady_client_start(struct steady_client *client, int port);
void steady_client_stop(struct steady_client *client);

#endif
