/* Quotes declarations from a C file by name. It is no compiler: it counts brackets, and relies on
 * each declaration having lines of its own, as clang-format sees to. */
#include "checks.h"

#include <ctype.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct source {
    struct args lines;
    struct args code; /* the same lines without comments, and with empty literals */
};

/* Some lines of the source. None, if `end` is 0. */
struct span {
    size_t first, end;
};

static const char *past_literal(const char *text) {
    char quote = *text++;
    while (*text && *text != quote && *text != '\n')
        text += *text == '\\' && text[1] ? 2 : 1;
    return text + (*text == quote);
}

static const char *code_of(const char *text) {
    char *code = format("%s", text);
    for (char *at = code; *at;) {
        const char *end = at;
        if (starts_with(at, "/*") && strstr(at + 2, "*/"))
            end = strstr(at + 2, "*/") + 2;
        else if (starts_with(at, "//"))
            end = at + strcspn(at, "\n");
        else if (*at == '"' || *at == '\'')
            end = past_literal(at++);
        else
            at++;
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
    return code;
}

static int depth_change(const char *code) {
    int change = 0;
    for (; *code; code++)
        change += (strchr("({[", *code) != NULL) - (strchr(")}]", *code) != NULL);
    return change;
}

/* The line after the declaration, or the preprocessor line, that starts at `first`. */
static size_t end_of_declaration(const struct source *source, size_t first) {
    bool is_directive = *source->code.items[first] == '#';
    if (starts_with(source->lines.items[first], "extern \"C\""))
        return first + 1;
    int depth = 0;
    for (size_t i = first; i < source->code.count; i++) {
        const char *code = source->code.items[i];
        depth += depth_change(code);
        if (is_directive ? !ends_with(code, "\\")
                         : depth <= 0 && (ends_with(code, ";") || ends_with(code, "}")))
            return i + 1;
    }
    return source->code.count;
}

static struct args tokens_of(const char *code) {
    struct args tokens = {0};
    while (*code) {
        size_t length = strspn(code, NAME_LETTERS);
        length += length == 0;
        if (!isspace((unsigned char)*code))
            args_add(&tokens, format("%.*s", (int)length, code));
        code += length;
    }
    return tokens;
}

/* A declared name is outside all brackets and before one of ( [ = , ; or it is a tag, a constant in
 * an enum, or the name in `(*name)`. */
static bool declares(struct args tokens, const char *name) {
    if (tokens.count > 2 && *tokens.items[0] == '#')
        return strcmp(tokens.items[1], "define") == 0 && strcmp(tokens.items[2], name) == 0;
    int depth = 0;
    bool in_enum = false;
    for (size_t i = 1; i + 1 < tokens.count; i++) {
        const char *before = tokens.items[i - 1], *token = tokens.items[i];
        char after = *tokens.items[i + 1];
        depth += depth_change(before);
        in_enum |= depth == 0 && strcmp(before, "enum") == 0;
        if (depth == 0 && after == '{' && strcmp(format("%s:%s", before, token), name) == 0)
            return true;
        if (strcmp(token, name) != 0)
            continue;
        if (depth == 0 && *before != '=' && strchr("([=,;", after))
            return true;
        if (depth == 1 && in_enum && strchr("{,", *before))
            return true;
        if (depth == 1 && i > 1 && *tokens.items[i - 2] == '(' && *before == '*' && after == ')')
            return !is_listed(lines_between(tokens, 0, i), "{");
    }
    return false;
}

static struct span with_comment(const struct source *source, struct span span) {
    while (span.first > 0 && *source->lines.items[span.first - 1] &&
           !*source->code.items[span.first - 1])
        span.first--;
    return span;
}

/* A function's definition is preferred to its prototype. */
static struct span find(const struct source *source, const char *name) {
    struct span found = {0};
    for (size_t first = 0, end; first < source->code.count; first = end) {
        end = *source->code.items[first] ? end_of_declaration(source, first) : first + 1;
        struct args tokens = tokens_of(lines_joined(lines_between(source->code, first, end), ""));
        if (declares(tokens, name) && (!found.end || ends_with(source->code.items[end - 1], "}")))
            found = with_comment(source, (struct span){first, end});
    }
    return found;
}

/* NAME, or FIRST..LAST for those two and all between them. */
static struct span find_range(const struct source *source, const char *names) {
    const char *dots = strstr(names, "..");
    if (!dots)
        return find(source, names);
    struct span first = find(source, format("%.*s", (int)(dots - names), names));
    struct span last = find(source, dots + 2);
    return (struct span){first.first, first.end && first.end <= last.end ? last.end : 0};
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
    struct args words = words_of(block->argument);
    const char *path = words.count > 0 ? format("%s/%s", page->root, words.items[0]) : "";
    if (!file_exists(path)) {
        page_problem(page, block->first - 2, "no such file to quote: %s", block->argument);
        return;
    }
    const char *text = file_text(path);
    struct source source = {lines_of(text), lines_of(code_of(text))};
    struct args quoted = words.count == 1 ? source.lines : (struct args){0};
    for (size_t i = 1, previous_end = 0; i < words.count; i++) {
        struct span span = find_range(&source, words.items[i]);
        if (!span.end) {
            page_problem(page, block->first - 2, "%s has no %s", words.items[0], words.items[i]);
            return;
        }
        if (i > 1 && span.first != previous_end)
            args_add(&quoted, "");
        args_add_all(&quoted, lines_between(source.lines, span.first, span.end).items);
        previous_end = span.end;
    }
    const char *difference = first_difference(block->body, quoted);
    if (difference)
        page_stale(page, block, quoted, difference);
}

void check_snippets(struct page *page) {
    for (struct block *block = page->blocks; block; block = block->next) {
        if (block->kind == SNIPPET)
            check_snippet(page, block);
    }
}
