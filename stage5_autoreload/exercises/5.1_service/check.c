/* The service really calls execv, and the check carries on in the new program. */
#include "part.h"
#include "service.h"

#include <fcntl.h>
#include <unistd.h>

#define LOG "service.log"

static struct service service;

/* Returns the client's end, if there is to be one. */
static int begin(bool with_client) {
    must(service_open(&service, LOG) == 0, "service_open");
    int fd = with_client ? net_connect(net_port(service.listener)) : -1;
    must(!with_client || (fd >= 0 && service_accept(&service) == 0), "service_accept");
    return fd;
}

static void reload_into(const char *part) {
    service_reload(&service, arguments_for(part));
    must(false, "service_reload");
}

static void failed_exec(void) {
    const char *cause = "it was closed before execv, and execv failed";
    int client = begin(true);
    expect_number("service_reload", service_reload(&service, (char *[]){format("/absent"), NULL}),
                  -1, NULL);
    const int fds[] = {service.wake[0], service.wake[1], service.listener, service.client};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        expect_true(fcntl(fds[i], F_GETFD) >= 0, "every descriptor to be open still", cause);
    expect_true(net_send_text(service.client, "hi") && net_readable(client, scaled(5)),
                "the client to be connected still", cause);
    fputs("carrying on\n", service.log);
    fclose(service.log);
    expect_text("the log", file_text(LOG), "reloading\ncarrying on\n", cause);
}

static void opened(void) {
    begin(false);
    reload_into("after-opened");
}

static void after_opened(void) {
    expect_number("the descriptors that the new program has", count_open_descriptors(), 3,
                  "a descriptor survives execv unless it is marked close-on-exec");
}

static void accepted(void) {
    begin(true);
    reload_into("after-accepted");
}

static void after_accepted(void) {
    expect_number("the descriptors that the new program has", count_open_descriptors(), 3,
                  "an accepted socket does not get the mark from its listener");
}

static void logged(void) {
    begin(false);
    fputs("serving\n", service.log);
    reload_into("after-logged");
}

static void after_logged(void) {
    expect_text("the log", file_text(LOG), "serving\nreloading\n", "stdio's buffer is memory");
}

#define CAUSE "the log is used after fclose"

const struct part parts[] = {
    {"failed-exec", failed_exec, 0, "everything still works after execv fails", CAUSE},
    {"opened", opened, 4, "the log, the pipe and the listener do not survive", CAUSE},
    {"accepted", accepted, 3, "nor does a client's socket", CAUSE},
    {"logged", logged, 3, "the log has every line", CAUSE},
    {"after-opened", after_opened, 0, NULL, NULL},
    {"after-accepted", after_accepted, 0, NULL, NULL},
    {"after-logged", after_logged, 0, NULL, NULL},
    {0},
};
