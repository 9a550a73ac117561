/* The server gives each part's replies in order, and the check looks at what was asked for. */
#include "in_order.h"
#include "part.h"
#include "redirects.h"

#define REPLY(code, headers)                                                                       \
    "HTTP/1.1 " #code " X\r\n" headers "Content-Length: 4\r\n\r\n" #code "\n"
#define TO(code, location) REPLY(code, "Location: " location "\r\n")
#define FINAL REPLY(200, "")

static struct page page;

static int follow(const char *host, const char *path) {
    return get_following(&page, format("http://%s%s", host, path));
}

static void expect_paths(const char *expected, const char *cause) {
    for (size_t i = 0; i < requests_served(); i++)
        note("%s", words_of(request_served(i)).items[1]);
    expect_notes("the paths asked for", expected, cause);
}

static void not_redirects(void) {
    const char *host = serve_in_order(ARGS(TO(201, "/made"), TO(304, "/same"), REPLY(302, "")));
    for (int i = 0; i < 3; i++)
        expect_number("the result", follow(host, "/a"), STATUS_OK, NULL);
    expect_paths("/a /a /a", "only five codes redirect, and only with a Location");
    expect_number("the last code", page.code, 302, NULL);
}

static void whole_urls(void) {
    int result = follow(serve_in_order(ARGS(TO(301, "http://HOST/1"), TO(302, "http://HOST/2"),
                                            TO(303, "http://HOST/3"), TO(307, "http://HOST/4"),
                                            TO(308, "http://HOST/5"), FINAL)),
                        "/0");
    expect_paths("/0 /1 /2 /3 /4 /5", "a redirect was not followed");
    expect_number("the result", result, STATUS_OK, NULL);
    expect_text("the body", page.body, "200\n", "the page should hold the last reply");
}

static void relative(void) {
    const char *long_path = format("/%s", repeated("x", 900));
    const struct {
        const char *location, *path, *cause;
    } steps[] = {
        {"first", "/first", "a URL with no path has the path /"},
        {"/a/b?q=1/2", "/a/b?q=1/2", "a location that starts with / keeps only the host"},
        {"c/d", "/a/c/d", "a location is relative to the latest URL, less its query and last part"},
        {"e?from=http://x/", "/a/c/e?from=http://x/", "a :// in the query is not a scheme"},
        {"httpd/x", "/a/c/httpd/x", "a scheme ends with a colon"},
        {"//HOST/f", "/f", "a location that starts with // keeps only the scheme"},
        {long_path, long_path, "a URL may have 999 bytes"},
    };
    struct args replies = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        args_add(&replies, format(TO(302, "%s"), steps[i].location));
    args_add(&replies, FINAL);
    follow(serve_in_order(replies.items), "");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        expect_case("Location: %.40s, after %s", steps[i].location,
                    i > 0 ? steps[i - 1].path : "a URL with no path");
        bool came = i + 1 < requests_served();
        expect_text("the next path asked for", came ? words_of(request_served(i + 1)).items[1] : "",
                    steps[i].path, steps[i].cause);
    }
}

static void failures(void) {
    const char *cut = "HTTP/1.1 302 X\r\nLocation: /d\r\nContent-Length: 99\r\n\r\nhalf";
    const char *host =
        serve_in_order(ARGS(TO(301, "https://HOST/b"), TO(301, "ftp://HOST/c"), cut, FINAL));
    expect_number("the result for https", follow(host, "/a"), STATUS_NOT_HTTP,
                  "https: starts a whole URL, not a path");
    expect_number("the result for ftp", follow(host, "/a"), STATUS_NOT_HTTP, "so does any scheme");
    expect_number("the result for a redirect that is cut short", follow(host, "/a"),
                  STATUS_CUT_SHORT, "look at what page_get returned before looking at the page");
    expect_paths("/a /a /a", NULL);
}

static void endless(void) {
    struct args replies = {0};
    for (int i = 0; i < REDIRECTS_MAX; i++)
        args_add(&replies, TO(302, "http://HOST/again"));
    args_add_all(&replies, ARGS(FINAL, TO(302, "http://HOST/again")));
    const char *host = serve_in_order(replies.items), *cause = "ten redirects take eleven requests";
    expect_number("the result of just ten redirects", follow(host, "/"), STATUS_OK, cause);
    expect_number("the code after them", page.code, 200, cause);
    expect_number("the result of endless ones", follow(host, "/"), TOO_MANY_REDIRECTS, NULL);
    expect_number("the number of requests for both", (long)requests_served(), 22, cause);
}

#define CAUSE "a string is used after it was overwritten, or a NULL from page_header is not noticed"

const struct part parts[] = {
    {"not-redirects", not_redirects, 0, "other replies are final", CAUSE},
    {"whole-urls", whole_urls, 3, "all five codes are followed", CAUSE},
    {"relative", relative, 4, "a location may be part of a URL", CAUSE},
    {"failures", failures, 1, "another scheme, or a reply cut short, ends the chain", CAUSE},
    {"endless", endless, 2, "ten redirects are followed, and no more", CAUSE},
    {0},
};
