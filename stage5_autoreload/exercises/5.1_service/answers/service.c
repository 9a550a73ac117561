/* `execv` keeps what the kernel holds and drops what the program holds. Here we wanted the
 * opposite. The descriptors stay open with nobody knowing their numbers, so a client's
 * connection is never closed. The log's buffer is dropped, with the text in it.
 *
 * Mark each descriptor where it is made, since only that code knows of it. In a program with
 * threads, ask for the mark in the same call where the system allows (`O_CLOEXEC`,
 * `SOCK_CLOEXEC`), or another thread's `fork` can come in between. */
#include "service.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static int close_on_exec(int fd) {
    return fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ? -1 : 0;
}

int service_open(struct service *service, const char *log_path) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    service->client = -1;
    service->log = fopen(log_path, "a");
    service->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (!service->log || service->listener < 0 || pipe(service->wake) < 0 ||
        bind(service->listener, (struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    if (close_on_exec(fileno(service->log)) < 0 || close_on_exec(service->listener) < 0 ||
        close_on_exec(service->wake[0]) < 0 || close_on_exec(service->wake[1]) < 0)
        return -1;
    return listen(service->listener, SOMAXCONN);
}

int service_accept(struct service *service) {
    service->client = accept(service->listener, NULL, NULL);
    return service->client < 0 ? -1 : close_on_exec(service->client);
}

int service_reload(struct service *service, char **argv) {
    fprintf(service->log, "reloading\n");
    fflush(service->log);
    return execv(argv[0], argv);
}
