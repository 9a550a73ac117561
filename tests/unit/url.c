/* URLs and lists of them: the corners that the scenarios do not go into. */
#include "url.h"
#include "options.h"
#include "unit.h"

#include <string.h>

static void good_urls_give_their_request(void) {
    static const char *const cases[][4] = {
        {"h", "h", "80", "GET / HTTP/1.1\r\nHost: h\r\n"},
        {"http://h:/p", "h", "80", "GET /p HTTP/1.1\r\nHost: h\r\n"},
        {"[::1]:", "::1", "80", "GET / HTTP/1.1\r\nHost: [::1]\r\n"},
        {"h:081/p#f?x", "h", "81", "GET /p HTTP/1.1\r\nHost: h:081\r\n"},
        {"hTTp://a-b_c.d?q=@:", "a-b_c.d", "80", "GET /?q=@: HTTP/1.1\r\nHost: a-b_c.d\r\n"},
        {"[::1]#f", "::1", "80", "GET / HTTP/1.1\r\nHost: [::1]\r\n"},
        {"h:65535/\xff%n", "h", "65535", "GET /%FF%n HTTP/1.1\r\nHost: h:65535\r\n"},
        {"h/to?u=https://i/", "h", "80", "GET /to?u=https://i/ HTTP/1.1\r\nHost: h\r\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("%s", cases[i][0]);
        struct url url;
        CHECK_EQUAL(url_parse(&url, cases[i][0]).status, STATUS_OK);
        CHECK_TEXT(url.host, cases[i][1]);
        CHECK_TEXT(url.port, cases[i][2]);
        CHECK_EQUAL(url.request_size, strlen(url.request));
        url.request[strlen(cases[i][3])] = '\0';
        CHECK_TEXT(url.request, cases[i][3]);
        url_free(&url);
    }
}

static void bad_urls_name_their_fault(void) {
    char long_host[URL_HOST_MAX + 2] = "";
    memset(long_host, 'h', URL_HOST_MAX + 1);
    const char *const cases[][2] = {
        {"", "no host"},           {"/p", "no host"},     {"[]", "no host"},
        {"h::", "port"},           {"h:0", "port"},       {"h:-1", "port"},
        {"h:4294967376", "port"},  {"[::1]x", "port"},    {"[::1/]", "no ]"},
        {"[h]", "IPv6"},           {"::1", "no host"},    {"caf\xc3\xa9.fr", "ASCII"},
        {"h\\@evil", "user name"}, {"h/\x7f", "control"}, {long_host, "too long"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("%s", cases[i][0]);
        struct url url;
        struct failure failure = url_parse(&url, cases[i][0]);
        CHECK_EQUAL(failure.status, STATUS_BAD_URL);
        CHECK(strstr(failure.cause, cases[i][1]));
        url_free(&url);
    }
}

static void no_password_is_printed(void) {
    static const char *const cases[][2] = {
        {"http://me:pw@h/", "http://***@h/"},   {"me:p@w@h", "***@h"},
        {"https://me:p/w#@h", "https://***@h"}, {"me:pw@h/a b\n", "***@h/a b\\x0a"},
        {"http://h/@me", "http://h/@me"},
    };
    static char shown[URL_SHOWN_SIZE];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_TEXT(url_show(cases[i][0], shown), cases[i][1]);
}

/* The list is `start`, `times` copies of `middle`, and `end`. */
static const char *read_list(struct string_list *urls, const char *start, const char *middle,
                             int times, const char *end) {
    FILE *file = tmpfile();
    CHECK(file != NULL);
    fputs(start, file);
    while (times-- > 0)
        fputs(middle, file);
    fputs(end, file);
    CHECK(fseek(file, 0, SEEK_SET) == 0);
    const char *problem = url_list_read(file, urls);
    fclose(file);
    return problem;
}

static void what_cannot_be_seen_is_not_part_of_a_url(void) {
    struct string_list urls = {0};
    CHECK(!read_list(&urls, "\xef\xbb\xbf# note\ra\r\xc2\xa0 b#f\xe2\x80\x8b\t\n  # note\nc d", " ",
                     2 * URL_MAX, "\n\xef\xbb\xbf\x65"));
    for (size_t i = 0; i < urls.count; i++)
        note("[%s]", urls.items[i]);
    CHECK_TEXT(notes(), "[a] [b#f] [c d] [e]");
    string_list_free(&urls);
}

static void a_line_that_is_too_long_is_not_cut_down_to_a_good_url(void) {
    static const char *const fillers[] = {"x", " "};
    for (size_t i = 0; i < COUNT_OF(fillers); i++) {
        struct string_list urls = {0};
        CHECK(!read_list(&urls, "h/", fillers[i], 3 * URL_MAX, "x\nnext"));
        CHECK_EQUAL(urls.count, 2);
        struct url url;
        CHECK_EQUAL(url_parse(&url, urls.items[0]).status, STATUS_BAD_URL);
        CHECK_TEXT(urls.items[1], "next");
        string_list_free(&urls);
    }
}

static void a_list_past_the_limit_is_refused(void) {
    struct string_list urls = {.count = URL_LIST_MAX}; /* as if earlier lists had filled it */
    const char *problem = read_list(&urls, "one-more", "", 0, "\n");
    CHECK(problem && strstr(problem, "too many"));
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(good_urls_give_their_request),
                     TEST(bad_urls_name_their_fault), TEST(no_password_is_printed),
                     TEST(what_cannot_be_seen_is_not_part_of_a_url),
                     TEST(a_line_that_is_too_long_is_not_cut_down_to_a_good_url),
                     TEST(a_list_past_the_limit_is_refused));
}
