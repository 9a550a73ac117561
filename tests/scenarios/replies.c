/* Replies: where a body ends, and what a bad one earns. */
#include "fetcher.h"

#include <string.h>

#define STATUS_LINE "HTTP/1.1 200 OK\r\n"
#define COUNTED STATUS_LINE "Content-Length: 6\r\n\r\nhello\n"
#define CHUNKED_HEAD STATUS_LINE "Transfer-Encoding: chunked\r\n\r\n"
#define CHUNKED CHUNKED_HEAD "2\r\nhe\r\n4\r\nllo\n\r\n0\r\n\r\n"
#define UNTIL_CLOSE STATUS_LINE "\r\nhello\n"

static const char *serve(const char *reply, enum ending ending) {
    expect_case("the reply %.120s", escaped(reply, strlen(reply)));
    return server_script(web(), (struct script){.bytes = reply, .ending = ending});
}

/* The server keeps the connection open, so a program that waits for the close hangs. */
static void expect_body(const char *reply, const char *body) {
    expect_success(RUN(serve(reply, THEN_STAY_OPEN)), body,
                   "the head says where the body ends: stop there, without waiting for a close");
}

static const char *content_length(void) {
    expect_body(COUNTED, "hello\n");
    expect_body(STATUS_LINE "cOnTeNt-LeNgTh:6\r\n\r\nhello\nand more", "hello\n");
    expect_body(STATUS_LINE "Content-Length: 0\r\n\r\n", "");
    return OK;
}

static const char *chunked(void) {
    expect_body(CHUNKED, "hello\n");
    expect_body(STATUS_LINE "TRANSFER-encoding: Chunked\r\n\r\n"
                            "A;name=value\r\n0123456789\r\n0\r\nTrailer: x\r\n\r\n",
                "0123456789");
    return OK;
}

static const char *until_close(void) {
    expect_success(RUN(serve(UNTIL_CLOSE, THEN_CLOSE), url("/until-close/200000")),
                   format("hello\n%s", body_of_size(200000)),
                   "with no length and no chunks, the close is the end of the body");
    return OK;
}

static const char *interim(void) {
    expect_body(
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" COUNTED,
        "hello\n");
    return OK;
}

static const char *no_content(void) {
    expect_body("HTTP/1.1 204 No Content\r\n\r\n", "");
    return OK;
}

static const char *any_status(void) {
    const char *moved =
        serve(format("HTTP/1.1 302 Found\r\nLocation: %s\r\nContent-Length: 6\r\n\r\nmoved\n",
                     url("/new")),
              THEN_CLOSE);
    expect_success(RUN(url("/status/404"), url("/status/500"), moved),
                   "/status/404\n/status/500\nmoved\n",
                   "any complete reply is a success, and a redirect is not followed");
    return OK;
}

static const char *nul_bytes(void) {
    static const char reply[] = STATUS_LINE "Content-Length: 6\r\n\r\n\0a\0\r\n\xff";
    const char *address =
        server_script(web(), (struct script){.bytes = reply, .size = sizeof reply - 1});
    struct process *run = RUN(address, address);
    expect_exit(run, 0, NULL);
    expect_bytes("the output", &run->out, "\0a\0\r\n\xff\0a\0\r\n\xff", 12,
                 "a body is bytes and not a string: use fwrite");
    return OK;
}

static const char *split_anywhere(void) {
    struct args args = {0};
    for (const char *const *reply = ARGS(COUNTED, CHUNKED, UNTIL_CLOSE); *reply; reply++) {
        struct script script = {.bytes = *reply, .piece = 1, .pause = 0.001};
        args_add(&args, server_script(web(), script));
        for (script.piece = 0, script.split = 1; script.split < strlen(*reply); script.split++)
            args_add(&args, server_script(web(), script));
    }
    expect_success(process_run(fetcher(args.items)), repeated("hello\n", args.count),
                   "one recv may end anywhere, even between a CR and its LF");
    return OK;
}

static void expect_cut_short(const char *reply, const char *arrived) {
    expect_failure(RUN(serve(reply, THEN_CLOSE)), EXIT_CUT_SHORT, arrived,
                   "a close before the promised end is not the end of the reply");
}

static const char *cut_short(void) {
    expect_cut_short(STATUS_LINE "Content-Length: 10\r\n\r\nhello\n", "hello\n");
    expect_cut_short(STATUS_LINE "Content-Le", "");
    expect_cut_short(CHUNKED_HEAD "2\r\nhe\r\n", "he");
    return OK;
}

static void expect_malformed(const char *reply) {
    expect_failure(RUN(serve(reply, THEN_STAY_OPEN)), EXIT_MALFORMED, "",
                   "give up as soon as the reply cannot be right, without waiting for more");
}

static const char *malformed(void) {
    expect_malformed(STATUS_LINE "Content-Length: -1\r\n\r\n");
    expect_malformed(STATUS_LINE "Content-Length: 5\r\nContent-Length: 6\r\n\r\nhello\n");
    expect_malformed(CHUNKED_HEAD "xyz\r\nhello\n\r\n");
    expect_malformed("220 mail.test ready\r\n");
    return OK;
}

static const char *huge_head(void) {
    const char *header = format("X-Padding: %s\r\n", repeated("x", 1011)); /* 1 KiB */
    expect_body(format(STATUS_LINE "%sContent-Length: 3\r\n\r\nhi\n", repeated(header, 255)),
                "hi\n");
    expect_malformed(format(STATUS_LINE "%s", repeated(header, 257)));
    expect_malformed(format(STATUS_LINE "X-Endless: %s", repeated("x", (size_t)257 * 1024)));
    return OK;
}

const struct scenario replies[] = {
    {"content-length", "the body ends at its length, with no wait for a close", content_length,
     EVERY_STAGE(OK)},
    {"chunked", "chunks are decoded, less their extensions and trailers", chunked, EVERY_STAGE(OK)},
    {"until-close", "a body with no length ends at the close", until_close, EVERY_STAGE(OK)},
    {"interim", "1xx replies are skipped", interim, EVERY_STAGE(OK)},
    {"no-content", "a 204 has no body", no_content, EVERY_STAGE(OK)},
    {"any-status", "404, 500 and 302 are printed, and are exit 0", any_status, EVERY_STAGE(OK)},
    {"nul-bytes", "a body may hold any byte", nul_bytes, EVERY_STAGE(OK)},
    {"split-anywhere", "a reply split at each byte in turn gives the same body", split_anywhere,
     EVERY_STAGE(OK)},
    {"cut-short", "a body, head or chunk list that stops early is exit 18", cut_short,
     EVERY_STAGE(OK)},
    {"malformed", "a bad length, a bad chunk size or no HTTP is exit 8, at once", malformed,
     EVERY_STAGE(OK)},
    {"huge-head", "so is a head over 256 KiB", huge_head, EVERY_STAGE(OK)},
    {0},
};
