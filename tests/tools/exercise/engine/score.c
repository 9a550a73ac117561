/* Turns results into points. */
#include "assess.h"

#include <string.h>

static int count_results(const struct report *report, enum result result) {
    int count = 0;
    for (size_t i = 0; i < report->count; i++)
        count += report->findings[i].result == result;
    return count;
}

/* A part with no points is one that the starter passes. To break it is a slip. */
static bool is_broken(const struct finding *finding) {
    return finding->points == 0 && (finding->result == FAILED || finding->result == HUNG);
}

static bool has_slip(const struct report *report, enum slip kind) {
    for (size_t i = 0; i < report->count; i++) {
        if (report->findings[i].result == SLIPPED && report->findings[i].slips[kind])
            return true;
    }
    return false;
}

bool is_step_lost(const struct report *report, int step) {
    for (const struct finding *each = report->findings; each < report->findings + report->count;
         each++) {
        if (step > 0 && each->step == step && is_failure(each) && each->is_fatal)
            return true;
    }
    return false;
}

/* A part that this machine cannot run is no fault of the learner's. It gets its points if the parts
 * with points that did run were all right. */
static bool deserves_skipped_points(const struct report *report) {
    int right = 0, wrong = 0;
    for (const struct finding *each = report->findings; each < report->findings + report->count;
         each++) {
        if (each->points > 0 && each->result != SKIPPED && each->result != PASSED_OVER)
            *(each->result == PASSED || each->result == SLIPPED ? &right : &wrong) += 1;
    }
    return right > 0 && wrong == 0;
}

static int most_for_slips(const struct report *report) {
    return report->slip_percent > SLIPS_MAX_PERCENT ? report->slip_percent : SLIPS_MAX_PERCENT;
}

/* To the nearest point, and at least one. Slips take the last point only if a slip is to cost
 * everything. */
static int penalty_for(const struct report *report, int earned) {
    double shares = has_slip(report, SLIP_LEAK) + has_slip(report, SLIP_RULE) / 2.0 +
                    has_slip(report, SLIP_WORDING) / 4.0;
    for (size_t i = 0; i < report->count; i++)
        shares += is_broken(&report->findings[i]);
    double percent = shares * report->slip_percent;
    int most = most_for_slips(report);
    int penalty = (int)((earned * (percent < most ? percent : most) + 50) / 100);
    if (penalty == 0 && percent > 0 && earned > 0)
        penalty = 1;
    return penalty < earned || most == 100 || earned == 0 ? penalty : earned - 1;
}

void add_up(struct report *report) {
    int earned = 0;
    for (struct finding *each = report->findings; each < report->findings + report->count; each++) {
        bool earns = each->result == PASSED || each->result == SLIPPED ||
                     (each->result == SKIPPED && deserves_skipped_points(report));
        each->score = earns && !is_step_lost(report, each->step) ? each->points : 0;
        earned += each->score;
    }
    report->penalty = penalty_for(report, earned);
    report->score = earned - report->penalty;
    report->is_complete = count_results(report, NOT_RUN) == 0;
    report->passed =
        !report->build_error && !first_failure(report) && count_results(report, PASSED) > 0;
}

struct report without_hidden_parts(const struct report *report) {
    struct report shown = *report;
    shown.findings = lasting((report->count + 1) * sizeof *shown.findings);
    shown.count = 0;
    shown.points = 0;
    for (size_t i = 0; i < report->count && !report->findings[i].is_hidden; i++) {
        shown.findings[shown.count++] = report->findings[i];
        shown.points += report->findings[i].points;
    }
    add_up(&shown);
    return shown;
}

const char *describe_slips(const struct report *report) {
    if (report->penalty == 0)
        return "";
    const char *list = has_slip(report, SLIP_LEAK) ? ", a leak" : "";
    for (size_t i = 0; i < report->count; i++) {
        if (is_broken(&report->findings[i]))
            list = format("%s, the part %s", list, report->findings[i].name);
    }
    if (has_slip(report, SLIP_RULE))
        list = format("%s, a broken rule of the whole task (half a slip)", list);
    if (has_slip(report, SLIP_WORDING))
        list = format("%s, wrong wording (a quarter of a slip)", list);
    return format("%d off for %s: %s. Each slip costs %d%% of the points earned, up to %d%%.",
                  report->penalty, strchr(list + 1, ',') ? "slips" : "a slip", list + 2,
                  report->slip_percent, most_for_slips(report));
}
