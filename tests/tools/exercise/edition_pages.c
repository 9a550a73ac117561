/* Takes out of an edition's pages the links and the checked blocks that need what it lacks. */
#include "edition.h"
#include "paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* If the checkout has this file and the edition does not, its path from the top. Otherwise NULL. */
static const char *left_out(const struct edition *edition, const char *path) {
    char top[PATH_MAX], full[PATH_MAX];
    if (!realpath(CHECKOUT, top) || !realpath(format(CHECKOUT "/%s", path), full) ||
        !starts_with(full, format("%s/", top)))
        return NULL;
    const char *name = format("%s", full + strlen(top) + 1);
    return file_exists(format("%s/%s", edition->folder, name)) ? NULL : name;
}

/* ---- Links ---- */

/* A piece of a page, up to but not including `end`. */
struct span {
    const char *start, *end;
};

/* A table's row that is about the link goes with it, and so does a sentence that ends "see LINK."
 * Returns a span with no start if the link is in neither. */
static struct span text_that_only_points(const char *page, struct span link) {
    const char *line = link.start, *line_end = link.end + strcspn(link.end, "\n");
    while (line > page && line[-1] != '\n')
        line--;
    if (starts_with(line, "| [") && line + 2 == link.start)
        return (struct span){line, line_end + (*line_end == '\n')};
    const char *before = format("%.*s", (int)(link.start - page), page);
    regmatch_t groups[3];
    if (*link.end == '.' &&
        match_groups(before, "(\\.|\n)([ \n]([^].|\n]|\n[^].|\n])*see[ \n])$", 3, groups))
        return (struct span){page + groups[2].rm_so, link.end + 1};
    return (struct span){0};
}

static const char *mend_links(const struct edition *edition, const char *name, const char *page) {
    const char *folder = format("%.*s", (int)(base_name(name) - name), name);
    for (const char *middle = page; (middle = strstr(middle, "](")); middle++) {
        struct span link = {middle, middle + strcspn(middle, ")\n")};
        while (link.start > page && *link.start != '[')
            link.start--;
        const char *target = format("%s%.*s", folder, (int)strcspn(middle + 2, "#)\n"), middle + 2);
        const char *missing = *link.end++ == ')' ? left_out(edition, target) : NULL;
        if (!missing)
            continue;
        struct span cut = {0};
        if (is_for_teachers(missing))
            cut = text_that_only_points(page, link);
        const char *words = cut.start
                                ? ""
                                : format("%.*s%s", (int)(middle - link.start - 1), link.start + 1,
                                         is_for_teachers(missing) ? "" : " (not in this edition)");
        cut = cut.start ? cut : link;
        return mend_links(edition, name,
                          format("%.*s%s%s", (int)(cut.start - page), page, words, cut.end));
    }
    return page;
}

/* ---- Blocks that docs_tool checks ---- */

static bool quotes_what_is_left_out(const struct edition *edition, const char *comment) {
    struct args words = words_of(comment);
    for (size_t i = 0; i < words.count; i++) {
        if (strchr(words.items[i], '/') && left_out(edition, words.items[i]))
            return true;
    }
    return false;
}

/* A quotation from a missing file goes. A run of the exercise runner may name a missing exercise,
 * so it becomes a plain example, which is not checked. */
static const char *mend_blocks(const struct edition *edition, const char *page) {
    for (const char *comment = page; (comment = strstr(comment, "\n<!-- ")); comment++) {
        const char *fence = strchr(comment + 1, '\n');
        const char *end = fence && starts_with(fence, "\n```") ? strstr(fence + 1, "\n```") : NULL;
        if (!end)
            continue;
        const char *line = format("%.*s", (int)(fence - comment - 1), comment + 1), *rest = NULL;
        if (quotes_what_is_left_out(edition, line))
            rest = end + strlen("\n```");
        else if (edition->assignment->is_subset &&
                 strstr(format("%.*s", (int)(end - fence), fence), "bin/exercise "))
            rest = format("\n```text%s", strchr(fence + 1, '\n'));
        if (rest)
            return mend_blocks(edition, format("%.*s%s", (int)(comment - page), page, rest));
    }
    return page;
}

void mend_page(const struct edition *edition, const char *name) {
    const char *path = format("%s/%s", edition->folder, name);
    const char *page = mend_blocks(edition, mend_links(edition, name, file_text(path)));
    file_write(path, page, strlen(page));
}
