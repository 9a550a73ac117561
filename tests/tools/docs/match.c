/* Masks what varies in a line, pairs each line of the page with a line of a run, and counts the
 * votes on its times. */
#include "match.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* A time is close if it is within 25 ms and 5% of the page's. So 360 ms is not close to 300 ms. */
#define TOLERANCE_MS 25.0
#define TOLERANCE_SHARE 0.05
#define SANITIZER_START_MS 600.0 /* what a sanitizer may add to the start and exit of a process */

enum time_kind {
    ELAPSED,      /* a busy machine makes it longer */
    FROM_OUTSIDE, /* the same, and it includes the start of a process */
    WAIT,         /* a busy machine can also make it shorter, because the wait begins late */
};

struct time {
    double milliseconds;
    enum time_kind kind;
};

struct line {
    const char *text; /* with a mask in place of each time, port, PID and so on */
    struct time *times;
    size_t time_count; /* the same for two lines that have the same text */
};

struct output {
    struct line *lines;
    size_t count;
};

/* ---- Reading the lines ---- */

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
    char *result = arena_alloc(strlen(text) + 1), *end = result;
    for (text = past_blanks(text); *text;) {
        size_t blanks = strspn(text, " \t");
        *end++ = *(blanks ? " " : text);
        text += blanks ? blanks : 1;
    }
    return result;
}

/* If `loose`, every number is masked, and the line has no times. */
static struct line line_read(const char *text, bool loose) {
    static regex_t patterns[COUNT_OF(rules)], any_number_pattern;
    static bool are_compiled;
    if (!are_compiled) {
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            must(regcomp(&patterns[i], rules[i].pattern, REG_EXTENDED) == 0, rules[i].pattern);
        must(regcomp(&any_number_pattern, any_number.pattern, REG_EXTENDED) == 0, "regcomp");
        are_compiled = true;
    }
    struct line line = {.text = with_single_spaces(text),
                        .times = arena_alloc(strlen(text) * sizeof *line.times)};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&rules[i], &patterns[i], loose, &line);
    if (loose)
        apply(&any_number, &any_number_pattern, loose, &line);
    return line;
}

struct args output_lines(const char *output) {
    struct args lines = lines_of(output);
    while (lines.count > 0 && !*lines.items[lines.count - 1])
        lines.count--;
    return lines;
}

static struct output read_output(const char *text, bool loose) {
    struct args lines = output_lines(text);
    struct output output = {arena_alloc(lines.count * sizeof *output.lines), lines.count};
    for (size_t i = 0; i < lines.count; i++)
        output.lines[i] = line_read(lines.items[i], loose);
    return output;
}

/* ---- Pairing the lines ---- */

static bool is_ellipsis(struct line line) {
    return strcmp(line.text, ELLIPSIS) == 0;
}

/* How far apart the times of two lines are. Lines with different text are infinitely far apart. */
static double distance(struct line a, struct line b) {
    if (strcmp(a.text, b.text) != 0 || a.time_count != b.time_count)
        return INFINITY;
    double sum = 0;
    for (size_t i = 0; i < a.time_count; i++)
        sum += fabs(a.times[i].milliseconds - b.times[i].milliseconds);
    return sum;
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

/* These two set partners[i] to the line seen that goes with shown line i, or return false. Where
 * there is a choice, they take the lines whose times are nearest. */
static bool pair_in_order(struct output shown, struct output seen, size_t *partners) {
    /* best[i][j] is the least distance between the shown lines from i on and those seen from j. */
    double **best = arena_alloc((shown.count + 1) * sizeof *best);
    for (size_t i = shown.count + 1; i-- > 0;) {
        best[i] = arena_alloc((seen.count + 1) * sizeof **best);
        for (size_t j = seen.count + 1; j-- > 0;) {
            bool has_more = j < seen.count;
            if (i == shown.count)
                best[i][j] = has_more ? INFINITY : 0;
            else if (is_ellipsis(shown.lines[i]))
                best[i][j] = smaller(best[i + 1][j], has_more ? best[i][j + 1] : INFINITY);
            else if (has_more)
                best[i][j] = distance(shown.lines[i], seen.lines[j]) + best[i + 1][j + 1];
            else
                best[i][j] = INFINITY;
        }
    }
    if (isinf(best[0][0]))
        return false;
    for (size_t i = 0, j = 0; i < shown.count; i++) {
        while (is_ellipsis(shown.lines[i]) && best[i][j] < best[i + 1][j])
            j++;
        if (!is_ellipsis(shown.lines[i]))
            partners[i] = j++;
    }
    return true;
}

static bool pair_in_any_order(struct output shown, struct output seen, size_t *partners) {
    bool *taken = arena_alloc(seen.count * sizeof *taken);
    size_t ellipses = 0;
    for (size_t i = 0; i < shown.count; i++) {
        if (is_ellipsis(shown.lines[i])) {
            ellipses++;
            continue;
        }
        double least = INFINITY;
        for (size_t j = 0; j < seen.count; j++) {
            if (!taken[j] && distance(shown.lines[i], seen.lines[j]) < least) {
                least = distance(shown.lines[i], seen.lines[j]);
                partners[i] = j;
            }
        }
        if (isinf(least))
            return false;
        taken[partners[i]] = true;
    }
    return ellipses > 0 || shown.count == seen.count;
}

/* ---- Voting ---- */

static int vote(struct time shown, struct time seen) {
    double tolerance = TOLERANCE_MS + TOLERANCE_SHARE * shown.milliseconds;
    double start = DOCS_SANITIZED && shown.kind == FROM_OUTSIDE ? SANITIZER_START_MS : 0;
    if (seen.milliseconds < shown.milliseconds - tolerance)
        return shown.kind == WAIT ? 0 : -1;
    return seen.milliseconds <= shown.milliseconds + scaled(tolerance + start) ? 1 : 0;
}

struct comparison comparison_start(const char *shown, struct leeway leeway) {
    struct output output = read_output(shown, leeway.loose);
    int **votes = arena_alloc(output.count * sizeof *votes);
    for (size_t i = 0; i < output.count; i++)
        votes[i] = arena_alloc(output.lines[i].time_count * sizeof **votes);
    return (struct comparison){leeway, output_lines(shown), output.lines, votes, false};
}

void comparison_add_run(struct comparison *comparison, const char *seen) {
    struct output page = {comparison->lines, comparison->shown.count};
    struct output run = read_output(seen, comparison->leeway.loose);
    size_t *partners = arena_alloc(page.count * sizeof *partners);
    if (!(comparison->leeway.unordered ? pair_in_any_order : pair_in_order)(page, run, partners))
        return;
    comparison->has_seen_text = true;
    for (size_t i = 0; i < page.count; i++) {
        for (size_t t = 0; t < page.lines[i].time_count; t++)
            comparison->votes[i][t] +=
                vote(page.lines[i].times[t], run.lines[partners[i]].times[t]);
    }
}

const char *comparison_wrong_line(const struct comparison *comparison) {
    for (size_t i = 0; i < comparison->shown.count; i++) {
        for (size_t t = 0; t < comparison->lines[i].time_count; t++) {
            if (comparison->votes[i][t] <= 0)
                return comparison->shown.items[i];
        }
    }
    return NULL;
}

enum match comparison_result(const struct comparison *comparison) {
    if (!comparison->has_seen_text)
        return OTHER_TEXT;
    return comparison_wrong_line(comparison) ? OTHER_TIMES : SAME;
}

double total_time(const char *output) {
    struct output run = read_output(output, false);
    double total = 0;
    for (size_t i = 0; i < run.count; i++) {
        for (size_t t = 0; t < run.lines[i].time_count; t++) {
            if (run.lines[i].times[t].kind != WAIT)
                total += run.lines[i].times[t].milliseconds;
        }
    }
    return total;
}
