/* A request fails if it is refused, reset, cut short or answered with anything but 200. */
#include "steady_client.h"

#include "kit.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PAUSE_MS = 5 };

static bool is_whole_and_good(const char *reply) {
    const char *length = strstr(reply, "Content-Length: "), *end = strstr(reply, "\r\n\r\n");
    return strncmp(reply, "HTTP/1.1 200 ", 13) == 0 && length && end &&
           strlen(end + 4) == strtoul(strchr(length, ' '), NULL, 10);
}

static bool request_once(int port) {
    int fd = net_connect(port);
    if (fd < 0)
        return false;
    char reply[4096] = "";
    size_t size = 0;
    ssize_t got = net_send_text(fd, "GET / HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n");
    while (got > 0 && net_readable(fd, scaled(WATCHDOG_SECONDS)) &&
           (got = recv(fd, reply + size, sizeof reply - 1 - size, 0)) > 0)
        size += (size_t)got;
    close(fd);
    return is_whole_and_good(reply);
}

static void *keep_asking(void *arg) {
    struct steady_client *client = arg;
    for (double last = seconds_now(); !client->stopping; poll(NULL, 0, PAUSE_MS)) {
        if (!request_once(client->port)) {
            client->failed++;
            continue;
        }
        double now = seconds_now();
        if (now - last > client->longest_gap)
            client->longest_gap = now - last;
        last = now;
        client->answered++;
    }
    return NULL;
}

void steady_client_start(struct steady_client *client, int port) {
    *client = (struct steady_client){.port = port};
    errno = pthread_create(&client->thread, NULL, keep_asking, client);
    must(errno == 0, "pthread_create");
}

void steady_client_stop(struct steady_client *client) {
    client->stopping = true;
    pthread_join(client->thread, NULL);
}
