/* A stand-in for getaddrinfo, to be loaded ahead of libc. It never asks a name server. lookups.h
 * lists the names that it knows and the variables that steer it. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__ /* there, a replacement has a name of its own, and is listed at the end */
#define REPLACEMENT(name) fake_##name
int fake_getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);
void fake_freeaddrinfo(struct addrinfo *);
#else
#define REPLACEMENT(name) name
#endif

enum { HTTP_PORT = 80, SLOW_MILLISECONDS = 1000 };

struct answer {
    struct addrinfo info;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Adds a line to the log. Like libc reading /etc/hosts, it needs a descriptor for a moment. */
static bool note(const char *event, const char *name) {
    const char *path = getenv("LOOKUP_LOG");
    int fd = open(path ? path : "/dev/null", O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return false;
    char line[512];
    int size = snprintf(line, sizeof line, "%s %.255s %f\n", event, name, now());
    bool written = write(fd, line, (size_t)size) == size;
    close(fd);
    return written;
}

__attribute__((constructor)) static void announce(void) {
    note("loaded", "-");
}

/* Puts a numeric address at the front of the list. */
static int prepend(struct addrinfo **list, const char *text, long port) {
    struct answer *answer = calloc(1, sizeof *answer);
    if (!answer)
        return EAI_MEMORY;
    struct addrinfo *info = &answer->info;
    if (inet_pton(AF_INET, text, &answer->address.v4.sin_addr) == 1) {
        *info = (struct addrinfo){.ai_family = AF_INET, .ai_addrlen = sizeof answer->address.v4};
        answer->address.v4.sin_port = htons((uint16_t)port);
    } else if (inet_pton(AF_INET6, text, &answer->address.v6.sin6_addr) == 1) {
        *info = (struct addrinfo){.ai_family = AF_INET6, .ai_addrlen = sizeof answer->address.v6};
        answer->address.v6.sin6_port = htons((uint16_t)port);
    } else {
        free(answer);
        return EAI_NONAME;
    }
    answer->address.any.sa_family = (sa_family_t)info->ai_family;
    info->ai_socktype = SOCK_STREAM;
    info->ai_addr = &answer->address.any;
    info->ai_next = *list;
    *list = info;
    return 0;
}

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* The 300 of "slow-300.test", or `otherwise`. */
static long number_in(const char *name, long otherwise) {
    const char *dash = strchr(name, '-');
    return dash && dash[1] >= '0' && dash[1] <= '9' ? strtol(dash + 1, NULL, 10) : otherwise;
}

/* A signal does not cut a real lookup short, so it does not cut these short. */
static void take_time(const char *name) {
    long milliseconds = starts_with(name, "slow") ? number_in(name, SLOW_MILLISECONDS) : 0;
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000 * 1000};
    while (milliseconds > 0 && nanosleep(&left, &left) < 0)
        continue;
    const char *gate = getenv("LOOKUP_GATE");
    while (starts_with(name, "held") && (!gate || access(gate, F_OK) < 0))
        poll(NULL, 0, 5);
}

static bool is_known(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? strcmp(dot, ".test") == 0 && !starts_with(name, "missing")
               : strcmp(name, "localhost") == 0;
}

void REPLACEMENT(freeaddrinfo)(struct addrinfo *ai) {
    for (struct addrinfo *next; ai; ai = next) {
        next = ai->ai_next;
        free(ai);
    }
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each libc has its own */
int REPLACEMENT(getaddrinfo)(const char *name, const char *service, const struct addrinfo *hints,
                             struct addrinfo **list) {
    long port = service ? strtol(service, NULL, 10) : 0;
    *list = NULL;
    int code = prepend(list, name ? name : "127.0.0.1", port);
    if (code != EAI_NONAME || !name || (hints && (hints->ai_flags & AI_NUMERICHOST)))
        return code;

    if (!note("asked", name))
        return EAI_NONAME; /* with errno EMFILE: just what glibc says */
    take_time(name);
    note("answered", name);
    errno = 0;
    if (!is_known(name) || (starts_with(name, "chdir") && chdir("/") < 0))
        return EAI_NONAME;

    const char *web_port = getenv("LOOKUP_PORT");
    code = prepend(list, "127.0.0.1",
                   port == HTTP_PORT && web_port ? strtol(web_port, NULL, 10) : port);
    if (code == 0 && starts_with(name, "first") &&
        (code = prepend(list, "127.0.0.1", number_in(name, port))) != 0)
        REPLACEMENT(freeaddrinfo)(*list);
    return code;
}

#ifdef __APPLE__
typedef void function(void);
__attribute__((used, section("__DATA,__interpose"))) static function *const replaced[][2] = {
    {(function *)fake_getaddrinfo, (function *)getaddrinfo},
    {(function *)fake_freeaddrinfo, (function *)freeaddrinfo},
};
#endif
