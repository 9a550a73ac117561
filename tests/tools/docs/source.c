/* Finds declarations in a C file by name. It is no compiler: it counts brackets, and relies on
 * each declaration having lines of its own, as clang-format sees to. */
#include "source.h"

#include <ctype.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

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

struct span source_find(const struct source *source, const char *names) {
    const char *dots = strstr(names, "..");
    if (!dots)
        return find(source, names);
    struct span first = find(source, format("%.*s", (int)(dots - names), names));
    struct span last = find(source, dots + 2);
    return (struct span){first.first, first.end && first.end <= last.end ? last.end : 0};
}

struct source source_read(const char *path) {
    const char *text = file_text(path);
    return (struct source){lines_of(text), lines_of(code_of(text))};
}

struct args source_names(const struct source *source, struct span span) {
    struct args names = {0};
    for (size_t first = span.first, end; first < span.end; first = end) {
        end = *source->code.items[first] ? end_of_declaration(source, first) : first + 1;
        struct args tokens = tokens_of(lines_joined(lines_between(source->code, first, end), ""));
        for (size_t i = 1; i < tokens.count; i++) {
            const char *word = tokens.items[i], *tag = format("%s:%s", tokens.items[i - 1], word);
            if (strchr(NAME_LETTERS, *word) && (declares(tokens, word) || declares(tokens, tag)))
                args_add(&names, declares(tokens, word) ? word : tag);
        }
    }
    return names;
}
