/* The results are taken from each call's manual, in Linux or POSIX. Some calls are absent because
 * nothing in their manuals can happen to them here: timerfd_settime, sigaction, fcntl on flags. */
#include "catalogue.h"

#include "protocol.h"

#include <errno.h>

const struct fault catalogue[] = {
    {"allocate", ENOMEM, HARMFUL}, /* malloc and its kin, and getaddrinfo's list */

    {"getaddrinfo", EMFILE, SHORTAGE},
    {"getaddrinfo", EAGAIN, HARMFUL}, /* stands for EAI_AGAIN */
    {"pthread_create", EAGAIN, SHORTAGE},

    {"socket", EMFILE, SHORTAGE},
    {"socket", ENFILE, SHORTAGE},
    {"socket", ENOMEM, HARMFUL},
    {"setsockopt", ENOMEM, HARMFUL},
    {"getsockopt", ENOBUFS, HARMFUL},
    {"connect", EINTR, HARMLESS},
    {"connect", EADDRNOTAVAIL, HARMFUL},
    {"send", EINTR, HARMLESS},
    {"send", EAGAIN, HARMLESS},
    {"send", SHORT_COUNT, HARMLESS},
    {"send", EPIPE, HARMFUL},
    {"recv", EINTR, HARMLESS},
    {"recv", EAGAIN, HARMLESS},
    {"recv", SHORT_COUNT, HARMLESS},
    {"recv", ECONNRESET, HARMFUL},
    {"recv", ENOMEM, HARMFUL},

    {"epoll_create1", EMFILE, HARMFUL},
    {"timerfd_create", EMFILE, HARMFUL},
    {"epoll_ctl", ENOMEM, HARMFUL},
    {"epoll_ctl", ENOSPC, HARMFUL},
    {"epoll_wait", EINTR, HARMLESS},
    {"poll", EINTR, HARMLESS},
    {"poll", ENOMEM, HARMFUL},
    {"select", EINTR, HARMLESS},
    {"select", ENOMEM, HARMFUL},

    /* The waker. Its pipe is never full here, and is read only when it holds a byte: no EAGAIN. */
    {"pipe", EMFILE, HARMFUL},
    {"read", EINTR, HARMLESS},
    {"write", EINTR, HARMLESS},

    {"fopen", EMFILE, HARMFUL},
    {"mkstemp", EMFILE, HARMFUL},
    {"pwrite", EINTR, HARMLESS},
    {"pwrite", SHORT_COUNT, HARMLESS},
    {"pwrite", ENOSPC, HARMFUL},
    {"pread", EINTR, HARMLESS},
    {"pread", SHORT_COUNT, HARMLESS},
    {"pread", EIO, HARMFUL},
    {"output", EINTR, HARMLESS},
    {"output", EAGAIN, HARMLESS},
    {"output", SHORT_COUNT, HARMLESS},
    {"output", ENOSPC, HARMFUL},
    {"fstat", ENOMEM, HARMFUL},

    /* The reloader. Once it has started, it must outlast any fault and reload in the end. */
    {"stat", ENOMEM, HARMFUL},
    {"getcwd", ENOMEM, HARMFUL},
    {"setenv", ENOMEM, HARMFUL},
    {"access", ENOMEM, HARMLESS},
    {"open", EMFILE, HARMLESS},
    {"chdir", ENOMEM, HARMLESS},
    {"execv", ENOMEM, HARMLESS},
    {"execv", ETXTBSY, HARMLESS},
    {0},
};
