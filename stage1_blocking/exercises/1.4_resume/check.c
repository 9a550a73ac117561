/* A case is a list of replies, which a loopback server gives in order. A small model follows what
 * the client should hold after each, and so knows which headers the next request must have. */
#include "resume.h"
#undef page_get

#include "part.h"

#include <string.h>

#define URL "http://host:81/file?v=1"
#define ABSENT "no such header"

struct reply {
    int code;
    size_t from, to, size; /* the body is these bytes of a file of `size`: cut short if to < size */
    const char *etag;      /* or NULL */
    int version;           /* each version of the file has different bytes */
    const char *range;     /* in place of the true Content-Range: "" for none */
    enum status failure;   /* if not 0, what page_get returns when the reply has come */
};

static const struct reply *replies;
static size_t reply_count, requests;
static const char *result_cause;

static struct {
    size_t size;
    const char *etag;
} held;

/* Every eleventh byte is a NUL. */
static const char *file_of(int version) {
    char *bytes = arena_alloc(PAGE_MAX);
    for (int i = 0; i < PAGE_MAX; i++)
        bytes[i] = (char)(i % 11 == 2 ? 0 : 1 + (96 + i + 31 * version) % 251);
    return bytes;
}

static struct script script_of(const struct reply *reply) {
    const char *range = reply->range;
    if (!range && reply->code == 206)
        range = format("bytes %zu-%zu/%zu", reply->from, reply->size - 1, reply->size);
    const char *head =
        format("HTTP/1.1 %d X\r\nContent-Length: %zu\r\n%s%s\r\n", reply->code,
               reply->size - reply->from, reply->etag ? format("Etag: %s\r\n", reply->etag) : "",
               range && *range ? format("content-range: %s\r\n", range) : "");
    size_t body_size = reply->to - reply->from;
    char *bytes = arena_alloc(strlen(head) + body_size + 1);
    memcpy(stpcpy(bytes, head), file_of(reply->version) + reply->from, body_size);
    return (struct script){.bytes = bytes, .size = strlen(head) + body_size};
}

/* Returns the header's value in the request. If it is there twice, the values are joined. */
static const char *header_in(const char *headers, const char *name) {
    static struct page one_line;
    const char *found = NULL;
    struct args lines = lines_of(headers);
    for (size_t i = 0; i < lines.count; i++) {
        char value[PAGE_MAX];
        stpcpy(one_line.head, format("\n%.1000s", lines.items[i]));
        if (page_header(&one_line, name, value))
            found = found ? format("%s, %s", found, value) : format("%s", value);
    }
    return found ? found : ABSENT;
}

static void expect_headers(const char *headers) {
    expect_that(!*headers || (ends_with(headers, "\r\n") && !strstr(headers, "\n\r\n") &&
                              occurrences(headers, "\n") == occurrences(headers, "\r\n")),
                "each line of `headers` to end in \\r\\n, and none to be empty",
                escaped(headers, strlen(headers)),
                "a line has the wrong ending, or the buffer is too small for a long ETag");
    const char *no_bytes =
        "with no bytes, add neither header. A 200 drops the bytes held, even if it brings none";
    expect_text("Range", header_in(headers, "Range"),
                held.size ? format("bytes=%zu-", held.size) : ABSENT,
                held.size ? "ask once, for all after the bytes held since the last 200" : no_bytes);
    expect_text(
        "If-Range", header_in(headers, "If-Range"), held.size && held.etag ? held.etag : ABSENT,
        held.size ? "it is the ETag of this download's latest 200, if that had one" : no_bytes);
}

enum status checked_page_get(struct page *page, const char *url, const char *headers) {
    static struct server *server;
    if (!server)
        server = server_start();
    if (requests == reply_count)
        expect_failed(format("no request after reply %zu", requests), "another", result_cause);
    expect_text("the URL", url, URL, NULL);
    expect_headers(headers);

    const struct reply *reply = &replies[requests++];
    expect_case("after reply %zu: a %d with %zu of %zu bytes, starting at byte %zu", requests,
                reply->code, reply->to - reply->from, reply->size - reply->from, reply->from);
    held.size = reply->to;
    held.etag = reply->code == 200 ? reply->etag : held.etag;
    enum status status = page_get(page, server_script(server, script_of(reply)), headers);
    if (reply->code == 0) /* there was no reply at all */
        memset(page, 0, sizeof *page);
    return reply->failure ? reply->failure : status;
}

/* `cause` is the likely one, if the download does not end as it should. */
static void expect_download(const struct reply *list, size_t count, int expected,
                            const char *cause) {
    static struct file file = {.size = 3}; /* download must not count on its being empty */
    replies = list, reply_count = count, result_cause = cause;
    requests = held.size = 0;
    expect_case("a new download");
    int result = download(&file, URL);
    if (result == STATUS_MALFORMED && expected != STATUS_MALFORMED)
        expect_failed(format("the result to be %d", expected), "STATUS_MALFORMED",
                      "that is only for a 206 that starts at the wrong place, or does not say");
    if (requests < count)
        expect_failed(format("request %zu", requests + 1), format("the result %d", result),
                      "the rest was not asked for");
    expect_number("the result", result, expected, cause);
    if (expected != STATUS_OK)
        return;
    const struct reply *last = &list[count - 1];
    expect_number("the file's size", (long)file.size, (long)last->size,
                  "a 200 replaces what is held, a 206 adds to it, and body_size says how much");
    expect_bytes("the file", &(struct buffer){file.bytes, file.size}, file_of(last->version),
                 last->size, "a body went to the wrong place, or was copied only as far as a NUL");
}

#define EXPECT_DOWNLOAD(expected, cause, ...)                                                      \
    expect_download((struct reply[]){__VA_ARGS__}, COUNT_OF(((struct reply[]){__VA_ARGS__})),      \
                    expected, cause)

/* ---- The parts. A reply is written {code, from, to, size, etag, version}. ---- */

#define WHOLE "a reply that is not cut short ends the download"
#define REFUSED "any code but 200 and 206 ends the download, even if the reply is cut short"
#define FAILED "any failure but STATUS_CUT_SHORT is returned at once, whatever the page holds"

static void uncut(void) {
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 10, 10, "\"v1\""});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, PAGE_MAX, PAGE_MAX});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 0, 0});
    const int codes[] = {201, 204, 302, 404, 500};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        EXPECT_DOWNLOAD(DOWNLOAD_REFUSED, REFUSED, {codes[i]});
    EXPECT_DOWNLOAD(DOWNLOAD_REFUSED, REFUSED, {404, 0, 4, 10});
    EXPECT_DOWNLOAD(STATUS_CONNECT, FAILED, {.failure = STATUS_CONNECT});
}

static void resumed(void) {
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 4, 10}, {206, 4, 7, 10}, {206, 7, 10, 10});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 25, PAGE_MAX}, {206, 25, 1234, PAGE_MAX},
                    {206, 1234, PAGE_MAX - 1, PAGE_MAX}, {206, PAGE_MAX - 1, PAGE_MAX, PAGE_MAX});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 0, 10}, {200, 0, 4, 10}, {206, 4, 4, 10},
                    {206, 4, 10, 10});
}

static void range_ignored(void) {
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 4, 10}, {200, 0, 10, 10});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 8, 10}, {200, 0, 3, 10}, {206, 3, 10, 10});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 3000, 4000}, {200, 0, 2000, 2000, NULL, 1});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 8, 10}, {200, 0, 0, 10}, {200, 0, 10, 10});
}

static void wrong_range(void) {
    const char *cause = "compare the whole number at which Content-Range starts with what you hold";
    const size_t starts[] = {0, 4, 39, 41, 140, 400};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        EXPECT_DOWNLOAD(STATUS_MALFORMED, cause, {200, 0, 40, 500}, {206, starts[i], 500, 500});
    EXPECT_DOWNLOAD(STATUS_MALFORMED, cause, {200, 0, 4, 10}, {206, 4, 6, 10}, {206, 4, 10, 10});
    EXPECT_DOWNLOAD(STATUS_MALFORMED, cause, {206, 4, 10, 10});
    EXPECT_DOWNLOAD(STATUS_MALFORMED, "a 206 that is cut short must start at the right place too",
                    {200, 0, 4, 10}, {206, 2, 6, 10});
    cause = "this 206 does not say where it starts";
    EXPECT_DOWNLOAD(STATUS_MALFORMED, cause, {200, 0, 4, 10}, {206, 4, 10, 10, .range = ""});
    EXPECT_DOWNLOAD(STATUS_MALFORMED, cause, {200, 0, 4, 10}, {206, 4, 4, 10},
                    {206, 4, 10, 10, .range = "bytes */10"});
}

static void file_changed(void) {
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 4, 10, "\"old\""}, {206, 4, 5, 10},
                    {200, 0, 2, 10, "\"new\"", 1}, {200, 0, 3, 10, NULL, 2},
                    {206, 3, 10, 10, NULL, 2});
    /* The longest headers that the task allows: an ETag of 199 bytes, and a start of 4 digits. */
    const char *etag = format("\"%s%%s\"", repeated("01234", 39));
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 0, 10, "\"old\""}, {200, 0, 4, 2000, etag},
                    {206, 4, 1500, 2000, etag}, {206, 1500, 2000, 2000});
    EXPECT_DOWNLOAD(STATUS_OK, WHOLE, {200, 0, 4, 10}, {206, 4, 6, 10, "\"late\""},
                    {206, 6, 10, 10});

    random_seed(first_seed());
    for (int round = 0; round < 15; round++) {
        struct reply list[REQUESTS_MAX], reply = {0};
        size_t count = 2 + random_below(REQUESTS_MAX - 1);
        for (size_t i = 0; i < count; i++) {
            if (reply.to > 0 && random_below(3) > 0) {
                reply = (struct reply){206, reply.to, 0, reply.size, NULL, reply.version};
            } else {
                reply = (struct reply){200, .size = 1 + random_below(PAGE_MAX), .version = (int)i};
                reply.etag = random_below(3) ? format("\"v%zu\"", i) : NULL;
            }
            size_t missing = reply.size - reply.from;
            reply.to = i + 1 < count ? reply.from + random_below((unsigned)missing) : reply.size;
            list[i] = reply;
        }
        expect_download(list, count, STATUS_OK, WHOLE);
    }
}

static void gives_up(void) {
    const char *cause = "there are five requests at most, counting the first and any new start";
    struct reply rising[REQUESTS_MAX], stuck[REQUESTS_MAX], empty[REQUESTS_MAX];
    for (size_t i = 0; i < REQUESTS_MAX; i++) {
        rising[i] = (struct reply){i == 0 ? 200 : 206, i, i + 1, 10};
        stuck[i] = (struct reply){200, 0, 4, 10};
        empty[i] = (struct reply){200, 0, 0, 10};
    }
    expect_download(rising, REQUESTS_MAX, STATUS_CUT_SHORT, cause);
    expect_download(stuck, REQUESTS_MAX, STATUS_CUT_SHORT, cause);
    expect_download(empty, REQUESTS_MAX, STATUS_CUT_SHORT, cause);
    rising[REQUESTS_MAX - 1].to = 10;
    expect_download(rising, REQUESTS_MAX, STATUS_OK, "the fifth reply may finish the file");

    EXPECT_DOWNLOAD(DOWNLOAD_REFUSED, REFUSED, {200, 0, 4, 10}, {416});
    EXPECT_DOWNLOAD(DOWNLOAD_REFUSED, REFUSED, {200, 0, 4, 10}, {503, 0, 4, 10});
    EXPECT_DOWNLOAD(STATUS_CONNECT, FAILED, {200, 0, 4, 10}, {.failure = STATUS_CONNECT});
    EXPECT_DOWNLOAD(STATUS_EMPTY_REPLY, FAILED, {200, 0, 4, 10}, {.failure = STATUS_EMPTY_REPLY});
    EXPECT_DOWNLOAD(STATUS_RECEIVE, FAILED, {200, 0, 4, 10},
                    {206, 4, 6, 10, .failure = STATUS_RECEIVE});
}

const struct part parts[] = {
    {"uncut", uncut, 0, "a whole 200 is the file, and other codes are refused"},
    {"resumed", resumed, 3, "a file that is cut short is put together"},
    {"range-ignored", range_ignored, 2, "a server may send the whole file again"},
    {"wrong-range", wrong_range, 2, "a part that starts elsewhere is refused"},
    {"file-changed", file_changed, 2, "If-Range names the version that was begun"},
    {"gives-up", gives_up, 1, "it stops after five requests, or at any other failure"},
    {0},
};
