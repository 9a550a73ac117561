/* Reads the command's output from a pipe, on a thread, while the main thread waits for its end. */
#include "filter.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_status_line(const char *text) {
    const char *shape = "HTTP/1.0 000"; /* each 0 stands for any digit */
    while (*shape && (*shape == '0' ? isdigit((unsigned char)*text) : *text == *shape)) {
        shape++;
        text++;
    }
    return !*shape;
}

/* How many bytes at the start of the line are not part of a head. A head can start in the middle of
 * a line, after a body with no final newline. Its lines end in CRLF, and an error message does not.
 */
static size_t size_without_head(struct filter *filter, const char *line, size_t size) {
    if (size < 2 || memcmp(line + size - 2, "\r\n", 2) != 0)
        return size;
    if (filter->is_in_head) {
        filter->is_in_head = size > 2;
        return 0;
    }
    size_t kept = 0;
    while (kept < size && !is_status_line(line + kept))
        kept++;
    filter->is_in_head = kept < size;
    return kept;
}

static void print_line(const struct filter *filter, const char *line, size_t size) {
    if (!filter->stamps) {
        fwrite(line, 1, size, stdout);
        return;
    }
    size -= line[size - 1] == '\n';
    size -= size > 0 && line[size - 1] == '\r';
    printf("%5.0f ms%s", (seconds_now() - filter->started) * 1000, size > 0 ? "  " : "");
    fwrite(line, 1, size, stdout);
    putchar('\n');
}

static void *pass_lines_on(void *arg) {
    struct filter *filter = arg;
    FILE *input = fdopen(filter->pipe_ends[0], "r");
    must(input != NULL, "fdopen");
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t got; !filter->has_failed && (got = getline(&line, &capacity, input)) > 0;) {
        size_t size =
            filter->hides_heads ? size_without_head(filter, line, (size_t)got) : (size_t)got;
        if (size > 0)
            print_line(filter, line, size);
        filter->has_failed = fflush(stdout) != 0 || ferror(stdout);
    }
    if (filter->has_failed && errno != EPIPE)
        perror("playground: cannot write the output");
    free(line);
    fclose(input); /* if the command is still writing, it now gets SIGPIPE */
    return NULL;
}

void filter_start(struct filter *filter, struct command *command, double started) {
    int *ends = filter->pipe_ends;
    must(pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
             fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0,
         "pipe");
    command->output_fd = ends[1];
    command->error_fd = streams_go_to_one_place() ? ends[1] : 0;
    filter->started = started;
    filter->thread = helper_thread_start(pass_lines_on, filter);
}

bool filter_finish(struct filter *filter) {
    close(filter->pipe_ends[1]);
    pthread_join(filter->thread, NULL);
    return !filter->has_failed;
}
