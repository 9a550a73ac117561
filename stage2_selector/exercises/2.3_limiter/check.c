/* No socket is needed: the check notes each start, and says when each fetch is over. */
#include "limiter.h"
#include "part.h"

#include <stdio.h>

enum { CROWD = 500 };

static struct limiter *limiter;
static struct url urls[CROWD + 2];
static int added;

static void add(const char *host) {
    struct url *url = &urls[added++];
    snprintf(url->host, sizeof url->host, "%s", host);
    snprintf(url->port, sizeof url->port, "%d", (unsigned char)added);
    expect_number("limiter_add", limiter_add(limiter, url), 0, NULL);
}

static void note_start(const struct url *url) {
    note("%s%d", url->host, (int)(url - urls));
}

static void begin(size_t per_host, const char *hosts) {
    limiter = limiter_new(per_host, note_start);
    struct args names = words_of(hosts);
    for (size_t i = 0; i < names.count; i++)
        add(names.items[i]);
}

static void under_the_limit(void) {
    begin(2, "a b a");
    expect_notes("the starts", "a0 b1 a2", NULL);
    limiter_free(limiter);
}

static void limit(void) {
    begin(2, "a a a a a");
    expect_notes("the starts, with a limit of 2,", "a0 a1", "nothing holds a URL back");
    limiter_done(limiter, &urls[1]);
    limiter_done(limiter, &urls[0]);
    expect_notes("the starts, after two are over,", "a0 a1 a2 a3", "each that ends lets one start");
    limiter_free(limiter);
}

static void other_hosts(void) {
    const char *cause = "a URL that has to wait is holding up one for another host";
    begin(1, "a a b b c");
    expect_notes("the starts, with a limit of 1,", "a0 b2 c4", cause);
    limiter_done(limiter, &urls[2]);
    limiter_done(limiter, &urls[4]);
    add("c");
    expect_notes("the starts, after b2 and c4 are over,", "a0 b2 c4 b3 c5", cause);
    limiter_free(limiter);
}

static void any_case(void) {
    begin(1, "host HOST");
    expect_notes("the starts", "host0", "compare names with strcasecmp");
    limiter_done(limiter, &urls[0]);
    expect_notes("the starts", "host0 HOST1", NULL);
    limiter_free(limiter);
}

static int starts, depth;

/* The first stays in flight. The rest fail at once, and the last but one adds another. */
static void fail_at_once(const struct url *url) {
    expect_number("the calls of start that are under way", ++depth, 1,
                  "limiter_done or limiter_add started the next URL from inside start");
    expect_number("the next URL to start", url - urls, starts++, NULL);
    if (url != urls)
        limiter_done(limiter, url);
    if (starts == CROWD)
        add("a");
    depth--;
}

static void failing_at_once(void) {
    limiter = limiter_new(1, fail_at_once);
    while (added < CROWD)
        add("a");
    expect_number("the number started while the first is in flight", starts, 1, NULL);
    limiter_done(limiter, &urls[0]);
    expect_number("the number started in the end", starts, CROWD + 1,
                  "the outer call must go on to those that became free to start meanwhile");
    limiter_free(limiter);
}

#define CAUSE "a pointer into the list is used after start, which may have changed the list"

const struct part parts[] = {
    {"under-the-limit", under_the_limit, 0, "URLs start at once while there is room", CAUSE},
    {"limit", limit, 3, "the rest wait, and start in order", CAUSE},
    {"other-hosts", other_hosts, 3, "a busy host holds up no other", CAUSE},
    {"any-case", any_case, 1, "the case of a name does not matter", CAUSE},
    {"failing-at-once", failing_at_once, 3, "start may call back in, and is never nested", CAUSE},
    {0},
};
