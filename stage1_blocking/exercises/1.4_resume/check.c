/* The file has ten bytes. A reply that has fewer than it promises is cut short. */
#include "in_order.h"
#include "part.h"
#include "resume.h"

#include <string.h>

#define WHOLE(headers, body) "HTTP/1.1 200 OK\r\n" headers "Content-Length: 10\r\n\r\n" body
#define REST(from, length, body)                                                                   \
    "HTTP/1.1 206 Partial Content\r\nContent-Range: bytes " #from "-9/10\r\n"                      \
    "Content-Length: " #length "\r\n\r\n" body

static struct file file = {.size = 3}; /* download must not count on its being empty */

static int download_from(const char *const *replies) {
    return download(&file, format("http://%s/file", serve_in_order(replies)));
}

static void expect_file(int result, const char *bytes, const char *cause) {
    expect_number("the result", result, STATUS_OK, cause);
    expect_text("the file", format("%.*s", (int)file.size, file.bytes), bytes, cause);
}

static void expect_header(size_t request, const char *header, const char *cause) {
    expect_contains(format("request %zu", request + 1), request_served(request),
                    format("\r\n%s\r\n", header), cause);
}

static void uncut(void) {
    const char *url = format(
        "http://%s/", serve_in_order(ARGS(WHOLE("", "0123456789"), "HTTP/1.1 404 No\r\n\r\n")));
    expect_file(download(&file, url), "0123456789", NULL);
    expect_lacks("the request", request_served(0), "Range", "there is nothing to resume yet");
    expect_number("the result of a 404", download(&file, url), DOWNLOAD_REFUSED, NULL);
}

static void resumed(void) {
    int result = download_from(ARGS(WHOLE("", "0123"), REST(4, 6, "456"), REST(7, 3, "789")));
    expect_header(1, "Range: bytes=4-", "the rest was not asked for");
    expect_header(2, "Range: bytes=7-", "count all the bytes so far, not only the last reply's");
    expect_lacks("request 2", request_served(1), "If-Range", "there was no ETag");
    expect_file(result, "0123456789", NULL);
}

static void range_ignored(void) {
    expect_file(download_from(ARGS(WHOLE("", "0123"), WHOLE("", "0123456789"))), "0123456789",
                "a 200 is the whole file, whatever was asked for");
}

static void wrong_range(void) {
    expect_number("the result", download_from(ARGS(WHOLE("", "0123"), REST(2, 8, "23456789"))),
                  STATUS_MALFORMED, "look at where Content-Range says that the part starts");
}

static void file_changed(void) {
    int result = download_from(ARGS(WHOLE("ETag: \"old\"\r\n", "0123"), REST(4, 6, "4"),
                                    WHOLE("ETag: \"new\"\r\n", "ab"), WHOLE("", "ABC"),
                                    REST(3, 7, "DEFGHIJ")));
    expect_header(1, "If-Range: \"old\"", "without it, two versions could be joined together");
    expect_header(2, "If-Range: \"old\"", "a 206 need not repeat the ETag");
    expect_header(3, "If-Range: \"new\"", "after starting over, the new version is the one wanted");
    expect_lacks("request 5", request_served(4), "If-Range", "the latest 200 had no ETag");
    expect_file(result, "ABCDEFGHIJ", NULL);
}

static void gives_up(void) {
    expect_number("the result", download_from(ARGS(WHOLE("", "0123"))), STATUS_CUT_SHORT, NULL);
    expect_number("the number of requests", (long)requests_served(), REQUESTS_MAX,
                  "the first request counts too");
}

#define CAUSE "a copy runs past the end of the file, or a NULL from page_header is not noticed"

const struct part parts[] = {
    {"uncut", uncut, 0, "a whole reply is the file, and a 404 is refused", CAUSE},
    {"resumed", resumed, 3, "a file that is cut twice is put together", CAUSE},
    {"range-ignored", range_ignored, 2, "a server may send the whole file again", CAUSE},
    {"wrong-range", wrong_range, 2, "a part that starts elsewhere is refused", CAUSE},
    {"file-changed", file_changed, 2, "If-Range names the version that was begun", CAUSE},
    {"gives-up", gives_up, 1, "there are five requests at most", CAUSE},
    {0},
};
