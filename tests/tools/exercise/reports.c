/* JSON and CSV. */
#include "reports.h"

#include <string.h>

/* ---- JSON ---- */

/* A program can print any bytes, and JSON must be UTF-8. So all but ASCII is shown as \xNN. */
static void write_string(FILE *file, const char *text) {
    putc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\n')
            fputs("\\n", file);
        else if (*c == '"' || *c == '\\')
            fprintf(file, "\\%c", *c);
        else if (*c < ' ' || *c > '~')
            fprintf(file, "\\\\x%02x", *c);
        else
            putc(*c, file);
    }
    putc('"', file);
}

static void write_test(FILE *file, const char *name, int score, int points, bool passed,
                       const char *output) {
    fputs("\n    {\"name\": ", file);
    write_string(file, name);
    fprintf(file, ", \"score\": %d, \"max_score\": %d, \"status\": \"%s\", \"output\": ", score,
            points, passed ? "passed" : "failed");
    write_string(file, output);
    fputs("}", file);
}

/* A part shows as passed if it has its points. The tests' scores add up to the report's. */
static void write_tests(FILE *file, const struct report *report) {
    const char *id = report->exercise->id;
    for (size_t i = 0; i < report->count; i++) {
        const struct finding *part = &report->findings[i];
        const char *output =
            format("%s%s%s", part->why, is_failure(part) ? part->printed : "", part->details);
        fputs(i > 0 ? "," : "", file);
        write_test(
            file, format("%s %s: %s", id, part->name, part->about), part->score, part->points,
            part->points > 0 ? part->score > 0 : part->result != NOT_RUN && !is_failure(part),
            report->obstacle ? report->obstacle : output);
    }
    if (report->penalty > 0) {
        fputs(",", file);
        write_test(file, format("%s slips", id), -report->penalty, 0, false,
                   describe_slips(report));
    }
}

void write_json(FILE *file, const struct submission *submission) {
    fprintf(file,
            "{\n  \"score\": %d,\n  \"test_name_format\": \"text\",\n"
            "  \"test_output_format\": \"text\",\n  \"tests\": [",
            submission->score);
    for (size_t i = 0; i < submission->count; i++) {
        fputs(i > 0 ? "," : "", file);
        write_tests(file, &submission->reports[i]);
    }
    fputs("\n  ]\n}\n", file);
}

/* ---- CSV ---- */

/* A spreadsheet takes a cell that starts with = + - or @ for a formula, even in quotes, and one
 * that starts with 0 for a number, so that 007 becomes 7. After an apostrophe, it does neither. */
static void write_cell(FILE *file, const char *text) {
    bool at_risk = *text && strchr("=+-@0", text[strspn(text, " \t\r\n")]);
    fprintf(file, "\"%s%s\"", at_risk ? "'" : "", replaced(text, "\"", "\"\""));
}

void write_csv_heading(FILE *file, const struct submission *submission) {
    fputs("submission", file);
    for (size_t i = 0; i < submission->count; i++)
        fprintf(file, ",exercise %s", submission->reports[i].exercise->id);
    fputs(",score,out of,failed\r\n", file);
}

static const char *failures_in(const struct report *report) {
    const char *id = report->exercise->id, *text = "";
    if (report->obstacle)
        return format("%s: %.*s; ", id, (int)strcspn(report->obstacle, "\n"), report->obstacle);
    for (size_t i = 0; i < report->count; i++) {
        const struct finding *part = &report->findings[i];
        if (is_failure(part))
            text = format("%s%s %s%s; ", text, id, part->name,
                          part->result == LEAKED ? " (leak)" : "");
    }
    return text;
}

void write_csv_row(FILE *file, const struct submission *submission) {
    write_cell(file, submission->name);
    const char *failures = "";
    for (size_t i = 0; i < submission->count; i++) {
        fprintf(file, ",%d", submission->reports[i].score);
        failures = format("%s%s", failures, failures_in(&submission->reports[i]));
    }
    fprintf(file, ",%d,%d,", submission->score, submission->points);
    write_cell(file, format("%.*s", *failures ? (int)strlen(failures) - 2 : 0, failures));
    fputs("\r\n", file);
}
