/* Real sockets on loopback, to ports that listen and ports that refuse. */
#include "connector.h"
#include "part.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

static int calls, result, reason, listening_port, left_open;

static void done(int fd, int error) {
    calls++;
    result = fd;
    reason = error;
}

/* A letter for each address: l listens, and r refuses. */
static void connect_to(const char *addresses) {
    listening_port = net_port(net_listen(AF_INET));
    struct addrinfo *list = NULL;
    for (size_t i = strlen(addresses); i-- > 0;) {
        struct sockaddr_in *address = lasting(sizeof *address);
        address->sin_family = AF_INET;
        address->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address->sin_port =
            htons((uint16_t)(addresses[i] == 'l' ? listening_port : net_closed_port()));
        struct addrinfo *first = lasting(sizeof *first);
        *first = (struct addrinfo){.ai_family = AF_INET,
                                   .ai_socktype = SOCK_STREAM,
                                   .ai_addr = (struct sockaddr *)address,
                                   .ai_addrlen = sizeof *address,
                                   .ai_next = list};
        list = first;
    }
    struct connector connector = {selector_new(), list, done};
    int before = count_open_descriptors();
    connector_start(&connector);
    while (calls == 0 && selector_select(connector.selector, SELECTOR_FOREVER) >= 0)
        selector_dispatch(connector.selector);
    expect_number("the sockets still ready in the selector", selector_select(connector.selector, 0),
                  0, "one was not unregistered");
    expect_number("the calls of done", calls, 1, NULL);
    left_open = count_open_descriptors() - before;
    selector_free(connector.selector);
}

static void expect_connected(void) {
    const char *cause = "a socket is also writable when its connect has failed";
    struct sockaddr_in peer = {0};
    expect_text("the error", strerror(reason), strerror(0),
                "after a refusal, unregister that socket, close it and try the next address");
    expect_true(getpeername(result, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0,
                "the socket to be connected", cause);
    expect_number("its peer's port", ntohs(peer.sin_port), listening_port, NULL);
}

static void first_listens(void) {
    connect_to("lr");
    expect_connected();
}

static void refused(void) {
    connect_to("r");
    expect_number("the descriptor", result, -1,
                  "a socket is also writable when its connect has failed");
    expect_text("the error", strerror(reason), strerror(ECONNREFUSED),
                "SO_ERROR has it, not errno");
}

static void second_listens(void) {
    connect_to("rl");
    expect_connected();
}

static void no_leak(void) {
    connect_to("rrrl");
    expect_connected();
    expect_number("the sockets left open", left_open, 1, "a socket that failed was not closed");
}

#define CAUSE "some path neither calls done nor leaves a socket in the selector"

const struct part parts[] = {
    {"first-listens", first_listens, 0, "the first address is used if it listens", CAUSE},
    {"refused", refused, 4, "a refusal is reported as ECONNREFUSED", CAUSE},
    {"second-listens", second_listens, 4, "after a refusal, the next address is tried", CAUSE},
    {"no-leak", no_leak, 2, "the sockets that failed are closed", CAUSE},
    {0},
};
