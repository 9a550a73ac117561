/* Exercise 5.1, another way. The reload marks every descriptor that the process could have, and
 * the log has no buffer. */
#include "service.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

int service_open(struct service *service, const char *log_path) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    service->client = -1;
    service->log = fopen(log_path, "a");
    service->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (!service->log || service->listener < 0 || pipe(service->wake) < 0 ||
        bind(service->listener, (struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    setvbuf(service->log, NULL, _IONBF, 0);
    return listen(service->listener, SOMAXCONN);
}

int service_accept(struct service *service) {
    service->client = accept(service->listener, NULL, NULL);
    return service->client < 0 ? -1 : 0;
}

int service_reload(struct service *service, char **argv) {
    fprintf(service->log, "reloading\n");
    for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd > STDERR_FILENO; fd--)
        fcntl((int)fd, F_SETFD, FD_CLOEXEC);
    return execv(argv[0], argv);
}
