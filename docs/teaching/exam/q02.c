#include "exam.h"

int main(void) {
    int ends[2];
    connect_pair(ends);
    int client = ends[0], server = ends[1];
    put(client, "ask");
    shutdown(client, SHUT_WR);
    take(server, 10);
    take(server, 10);
    put(server, "reply");
    take(client, 10);
    take(server, 10);
}
