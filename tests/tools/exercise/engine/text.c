/* Reads and writes text files, matches names, and escapes what is not UTF-8 text (RFC 3629). */
#include "engine.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool list_folder(const char *path, struct args *names) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            args_add(names, format("%s", entries[i]->d_name));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

struct args names_starting(const char *folder, const char *start) {
    struct args all = {0}, names = {0};
    list_folder(folder, &all);
    for (size_t i = 0; i < all.count; i++) {
        if (starts_with(all.items[i], start))
            args_add(&names, all.items[i]);
    }
    return names;
}

const char *make_folder(const char *path) {
    if (mkdir(path, 0777) < 0 && errno != EEXIST)
        refuse("cannot make %s: %s", printable(path), strerror(errno));
    return path;
}

void write_text_file(const char *path, const char *text) {
    file_write(path, text, strlen(text));
}

/* In C, only comments and strings have more than ASCII. */
static const char *from_utf16(const struct buffer *bytes) {
    size_t low = (unsigned char)bytes->data[0] == 0xff ? 0 : 1;
    char *text = arena_alloc(bytes->size / 2 + 1), *end = text;
    for (const char *unit = bytes->data + 2; unit + 1 < bytes->data + bytes->size; unit += 2)
        *end++ = (char)(unit[1 - low] == 0 && (unsigned char)unit[low] < 0x80 ? unit[low] : '?');
    return text;
}

const char *read_text(const char *path) {
    struct buffer bytes = {0};
    file_read(path, &bytes);
    const char *from = buffer_text(&bytes);
    bool is_utf16 = starts_with(from, "\xff\xfe") || starts_with(from, "\xfe\xff");
    char *text = is_utf16 || strlen(from) == bytes.size ? arena_alloc(bytes.size + 1) : NULL;
    from = is_utf16 ? from_utf16(&bytes) : from + (starts_with(from, "\xef\xbb\xbf") ? 3 : 0);
    for (char *end = text; text && *from; from++) {
        if (!starts_with(from, "\r\n"))
            *end++ = (char)(*from == '\r' ? '\n' : *from);
    }
    buffer_free(&bytes);
    return text;
}

/* A pattern is tried on thousands of names, so it is compiled only once. */
static const regex_t *compiled(const char *pattern) {
    static struct known {
        const char *pattern;
        regex_t regex;
        struct known *next;
    } * first;
    for (const struct known *known = first; known; known = known->next) {
        if (strcmp(known->pattern, pattern) == 0)
            return &known->regex;
    }
    struct known *known = arena_alloc(sizeof *known);
    must(regcomp(&known->regex, pattern, REG_EXTENDED | REG_ICASE) == 0, pattern);
    known->pattern = pattern;
    known->next = first;
    first = known;
    return &known->regex;
}

/* Some regexec stop at a byte that is not ASCII, so each is matched as if it were an x. */
bool match_groups(const char *text, const char *pattern, size_t count, regmatch_t *groups) {
    char *plain = strdup(text);
    if (!plain)
        call_failed("strdup");
    for (char *at = plain; *at; at++) {
        if ((unsigned char)*at > 0x7f)
            *at = 'x';
    }
    bool is_found = regexec(compiled(pattern), plain, count, groups, 0) == 0;
    free(plain);
    return is_found;
}

bool matches(const char *text, const char *pattern) {
    return match_groups(text, pattern, 0, NULL);
}

/* ---- Printable text ---- */

/* Some of these end a line, or reverse the text that follows them. */
static bool is_control(unsigned code) {
    return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The number of bytes in the first character, or 0 if it cannot be shown. */
static size_t character_size(const unsigned char *bytes) {
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*bytes >= 0xf8 || (*bytes & 0xc0) == 0x80)
        return 0;
    size_t size = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : *bytes >= 0xc0 ? 2 : 1;
    unsigned code = size == 1 ? *bytes : *bytes & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_valid = code >= smallest[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return is_valid && !is_control(code) ? size : 0;
}

const char *find_false_backslash(const char *name, const char *text) {
    struct args lines = lines_of(text);
    bool is_utf8 = true;
    for (const unsigned char *at = (const unsigned char *)text; is_utf8 && *at;) {
        size_t size = *at < 0x80 ? 1 : character_size(at);
        is_utf8 = size > 0;
        at += size;
    }
    for (size_t i = 0; i < lines.count && !is_utf8; i++) {
        for (const char *at = lines.items[i]; *at; at++) {
            if ((unsigned char)*at >= 0x80 && at[1] == '\\' && (!at[2] || at[2] == '"'))
                return format(
                    "%s:%zu: a Big5, GBK or Shift-JIS character ends in byte 0x5C. C reads "
                    "that as a backslash, so the %s. Save the file as UTF-8",
                    name, i + 1, at[2] ? "string does not end" : "next line is joined to this one");
        }
    }
    return NULL;
}

static const char *escape(const char *text, bool keep_newlines) {
    char *result = arena_alloc(4 * strlen(text) + 1), *end = result;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t size = keep_newlines && *at == '\n' ? 1 : character_size(at);
        if (size == 0)
            end += snprintf(end, sizeof "\\xff", "\\x%02x", *at++);
        while (size-- > 0)
            *end++ = (char)*at++;
    }
    return result;
}

const char *printable(const char *text) {
    return escape(text, false);
}

const char *printable_lines(const char *text) {
    return escape(text, true);
}

const char *joined(struct args items, const char *between) {
    struct buffer all = {0};
    for (size_t i = 0; i < items.count; i++)
        buffer_printf(&all, "%s%s", i > 0 ? between : "", items.items[i]);
    const char *text = format("%s", buffer_text(&all));
    buffer_free(&all);
    return text;
}
