/* Reads a list of URLs. It goes byte by byte and not with getline, so that a file that is no list
 * at all (a disk image, /dev/zero) is refused before it fills the memory. */
#include "url_list.h"

#include "streams.h"
#include "url.h"

#include <errno.h>
#include <string.h>

/* Invisible characters around a URL: space, tab, no-break space, zero-width space, byte order
 * mark. */
static const char *const blanks[] = {" ", "\t", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};
enum { BLANK_MAX = 3 };

struct line {
    /* Enough to tell that a URL is too long, and then to see whether more than blanks follow. */
    char text[URL_MAX + 2 * BLANK_MAX];
    size_t size;
};

/* The size of the blank that the line ends with, or 0. */
static size_t last_blank(const struct line *line) {
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
        size_t size = strlen(blanks[i]);
        if (size <= line->size && memcmp(line->text + line->size - size, blanks[i], size) == 0)
            return size;
    }
    return 0;
}

/* Blanks are dropped at the start and past the limit. So a line that fills the buffer holds a URL
 * that really is too long, and url_parse will say so. */
static void append(struct line *line, char byte) {
    if (line->size == sizeof line->text)
        return;
    line->text[line->size++] = byte;
    if (byte > ' ' && byte <= '~') /* the usual case: no blank ends with this byte */
        return;
    size_t blank = last_blank(line);
    if (blank == line->size || line->size - blank > URL_MAX)
        line->size -= blank;
}

static const char *end_line(struct line *line, struct string_list *urls) {
    while (line->size > 0 && last_blank(line) > 0)
        line->size -= last_blank(line);
    size_t size = line->size;
    line->size = 0;
    if (size == 0 || line->text[0] == '#')
        return NULL;
    if (urls->count >= URL_LIST_MAX)
        return "too many URLs: the limit is 1,000,000";
    return string_list_add(urls, line->text, size) < 0 ? strerror(errno) : NULL;
}

/* getc, for a standard input that may be non-blocking. Only this thread uses the stream. */
static int next_byte(FILE *stream) {
    int byte;
    while ((byte = getc_unlocked(stream)) == EOF && ferror(stream) && errno == EAGAIN) {
        clearerr(stream);
        stream_wait(fileno(stream));
    }
    return byte;
}

const char *url_list_read(FILE *stream, struct string_list *urls) {
    struct line line = {.size = 0};
    size_t size = 0, gap = 0;
    for (int byte; (byte = next_byte(stream)) != EOF;) {
        if (byte == '\0')
            return "it holds NUL bytes, as UTF-16 does; save it as UTF-8 text";
        if (++size > URL_LIST_SIZE_MAX)
            return "it is over the limit of 1 GiB";
        if (++gap > URL_LIST_GAP_MAX)
            return "a line, or a run of lines with no URL, is over the limit of 16 MiB";
        if (byte != '\n' && byte != '\r') {
            append(&line, (char)byte);
            continue;
        }
        size_t count = urls->count;
        const char *problem = end_line(&line, urls);
        if (problem)
            return problem;
        if (urls->count > count)
            gap = 0;
    }
    return ferror(stream) ? strerror(errno) : end_line(&line, urls);
}
