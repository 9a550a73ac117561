/* The response parser: what each reply means, and that no way of splitting it changes that. */
#include "parsed.h"
#include "unit.h"

#include <string.h>

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

static const struct sample {
    const char *reply, *body;
    enum status status;
    bool needs_close;
} samples[] = {
    {OK "Content-Length: 2\r\n\r\nhi and more", "hi", STATUS_OK, false},
    {OK "content-LENGTH :\t2 , 2\r\nContent-Length: 02\r\n\r\nhi", "hi", STATUS_OK, false},
    {"HTTP/1.0 404\nContent-Length: 2\n\nhi", "hi", STATUS_OK, false},
    {OK "A: b\r\n folded\r\n\r\nto the end", "to the end", STATUS_OK, true},
    {OK "Content-Length: 1\r\nTransfer-Encoding: identity\r\n\r\nall", "all", STATUS_OK, true},
    {OK "Content-Length junk: 1\r\n\r\nall", "all", STATUS_OK, true},
    {OK "Transfer-Encoding junk: chunked\r\n\r\nall", "all", STATUS_OK, true},
    {"HTTP/1.1 304 Same\r\nTransfer-Encoding: gzip\r\n\r\n", "", STATUS_OK, false},
    {OK "Content-Length: 1\r\nTransfer-Encoding: Chunked\r\n\r\n2\nhi\n0\n\n", "hi", STATUS_OK,
     false},
    {CHUNKED "1 ;a=b\r\nh\r\n00A\r\n0\r\n\r\n56789\r\n0\r\nA: b\r\n\r\n", "h0\r\n\r\n56789",
     STATUS_OK, false},
    {"HTTP/1.1 100 Go\r\nContent-Length: 9\r\n\r\n" OK "Content-Length: 0\r\n\r\n", "", STATUS_OK,
     false},
    {"HTTP/1.1 204 None\r\n\r\nstray", "", STATUS_OK, false},
    {"HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", "", STATUS_OK, false},

    {"", "", STATUS_EMPTY_REPLY, true},
    {"HTT", "", STATUS_CUT_SHORT, true},
    {"HTTP/1.1 100 Go\r\n\r\n", "", STATUS_CUT_SHORT, true},
    {OK "Content-Length: 3\r\n\r\nhi", "hi", STATUS_CUT_SHORT, true},
    {CHUNKED "2\r\nhi\r\n0\r\n", "hi", STATUS_CUT_SHORT, true},

    {"SSH-2.0", "", STATUS_MALFORMED, false},
    {"HTTP/1.1 099 Low\r\n", "", STATUS_MALFORMED, false},
    {"HTTP/1.1 2000 High\r\n", "", STATUS_MALFORMED, false},
    {OK "Transfer-Encoding: gzip\r\n\r\nall", "", STATUS_MALFORMED, false},
    {OK "Transfer-Encoding: gzip, chunked\r\n\r\n", "", STATUS_MALFORMED, false},
    {OK "Transfer-Encoding: chunked, chunked\r\n\r\n", "", STATUS_MALFORMED, false},
    {OK "Transfer-Encoding: br\r\nTransfer-Encoding: chunked\r\n\r\n", "", STATUS_MALFORMED, false},
    {OK "no colon\r\n", "", STATUS_MALFORMED, false},
    {OK "Content-Length:\r\n", "", STATUS_MALFORMED, false},
    {OK "Content-Length: +2\r\n", "", STATUS_MALFORMED, false},
    {OK "Content-Length: 2x\r\n", "", STATUS_MALFORMED, false},
    {OK "Content-Length: 2, 3\r\n", "", STATUS_MALFORMED, false},
    {OK "Content-Length: 18446744073709551618\r\n", "", STATUS_MALFORMED, false},
    {OK "Content-Length: 1\r\n 0\r\n", "", STATUS_MALFORMED, false},
    {CHUNKED "-1", "", STATUS_MALFORMED, false},
    {CHUNKED "0x2\r\n", "", STATUS_MALFORMED, false},
    {CHUNKED "10000000000000002\r\n", "", STATUS_MALFORMED, false},
    {CHUNKED "2\r\nhi!", "hi", STATUS_MALFORMED, false},
};

static struct parsed whole, split;

static void parse_whole(const char *reply, size_t size) {
    parse_in_pieces(&whole, reply, size, &size, 1);
}

static void check_split(const char *reply, size_t size, const size_t *sizes, size_t count) {
    parse_in_pieces(&split, reply, size, sizes, count);
    CHECK(parsed_alike(&whole, &split));
}

static void each_sample_has_its_meaning(void) {
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        expect_case("%s", sample->reply);
        parse_whole(sample->reply, strlen(sample->reply));
        CHECK_EQUAL(whole.status, sample->status);
        CHECK_TEXT(whole.body, sample->body);
        CHECK_EQUAL(whole.needed_close, sample->needs_close);
    }
}

static void the_head_is_passed_on_without_interim_replies(void) {
    static const char reply[] =
        "HTTP/1.1 103 Hints\r\nA: b\r\n\r\nHTTP/1.1 404 No\nC:  d \r\n\nbody";
    parse_whole(reply, strlen(reply));
    CHECK_EQUAL(whole.code, 404);
    CHECK_TEXT(whole.head, "HTTP/1.1 404 No\nC:  d \r\n\n");
}

static void a_nul_cannot_hide_part_of_a_header(void) {
    static const char reply[] = OK "Content-Length: 1\0 0\r\n\r\nx";
    parse_whole(reply, sizeof reply - 1);
    CHECK_EQUAL(whole.status, STATUS_MALFORMED);
}

static void count_body(enum response_part part, const char *bytes, size_t size, void *total) {
    (void)bytes;
    *(size_t *)total += part == RESPONSE_BODY ? size : 0;
}

/* Returns the status after `start` and up to 100,000 of `piece`. */
static enum status feed_endlessly(const char *start, const char *piece, size_t *body_size) {
    struct response response;
    response_init(&response, count_body, body_size);
    bool more = response_feed(&response, start, strlen(start));
    for (int i = 0; more && i < 100000; i++)
        more = response_feed(&response, piece, strlen(piece));
    response_free(&response);
    return response.failure.status;
}

static void only_a_body_may_go_on_for_ever(void) {
    size_t size = 0;
    CHECK_EQUAL(feed_endlessly("", "HTTP/1.1 100 Go\r\n\r\n", &size), STATUS_MALFORMED);
    CHECK_EQUAL(feed_endlessly(CHUNKED "1;", "extension", &size), STATUS_MALFORMED);
    CHECK_EQUAL(feed_endlessly(CHUNKED "0\r\n", "A: b\r\n", &size), STATUS_MALFORMED);
    CHECK_EQUAL(feed_endlessly(CHUNKED, "1\r\nx\r\n", &size), STATUS_OK);
    CHECK_EQUAL(size, 100000);
}

static void any_two_cuts_change_nothing(void) {
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        expect_case("%s", sample->reply);
        size_t size = strlen(sample->reply);
        parse_whole(sample->reply, size);
        check_split(sample->reply, size, (size_t[]){1}, 1);
        for (size_t first = 0; first < size; first++) {
            for (size_t second = 1; first + second <= size; second++)
                check_split(sample->reply, size, (size_t[]){first, second, size}, 3);
        }
    }
}

/* Each bit of `cuts` says whether to cut after one byte of the chunks. */
static void no_way_of_cutting_chunks_changes_anything(void) {
    static const char reply[] = CHUNKED "2\r\nhi\r\n0\r\nA:\r\n\r\n";
    size_t head = strlen(CHUNKED), tail = strlen(reply) - head;
    parse_whole(reply, head + tail);
    CHECK_TEXT(whole.body, "hi");
    for (unsigned cuts = 0; cuts < 1U << tail; cuts++) {
        size_t sizes[sizeof reply] = {head}, count = 1;
        for (size_t i = 0; i < tail; i++) {
            count += cuts >> i & 1;
            sizes[count - 1]++;
        }
        check_split(reply, head + tail, sizes, count);
    }
}

static void nor_for_replies_that_are_spoilt_at_random(void) {
    static const char spoilers[] = "\r\n\0 \t:;,0129afxH-";
    for (unsigned seed = first_seed(); seed < first_seed() + 3000; seed++) {
        random_seed(seed);
        char reply[256];
        size_t size = (size_t)(stpcpy(reply, samples[random_below(10)].reply) - reply);
        for (unsigned i = random_below(3); i < 3; i++)
            reply[random_below((unsigned)size)] = spoilers[random_below(sizeof spoilers)];
        parse_whole(reply, size);
        check_split(reply, size, (size_t[]){1}, 1);
        check_split(reply, size, (size_t[]){1 + random_below(30), random_below(4), 2}, 3);
    }
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(each_sample_has_its_meaning),
                     TEST(the_head_is_passed_on_without_interim_replies),
                     TEST(a_nul_cannot_hide_part_of_a_header), TEST(only_a_body_may_go_on_for_ever),
                     TEST(any_two_cuts_change_nothing),
                     TEST(no_way_of_cutting_chunks_changes_anything),
                     TEST(nor_for_replies_that_are_spoilt_at_random));
}
