/* Another design: one handler and a state. Each wait is a new registration, and each state goes
 * straight on to the next until a call says "not yet". */
#include "selector_fetch.h"

#include "resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum state { STARTING, CONNECTING, SENDING, RECEIVING, DONE };

struct machine {
    struct fetch fetch;
    enum state state;
    int error;
    unsigned wait_for; /* set by a state that cannot go on */
    bool is_paused;
};

static enum state give_up(struct machine *machine, enum status status, int error) {
    transfer_fail(machine->fetch.transfer, status, error);
    return DONE;
}

static enum state start(struct machine *machine) {
    struct fetch *fetch = &machine->fetch;
    const struct addrinfo *address = fetch->untried;
    if (!address)
        return give_up(machine, STATUS_CONNECT, machine->error);
    fetch->untried = address->ai_next;
    if (fetch->fd >= 0)
        close(fetch->fd);
    fetch->fd = socket(address->ai_family, SOCK_STREAM, 0);
    if (fetch->fd >= 0 && selector_prepare_fd(fetch->fd) == 0 &&
        connect(fetch->fd, address->ai_addr, address->ai_addrlen) == 0)
        return SENDING;
    machine->error = errno;
    machine->wait_for = errno == EINPROGRESS ? SELECTOR_WRITE : 0;
    return machine->wait_for ? CONNECTING : STARTING;
}

static enum state send_some(struct machine *machine) {
    struct transfer *transfer = machine->fetch.transfer;
    ssize_t count = send(machine->fetch.fd, transfer->url.request + transfer->sent,
                         transfer->url.request_size - transfer->sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return give_up(machine, STATUS_SEND, errno);
    transfer_count_sent(transfer, count < 0 ? 0 : (size_t)count);
    bool is_whole = transfer->sent == transfer->url.request_size;
    machine->wait_for = is_whole ? SELECTOR_READ : SELECTOR_WRITE;
    return is_whole ? RECEIVING : SENDING;
}

static enum state receive_some(struct machine *machine) {
    static char buffer[TRANSFER_RECEIVE_MAX];
    machine->wait_for = SELECTOR_READ;
    machine->is_paused = !transfer_may_read(machine->fetch.transfer);
    if (machine->is_paused)
        return RECEIVING;
    ssize_t got = recv(machine->fetch.fd, buffer, sizeof buffer, 0);
    if (got >= 0)
        return transfer_receive(machine->fetch.transfer, buffer, (size_t)got) ? RECEIVING : DONE;
    return errno == EAGAIN || errno == EINTR ? RECEIVING : give_up(machine, STATUS_RECEIVE, errno);
}

static enum state check_connect(struct machine *machine) {
    socklen_t size = sizeof machine->error;
    getsockopt(machine->fetch.fd, SOL_SOCKET, SO_ERROR, &machine->error, &size);
    return machine->error ? STARTING : SENDING;
}

static void advance(int fd, unsigned events, void *arg) {
    static enum state (*const steps[])(struct machine *) = {start, check_connect, send_some,
                                                            receive_some};
    (void)events;
    struct machine *machine = arg;
    struct fetch *fetch = &machine->fetch;
    selector_unregister(fetch->selector, fd);
    for (machine->wait_for = 0; !machine->wait_for && machine->state != DONE;)
        machine->state = steps[machine->state](machine);
    if (machine->state != DONE && !machine->is_paused &&
        selector_register(fetch->selector, fetch->fd, machine->wait_for, advance, machine) < 0)
        machine->state = give_up(machine, STATUS_CONNECT, errno);
    if (machine->state == DONE)
        fetch_finish(fetch->transfer);
}

void fetch_get(struct transfer *transfer, void *selector) {
    struct machine *machine = calloc(1, sizeof *machine);
    if (!machine) {
        transfer_fail(transfer, STATUS_NO_MEMORY, errno);
        transfer_end(transfer);
        return;
    }
    struct fetch *fetch = transfer->fetch = &machine->fetch;
    *fetch = (struct fetch){.selector = selector, .transfer = transfer, .fd = -1};
    transfer_record(transfer,
                    resolve(transfer->url.host, transfer->url.port, 0, &fetch->addresses));
    fetch->untried = fetch->addresses;
    advance(-1, 0, machine);
}

void fetch_resume(struct transfer *transfer) {
    struct machine *machine = transfer->fetch;
    if (machine->is_paused)
        selector_register(machine->fetch.selector, machine->fetch.fd, SELECTOR_READ, advance,
                          machine);
    machine->is_paused = false;
}

void fetch_finish(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    selector_unregister(fetch->selector, fetch->fd);
    if (fetch->fd >= 0)
        close(fetch->fd);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    free(fetch);
    transfer_end(transfer);
}
