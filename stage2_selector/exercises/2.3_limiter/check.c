/* No socket is needed. A small model counts each host's URLs, and looks at every start. Whenever a
 * call returns, it also looks for a URL that could have started and did not. */
#include "limiter.h"

#include "fault.h"
#include "part.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { URLS_MAX = 4000, HOSTS_MAX = 1100 };

static struct fetch {
    struct url url; /* first, so that a pointer to it is also one to the fetch */
    struct model *model;
    int host, place; /* its place among the URLs of that host */
    enum { UNUSED, WAITING, IN_FLIGHT } state;
} fetches[URLS_MAX];
static int fetch_count;

static struct model {
    struct limiter *limiter;
    int per_host;
    bool in_start;
    struct {
        int added, started, over;
    } hosts[HOSTS_MAX];
} models[2];

static void (*in_start)(struct fetch *fetch); /* what `start` does, or NULL */
static const char *waiting_cause, *limit_cause = "nothing holds a URL back, or a count is wrong";
static const char *(*name_of)(int host);
static int depth; /* the check's calls that are under way */

/* ---- The model ---- */

/* A failure shows the last few events. */
static void log_event(const char *event, const struct fetch *fetch) {
    static const char *events[6] = {"", "", "", "", "", ""};
    memmove(events, events + 1, 5 * sizeof *events);
    events[5] = format("; %s %.20s/%d", event, fetch->url.host, fetch->place + 1);
    expect_case("the limit is %d, and the latest events are%s%s%s%s%s%s", fetch->model->per_host,
                events[0], events[1], events[2], events[3], events[4], events[5]);
}

static void started(struct model *model, const struct url *url) {
    struct fetch *fetch = (struct fetch *)url;
    expect_that((uintptr_t)url - (uintptr_t)fetches < sizeof fetches,
                "start to be given the pointer that was added", "another pointer",
                "the URL is not to be copied");
    log_event("start", fetch);
    expect_that(model->limiter, "no start from limiter_free", "a call of start", NULL);
    expect_that(fetch->model == model, "each limiter to call its own start",
                "a call of the other's", "two limiters share a static variable");
    expect_that(
        !model->in_start, "no start from inside start", "a nested call of start",
        "limiter_done or limiter_add started a URL, and did not leave it to the outer call");
    expect_that(fetch->state == WAITING, "only a URL that is waiting to be started",
                "a start of one that is not waiting",
                "it is started twice, or is kept after its limiter_add has failed");
    int *count = &model->hosts[fetch->host].started;
    expect_between("the URLs in flight for the host", *count + 1 - model->hosts[fetch->host].over,
                   1, model->per_host, limit_cause);
    expect_number("the number of the host's next URL", fetch->place + 1, ++*count,
                  "a newer URL has passed one that was waiting");
    fetch->state = IN_FLIGHT;
    model->in_start = true;
    if (in_start)
        in_start(fetch);
    model->in_start = false;
}

static void first_start(const struct url *url) {
    started(&models[0], url);
}

static void second_start(const struct url *url) {
    started(&models[1], url);
}

static void expect_none_could_start(const struct model *model) {
    for (int host = 0; model->limiter && host < HOSTS_MAX; host++) {
        int next = model->hosts[host].started;
        if (next < model->hosts[host].added && next - model->hosts[host].over < model->per_host)
            expect_failed(
                format("%.20s/%d to start, as its host has room", name_of(host), next + 1),
                "that it is still waiting", waiting_cause);
    }
}

static void call_returned(void) {
    if (--depth > 0)
        return;
    expect_none_could_start(&models[0]);
    expect_none_could_start(&models[1]);
}

/* ---- The calls, made on both the limiter and the model ---- */

static const char *plain_name(int host) {
    return format("host%d", host);
}

static struct model *begin(int which, int per_host) {
    name_of = name_of ? name_of : plain_name;
    models[which] = (struct model){.per_host = per_host};
    models[which].limiter = limiter_new((size_t)per_host, which ? second_start : first_start);
    expect_that(models[which].limiter, "limiter_new to succeed", "NULL", NULL);
    return &models[which];
}

static void end(struct model *model) {
    struct limiter *limiter = model->limiter;
    model->limiter = NULL;
    limiter_free(limiter);
}

static void add_fetch(struct fetch *fetch) {
    struct model *model = fetch->model;
    fetch->place = model->hosts[fetch->host].added++;
    fetch->state = WAITING;
    log_event("add", fetch);
    depth++;
    int result = limiter_add(model->limiter, &fetch->url);
    if (fault_clear() && result == -1 && fetch->state == WAITING) {
        log_event("no memory for", fetch);
        fetch->state = UNUSED;
        model->hosts[fetch->host].added--;
    } else {
        expect_number("the result of limiter_add", result, 0,
                      "it is 0 even if the URL has to wait, and an array must hold thousands");
    }
    call_returned();
}

/* Every URL has a port of its own. */
static struct fetch *add(struct model *model, int host) {
    must(fetch_count < URLS_MAX, "have room for another URL");
    struct fetch *fetch = &fetches[fetch_count++];
    *fetch = (struct fetch){.model = model, .host = host};
    snprintf(fetch->url.host, sizeof fetch->url.host, "%s", name_of(host));
    snprintf(fetch->url.port, sizeof fetch->url.port, "%hu", (unsigned short)fetch_count);
    add_fetch(fetch);
    return fetch;
}

static void finish(struct fetch *fetch) {
    log_event("done", fetch);
    fetch->state = UNUSED;
    fetch->model->hosts[fetch->host].over++;
    depth++;
    limiter_done(fetch->model->limiter, &fetch->url);
    call_returned();
}

/* Finishes a random URL that is in flight, if there is one. */
static void finish_any(void) {
    int first = (int)random_below((unsigned)fetch_count);
    for (int i = 0; i < fetch_count; i++) {
        struct fetch *fetch = &fetches[(first + i) % fetch_count];
        if (fetch->state == IN_FLIGHT && fetch->model->limiter) {
            finish(fetch);
            return;
        }
    }
}

static struct model *any_model(void) {
    return &models[models[1].limiter ? random_below(2) : 0];
}

/* Each round frees its limiters with some URLs still waiting. */
static void random_rounds(int limiters, int hosts) {
    random_seed(first_seed());
    for (int round = 0; round < 30; round++) {
        fetch_count = 0;
        for (int i = 0; i < limiters; i++)
            begin(i, 1 + (round + i) % 3);
        for (int step = 0; step < 40; step++) {
            if (random_below(5) < 3)
                add(any_model(), (int)random_below((unsigned)hosts));
            else
                finish_any();
        }
        for (int i = 0; i < limiters; i++)
            end(&models[i]);
    }
}

/* ---- The parts ---- */

static void under_the_limit(void) {
    waiting_cause = "a URL is held back although nothing is in its way";
    struct model *model = begin(0, 2);
    struct fetch *first = add(model, 0);
    add(model, 1), add(model, 0);
    finish(first);
    add_fetch(first);
    end(model);

    model = begin(0, 300);
    for (int i = 0; i < 300; i++)
        add(model, 0);
    end(model);
}

static void limit(void) {
    waiting_cause = "each URL that ends must let the next one start";
    struct model *model = begin(0, 2);
    for (int i = 0; i < 5; i++)
        add(model, 0);
    finish(&fetches[1]), finish(&fetches[0]);
    end(model);
    random_rounds(1, 1);
}

static void other_hosts(void) {
    waiting_cause = "a URL is held up by those of another host";
    random_rounds(1, 4);
    struct model *model = begin(0, 1);
    waiting_cause = "host1 is taken for host10, as only a part of each name is compared, or "
                    "there is room for only so many hosts";
    for (int host = 0; host < HOSTS_MAX; host++)
        add(model, host);
    end(model);
}

/* Names that are nearly the same, with each letter in either case. */
static const char *tricky_name(int host) {
    const char *longest = repeated("x", URL_HOST_MAX - 1);
    const char *names[] = {"a.example", "a.example.org", "b.example", format("%sy", longest),
                           format("%sz", longest)};
    char *name = format("%s", names[host]);
    for (char *at = name; *at; at++)
        *at = (char)(random_below(2) ? toupper(*at) : *at);
    return name;
}

static void any_case(void) {
    name_of = tricky_name;
    limit_cause = "names that differ only in case are one host: compare them with strcasecmp";
    waiting_cause = "compare whole names, and in the same way in limiter_add and limiter_done";
    random_rounds(1, 5);
}

static void add_crowd(struct fetch *fetch) {
    in_start = finish;
    for (int i = 0; i < 2500; i++)
        add(fetch->model, 0);
    finish(fetch);
}

static void act_at_random(struct fetch *fetch) {
    if (random_below(3) == 0)
        finish(fetch);
    for (int i = 0; i < 2; i++) {
        if (random_below(4) == 0)
            finish_any();
        if (random_below(4) == 0 && fetch_count < 100)
            add(any_model(), (int)random_below(4));
    }
}

static void failing_at_once(void) {
    waiting_cause = "after start returns, the outer call must look at every host again";
    struct model *model = begin(0, 1);
    in_start = add_crowd;
    add(model, 0);
    end(model);
    in_start = act_at_random;
    random_rounds(1, 4);
}

static void two_limiters(void) {
    waiting_cause = limit_cause = "two limiters share a static variable, or a count is wrong";
    random_rounds(2, 2);
    waiting_cause = "a flag is shared by two limiters, or not every host is looked at after start";
    in_start = act_at_random;
    random_rounds(2, 4);
}

static void no_memory(void) {
    waiting_cause = limit_cause = "a limiter_add that fails must return -1, and change nothing";
    for (int nth = 1; nth <= 3; nth++) {
        expect_case("allocation %d in limiter_new fails", nth);
        fault_inject("malloc", nth, ENOMEM);
        struct limiter *limiter = limiter_new(1, first_start);
        fault_clear();
        if (limiter)
            limiter_free(limiter);
    }
    random_seed(first_seed());
    struct model *model = begin(0, 1);
    for (int i = 0; i < 200; i++) {
        fault_inject("malloc", 1 + random_below(3), ENOMEM);
        add(model, (int)random_below(1 + (unsigned)i / 10));
    }
    for (int i = 0; i < 200; i++)
        finish_any();
    end(model);
}

#define SPINS "a loop meets the same waiting URL again and again, or a list has become a circle"
#define STALE "a pointer into the list is used after start, which may have changed the list"

const struct part parts[] = {
    {"under-the-limit", under_the_limit, 0, "URLs start at once while there is room", SPINS},
    {"limit", limit, 2, "the rest wait, and start in order", SPINS},
    {"other-hosts", other_hosts, 2, "a busy host holds up no other", SPINS},
    {"any-case", any_case, 1, "whole names are compared, in any case", SPINS},
    {"failing-at-once", failing_at_once, 3, "start may call the limiter, and is never nested",
     SPINS, .crash_cause = STALE},
    {"two-limiters", two_limiters, 1, "two limiters share nothing", SPINS},
    {"no-memory", no_memory, 1, "the limit still holds after an allocation fails", SPINS,
     .crash_cause = "the result of malloc, calloc or realloc is used without a test for NULL, or a "
                    "failed realloc has lost the old block"},
    {0},
};
