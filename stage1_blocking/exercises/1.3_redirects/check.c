/* A case is a chain of hops. Each says which URL must be asked for, and what the reply is. The
 * replies come from a loopback server, so a wrong URL never reaches a name server. */
#include "redirects.h"
#undef page_get

#include "part.h"

#include <string.h>
#include <strings.h>

struct hop {
    const char *url;
    int code;
    const char *location; /* or NULL */
    const char *cause;    /* the likely one, if the next URL is wrong */
    const char *bytes;    /* the whole reply, if it is not an ordinary one */
};

static const struct hop *hops;
static size_t hop_count, requests;
static const char *result_cause;

/* "http://host?q" and "HTTP://host/?q" are the same URL. */
static const char *normalized(const char *url) {
    if (strncasecmp(url, "http://", 7) != 0)
        return url;
    const char *host = url + 7, *rest = host + strcspn(host, "/?");
    return format("http://%.*s/%s", (int)(rest - host), host, rest + (*rest == '/'));
}

/* Every reply has a header and a body that only look like a Location. */
static const char *reply_of(const struct hop *hop) {
    const char *name = (hop - hops) % 2 ? "location" : "Location";
    const char *body = hop->code == 304 ? "" : format("Location: /body-%d\r\n", (int)(hop - hops));
    return format("HTTP/1.1 %d X\r\nContent-Location: /no\r\n%sContent-Length: %zu\r\n\r\n%s",
                  hop->code, hop->location ? format("%s: %s\r\n", name, hop->location) : "",
                  strlen(body), body);
}

enum status checked_page_get(struct page *page, const char *url, const char *headers) {
    static struct server *server;
    if (!server)
        server = server_start();
    if (requests == hop_count)
        expect_failed("no more requests", format("one for %.200s", url), result_cause);
    const struct hop *hop = &hops[requests++];
    if (hop > hops)
        expect_case("%.60s gives %d, with Location: %.60s", hop[-1].url, hop[-1].code,
                    hop[-1].location);
    expect_text("the URL asked for", normalized(url), normalized(hop->url),
                hop > hops ? hop[-1].cause : "the first request is for `url` as it is");
    if (strncasecmp(url, "http://", 7) != 0)
        return page_get(page, "https://127.0.0.1/", headers); /* refused before it connects */
    struct script script = {.bytes = hop->bytes ? hop->bytes : reply_of(hop)};
    return page_get(page, server_script(server, script), headers);
}

/* `cause` is the likely one, if the chain does not end as it should. */
static void expect_chain(const struct hop *chain, size_t count, int expected, const char *cause) {
    static struct page page;
    hops = chain, hop_count = count, requests = 0, result_cause = cause;
    expect_case("a chain of %zu, whose last reply has the code %d", count, chain[count - 1].code);
    char *url = format("%s", chain->url);
    int result = get_following(&page, url);
    expect_text("the caller's URL afterwards", url, chain->url, "it is const: work on a copy");
    if (requests < count && expected != STATUS_NOT_HTTP) /* which can be known without asking */
        expect_failed(format("a request for %.200s", chain[requests].url),
                      format("the result %d, after %zu requests", result, requests),
                      result == TOO_MANY_REDIRECTS
                          ? "it gave up too soon: each call may follow ten, to any URLs"
                          : "a redirect was not followed");
    expect_number("the result", result, expected, cause);
    if (expected == STATUS_NOT_HTTP)
        return;
    const char *stale = "`page` must hold the last reply, whatever the result";
    expect_number("the page's code", page.code, chain[count - 1].code, stale);
    if (!chain[count - 1].bytes)
        expect_text("the page's body", page.body,
                    strstr(reply_of(&chain[count - 1]), "\r\n\r\n") + 4, stale);
}

/* ---- The parts ---- */

static void not_redirects(void) {
    const int codes[] = {200, 201, 300, 304, 305, 306, 309, 399, 404, 500};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        expect_chain(&(struct hop){"http://host/a", codes[i], "http://host/b"}, 1, STATUS_OK,
                     "only five codes redirect, and any other whole reply is STATUS_OK");
    for (int code = 301; code <= 308; code++)
        expect_chain(&(struct hop){"http://host/a", code}, 1, STATUS_OK,
                     "a reply with no Location is not a redirect, and is not an error");
}

static void whole_urls(void) {
    const char *cause = "a whole URL takes the place of the old one";
    const struct hop chain[] = {
        {"http://host:81/a/b?q", 301, "http://other/a/longer/path", cause},
        {"http://other/a/longer/path", 302, "http://h", cause},
        {"http://h", 303, "http://host:8080/a%20b%sc?d=%25", cause},
        {"http://host:8080/a%20b%sc?d=%25", 307, "http://[::1]:81/", cause},
        {"http://[::1]:81/", 308, "HTTP://last/x", "a scheme may be in capitals"},
        {"HTTP://last/x", 404, "/not-followed"},
    };
    for (size_t first = 0; first < 3; first++)
        expect_chain(chain + first, COUNT_OF(chain) - first, STATUS_OK,
                     "the chain ends at the first reply that is not a redirect");
}

static void relative(void) {
    const char *keeps_host = "a location that starts with / keeps only the host and its port";
    const char *keeps_folder = "the old URL loses its query, and then all after its last /";
    const char *no_path = "a URL with no path has the path /";
    const char *no_scheme = "a location has a scheme only if a : comes before any / or ?";
    const char *too_long = "a URL may have 999 bytes";
    const char *name = repeated("x", 990), *longest = format("http://h/%s", name);
    const struct {
        const char *from, *location, *to, *cause;
    } cases[] = {
        {"http://host:81/a/b?q=1/2", "/x", "http://host:81/x", keeps_host},
        {"http://host:81/a/b", "/", "http://host:81/", keeps_host},
        {"http://host:81/a/b", "//other/x", "http://other/x", "// keeps only the scheme"},
        {"http://host:81/a/b", "//other:82", "http://other:82", "// keeps only the scheme"},
        {"http://host:81/a/b?q=1/2", "x", "http://host:81/a/x", keeps_folder},
        {"http://host/a/b/", "x/y?z", "http://host/a/b/x/y?z", keeps_folder},
        {"http://host/a?b=/c?d", "x", "http://host/x", keeps_folder},
        {"http://host/%20s/b", "%20s", "http://host/%20s/%20s", "a URL is not a printf format"},
        {"http://host:81", "x", "http://host:81/x", no_path},
        {"http://host:81", "/x", "http://host:81/x", no_path},
        {"http://host?q=1/2", "x", "http://host/x", "the host ends at a ? as well as at a /"},
        {"http://host?q=1/2", "/x", "http://host/x", "the host ends at a ? as well as at a /"},
        {"http://host/a/b", "x?from=http://y/", "http://host/a/x?from=http://y/", no_scheme},
        {"http://host/a/b", "x/12:30", "http://host/a/x/12:30", no_scheme},
        {"http://host/a/b", "/go/http://y/", "http://host/go/http://y/", no_scheme},
        {"http://host/a/b", "httpd/x", "http://host/a/httpd/x", no_scheme},
        {"http://h/a", name, longest, too_long},
        {"http://h/a", longest, longest, too_long},
        {longest, "y", "http://h/y", too_long},
        {format("http://%s/a", name + 740), "/x", format("http://%s/x", name + 740), keeps_host},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct hop chain[] = {{cases[i].from, 302, cases[i].location, cases[i].cause},
                                    {cases[i].to, 200}};
        expect_chain(chain, 2, STATUS_OK, NULL);
    }
}

/* The model keeps a URL as its host and its folder, so it never has to take one apart. */
static void chains(void) {
    random_seed(first_seed());
    for (int round = 0; round < 8; round++) {
        const char *host = "start", *folder = "/";
        struct hop chain[7] = {{"http://start"}};
        for (size_t i = 0; i + 1 < COUNT_OF(chain); i++) {
            const char *new_folder = repeated(format("d%zu/", i), random_below(3));
            const char *file = format("f%zu%s", i, random_below(2) ? "?q=1/2" : "");
            const char *new_host = format("h%zu%s", i, random_below(2) ? ":8080" : "");
            const char *starts[] = {"", "/", format("//%s/", new_host),
                                    format("http://%s/", new_host)};
            unsigned kind = random_below(4);
            host = kind >= 2 ? new_host : host;
            folder = format("%s%s", kind == 0 ? folder : "/", new_folder);
            chain[i].code = 302;
            chain[i].location = format("%s%s%s", starts[kind], new_folder, file);
            chain[i].cause = "each location is relative to the URL that gave it, not to the first";
            chain[i + 1] = (struct hop){format("http://%s%s%s", host, folder, file), 200};
        }
        expect_chain(chain, COUNT_OF(chain), STATUS_OK, NULL);
    }
}

#define CUT_REDIRECT "HTTP/1.1 302 X\r\nLocation: /d\r\nContent-Length: 99\r\n\r\nhalf"
#define FAILED "when page_get fails, return its result, whatever the page holds"

static void failures(void) {
    const char *others[] = {"https://other/x", "ftp://other/x", "svn+ssh://h/x", "mailto:x"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        const char *cause = "a location with any scheme is a whole URL";
        const struct hop chain[] = {{"http://host/a", 301, others[i], cause}, {others[i]}};
        expect_chain(chain, 2, STATUS_NOT_HTTP, FAILED);
    }
    struct hop chain[] = {{"http://host/a", 302, "http://host/b"},
                          {"http://host/b", 302, .bytes = CUT_REDIRECT}};
    expect_chain(chain + 1, 1, STATUS_CUT_SHORT, FAILED);
    expect_chain(chain, 2, STATUS_CUT_SHORT, FAILED);
    chain[1] = (struct hop){"http://host/b", 0, .bytes = "this is not HTTP\r\n\r\n"};
    expect_chain(chain, 2, STATUS_MALFORMED, FAILED);
}

static void endless(void) {
    const char *url = "http://host/again";
    struct hop chain[REDIRECTS_MAX + 1], *last = &chain[REDIRECTS_MAX];
    for (size_t i = 0; i < COUNT_OF(chain); i++)
        chain[i] = (struct hop){url, 302, url};
    last->code = 307;
    expect_chain(chain, COUNT_OF(chain), TOO_MANY_REDIRECTS, "the eleventh redirect is too many");
    const char *cause = "ten redirects are allowed, and the eleventh reply is not a redirect";
    *last = (struct hop){url, 200};
    expect_chain(chain, COUNT_OF(chain), STATUS_OK, cause);
    *last = (struct hop){url, 302};
    expect_chain(chain, COUNT_OF(chain), STATUS_OK, cause);
    *last = (struct hop){url, 302, .bytes = CUT_REDIRECT};
    expect_chain(chain, COUNT_OF(chain), STATUS_CUT_SHORT, FAILED);
}

const struct part parts[] = {
    {"not-redirects", not_redirects, 0, "other replies are final"},
    {"whole-urls", whole_urls, 3, "all five codes are followed"},
    {"relative", relative, 3, "a location may be part of a URL"},
    {"chains", chains, 1, "each location is relative to the URL that gave it"},
    {"failures", failures, 1, "another scheme, or a reply that fails, ends the chain"},
    {"endless", endless, 2, "ten redirects are followed, and no more"},
    {0},
};
