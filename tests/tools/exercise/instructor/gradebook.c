/* Writes marks as plain text, JSON and CSV. Names and output from students stay text. */
#include "instructor.h"

#include <string.h>

static const char *remark_on(const struct finding *failure) {
    if (failure->result == SLIPPED)
        return failure->slips[SLIP_LEAK]   ? " (leak)"
               : failure->slips[SLIP_RULE] ? " (rule)"
                                           : " (wording)";
    return failure->is_fatal && failure->step > 0 ? format(" (costs step %d)", failure->step) : "";
}

/* The parts that failed, each after `before`, or else why nothing was run. */
static struct args failures_in(const struct report *report, const char *before) {
    struct args failures = {0};
    for (size_t i = 0; i < report->count && !report->build_error; i++) {
        const struct finding *part = &report->findings[i];
        if (is_failure(part))
            args_add(&failures, format("%s%s%s", before, part->name, remark_on(part)));
    }
    return failures;
}

/* For a compiler's error, the line that follows says which. */
static const char *build_error_in_brief(const struct report *report) {
    struct args lines = lines_of(report->build_error);
    return format("%s%s%.150s", lines.items[0], lines.count > 1 ? " " : "",
                  lines.count > 1 ? lines.items[1] : "");
}

/* ---- Plain text ---- */

static const char *first_few(struct args names) {
    enum { FEW = 6 };
    if (names.count <= FEW)
        return joined(names, ", ");
    return format("%s and %zu more", joined(lines_between(names, 0, FEW), ", "), names.count - FEW);
}

void write_text(FILE *file, const struct submission *submission) {
    fprintf(file, "%5.10g of %.10g  %s\n", submission->score, submission->points,
            printable(submission->name));
    for (const struct mark *mark = submission->marks; mark < submission->marks + submission->count;
         mark++) {
        const struct report *report = &mark->report;
        struct args failures = failures_in(report, "");
        if (mark->is_missing || (!report->build_error && failures.count == 0))
            continue;
        const char *why = report->build_error ? build_error_in_brief(report)
                                              : format("Failed: %s.", first_few(failures));
        fprintf(file, "          %s: %.10g of %.10g. %s%s\n", report->exercise->id, mark->score,
                mark->points, printable(why),
                report->penalty ? format(" Slips cost %.4g.", report->penalty * mark->scale) : "");
    }
    for (size_t i = 0; i < submission->notes.count; i++)
        fprintf(file, "          %s\n", printable(submission->notes.items[i]));
}

/* ---- JSON ---- */

static const char *json_string(const char *text) {
    text = replaced(replaced(printable_lines(text), "\\", "\\\\"), "\"", "\\\"");
    return format("\"%s\"", replaced(text, "\n", "\\n"));
}

struct test {
    const char *name, *output, *visibility;
    double score, points;
    bool passed;
};

static const char *json_test(struct test test) {
    return format("    {\"name\": %s, \"score\": %.6g, \"max_score\": %.6g, \"status\": \"%s\", "
                  "\"visibility\": \"%s\", \"output\": %s}",
                  json_string(test.name), test.score, test.points,
                  test.passed ? "passed" : "failed", test.visibility, json_string(test.output));
}

/* A part shows as passed if it has its points. */
static struct test test_for(const struct mark *mark, const struct finding *part,
                            const char *visibility) {
    const char *output =
        format("%s%s%s", part->why, is_failure(part) ? part->printed : "", part->details);
    if (!is_failure(part) && part->score < part->points && is_step_lost(&mark->report, part->step))
        output = "This step earns nothing, because the code died or lost data in it.";
    return (struct test){format("%s %s: %s", mark->report.exercise->id, part->name, part->about),
                         mark->report.build_error ? mark->report.build_error : output,
                         visibility,
                         part->score * mark->scale,
                         part->points * mark->scale,
                         part->points > 0 ? part->score > 0
                                          : part->result != NOT_RUN && !is_failure(part)};
}

/* The visible tests are what they would be with no hidden parts. The scores add up to the mark's.
 */
static void add_tests(struct args *tests, const struct mark *mark, const char *visibility) {
    const struct report *shown = &mark->shown, *all = &mark->report;
    for (size_t i = 0; i < shown->count; i++)
        args_add(tests, json_test(test_for(mark, &shown->findings[i], "visible")));
    if (shown->penalty > 0)
        args_add(tests, json_test((struct test){format("%s slips", all->exercise->id),
                                                describe_slips(shown), "visible",
                                                .score = -shown->penalty * mark->scale}));
    int rest = all->score - shown->score;
    for (size_t i = shown->count; i < all->count; i++) {
        args_add(tests, json_test(test_for(mark, &all->findings[i], visibility)));
        rest -= all->findings[i].score;
    }
    if (rest != 0)
        args_add(tests, json_test((struct test){
                            format("%s slips, with the hidden parts", all->exercise->id),
                            describe_slips(all), visibility, .score = rest * mark->scale}));
}

void write_json(FILE *file, const struct submission *submission, const char *visibility) {
    struct args tests = {0}, notes = {0};
    for (size_t i = 0; i < submission->count; i++)
        add_tests(&tests, &submission->marks[i], visibility);
    for (size_t i = 0; i < submission->notes.count; i++)
        args_add(&notes, printable(submission->notes.items[i]));
    fprintf(file,
            "{\n  \"score\": %.10g,\n  \"output\": %s,\n  \"output_format\": \"text\",\n"
            "  \"test_name_format\": \"text\",\n  \"test_output_format\": \"text\",\n"
            "  \"stdout_visibility\": \"hidden\",\n  \"extra_data\": {\"submission\": %s},\n"
            "  \"tests\": [\n%s\n  ]\n}\n",
            submission->score, json_string(joined(notes, "\n")), json_string(submission->name),
            joined(tests, ",\n"));
}

/* ---- CSV ---- */

/* A spreadsheet takes a cell that starts with = + - or @ for a formula, even in quotes, and one
 * that starts with 0 for a number, so that 007 becomes 7. After an apostrophe, it does neither. */
static const char *csv_cell(const char *raw) {
    const char *text = printable(raw);
    bool at_risk = *text && strchr("=+-@0", text[strspn(text, " ")]);
    return format("\"%s%s\"", at_risk ? "'" : "", replaced(text, "\"", "\"\""));
}

void write_csv_heading(FILE *file, const struct submission *submission) {
    fputs("submission", file);
    for (size_t i = 0; i < submission->count; i++)
        fprintf(file, ",exercise %s", submission->marks[i].report.exercise->id);
    fputs(",score,out of,failed,notes,needs a look\r\n", file);
}

void write_csv_row(FILE *file, const struct submission *submission) {
    struct args failures = {0};
    fputs(csv_cell(submission->name), file);
    for (size_t i = 0; i < submission->count; i++) {
        const struct report *report = &submission->marks[i].report;
        fprintf(file, ",%.10g", submission->marks[i].score);
        if (report->build_error)
            args_add(&failures,
                     format("%s: %s", report->exercise->id, build_error_in_brief(report)));
        args_add_all(&failures, failures_in(report, format("%s ", report->exercise->id)).items);
    }
    fprintf(file, ",%.10g,%.10g,%s,%s,%s\r\n", submission->score, submission->points,
            csv_cell(joined(failures, "; ")), csv_cell(joined(submission->notes, "; ")),
            submission->needs_a_look ? "yes" : "");
}
