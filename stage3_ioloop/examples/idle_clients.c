/* Measures what idle clients cost an echo server. It starts the server, connects the idle clients,
 * has one more client send a byte again and again, and prints the CPU time that the server used. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ECHOES = 2000, MAX_CLIENTS = 10000, SPARE_FDS = 24 };

static pid_t server;

static void end_server(void) {
    if (server > 0 && kill(server, SIGTERM) == 0)
        waitpid(server, NULL, 0);
    server = 0;
}

/* Returns the port that the server prints. */
static uint16_t start_server(char **command) {
    int ends[2];
    if (pipe(ends) < 0 || (server = fork()) < 0)
        err(1, "cannot start the server");
    if (server == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        execvp(command[0], command);
        err(1, "%s", command[0]);
    }
    atexit(end_server);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    unsigned short port;
    if (!output || fscanf(output, "listening on 127.0.0.1:%hu", &port) != 1)
        errx(1, "the server did not print \"listening on 127.0.0.1:PORT\"");
    return port;
}

static void echo(int fd) {
    char byte = 'x';
    if (send(fd, &byte, 1, MSG_NOSIGNAL) != 1 || recv(fd, &byte, 1, 0) != 1)
        errx(1, "the server has closed a connection");
}

/* The echo makes sure that the server has accepted the client. */
static int connect_to(uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        err(1, "cannot connect");
    echo(fd);
    return fd;
}

/* The server inherits the limit. */
static void allow_descriptors(rlim_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < count) {
        limit.rlim_cur = count;
        if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
            err(1, "cannot raise the limit on descriptors to %ld", (long)count);
    }
}

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv) {
    char *end = NULL;
    long count = argc > 2 ? strtol(argv[1], &end, 10) : -1;
    if (count < 0 || count > MAX_CLIENTS || end == argv[1] || *end != '\0')
        errx(2, "usage: COUNT SERVER [ARGUMENT]...\nCOUNT is from 0 to %d.", MAX_CLIENTS);
    allow_descriptors((rlim_t)count + SPARE_FDS);
    uint16_t port = start_server(argv + 2);
    for (long i = 0; i < count; i++)
        connect_to(port);
    int busy = connect_to(port);
    for (int i = 0; i < ECHOES; i++)
        echo(busy);
    end_server();
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%ld idle clients, %d echoes: the server used %.2f seconds of CPU\n", count, ECHOES,
           seconds(usage.ru_utime) + seconds(usage.ru_stime));
    return 0;
}
