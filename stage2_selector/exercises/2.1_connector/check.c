/* Real sockets on loopback. A list of addresses is written with a letter for each:
 *
 *     a  accepts                 6  accepts, over IPv6       g  accepts, and sends a greeting
 *     r  refuses                 x  resets the connection    n  connect succeeds at once
 *     u  connect fails at once   f  socket fails: there is no such address family
 *
 * A capital letter is an address that stays silent for some turns first. */
#include "connector.h"
#undef connect
#undef close

#include "checked_close.h"
#include "part.h"

#include <ctype.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>

enum { LIST_MAX = 6, NO_SUCH_FAMILY = 250, SILENT_TURNS = 3 };

#define WRITABLE "a socket is also writable when its connect has failed"

struct address {
    struct addrinfo info;
    struct sockaddr_storage storage;
    char letter;
    int listener, accepted;
};

static struct job {
    struct connector connector;
    struct address list[LIST_MAX];
    int count, tried;
    int fd, hidden, turns_left; /* the latest socket; where it is hidden while silent; how long */
    int calls, result, error;   /* of done */
} jobs[2];

static int closed_ports[2][LIST_MAX]; /* one for each address, so that no two are alike */
static int left_open; /* the sockets that the connectors have not closed, in all cases so far */

/* ---- The addresses ---- */

static void make_address(struct address *address, char letter, int closed_port) {
    *address = (struct address){.letter = letter, .accepted = -1};
    address->listener = letter == '6' ? net_listen(AF_INET6) : -1;
    int family = address->listener >= 0 ? AF_INET6 : AF_INET; /* a machine may have no IPv6 */
    if (family == AF_INET)
        address->listener = net_listen(AF_INET);
    socklen_t size = sizeof address->storage;
    must(getsockname(address->listener, (struct sockaddr *)&address->storage, &size) == 0,
         "getsockname");
    if (tolower(letter) == 'r')
        ((struct sockaddr_in *)&address->storage)->sin_port = htons((uint16_t)closed_port);
    if (letter == 'u') /* it is never really used, so it can have IPv6's size on any machine */
        size = sizeof(struct sockaddr_in6);
    address->info = (struct addrinfo){.ai_family = letter == 'f' ? NO_SUCH_FAMILY : family,
                                      .ai_socktype = SOCK_STREAM,
                                      .ai_addr = (struct sockaddr *)&address->storage,
                                      .ai_addrlen = size};
}

static int error_of(const struct address *address) {
    if (address->letter == 'f')
        return socket(NO_SUCH_FAMILY, SOCK_STREAM, 0) < 0 ? errno : 0;
    int letter = tolower(address->letter);
    return letter == 'r'   ? ECONNREFUSED
           : letter == 'x' ? ECONNRESET
           : letter == 'u' ? ENETUNREACH
                           : 0;
}

/* ---- The stub for connect ---- */

/* Connects, and waits for the outcome, so that no later step depends on timing. */
static int really_connect(int fd, struct address *address) {
    int letter = tolower(address->letter);
    if (connect(fd, address->info.ai_addr, address->info.ai_addrlen) < 0 && errno != EINPROGRESS) {
        expect_that(errno == error_of(address), "a socket that suits the address", strerror(errno),
                    "each address needs a new socket, of the family that ai_family gives");
        return -1;
    }
    if (letter != 'r')
        must((address->accepted = accept(address->listener, NULL, NULL)) >= 0, "accept");
    if (letter == 'g')
        send_byte(address->accepted);
    if (letter == 'x') {
        net_reset(address->accepted);
        address->accepted = -1;
    }
    short event = letter == 'g' || letter == 'x' ? POLLIN : POLLOUT;
    must(poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) == 1, "poll");
    errno = EINPROGRESS;
    return letter == 'n' ? 0 : -1;
}

/* A listening socket looks like one that is still connecting: it is not writable, and has no peer
 * and no error. So one takes the real socket's number for a while. That works with poll and select,
 * which go by the number. */
static void hide(struct job *job) {
    int silent = net_listen(AF_INET);
    job->hidden = dup(job->fd);
    must(dup2(silent, job->fd) == job->fd && close(silent) == 0, "dup2");
    job->turns_left = SILENT_TURNS;
}

static void reveal(struct job *job) {
    must(dup2(job->hidden, job->fd) == job->fd && close(job->hidden) == 0, "dup2");
}

static int connect_to_entry(struct job *job, int index, int fd) {
    struct address *address = &job->list[index];
    if (index == job->tried - 1 && fd == job->fd) { /* a second connect asks how the first went */
        errno = EALREADY;
        return job->turns_left ? -1 : connect(fd, address->info.ai_addr, address->info.ai_addrlen);
    }
    expect_that(job->calls == 0, "no connect after done", "another connect",
                "it goes on after it has finished");
    expect_that(job->turns_left == 0, "the next address to wait until this one has failed",
                "a connect while one is in progress",
                "EINPROGRESS is not a failure: wait in the selector");
    while (job->tried < index && job->list[job->tried].letter == 'f')
        job->tried++;
    expect_number("the address tried next", index + 1, ++job->tried,
                  "an address is skipped, or is tried again");
    expect_that(address->letter != 'f', "a socket of the address's own family",
                "a socket of another family", "use ai_family");
    job->fd = fd;
    errno = error_of(address);
    if (address->letter == 'u')
        return -1;
    int result = really_connect(fd, address), error = errno;
    if (isupper(address->letter) && error == EINPROGRESS)
        hide(job);
    errno = error;
    return result;
}

int checked_connect(int fd, const struct sockaddr *address, socklen_t size) {
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0)
        return -1;
    expect_that(flags & O_NONBLOCK, "the socket to be non-blocking before connect",
                "a blocking socket",
                "a blocking connect stops the whole loop until the address answers");
    for (struct job *job = jobs; job < jobs + 2; job++) {
        for (int i = 0; i < job->count; i++) {
            const struct addrinfo *info = &job->list[i].info;
            if (size >= info->ai_addrlen && memcmp(address, info->ai_addr, info->ai_addrlen) == 0)
                return connect_to_entry(job, i, fd);
        }
    }
    expect_failed("connect to be given an ai_addr and its ai_addrlen", "something else",
                  "an IPv6 address is larger than a struct sockaddr_in");
}

/* ---- Running connectors ---- */

static void record(struct job *job, int fd, int error) {
    expect_number("the calls of done", ++job->calls, 1,
                  "it goes on after calling done, or two connectors share a variable");
    expect_that(job->turns_left == 0, "done to wait until the address has answered",
                "a call of done during the connect",
                "a connect that is in progress has no outcome until the socket is writable");
    expect_unregistered(fd, "the socket must be unregistered before done is called");
    job->result = fd;
    job->error = error;
}

static void first_done(int fd, int error) {
    record(&jobs[0], fd, error);
}

static void second_done(int fd, int error) {
    record(&jobs[1], fd, error);
}

static void expect_outcome(const struct job *job) {
    const struct address *last = job->list;
    while (error_of(last) && last->info.ai_next)
        last++;
    if (error_of(last)) {
        expect_number("the descriptor", job->result, -1, WRITABLE);
        expect_text("the error", strerror(job->error), strerror(error_of(last)),
                    "pass on the last address's own error: from SO_ERROR, or from errno at once");
        return;
    }
    expect_that(job->result >= 0, "a socket, since one of the addresses accepts",
                format("-1: %s", strerror(job->error)),
                job->tried <= last - job->list
                    ? "after any failure, try the next address"
                    : "a connect that succeeded was taken to have failed");
    expect_that(fcntl(job->result, F_GETFD) >= 0, "the socket to be open", "a closed descriptor",
                "it is the caller's now");
    struct sockaddr_storage peer;
    expect_that(getpeername(job->result, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0,
                "the socket to be connected", "a socket with no peer", WRITABLE);
    expect_that(memcmp(&peer, &last->storage, last->info.ai_addrlen) == 0,
                "its peer to be the first address that accepts", "another peer", NULL);
    expect_number("the error", job->error, 0, "an earlier address's error is passed on");
    expect_that(net_readable(job->result, 0) == (tolower(last->letter) == 'g') &&
                    !net_readable(last->accepted, 0),
                "no byte to have been sent or taken", "a byte too many or too few",
                "SO_ERROR tells without touching the data");
    close(job->result);
}

static void run_selector(struct selector *selector, int count) {
    for (int turns = 0; jobs[0].calls + jobs[1].calls < count; turns++) {
        expect_that(turns < 100, "done to be called", "100 turns with no call",
                    "some path neither calls done nor waits for a socket to be writable");
        must(selector_select(selector, 0) >= 0, "selector_select");
        selector_dispatch(selector);
        for (struct job *job = jobs; job < jobs + count; job++) {
            if (job->turns_left > 0 && --job->turns_left == 0)
                reveal(job);
        }
    }
}

/* Fills in the job's addresses, and returns what they will do, in words. */
static const char *make_list(struct job *job, const char *letters) {
    const char *description = "";
    job->count = (int)strlen(letters);
    for (int i = 0; i < job->count; i++) {
        make_address(&job->list[i], letters[i], closed_ports[job - jobs][i]);
        job->list[i].info.ai_next = i + 1 < job->count ? &job->list[i + 1].info : NULL;
        int error = error_of(&job->list[i]);
        description =
            format("%s%s%s%s", description, i > 0 ? ", " : "", error ? strerror(error) : "success",
                   isupper(letters[i]) ? " (slowly)" : "");
    }
    return description;
}

/* `lists` has a word for each connector, and there are one or two. */
static void connect_on(const char *backend, const char *lists) {
    for (int i = 0; i < 2 * LIST_MAX && !closed_ports[1][LIST_MAX - 1]; i++)
        closed_ports[i / LIST_MAX][i % LIST_MAX] = net_closed_port();
    int before = count_open_descriptors();
    struct selector *selector = checked_selector_new(backend);
    struct args words = words_of(lists);
    jobs[0] = (struct job){.connector = {selector, &jobs[0].list->info, first_done}};
    jobs[1] = (struct job){.connector = {selector, &jobs[1].list->info, second_done}};
    const char *description = make_list(&jobs[0], words.items[0]);
    if (words.count > 1)
        description = format("%s; and for a second connector: %s", description,
                             make_list(&jobs[1], words.items[1]));
    expect_case("on %s, the addresses give: %s", selector_backend_name(selector), description);

    for (size_t j = 0; j < words.count; j++)
        connector_start(&jobs[j].connector);
    run_selector(selector, (int)words.count);
    for (struct job *job = jobs; job < jobs + words.count; job++) {
        expect_outcome(job);
        for (struct address *each = job->list; each < job->list + job->count; each++) {
            close(each->listener);
            if (each->accepted >= 0)
                close(each->accepted);
        }
    }
    checked_selector_free();
    left_open += count_open_descriptors() - before;
}

/* Each list is tried on each back end that it can be. */
static void connect_to(const char *const *lists) {
    for (; *lists; lists++) {
        if (!strpbrk(*lists, "AGRX"))
            connect_on("", *lists);
        connect_on("poll", *lists);
        connect_on("select", *lists);
    }
}

/* ---- The parts ---- */

static void first_listens(void) {
    connect_to(ARGS("ar", "aa", "Aa", "6", "g", "na", "ua", "fa", "u", "uf", "fu"));
}

static void refused(void) {
    connect_to(ARGS("r", "R", "x", "xr", "rx", "ru", "ur", "rf"));
}

static void second_listens(void) {
    connect_to(ARGS("ra", "RA", "xa", "r6", "rg", "rn", "rua", "rfa", "rrrrra"));
}

static void two_at_once(void) {
    connect_to(ARGS("Ra rra", "rX Rra"));
    random_seed(first_seed());
    for (int round = 0; round < 10; round++) {
        char lists[] = "..... ...";
        const char *letters = "aAgrrRRxXuf";
        for (char *at = lists; (at = strchr(at, '.'));)
            *at = letters[random_below((unsigned)strlen(letters))];
        connect_to(ARGS(lists));
    }
}

static void no_leak(void) {
    const char *const *lists = ARGS("rrra", "r", "Rx", "ua", "ru", "rfn");
    for (; *lists; lists++) {
        connect_to(ARGS(*lists));
        expect_number("the sockets left open", left_open, 0, "a socket that failed was not closed");
    }
}

#define BLOCKS "it waits for a slow address by itself: register the socket, and return"

const struct part parts[] = {
    {"first-listens", first_listens, 0, "an address that accepts is used, without blocking",
     BLOCKS},
    {"refused", refused, 3, "if all fail, the last one's error is reported", BLOCKS},
    {"second-listens", second_listens, 4, "after a failure, the next address is tried", BLOCKS},
    {"two-at-once", two_at_once, 1, "two connectors can share a selector", BLOCKS},
    {"no-leak", no_leak, 2, "the sockets that failed are closed", BLOCKS},
    {0},
};
