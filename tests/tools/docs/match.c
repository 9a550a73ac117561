/* Masks what differs from one run to the next, and compares the rest. */
#include "match.h"

#include <regex.h>
#include <string.h>

#define MASK "#"

/* In each pattern the second group is what varies. They are applied in order, to a line in which
 * each run of blanks is one space. */
static const char *const varying[] = {
    "^([0-9]{3} [0-9]+ |ERR [0-9]+ )([0-9]+) ", /* --summary's milliseconds */
    "(^|[^[:alnum:].])([0-9][0-9.]*) ?([mun]?s|sec|seconds?)($|[^[:alnum:]])", /* 12 ms */
    "(^|[^0-9])([0-9]+:[0-9]{2}:[0-9]{2}[.0-9]*)",                             /* the time of day */
    "(^|[ (<=])([0-9]+[.][0-9]+)($|[ )>,])", /* a bare 0.25, from strace -r */
    "(tv_[nu]?sec=)([0-9]+)",
    "(127[.]0[.]0[.]1:|localhost:|[.]test:|]:|htons[(]|[Pp]ort )([0-9]{4,5})",
    "([Pp]id[ =:]+|PID[ =:]+|[Pp]rocess |/proc/|^==)([0-9]+)",
    "(0x)([0-9a-f]{6,})", /* an address */
    "(/tmp/)([^ \"':]+)",
};

static const char *with_mask(const char *line, const regex_t *pattern) {
    const char *done = "";
    regmatch_t groups[3];
    for (int flags = 0; regexec(pattern, line, COUNT_OF(groups), groups, flags) == 0;
         flags = REG_NOTBOL) {
        done = format("%s%.*s" MASK, done, (int)groups[2].rm_so, line);
        line += groups[2].rm_eo;
    }
    return format("%s%s", done, line);
}

static const char *masked(const char *line, bool loose) {
    static regex_t patterns[COUNT_OF(varying)], any_number;
    static bool are_compiled;
    if (!are_compiled) {
        for (size_t i = 0; i < COUNT_OF(varying); i++)
            must(regcomp(&patterns[i], varying[i], REG_EXTENDED) == 0, varying[i]);
        must(regcomp(&any_number, "(^|[^0-9])([0-9]+([.,][0-9]+)*)", REG_EXTENDED) == 0, "regcomp");
        are_compiled = true;
    }
    struct args words = words_of(line);
    line = "";
    for (size_t i = 0; i < words.count; i++)
        line = format("%s%s%s", line, i > 0 ? " " : "", words.items[i]);
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        line = with_mask(line, &patterns[i]);
    return loose ? with_mask(line, &any_number) : line;
}

static struct args all_masked(struct args lines, bool loose) {
    struct args result = {0};
    for (size_t i = 0; i < lines.count; i++)
        args_add(&result, masked(lines.items[i], loose));
    return result;
}

/* On a busy machine the trace can flag any callback as slow. */
static bool may_be_extra(const char *line) {
    return starts_with(line, "trace ") && strstr(line, " SLOW ");
}

/* reached[j] says whether the shown lines so far can account for the first j lines seen. */
static bool matches_in_order(struct args shown, struct args seen) {
    bool *reached = lasting((seen.count + 1) * sizeof *reached);
    reached[0] = true;
    for (size_t i = 0;; i++) {
        bool is_ellipsis = i < shown.count && strcmp(shown.items[i], ELLIPSIS) == 0;
        for (size_t j = 0; j < seen.count; j++)
            reached[j + 1] |= reached[j] && (is_ellipsis || may_be_extra(seen.items[j]));
        if (i == shown.count)
            return reached[seen.count];
        if (is_ellipsis)
            continue;
        for (size_t j = seen.count; j > 0; j--)
            reached[j] = reached[j - 1] && strcmp(shown.items[i], seen.items[j - 1]) == 0;
        reached[0] = false;
    }
}

static bool matches_in_any_order(struct args shown, struct args seen) {
    bool *taken = lasting((seen.count + 1) * sizeof *taken);
    for (size_t i = 0; i < shown.count; i++) {
        if (strcmp(shown.items[i], ELLIPSIS) == 0)
            continue;
        size_t j = 0;
        while (j < seen.count && (taken[j] || strcmp(shown.items[i], seen.items[j]) != 0))
            j++;
        if (j == seen.count)
            return false;
        taken[j] = true;
    }
    for (size_t j = 0; j < seen.count; j++) {
        if (!taken[j] && !may_be_extra(seen.items[j]))
            return is_listed(shown, ELLIPSIS);
    }
    return true;
}

bool output_matches(struct args shown, struct args seen, struct leeway leeway) {
    shown = all_masked(shown, leeway.loose);
    seen = all_masked(seen, leeway.loose);
    return leeway.unordered ? matches_in_any_order(shown, seen) : matches_in_order(shown, seen);
}
