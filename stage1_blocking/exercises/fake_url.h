/* One URL on the fake network: its host, its transfer, and how it came out. */
#ifndef CHECK_FAKE_URL_H
#define CHECK_FAKE_URL_H

#include "fake_network.h"
#include "transfer.h"

#define HELLO_REPLY "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"

struct fake_url {
    struct fake_host host;
    struct options options;
    struct transfer *transfer; /* freed at transfer_end, and then NULL */
    const char *request;       /* what should be sent */
    bool is_full;              /* transfer_may_read says no */
    struct buffer body;
    struct outcome outcome;
};

/* Begins a transfer. A `max_time` of 0 is no limit. The result lasts until the part ends. */
struct fake_url *fake_url_begin(struct fake_host host, int64_t max_time);

/* A host that sends a body of this size with every byte value in it, and no Content-Length. */
struct fake_host host_with_body(size_t size);

/* The transfer has ended with this status, and with this errno value unless that is 0. */
void expect_outcome(const struct fake_url *url, enum status status, int error, const char *cause);

void expect_whole_request(const struct fake_url *url, const char *cause);

/* The transfer has succeeded, with all that came after the head of the host's reply. */
void expect_whole_body(const struct fake_url *url, const char *cause);

/* Notes a SLIP_LEAK if any is open. */
void expect_sockets_closed(void);

/* Stubs for two calls of transfer.h. Each fails the part if it is given -1 as a count. Otherwise it
 * calls fake_url_on_bytes, if that is set, and then makes the real call. */
void fake_transfer_count_sent(struct transfer *transfer, size_t size);
bool fake_transfer_receive(struct transfer *transfer, const char *bytes, size_t size);
extern void (*fake_url_on_bytes)(void);

#endif
