/* Follows each link and image that stays inside the checkout. Others are never fetched. */
#include "page.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A heading's anchor, as GitHub makes it: lower case, hyphens for spaces, no punctuation. */
static const char *anchor_of(const char *heading) {
    char *anchor = arena_alloc(strlen(heading) + 1), *end = anchor;
    for (; *heading; heading++) {
        unsigned char c = (unsigned char)*heading;
        if (starts_with(heading, "](") && strchr(heading, ')'))
            heading = strchr(heading, ')');
        else if (c == ' ')
            *end++ = '-';
        else if (isalnum(c) || c == '-' || c == '_' || c > 0x7f)
            *end++ = (char)tolower(c);
    }
    return anchor;
}

static bool has_anchor(const char *root, const char *name, const char *wanted) {
    struct page page = {.root = root, .name = name, .is_quiet = true};
    page_read(&page);
    struct args anchors = {0};
    for (size_t i = 0; i < page.prose.count; i++) {
        const char *line = page.prose.items[i], *title = line + strspn(line, "#");
        if (strstr(line, format(" id=\"%s\"", wanted)))
            return true;
        if (title == line || *title != ' ')
            continue;
        const char *plain = anchor_of(past_blanks(title)), *anchor = plain;
        for (int repeat = 1; is_listed(anchors, anchor); repeat++)
            anchor = format("%s-%d", plain, repeat);
        args_add(&anchors, anchor);
    }
    return is_listed(anchors, wanted);
}

static const char *percent_decoded(const char *text, size_t length) {
    char *decoded = arena_alloc(length + 1), *end = decoded;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '%' && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            *end++ = (char)strtol(format("%.2s", text + i + 1), NULL, 16);
            i += 2;
        } else {
            *end++ = text[i];
        }
    }
    return decoded;
}

static void check_link(struct page *page, size_t line, const char *link) {
    if (link[strcspn(link, ":/#")] == ':') /* https: and the like */
        return;
    const char *file = percent_decoded(link, strcspn(link, "?#")), *name = page->name;
    const char *slash = strrchr(page->name, '/'), *anchor = strchr(link, '#');
    if (*file)
        name = format("%.*s%s", slash && *file != '/' ? (int)(slash + 1 - name) : 0, name, file);

    if (!file_exists(format("%s/%s", page->root, name))) {
        page_problem(page, line, "broken link: %s: no such file", link);
    } else if (anchor && !ends_with(name, ".html")) { /* the stepper's tests check those */
        if (file_exists(format("%s/%s/README.md", page->root, name)))
            name = format("%s/README.md", name);
        if (!ends_with(name, ".md") ||
            !has_anchor(page->root, name, percent_decoded(anchor + 1, strlen(anchor + 1))))
            page_problem(page, line, "broken link: %s: no such heading", link);
    }
}

/* If a link's target follows this text, where it starts. */
static const char *target_after(const char *text) {
    static const char *const openings[] = {"](", " href=\"", " src=\"", " srcset=\""};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        if (starts_with(text, openings[i]))
            return text + strlen(openings[i]);
    }
    return NULL;
}

static void check_target(struct page *page, size_t line, const char *target) {
    bool is_bracketed = *target == '<';
    target += is_bracketed;
    check_link(page, line,
               format("%.*s", (int)strcspn(target, is_bracketed ? ">" : " \")"), target));
}

void check_links(struct page *page) {
    size_t open_ticks = 0; /* of the `code span` that we are in, which may run over a line's end */
    for (size_t line = 0; line < page->prose.count; line++) {
        const char *text = page->prose.items[line];
        if (!*text)
            open_ticks = 0;
        if (*text == '[' && text[1] != '^' && starts_with(text + strcspn(text, "]"), "]: "))
            check_target(page, line, past_blanks(strchr(text, ']') + 2)); /* [label]: target */
        while (*text) {
            size_t ticks = strspn(text, "`");
            if (!open_ticks && target_after(text))
                check_target(page, line, target_after(text));
            if (!open_ticks || ticks == open_ticks)
                open_ticks = open_ticks ? 0 : ticks;
            text += ticks ? ticks : 1;
        }
    }
}
