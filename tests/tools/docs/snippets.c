/* Checks the blocks that quote code: a snippet of one file, or a diff between two. */
#include "diff.h"
#include "page.h"
#include "source.h"

#include <string.h>

static struct args lines_in(const struct source *source, struct span span) {
    return lines_between(source->lines, span.first, span.end);
}

/* Adds lines to a quotation, after a blank line unless they follow on in the source. */
static void add_part(struct args *quoted, struct args lines, bool follows_on) {
    if (quoted->count > 0 && !follows_on)
        args_add(quoted, "");
    args_add_all(quoted, lines.items);
}

/* What the old file has of the declarations in a span of the new one. */
static struct args old_version(const struct source *old, const struct source *new,
                               struct span span) {
    struct args names = source_names(new, span), lines = {0};
    size_t previous_end = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct span found = source_find(old, names.items[i]);
        if (!found.end || found.end == previous_end)
            continue;
        add_part(&lines, lines_in(old, found), found.first == previous_end);
        previous_end = found.end;
    }
    return lines;
}

/* The lines of `new` that have these names, marked against `old` unless that is NULL. A name that
 * only the old file has is shown as removed. Returns a name that neither has, or NULL. */
static const char *quote(const struct source *old, const struct source *new, struct args names,
                         struct args *quoted) {
    if (names.count == 0)
        *quoted = old ? diff_lines(old->lines, new->lines) : new->lines;
    for (size_t i = 0, previous_end = 0; i < names.count; i++) {
        struct span span = source_find(new, names.items[i]);
        struct span old_span = old ? source_find(old, names.items[i]) : (struct span){0};
        if (!span.end && !old_span.end)
            return names.items[i];
        struct args lines = lines_in(new, span);
        if (old)
            lines = diff_lines(old_span.end ? lines_in(old, old_span) : old_version(old, new, span),
                               lines);
        add_part(quoted, lines, span.first > 0 && span.first == previous_end);
        previous_end = span.end;
    }
    return NULL;
}

static const char *first_difference(struct args shown, struct args source) {
    size_t i = 0;
    while (i < shown.count && i < source.count && strcmp(shown.items[i], source.items[i]) == 0)
        i++;
    if (i == shown.count && i == source.count)
        return NULL;
    return format("the snippet is stale\n  the page has:   %s\n  the source has: %s\n",
                  i < shown.count ? shown.items[i] : "(no more)",
                  i < source.count ? source.items[i] : "(no more)");
}

static void check_snippet(struct page *page, struct block *block) {
    struct args words = words_of(block->argument), quoted = {0};
    size_t file_count = block->kind == DIFF ? 2 : 1;
    struct source files[2];
    for (size_t i = 0; i < file_count; i++) {
        const char *path = i < words.count ? format("%s/%s", page->root, words.items[i]) : "";
        if (!file_exists(path)) {
            page_problem(page, block->first - 2, "no such file to quote: %s", block->argument);
            return;
        }
        files[i] = source_read(path);
    }
    const char *missing = quote(block->kind == DIFF ? &files[0] : NULL, &files[file_count - 1],
                                lines_between(words, file_count, words.count), &quoted);
    const char *difference = first_difference(block->body, quoted);
    if (missing)
        page_problem(page, block->first - 2, "%s has no %s", words.items[file_count - 1], missing);
    else if (difference)
        page_stale(page, block, quoted, difference);
}

void check_snippets(struct page *page) {
    for (struct block *block = page->blocks; block; block = block->next) {
        if (block->kind == SNIPPET || block->kind == DIFF)
            check_snippet(page, block);
    }
}
