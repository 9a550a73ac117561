/* Finds the parts of a line that differ from one run, or one system, to the next. */
#include "line.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define MASK "\001"
#define TIME_MASK "\002"

#define NUMBER "([0-9]+[.]?[0-9]*)"
#define BEFORE_NUMBER "(^|[^[:alnum:].])"
#define AFTER_UNIT "($|[^[:alnum:]])"
#define STATUS_AND_BYTES "[0-9ER]{3} [0-9]+ "

/* In each pattern the second group is what varies. They are applied in order, to a line in which
 * each run of blanks is one space. */
static const struct rule {
    const char *pattern;
    double unit; /* of a time, in milliseconds; 0 for what is only masked */
    enum time_kind kind;
} rules[] = {
    {"(^|[^0-9])([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(Z|[-+][0-9:]+)?)", 0, ELAPSED}, /* ISO 8601 */
    {"(" MASK " [0-9]+ " STATUS_AND_BYTES ")([0-9]+) ", 1, ELAPSED},                 /* --log */
    {"(^" STATUS_AND_BYTES "| ms " STATUS_AND_BYTES ")([0-9]+) ", 1, ELAPSED},       /* --summary */
    {"(^|^playground: took )([0-9]+) ms( |$)", 1, FROM_OUTSIDE}, /* --stamp and --time */
    {"(^real )" NUMBER "$", 1000, FROM_OUTSIDE},                 /* time -p */
    {"( wait up to | woke after )" NUMBER " ms", 1, WAIT},       /* the trace */
    {BEFORE_NUMBER NUMBER " ?ms" AFTER_UNIT, 1, ELAPSED},
    {BEFORE_NUMBER NUMBER " ?(s|sec|seconds?)" AFTER_UNIT, 1000, ELAPSED},
    {BEFORE_NUMBER NUMBER " ?[un]s" AFTER_UNIT, 0, ELAPSED},
    {"(^|[^0-9])([0-9]+:[0-9]{2}:[0-9]{2}[.0-9]*)", 0, ELAPSED}, /* the time of day */
    {"(^|[ (<=])([0-9]+[.][0-9]+)($|[ )>,])", 0, ELAPSED}, /* a bare 0.25, as in "user 0.25" */
    {"(tv_[nu]?sec=)([0-9]+)", 0, ELAPSED},
    {"(127[.]0[.]0[.]1:|localhost:|[.]test:|]:|htons[(]|[Pp]ort )([0-9]{4,5})", 0, ELAPSED},
    {"([Pp]id[ =:]+|PID[ =:]+|[Pp]rocess |/proc/|^==)([0-9]+)", 0, ELAPSED},
    {"(0x)([0-9a-f]{6,})", 0, ELAPSED}, /* an address */
    {"(/tmp/)([^ \"':]+)", 0, ELAPSED},
    /* Each system has its own back end, and some back ends use up a descriptor. */
    {"(selector on )(epoll|kqueue|poll|select)", 0, ELAPSED},
    {"(^fd |[ (]fd )([0-9]+)", 0, ELAPSED},
};

static const struct rule any_number = {"(^|[^0-9])([0-9]+([.,][0-9]+)*)", 0, ELAPSED};

static void apply(const struct rule *rule, const regex_t *pattern, bool loose, struct line *line) {
    bool is_time = rule->unit > 0 && !loose;
    const char *done = "", *rest = line->text;
    regmatch_t groups[3];
    for (int flags = 0; regexec(pattern, rest, COUNT_OF(groups), groups, flags) == 0;
         flags = REG_NOTBOL) {
        if (is_time)
            line->times[line->time_count++] =
                (struct time){strtod(rest + groups[2].rm_so, NULL) * rule->unit, rule->kind};
        done = format("%s%.*s%s", done, (int)groups[2].rm_so, rest, is_time ? TIME_MASK : MASK);
        rest += groups[2].rm_eo;
    }
    if (*done)
        line->text = format("%s%s", done, rest);
}

static const char *with_single_spaces(const char *text) {
    char *result = lasting(strlen(text) + 1), *end = result;
    for (text = past_blanks(text); *text;) {
        size_t blanks = strspn(text, " \t");
        *end++ = *(blanks ? " " : text);
        text += blanks ? blanks : 1;
    }
    return result;
}

struct line line_read(const char *text, bool loose) {
    static regex_t patterns[COUNT_OF(rules)], any_number_pattern;
    static bool are_compiled;
    if (!are_compiled) {
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            must(regcomp(&patterns[i], rules[i].pattern, REG_EXTENDED) == 0, rules[i].pattern);
        must(regcomp(&any_number_pattern, any_number.pattern, REG_EXTENDED) == 0, "regcomp");
        are_compiled = true;
    }
    struct line line = {.text = with_single_spaces(text),
                        .times = lasting(strlen(text) * sizeof *line.times)};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&rules[i], &patterns[i], loose, &line);
    if (loose)
        apply(&any_number, &any_number_pattern, loose, &line);
    return line;
}
