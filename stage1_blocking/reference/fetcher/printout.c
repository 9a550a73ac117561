/* Puts outcomes into words, and writes them and the bodies to the standard streams. */
#include "printout.h"

#include "clock.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <unistd.h>

static void clear(struct printout *printout) {
    printout->status = STATUS_OK;
    printout->out_size = printout->err_size = 0;
}

struct printout *printout_new(const struct options *options) {
    struct printout *printout = malloc(sizeof *printout);
    if (printout) {
        printout->options = options;
        clear(printout);
    }
    return printout;
}

bool printout_is_empty(const struct printout *printout) {
    return printout->out_size == 0 && printout->err_size == 0;
}

bool printout_is_full(const struct printout *printout) {
    return printout->out_size >= PRINTOUT_FULL || printout->err_size > 0;
}

/* ---- Filling ---- */

char *printout_end(struct printout *printout) {
    return printout->out + printout->out_size;
}

void printout_add(struct printout *printout, size_t index, const char *bytes, size_t size) {
    assert(size <= sizeof printout->out - printout->out_size);
    if (bytes != printout_end(printout))
        memmove(printout_end(printout), bytes, size);
    printout->out_size += size;
    printout->index = index;
}

void printout_add_text(struct printout *printout, size_t index, const char *text) {
    printout_add(printout, index, text, strlen(text));
}

void printout_add_summary(struct printout *printout, const struct outcome *outcome) {
    char code[16] = "ERR", numbers[64];
    if (outcome->failure.status == STATUS_OK)
        snprintf(code, sizeof code, "%d", outcome->code);
    snprintf(numbers, sizeof numbers, "%s\t%" PRIu64 "\t%" PRId64 "\t", code, outcome->body_size,
             outcome->elapsed / MILLISECOND);
    printout_add_text(printout, outcome->index, numbers);
    const char *url = printout->options->urls.items[outcome->index];
    printout_add_text(printout, outcome->index, url_show(url, printout->shown));
}

void printout_say(struct printout *printout, size_t index, const char *text, int error) {
    const struct options *options = printout->options;
    char *end = printout->err + printout->err_size;
    snprintf(end, sizeof printout->err - printout->err_size, "%s: %s: %s%s%s\n", options->program,
             url_show(options->urls.items[index], printout->shown), text, error ? ": " : "",
             error ? strerror(error) : "");
    printout->err_size += strlen(end);
}

void printout_report(struct printout *printout, const struct outcome *outcome) {
    if (printout->options->summary) {
        printout_add_summary(printout, outcome);
        printout_add_text(printout, outcome->index, "\n");
    }
    if (outcome->failure.status != STATUS_OK) {
        printout_say(printout, outcome->index, outcome->failure.cause, outcome->failure.error);
        printout->status = outcome->failure.status;
    }
}

/* ---- Writing ---- */

void printout_write(struct printout *printout, struct run_result *result) {
    int64_t began = transfer_clock();
    if (result->output_failed) {
        clear(printout);
    } else if (stream_write(STDOUT_FILENO, printout->out, printout->out_size) < 0) {
        clear(printout);
        printout_say(printout, printout->index, "cannot write output", errno);
        printout->status = STATUS_OUTPUT;
        result->output_failed = true;
    }
    stream_write(STDERR_FILENO, printout->err, printout->err_size); /* nowhere to report failure */
    transfer_clock_rewind(began); /* a slow reader is not a server's fault */
    if (result->status == STATUS_OK)
        result->status = printout->status;
    clear(printout);
}

/* ---- The standard streams ---- */

static atomic_uint bytes_written;

void streams_prepare(void) {
    /* If the program was started with standard output closed, its first socket would get that
     * number, and the bodies would go to the server. Fill the gap with a descriptor on which reads
     * (for 0) or writes (for 1 and 2) fail. open takes the lowest free number. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }

    /* A pipe whose reader has gone, and a file that reaches `ulimit -f`, are errors like a full
     * disk. By default, these signals would kill the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Messages are printed piece by piece. This sends each line in one write. */
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
}

/* It uses select because poll does not work on a terminal on macOS. */
static int select_one(int fd, struct timeval *timeout) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET((uint16_t)fd, &set); /* some libcs want an int and some a size_t; this suits both */
    return fd == STDIN_FILENO ? select(fd + 1, &set, NULL, NULL, timeout)
                              : select(fd + 1, NULL, &set, NULL, timeout);
}

void stream_wait(int fd) {
    select_one(fd, NULL);
}

bool stream_is_full(int fd) {
    return select_one(fd, &(struct timeval){0}) == 0;
}

/* stdio cannot do this job: it treats EAGAIN as a failure, and drops the bytes. */
int stream_write(int fd, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes_written += (unsigned)written;
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            stream_wait(fd);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

/* A full pipe takes more only when a whole page of it has been read. FIONREAD, the number of bytes
 * in the pipe, shows a smaller read too. */
unsigned streams_progress(void) {
    int unread = 0;
    ioctl(STDOUT_FILENO, FIONREAD, &unread);
    return bytes_written - (unsigned)unread;
}
