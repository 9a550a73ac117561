/* Pairs each line of the page with a line of a run, and counts the votes on its times. */
#include "match.h"

#include <math.h>
#include <string.h>

/* A time is close if it is within 25 ms and 5% of the page's. So 360 ms is not close to 300 ms. */
#define TOLERANCE_MS 25.0
#define TOLERANCE_SHARE 0.05
#define SANITIZER_START_MS 600.0 /* what a sanitizer may add to the start and exit of a process */

struct output {
    struct line *lines;
    size_t count;
};

struct args output_lines(const char *output) {
    struct args lines = lines_of(output);
    while (lines.count > 0 && !*lines.items[lines.count - 1])
        lines.count--;
    return lines;
}

static struct output read_output(const char *text, bool loose) {
    struct args lines = output_lines(text);
    struct output output = {lasting(lines.count * sizeof *output.lines), lines.count};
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
    double **best = lasting((shown.count + 1) * sizeof *best);
    for (size_t i = shown.count + 1; i-- > 0;) {
        best[i] = lasting((seen.count + 1) * sizeof **best);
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
    bool *taken = lasting(seen.count * sizeof *taken);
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
    int **votes = lasting(output.count * sizeof *votes);
    for (size_t i = 0; i < output.count; i++)
        votes[i] = lasting(output.lines[i].time_count * sizeof **votes);
    return (struct comparison){leeway, output_lines(shown), output.lines, votes, false};
}

void comparison_add_run(struct comparison *comparison, const char *seen) {
    struct output page = {comparison->lines, comparison->shown.count};
    struct output run = read_output(seen, comparison->leeway.loose);
    size_t *partners = lasting(page.count * sizeof *partners);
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
