/* The conformance suite, first half: which handlers are called, with what. Every back end must give
 * the same answers. selector_waits.c has the other half. */
#include "selector.h"
#include "clock.h"
#include "unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ = SELECTOR_READ, WRITE = SELECTOR_WRITE };

static struct selector *selector;
static int a[2], b[2];

static void set_up(void) {
    CHECK((selector = selector_new()) != NULL);
    open_pair(a);
    open_pair(b);
}

static void tear_down(void) {
    selector_free(selector);
    close_pair(a);
    close_pair(b);
}

static void turn(int64_t timeout) {
    CHECK(selector_select(selector, timeout) >= 0);
    selector_dispatch(selector);
    note("|");
}

/* ERROR is only a hint, so it is not noted. */
static void tell(int fd, unsigned events, void *name) {
    (void)fd;
    note("%s:%s%s", (const char *)name, events & READ ? "r" : "", events & WRITE ? "w" : "");
}

static void watch(int fd, unsigned events, selector_handler *handler, const char *name) {
    CHECK_EQUAL(selector_register(selector, fd, events, handler, TEXT(name)), 0);
}

static bool is_on(const char *backend) {
    return strcmp(selector_backend_name(selector), backend) == 0;
}

static void the_back_end_is_the_one_asked_for(void) {
    const char *asked = getenv("IOLOOP_BACKEND");
    CHECK(asked && *asked ? is_on(asked) : is_on("epoll") || is_on("kqueue"));
}

static void readiness_is_level_triggered(void) {
    watch(a[0], READ, tell, "a");
    turn(0);
    send_byte(a[1]);
    turn(0);
    turn(0);
    CHECK_EQUAL(read(a[0], &(char){0}, 1), 1);
    turn(0);
    CHECK_TEXT(notes(), "| a:r | a:r | |");
}

static void a_handler_gets_what_it_asks_for_in_one_call(void) {
    send_byte(a[1]);
    watch(a[0], 0, tell, "a");
    static const unsigned wanted[] = {0, WRITE, READ | WRITE, READ, 0, READ | SELECTOR_ERROR};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        CHECK_EQUAL(selector_modify(selector, a[0], wanted[i]), 0);
        turn(0);
    }
    CHECK_EQUAL(selector_set_handler(selector, a[0], tell, TEXT("new")), 0);
    turn(0);
    CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    turn(0);
    CHECK_TEXT(notes(), "| a:w | a:rw | a:r | | a:r | new:r | |");
}

static void mistakes_are_refused_and_change_nothing(void) {
    watch(a[0], WRITE, tell, "first");
    CHECK_FAILS(selector_register(selector, a[0], READ, tell, TEXT("second")), EEXIST);
    CHECK_FAILS(selector_register(selector, b[0], READ, NULL, NULL), EINVAL);
    CHECK_FAILS(selector_register(selector, b[0], 8, tell, NULL), EINVAL);
    CHECK_FAILS(selector_register(selector, 200, READ, tell, NULL), EBADF);
    CHECK_FAILS(selector_modify(selector, a[0], 8), EINVAL);
    CHECK_FAILS(selector_set_handler(selector, a[0], NULL, NULL), EINVAL);
    const int unknown[] = {-1, 0, b[0], 1000000};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        CHECK_FAILS(selector_modify(selector, unknown[i], READ), ENOENT);
        CHECK_FAILS(selector_set_handler(selector, unknown[i], tell, NULL), ENOENT);
        CHECK_FAILS(selector_unregister(selector, unknown[i]), ENOENT);
    }
    turn(0);
    CHECK_TEXT(notes(), "first:w |");
}

static void files_on_disk_are_refused(void) {
    FILE *file = tmpfile();
    int folder = open("/", O_RDONLY);
    CHECK(file && folder >= 0);
    CHECK_FAILS(selector_register(selector, fileno(file), READ, tell, NULL), EPERM);
    CHECK_FAILS(selector_register(selector, folder, READ, tell, NULL), EPERM);
    fclose(file);
    close(folder);
}

/* ---- Changes in the middle of a batch. Either of a and b may be called first. ---- */

static int *other_pair(int fd) {
    return fd == a[0] ? b : a;
}

static void replace_the_other(int fd, unsigned events, void *name) {
    tell(fd, events, name);
    int *pair = other_pair(fd), number = pair[0];
    CHECK_EQUAL(selector_unregister(selector, pair[0]), 0);
    close_pair(pair);
    open_pair(pair);
    CHECK_EQUAL(pair[0], number);
    watch(pair[0], READ, tell, "newcomer");
}

static void mute_the_other(int fd, unsigned events, void *name) {
    tell(fd, events, name);
    CHECK_EQUAL(selector_modify(selector, other_pair(fd)[0], 0), 0);
}

static void check_only_one_runs(selector_handler *handler) {
    send_byte(a[1]);
    send_byte(b[1]);
    watch(a[0], READ, handler, "one");
    watch(b[0], READ, handler, "one");
    turn(0);
    CHECK_TEXT(notes(), "one:r |");
}

static void a_reused_number_gets_no_stale_event(void) {
    check_only_one_runs(replace_the_other);
}

static void an_event_that_is_no_longer_wanted_is_dropped(void) {
    check_only_one_runs(mute_the_other);
}

static void a_batch_that_was_not_dispatched_is_forgotten(void) {
    send_byte(a[1]);
    watch(a[0], READ | WRITE, tell, "a");
    CHECK_EQUAL(selector_select(selector, 0), 1);
    CHECK_EQUAL(read(a[0], &(char){0}, 1), 1);
    turn(0);
    CHECK_TEXT(notes(), "a:w |");
}

/* ---- A descriptor that is closed while it is registered ---- */

/* As libpq does when it tries another address. */
static void reopen_a_as_b(void) {
    CHECK_EQUAL(dup2(b[0], a[0]), a[0]);
}

static void a_reopened_descriptor_is_watched_after_a_modify(void) {
    static const unsigned before[] = {READ, WRITE, READ | WRITE};
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        close_pair(a);
        open_pair(a);
        watch(a[0], before[i], tell, "a");
        reopen_a_as_b();
        send_byte(b[1]);
        CHECK_EQUAL(selector_modify(selector, a[0], READ), 0);
        turn(0);
        CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    }
    CHECK_TEXT(notes(), "a:r | a:r | a:r |");
}

static void a_duplicate_of_the_old_one_sends_no_events(void) {
    int duplicate = dup(a[0]);
    watch(a[0], READ, tell, "a");
    send_byte(a[1]);
    reopen_a_as_b();
    CHECK_EQUAL(selector_modify(selector, a[0], READ), 0);
    turn(0);
    send_byte(b[1]);
    turn(0);
    CHECK_TEXT(notes(), "| a:r |");
    close(duplicate);
}

/* If it did, a loop would spin. */
static void nor_does_it_end_every_wait(void) {
    int duplicate = dup(a[0]);
    watch(a[0], WRITE, tell, "a");
    close(a[0]);
    CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    turn(0);
    int64_t began = ioloop_clock();
    turn(5 * MILLISECOND);
    CHECK(ioloop_clock() - began >= 5 * MILLISECOND);
    CHECK_TEXT(notes(), "| |");
    a[0] = duplicate;
}

static void the_old_one_may_come_back_under_its_number(void) {
    int duplicate = dup(a[0]);
    watch(a[0], WRITE, tell, "old");
    close(a[0]);
    CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    CHECK_EQUAL(dup2(duplicate, a[0]), a[0]);
    watch(a[0], WRITE, tell, "new");
    turn(0);
    CHECK_TEXT(notes(), "new:w |");
    close(duplicate);
}

/* ---- Hang-ups and errors ---- */

static void read_one(int fd, unsigned events, void *name) {
    tell(fd, events, name);
    note("%d", (int)read(fd, &(char){0}, 1));
}

/* At a pipe's end, Linux reports a hang-up and no readability. */
static void data_comes_before_the_end(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    watch(ends[0], READ, read_one, "pipe");
    send_byte(ends[1]);
    close(ends[1]);
    turn(SECOND);
    turn(SECOND);
    CHECK_TEXT(notes(), "pipe:r 1 | pipe:r 0 |");
    selector_unregister(selector, ends[0]);
    close(ends[0]);
}

static void a_writer_hears_that_the_reader_has_gone(void) {
    int ends[2];
    static const char block[4096];
    CHECK(pipe(ends) == 0 && selector_prepare_fd(ends[1]) == 0);
    while (write(ends[1], block, sizeof block) > 0)
        continue;
    watch(ends[1], WRITE, tell, "pipe");
    turn(0);
    close(ends[0]);
    turn(SECOND);
    CHECK_TEXT(notes(), "| pipe:w |");

    CHECK_EQUAL(selector_modify(selector, ends[1], 0), 0); /* and then it must not end each wait */
    CHECK_EQUAL(selector_select(selector, 0), 0);
    selector_unregister(selector, ends[1]);
    close(ends[1]);
}

static void a_reset_connection_is_ready(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(listener >= 0 && fd >= 0 && selector_prepare_fd(fd) == 0);
    CHECK(bind(listener, any, sizeof address) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, any, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(fd, any, sizeof address) == 0 || errno == EINPROGRESS);
    close(listener); /* with the connection in its queue, which resets it */
    watch(fd, WRITE, tell, "socket");
    turn(10 * SECOND);
    CHECK_EQUAL(selector_modify(selector, fd, READ), 0);
    turn(10 * SECOND);
    CHECK_TEXT(notes(), "socket:w | socket:r |");
    selector_unregister(selector, fd);
    close(fd);
}

/* ---- Many descriptors ---- */

static void count_call(int fd, unsigned events, void *calls) {
    (void)fd, (void)events;
    ++*(int *)calls;
}

/* There are more than fit in an fd_set, or in one batch from epoll or kqueue. All stay ready. */
static void none_of_a_crowd_is_starved(void) {
    enum { CROWD = FD_SETSIZE + 200 };
    static int fds[CROWD], calls[CROWD];
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (limit.rlim_cur < 2 * (rlim_t)CROWD &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){2 * (rlim_t)CROWD, limit.rlim_max}) < 0) {
        skip_test("a crowd needs a higher ulimit -n");
        return;
    }
    for (int i = 0; i < CROWD; i++) {
        CHECK((fds[i] = dup(a[0])) >= 0);
        if (is_on("select") && fds[i] >= FD_SETSIZE)
            CHECK_FAILS(selector_register(selector, fds[i], WRITE, count_call, &calls[i]), EMFILE);
        else
            CHECK_EQUAL(selector_register(selector, fds[i], WRITE, count_call, &calls[i]), 0);
    }
    for (int i = 0; i < 4; i++) /* a batch may be as small as 512 */
        turn(0);
    for (int i = 0; i < CROWD; i++) {
        bool was_registered = selector_unregister(selector, fds[i]) == 0;
        CHECK_EQUAL(calls[i] > 0, was_registered);
        close(fds[i]);
    }
    CHECK_EQUAL(selector_select(selector, 0), 0);
}

int main(int argc, char **argv) {
    return RUN_TESTS(
        argc, argv, set_up, tear_down, TEST(the_back_end_is_the_one_asked_for),
        TEST(readiness_is_level_triggered), TEST(a_handler_gets_what_it_asks_for_in_one_call),
        TEST(mistakes_are_refused_and_change_nothing), TEST(files_on_disk_are_refused),
        TEST(a_reused_number_gets_no_stale_event),
        TEST(an_event_that_is_no_longer_wanted_is_dropped),
        TEST(a_batch_that_was_not_dispatched_is_forgotten),
        TEST(a_reopened_descriptor_is_watched_after_a_modify),
        TEST(a_duplicate_of_the_old_one_sends_no_events), TEST(nor_does_it_end_every_wait),
        TEST(the_old_one_may_come_back_under_its_number), TEST(data_comes_before_the_end),
        TEST(a_writer_hears_that_the_reader_has_gone), TEST(a_reset_connection_is_ready),
        TEST(none_of_a_crowd_is_starved));
}
