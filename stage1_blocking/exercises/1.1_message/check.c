/* Real connections on loopback. A thread sends each piece when the one before it has been read, so
 * that the check decides where the bytes are cut. */
#include "message.h"
#include "part.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LONGEST = 65535, PIECES_MAX = 12, ALL_AT_ONCE = 1 << 20 };

#define PARTIAL "recv returns what has arrived so far, which may be only a part"
#define TOO_MUCH "one recv brought more than one message, and the rest was thrown away"

/* ---- The sender ---- */

struct feed {
    const char *bytes;
    size_t size, piece;
    enum ending ending;
    int sender, reader;
};

/* An answer that uses MSG_PEEK leaves the bytes unread. So this gives up after half a second, and
 * from then on after 10 ms. Giving up only makes the test easier. */
static void wait_until_read(int fd) {
    static atomic_int tries_max = 1000;
    for (int tries = 0, unread; tries < tries_max; tries++) {
        usleep(500);
        if (ioctl(fd, FIONREAD, &unread) < 0 || unread == 0)
            return;
    }
    tries_max = 20;
}

static void *send_pieces(void *arg) {
    const struct feed *feed = arg;
    for (size_t sent = 0, pieces = 0; sent < feed->size;) {
        size_t left = feed->size - sent;
        size_t size = left < feed->piece || pieces++ == PIECES_MAX ? left : feed->piece;
        net_send(feed->sender, feed->bytes + sent, size);
        sent += size;
        if (sent < feed->size || feed->ending == THEN_RESET)
            wait_until_read(feed->reader);
    }
    if (feed->ending == THEN_CLOSE)
        close(feed->sender);
    if (feed->ending == THEN_RESET)
        net_reset(feed->sender);
    return NULL;
}

/* Returns a socket on which the bytes arrive in pieces of that size. After PIECES_MAX pieces, the
 * rest comes at once. */
static int arriving(const char *bytes, size_t size, size_t piece, enum ending ending) {
    struct feed *feed = arena_alloc(sizeof *feed);
    static int listener = -1;
    if (listener < 0)
        listener = net_listen(AF_INET);
    int reader = net_connect(net_port(listener));
    must(reader >= 0, "connect");
    *feed = (struct feed){bytes, size, piece, ending, accept(listener, NULL, NULL), reader};
    pthread_t thread;
    must(setsockopt(feed->sender, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
             pthread_create(&thread, NULL, send_pieces, feed) == 0 && pthread_detach(thread) == 0,
         "start sending");
    return reader;
}

/* Writes a message of random bytes at `to`, and returns its size with the two bytes of length. */
static size_t put_message(char *to, size_t length) {
    to[0] = (char)(length >> 8);
    to[1] = (char)length;
    for (size_t i = 0; i < length; i++)
        to[2 + i] = (char)random_below(256);
    return 2 + length;
}

/* ---- The reader ---- */

/* The byte after the buffer must not change. errno holds an old value, as it may in real use. */
static ssize_t read_into(char **buffer, int fd, size_t capacity) {
    *buffer = repeated("#", capacity + 1);
    errno = EINTR;
    ssize_t result = read_message(fd, *buffer, capacity);
    expect_that((*buffer)[capacity] == '#', "nothing to be written past `capacity`",
                "a byte after the buffer that changed",
                "a message is not a string: it gets no NUL, and one that is too long is refused");
    return result;
}

static void expect_message(int fd, size_t capacity, const char *bytes, size_t length,
                           const char *cause) {
    struct buffer seen = {.size = length};
    ssize_t result = read_into(&seen.data, fd, capacity);
    if (result < 0)
        expect_failed(format("the result to be %zu", length), format("-1: %s", strerror(errno)),
                      cause);
    expect_number("the result", result, (long)length, cause);
    expect_bytes("the message", &seen, bytes, length, cause);
}

static void expect_error(int fd, size_t capacity, int error, const char *cause) {
    char *buffer;
    expect_errno("read_message", read_into(&buffer, fd, capacity) == -1, error, cause);
}

static void expect_random_message(size_t length, size_t capacity, size_t piece, const char *cause) {
    expect_case("a message of %zu bytes, with room for %zu", length, capacity);
    char *bytes = arena_alloc(2 + length);
    int fd = arriving(bytes, put_message(bytes, length), piece, THEN_CLOSE);
    if (length > capacity)
        expect_error(fd, capacity, EMSGSIZE, cause);
    else
        expect_message(fd, capacity, bytes + 2, length, cause);
}

/* ---- The parts ---- */

static void whole(void) {
    int fd = arriving("\0\5hello", 7, ALL_AT_ONCE, THEN_CLOSE);
    expect_message(fd, 100, "hello", 5, NULL);
    expect_message(fd, 100, "", 0, "a close between two messages is not an error");
    expect_message(arriving("\0\4\0a\0b", 6, ALL_AT_ONCE, THEN_CLOSE), 100, "\0a\0b", 4,
                   "a message may hold NUL bytes, so string functions stop too soon");
    expect_case("the sender keeps the connection open");
    expect_message(arriving("\0\1!", 3, ALL_AT_ONCE, THEN_STAY_OPEN), 100, "!", 1, NULL);
    expect_random_message(200, 300, ALL_AT_ONCE, "a plain char may be negative");
    expect_random_message(256, 300, ALL_AT_ONCE, "the length has two bytes, the high one first");
    expect_random_message(8, 8, ALL_AT_ONCE, "a message of exactly `capacity` bytes fits");
    expect_random_message(9, 8, ALL_AT_ONCE, "the length is not compared with `capacity`");
    expect_random_message(8, 65536, ALL_AT_ONCE, "`capacity` may not fit in 16 bits");
    expect_case("the descriptor is not open");
    expect_error(-1, 8, EBADF, "when recv fails, keep its errno");
}

static void in_pieces(void) {
    for (size_t piece = 6; piece >= 1; piece--) {
        expect_case("\"hello\" arrives %zu bytes at a time", piece);
        expect_message(arriving("\0\5hello", 7, piece, THEN_STAY_OPEN), 100, "hello", 5, PARTIAL);
    }
    expect_case("a message of 5 bytes, with room for 4, arrives a byte at a time");
    expect_error(arriving("\0\5hello", 7, 1, THEN_CLOSE), 4, EMSGSIZE,
                 "the length is compared with `capacity` too soon, or not at all");
    expect_case("the first byte of a length of 258 arrives alone");
    const char *text = format("\1\2%s", repeated("x", 258));
    expect_message(arriving(text, 260, 1, THEN_CLOSE), 300, text + 2, 258, PARTIAL);
    const char *cause = "a variable or an array is too small for a long message, or is signed";
    expect_random_message(32768, LONGEST, 9000, cause);
    expect_random_message(LONGEST, LONGEST, 20000, cause);
    expect_random_message(LONGEST, LONGEST - 1, 20000, cause);
}

static void together(void) {
    int fd = arriving("\0\3one\0\3two\0\5three", 17, ALL_AT_ONCE, THEN_CLOSE);
    expect_message(fd, 100, "one", 3, TOO_MUCH);
    expect_message(fd, 100, "two", 3, TOO_MUCH);
    expect_message(fd, 100, "three", 5, TOO_MUCH);
    expect_message(fd, 100, "", 0, "a close between two messages is not an error");
    for (size_t piece = 2; piece <= 8; piece++) {
        expect_case("two messages arrive %zu bytes at a time", piece);
        fd = arriving("\0\5first\0\2hi", 11, piece, THEN_CLOSE);
        expect_message(fd, 100, "first", 5, "a later recv asks for more than is still missing");
        expect_message(fd, 100, "hi", 2, TOO_MUCH);
    }
}

static void two_sockets(void) {
    enum { MESSAGES = 20, LENGTH_MAX = 600 };
    const char *cause = "bytes past the end of a message were lost, or kept for the wrong socket";
    const char *next[2];
    int fds[2];
    random_seed(first_seed());
    for (int i = 0; i < 2; i++) {
        char *bytes = arena_alloc((size_t)MESSAGES * (2 + LENGTH_MAX));
        size_t size = 0;
        for (int count = 0; count < MESSAGES; count++)
            size += put_message(bytes + size, 1 + random_below(LENGTH_MAX));
        fds[i] = arriving(next[i] = bytes, size, 700 + random_below(700), THEN_CLOSE);
    }
    for (int count = 1; count <= MESSAGES; count++) {
        unsigned i = random_below(2);
        expect_case("call %d, which reads socket %u of 2", count, i + 1);
        size_t length = (size_t)(unsigned char)next[i][0] << 8 | (unsigned char)next[i][1];
        expect_message(fds[i], LENGTH_MAX, next[i] + 2, length, cause);
        next[i] += 2 + length;
    }
    expect_case("a socket is closed with a message unread, and a new one gets its number");
    int fd = arriving("\0\3old\0\5stale", 12, ALL_AT_ONCE, THEN_STAY_OPEN);
    expect_message(fd, 100, "old", 3, cause);
    must(dup2(arriving("\0\3new", 5, ALL_AT_ONCE, THEN_CLOSE), fd) == fd, "dup2");
    expect_message(fd, 100, "new", 3, "bytes of the old socket were kept: leave them unread");
}

/* With MSG_WAITALL, recv does not fail: it returns fewer bytes, and the socket keeps the error.
 * EPROTO is then right too. */
static void expect_reset_after(size_t size) {
    const char *cause = "a recv that fails is not a close: return -1 and keep its errno";
    expect_case("the connection is reset after %zu of a message's 7 bytes", size);
    char *buffer;
    int fd = arriving("\0\5hello", size, ALL_AT_ONCE, THEN_RESET), kept = 0;
    ssize_t result = read_into(&buffer, fd, 8);
    int error = errno;
    expect_number("the result", result, -1, cause);
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &kept, &(socklen_t){sizeof kept});
    expect_text("errno", strerror(error), strerror(kept ? EPROTO : ECONNRESET), cause);
}

static void cut_short(void) {
    for (size_t size = 6; size >= 1; size--) {
        expect_case("the connection closes after %zu of a message's 7 bytes", size);
        expect_error(arriving("\0\5hello", size, 4, THEN_CLOSE), 8, EPROTO,
                     "recv returned 0 before the message was whole");
    }
    expect_case("it closes one byte into the second message");
    int fd = arriving("\0\2hi\0", 5, ALL_AT_ONCE, THEN_CLOSE);
    expect_message(fd, 8, "hi", 2, NULL);
    expect_error(fd, 8, EPROTO, "recv returned 0 before the length was whole");
    for (size_t size = 0; size <= 4; size++)
        expect_reset_after(size);
}

#define WAITS "it waits for bytes past the end of the message, or goes on after recv has failed"

const struct part parts[] = {
    {"whole", whole, 0, "a message that arrives in one piece is read, if it fits", WAITS},
    {"in-pieces", in_pieces, 3, "one that arrives in pieces is put together", WAITS},
    {"together", together, 3, "messages that arrive together are all read", WAITS},
    {"two-sockets", two_sockets, 1, "each socket gets its own messages", WAITS},
    {"cut-short", cut_short, 3, "a close or a reset in the middle of one is an error",
     "a loop goes on after recv has returned 0 or -1"},
    {0},
};
