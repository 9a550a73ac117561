/* One thread answers each connection in turn. */
#include "in_order.h"

#include "kit.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REQUESTS_MAX = 100 };

static int listener;
static const char *host, *requests[REQUESTS_MAX];
static struct args answers;
static atomic_size_t served;

static void *serve(void *arg) {
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        size_t number = served;
        expect_true(number < REQUESTS_MAX, "fewer than 100 requests", "nothing limits the tries");
        struct buffer request = {0};
        net_receive_until(fd, &request, "\r\n\r\n");
        requests[number] = format("%s", buffer_text(&request));
        buffer_free(&request);
        const char *reply = answers.items[number < answers.count ? number : answers.count - 1];
        served++;
        net_send_text(fd, replaced(reply, "HOST", host));
    }
    return arg;
}

const char *serve_in_order(const char *const *replies) {
    args_add_all(&answers, replies);
    must((listener = net_listen(AF_INET)) >= 0, "listen");
    host = format("127.0.0.1:%d", net_port(listener));
    pthread_t thread;
    errno = pthread_create(&thread, NULL, serve, NULL);
    must(errno == 0 && pthread_detach(thread) == 0, "pthread_create");
    return host;
}

size_t requests_served(void) {
    return served;
}

const char *request_served(size_t index) {
    return index < served ? requests[index] : "";
}
