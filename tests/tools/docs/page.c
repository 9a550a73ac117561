/* Finds the blocks of a page, reports on them, and writes the page back. */
#include "page.h"

#include "shell.h"

#include <stdio.h>
#include <string.h>

static const char *path_of(const struct page *page) {
    return format("%s/%s", page->root, page->name);
}

/* ---- Reading ---- */

/* The rest of a line that is the comment <!-- NAME --> or <!-- NAME: rest -->, or else NULL. */
static const char *directive(const char *line, const char *name) {
    const char *start = format("<!-- %s", name), *end = " -->";
    line = past_blanks(line);
    if (!starts_with(line, start) || !ends_with(line, end))
        return NULL;
    const char *rest = line + strlen(start);
    if (strcmp(rest, end) == 0)
        return "";
    return *rest == ':'
               ? past_blanks(format("%.*s", (int)(strlen(rest) - strlen(end) - 1), rest + 1))
               : NULL;
}

/* The backticks or tildes with which the line opens a fenced block, or NULL. */
static const char *fence_of(const char *line) {
    line = past_blanks(line);
    size_t length = strspn(line, *line == '~' ? "~" : "`");
    return length >= 3 && !strchr(line + length, '`') ? format("%.*s", (int)length, line) : NULL;
}

static bool closes(const char *line, const char *fence) {
    const char *found = fence_of(line);
    return found && starts_with(found, fence) && strcmp(past_blanks(line), found) == 0;
}

static void add_block(struct page *page, struct block block) {
    const char *opening = page->lines.items[block.first - 1];
    block.indent = format("%.*s", (int)(past_blanks(opening) - opening), opening);
    for (size_t i = block.first; i < block.end; i++) {
        const char *line = page->lines.items[i];
        args_add(&block.body, line + (starts_with(line, block.indent) ? strlen(block.indent) : 0));
    }
    struct block **last = &page->blocks;
    while (*last)
        last = &(*last)->next;
    *last = arena_alloc(sizeof block);
    **last = block;
}

static const char *line_above(const struct page *page, size_t line) {
    return line > 0 ? page->lines.items[line - 1] : "";
}

/* The commands of an `sh` block are not run, but a reader will paste them. A script is not pasted.
 */
static void refuse_comments(struct page *page, size_t first, size_t end) {
    if (starts_with(past_blanks(page->lines.items[first]), "#!"))
        return;
    for (size_t i = first; i < end; i++) {
        const char *command = page->lines.items[i];
        while (i + 1 < end && shell_wants_more(command))
            command = format("%s\n%s", command, page->lines.items[++i]);
        if (shell_has_comment(command))
            page_problem(page, i, NO_COMMENTS);
    }
}

/* These two take the line that opens a block, and return the one that closes it. */
static size_t read_fenced(struct page *page, size_t line) {
    const char *opening = past_blanks(page->lines.items[line]), *fence = fence_of(opening);
    size_t end = line + 1;
    while (end < page->lines.count && !closes(page->lines.items[end], fence))
        end++;
    const char *language = past_blanks(opening + strlen(fence));
    const char *diff = directive(line_above(page, line), "diff");
    bool is_console = starts_with(language, "console");
    struct block block = {.first = line + 1, .end = end};
    block.argument = diff ? diff : directive(line_above(page, line), "snippet");
    block.options = directive(line_above(page, line), "run");
    block.kind = block.options ? CONSOLE : diff ? DIFF : SNIPPET;
    if (directive(line_above(page, line), "predict"))
        block.kind = PREDICT;
    if (end < page->lines.count && is_listed(words_of("sh bash zsh shell"), language))
        refuse_comments(page, block.first, end);

    if (end == page->lines.count)
        page_problem(page, line, "this block is never closed");
    else if (is_console && !block.options)
        page_problem(page, line, "a console block needs <!-- run --> on the line above it");
    else if (block.options && !is_console)
        page_problem(page, line, "only a console block can be run");
    else if (diff && strcmp(language, "diff") != 0)
        page_problem(page, line, "only a diff block can hold a diff");
    else if (block.options || block.argument || block.kind == PREDICT)
        add_block(page, block);
    else if (starts_with(past_blanks(line_above(page, line)), "<!--"))
        page_problem(page, line - 1,
                     "this comment is none of 'snippet:', 'diff:', 'predict' and 'run'");
    return end;
}

static size_t read_output(struct page *page, size_t line) {
    size_t end = line + 1;
    while (end < page->lines.count && !directive(page->lines.items[end], "end"))
        end++;
    const char *options = directive(line_above(page, line), "run");
    if (end == page->lines.count)
        page_problem(page, line, "this output has no <!-- end -->");
    else
        add_block(page, (struct block){.kind = OUTPUT,
                                       .argument = directive(page->lines.items[line], "output"),
                                       .options = options ? options : "",
                                       .first = line + 1,
                                       .end = end});
    return end;
}

static bool is_stray_directive(const struct page *page, size_t line) {
    const char *text = page->lines.items[line];
    const char *below = line + 1 < page->lines.count ? page->lines.items[line + 1] : "";
    if (directive(text, "run"))
        return !fence_of(below) && !directive(below, "output");
    return (directive(text, "snippet") || directive(text, "diff")) && !fence_of(below);
}

void page_read(struct page *page) {
    page->lines = lines_of(file_text(path_of(page)));
    page->prose = lines_between(page->lines, 0, page->lines.count);
    for (size_t line = 0; line < page->lines.count; line++) {
        if (fence_of(page->lines.items[line])) {
            size_t end = read_fenced(page, line);
            for (size_t i = line; i <= end && i < page->lines.count; i++)
                page->prose.items[i] = "";
            line = end;
        } else if (directive(page->lines.items[line], "output")) {
            line = read_output(page, line);
        } else if (is_stray_directive(page, line)) {
            page_problem(page, line, "this comment needs a fenced block on the next line");
        }
    }
}

/* ---- Reporting ---- */

void page_problem(struct page *page, size_t line, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    if (!page->is_quiet)
        printf("%s:%zu: %s\n", page->name, line + 1, vformat(pattern, arguments));
    va_end(arguments);
    page->problems++;
}

void page_skip(struct page *page, const struct block *block, const char *reason) {
    printf("%s:%zu: skipped: %s\n", page->name, block->first, reason);
    page->skips++;
}

void page_stale(struct page *page, struct block *block, struct args replacement, const char *why) {
    block->replacement = replacement;
    block->is_stale = true;
    if (page->is_refreshing)
        printf("%s:%zu: refreshed\n", page->name, block->first);
    else
        page_problem(page, block->first - 1, "%sIf the change is right, build the target docs.",
                     why);
}

/* ---- Writing ---- */

void page_write(struct page *page) {
    const char *text = "";
    size_t copied = 0;
    for (const struct block *block = page->blocks; block; block = block->next) {
        if (!block->is_stale)
            continue;
        text = format("%s%s%s", text,
                      lines_joined(lines_between(page->lines, copied, block->first), ""),
                      lines_joined(block->replacement, block->indent));
        copied = block->end;
    }
    if (copied == 0)
        return;
    text = format("%s%s", text,
                  lines_joined(lines_between(page->lines, copied, page->lines.count), ""));

    /* Commands take a while, and the page may be open in an editor. */
    if (strcmp(lines_joined(lines_of(file_text(path_of(page))), ""),
               lines_joined(page->lines, "")) != 0)
        page_problem(page, 0, "not written, because it was edited meanwhile");
    else
        file_write(path_of(page), text, strlen(text));
}
