/* The service really calls execv, and the check carries on in the new program. */
#include "service.h"

#include "check_system.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define LOG "service.log"

enum { CLIENTS = 70, HIGH_FD = 1100, FD_LIMIT = 1400 };

static struct service service;
static bool has_room; /* for FD_LIMIT descriptors */

/* The limit is the same everywhere, since an answer may go through every number below it. */
static void begin(void) {
    struct rlimit limit;
    must(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
    limit.rlim_cur = FD_LIMIT;
    has_room = setrlimit(RLIMIT_NOFILE, &limit) == 0;
    file_write(LOG, "earlier\n", 8);
    expect_number("service_open", service_open(&service, LOG), 0, NULL);
    expect_number("service.client at first", service.client, -1, NULL);
    struct sockaddr_in address = {0};
    getsockname(service.listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    expect_that(address.sin_addr.s_addr == htonl(INADDR_LOOPBACK), "a listener on 127.0.0.1",
                "one on another address", "bind it to INADDR_LOOPBACK");
}

/* Returns the client's end. */
static int add_client(void) {
    int fd = net_connect(net_port(service.listener));
    must(fd >= 0 && net_readable(service.listener, scaled(5)), "connect to the service");
    expect_number("service_accept", service_accept(&service), 0, NULL);
    return fd;
}

static void reload_into(const char *part) {
    must(setenv("CHECK_PID", format("%ld", (long)getpid()), true) == 0, "setenv");
    service_reload(&service, arguments_for(part));
    expect_failed("service_reload to start the new program", strerror(errno),
                  "it returns before execv, or gives execv other arguments");
}

static void expect_reload_to_fail(const char *program, int error) {
    char *call = format("service_reload of %s", program), *argv[] = {format("%s", program), NULL};
    errno = 0;
    expect_errno(call, service_reload(&service, argv) == -1, error,
                 "return what execv does, and let no call after it change errno");
}

/* `cause` is the likely one, if the new program has a descriptor too many. */
static void reload_and_count(const char *cause) {
    must(setenv("CHECK_CAUSE", cause, true) == 0, "setenv");
    reload_into("count-inherited");
}

static void count_inherited(void) {
    expect_text("the new program's PID", format("%ld", (long)getpid()), getenv("CHECK_PID"),
                "it was started in a child process");
    int others = 0;
    for (int fd = 0; fd < FD_LIMIT; fd++) {
        bool is_open = fcntl(fd, F_GETFD) >= 0;
        expect_that(is_open || fd > STDERR_FILENO, "standard input, output and error to be open",
                    "one of them closed", "they were marked close-on-exec too");
        others += is_open && fd > STDERR_FILENO;
    }
    expect_number("the other descriptors that the new program has", others, 0,
                  getenv("CHECK_CAUSE"));
}

static void failed_exec(void) {
    const char *cause = "it was closed before execv, and execv failed";
    begin();
    int first = add_client(), first_served = service.client, second = add_client();
    expect_that(fcntl(first_served, F_GETFD) >= 0, "an earlier client to stay connected",
                "a closed descriptor", "service_accept closes it");
    expect_reload_to_fail("/absent", ENOENT);
    expect_reload_to_fail(LOG, EACCES);

    expect_that(net_send_text(first_served, "hi") && net_readable(first, scaled(5)) &&
                    net_send_text(service.client, "hi") && net_readable(second, scaled(5)),
                "both clients to be connected still", "one that gets nothing", cause);
    expect_that(fcntl(service.wake[0], F_GETFD) >= 0 && write(service.wake[1], "", 1) == 1,
                "the pipe to work still", "a closed pipe", cause);
    expect_that(fcntl(service.listener, F_GETFD) >= 0, "the listener to be open still",
                "a closed descriptor", cause);
    add_client();
    expect_that(service.log && fputs("carrying on\n", service.log) >= 0 && fflush(service.log) == 0,
                "the log to be open still", "a write that failed", cause);
    expect_text("the log", file_text(LOG), "earlier\nreloading\nreloading\ncarrying on\n",
                "open it to append, and write one line at each reload");
}

/* The limit on descriptors is lowered for the call, so that only `spare` more can be opened. */
static void expect_open_to_fail(const char *log_path, int spare, const char *cause) {
    int limit = 0;
    while (spare > 0)
        spare -= fcntl(limit++, F_GETFD) < 0;
    static struct service other;
    other = (struct service){0};
    rlim_t usual = set_soft_limit(RLIMIT_NOFILE, (rlim_t)limit);
    errno = 0;
    int result = service_open(&other, log_path), seen = errno;
    set_soft_limit(RLIMIT_NOFILE, usual);
    expect_number("service_open", result, -1, cause);
    expect_that(seen != 0, "errno to be set", "an errno of 0", "a later line has cleared it");
}

static void failures(void) {
    begin();
    expect_case("a second service is opened");
    static struct service second;
    expect_number("service_open", service_open(&second, LOG), 0, "port 0 asks for a free port");

    expect_case("accept fails, as the listener is not a socket");
    int other = open(LOG, O_RDONLY);
    must(other >= 0 && dup2(other, service.listener) >= 0 && close(other) == 0, "dup2");
    expect_errno("service_accept", service_accept(&service) == -1, ENOTSOCK,
                 "test what accept returns, and let no call after it change errno");

    expect_case("the log's folder is missing");
    expect_open_to_fail("absent/" LOG, 10, "look at whether the log was opened");
    for (int spare = 1; spare <= 3; spare++) {
        expect_case("only %d more descriptors can be opened", spare);
        expect_open_to_fail(LOG, spare, "look at what socket and pipe return");
    }
    for (const char *const *call = ARGS("bind", "listen"); *call; call++) {
        expect_case("%s fails", *call);
        fault_inject(*call, FAULT_EVERY_CALL, EADDRINUSE);
        expect_open_to_fail(LOG, 10, "look at what that call returns");
    }
}

static void opened(void) {
    begin();
    reload_and_count("a descriptor survives execv unless it is marked close-on-exec, with F_SETFD");
}

static void accepted(void) {
    begin();
    add_client();
    expect_reload_to_fail("/absent", ENOENT);
    add_client();
    add_client();
    reload_and_count("mark each socket as it is accepted: it does not get the mark "
                     "from its listener, and the struct holds only the latest");
}

/* Where the system allows, the last clients get the high numbers that a busy server's would. Then
 * most lower numbers are closed, which leaves gaps, and the latest client gets a low number. */
static void crowded(void) {
    begin();
    int to_close[HIGH_FD + 1], count = 0;
    for (int i = 0; i < 2; i++) {
        to_close[count++] = add_client();
        to_close[count++] = service.client;
    }
    for (int i = 0; i < CLIENTS; i++)
        add_client();
    for (int fd = 0; has_room && fd >= 0 && fd < HIGH_FD;)
        fd = to_close[count++] = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    add_client();
    add_client();
    while (count > 0)
        close(to_close[--count]);
    add_client();
    reload_and_count(
        "only so many clients are marked, or only descriptors up to some number or the first gap");
}

static void logged(void) {
    begin();
    fputs("serving\n", service.log);
    expect_reload_to_fail("/absent", ENOENT);
    fputs("half a line, ", service.log);
    reload_into("after-logged");
}

static void after_logged(void) {
    expect_text("the log, after a reload that failed and one that worked,", file_text(LOG),
                "earlier\nserving\nreloading\nhalf a line, reloading\n",
                "execv throws away stdio's buffer, so flush it after the last line");
}

#define STUCK "it waits for a client that is not coming, or goes through billions of descriptors"
#define CLOSED "the log is used after fclose"

const struct part parts[] = {
    {"failed-exec", failed_exec, 0, "everything still works after execv fails", STUCK,
     .crash_cause = CLOSED},
    {"failures", failures, 0, "a failure to open or to accept is reported", STUCK,
     .crash_cause = "the log is used although it could not be opened"},
    {"opened", opened, 3, "the log, the pipe and the listener do not survive", STUCK},
    {"accepted", accepted, 3, "nor do the clients' sockets", STUCK, .crash_cause = CLOSED},
    {"crowded", crowded, 1, "nor do those of a crowd", STUCK},
    {"logged", logged, 3, "the log has every line", STUCK, .crash_cause = CLOSED},
    {"count-inherited", count_inherited},
    {"after-logged", after_logged},
    {0},
};
