/* The fetcher that everyone writes first: one send and one recv. It is wrong on purpose, and
 * chapter 1 shows how. */
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int naive_get(const struct addrinfo *address, const char *request) {
    int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (fd < 0)
        return -1;
    char reply[4096];
    ssize_t size = -1;
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0 &&
        send(fd, request, strlen(request), 0) >= 0)
        size = recv(fd, reply, sizeof reply, 0);
    if (size > 0)
        fwrite(reply, 1, (size_t)size, stdout);
    close(fd);
    return size < 0 ? -1 : 0;
}

int main(int argc, char **argv) {
    if (argc != 3 || strpbrk(argv[2], " \r\n")) {
        fputs("Usage: naive_get HOST /PATH\nPrint what one recv brings from port 80.\n", stderr);
        return 2;
    }
    struct addrinfo *addresses;
    int code =
        getaddrinfo(argv[1], "80", &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (code != 0) {
        fprintf(stderr, "naive_get: %s\n", gai_strerror(code));
        return 1;
    }
    char request[1024];
    snprintf(request, sizeof request, "GET %.500s HTTP/1.1\r\nHost: %.255s\r\n\r\n", argv[2],
             argv[1]);
    int result = naive_get(addresses, request);
    if (result < 0)
        perror("naive_get");
    freeaddrinfo(addresses);
    return result < 0;
}
