/* It uses every header that the first release offered to a check. */
#include "year.h"

#include "fake_time.h"
#include "in_order.h"
#include "kit.h"
#include "page.h"
#include "part.h"
#include "unit.h"

static void tools(void) {
    check_case("the fake clock, from %d", 0);
    int before = count_open_descriptors();
    open_loop_at_zero();
    CHECK(ioloop_add_timeout(loop, 5, note_time, TEXT("due")));
    run_until(10);
    expect_notes("the calls", "due@5", NULL);
    CHECK_TEXT(notes(), "due@5");
    close_loop();
    CHECK_EQUAL(count_open_descriptors(), before);

    expect_case("a page");
    static struct page page;
    char value[PAGE_MAX];
    const char *host = serve_in_order(ARGS("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"));
    expect_number("the status", page_get(&page, format("http://%s/", host), ""), STATUS_OK, NULL);
    expect_text("a header", page_header(&page, "content-length", value), "2", NULL);
    expect_contains("the request", request_served(0), "GET / ", NULL);
    expect_number("year_of(NULL)", year_of(NULL), 0, NULL);
}

static void year(void) {
    struct stat file = {0};
    file.st_mtim.tv_sec = 1000000000;
    expect_number("the year", year_of(&file), 2001, "tm_year counts from 1900");
}

#define CAUSE "it gives up on every file"

const struct part parts[] = {
    {"tools", tools, 0, "the check's tools work", CAUSE},
    {"year", year, 10, "the year is right", CAUSE},
    {0},
};
