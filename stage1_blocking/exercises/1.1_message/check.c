/* A thread sends each piece only when the one before it has been read, so the cuts are exact. */
#include "message.h"
#include "part.h"

#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct feed {
    const char *bytes;
    size_t size, piece;
    int ends[2];
};

static void *send_pieces(void *arg) {
    const struct feed *feed = arg;
    for (size_t sent = 0; sent < feed->size; sent += feed->piece) {
        size_t left = feed->size - sent;
        net_send(feed->ends[1], feed->bytes + sent, left < feed->piece ? left : feed->piece);
        int unread;
        while (left > feed->piece && ioctl(feed->ends[0], FIONREAD, &unread) == 0 && unread > 0)
            usleep(100);
    }
    close(feed->ends[1]);
    return NULL;
}

/* Returns a socket on which the bytes arrive in pieces of that size, and which then closes. */
static int arriving(const char *bytes, size_t size, size_t piece) {
    struct feed *feed = lasting(sizeof *feed);
    *feed = (struct feed){bytes, size, piece, {0}};
    pthread_t thread;
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, feed->ends) == 0 &&
             pthread_create(&thread, NULL, send_pieces, feed) == 0 && pthread_detach(thread) == 0,
         "start sending");
    return feed->ends[0];
}

static void expect_message(int fd, const char *text, const char *cause) {
    char buffer[301] = "";
    expect_number("the result", read_message(fd, buffer, 300), (long)strlen(text), cause);
    expect_text("the message", buffer, text, cause);
}

static void expect_error(int fd, int error, const char *cause) {
    char buffer[8];
    errno = 0;
    expect_number("the result", read_message(fd, buffer, sizeof buffer), -1, cause);
    expect_text("errno", strerror(errno), strerror(error), cause);
}

static void whole(void) {
    int fd = arriving("\0\5hello", 7, 7);
    expect_message(fd, "hello", NULL);
    expect_message(fd, "", "a close between messages is 0");
    expect_error(arriving("\0\11far too long", 11, 11), EMSGSIZE, NULL);
}

static void in_pieces(void) {
    const char *cause = "recv returns what has arrived so far, which may be only a part";
    for (size_t piece = 6; piece >= 1; piece--) {
        expect_case("\"hello\" arrives %zu bytes at a time", piece);
        expect_message(arriving("\0\5hello", 7, piece), "hello", cause);
    }
    expect_case("a message of 200 bytes");
    char *bytes = repeated("x", 202);
    bytes[0] = 0, bytes[1] = (char)200;
    expect_message(arriving(bytes, 202, 99), bytes + 2, "a plain char may be negative");
}

static void together(void) {
    const char *cause = "one recv brought more than one message, and the rest was thrown away";
    int fd = arriving("\0\3one\0\3two", 10, 10);
    expect_message(fd, "one", cause);
    expect_message(arriving("\0\5other", 7, 7), "other", "one socket's bytes are kept for another");
    expect_message(fd, "two", cause);
}

static void cut_short(void) {
    const char *cause = "recv returned 0 before the message was whole";
    expect_error(arriving("\0\5hel", 5, 5), EPROTO, cause);
    expect_error(arriving("\0\5", 2, 2), EPROTO, cause);
    expect_error(arriving("\0", 1, 1), EPROTO, cause);
}

#define CAUSE "a loop goes on after recv has returned 0, or writes past the buffer"

const struct part parts[] = {
    {"whole", whole, 0, "a message that arrives in one piece is read", CAUSE},
    {"in-pieces", in_pieces, 4, "so is one that arrives in pieces", CAUSE},
    {"together", together, 3, "two that arrive together are both read", CAUSE},
    {"cut-short", cut_short, 3, "a close in the middle of one is EPROTO", CAUSE},
    {0},
};
