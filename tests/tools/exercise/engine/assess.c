/* Chooses the parts to run, and the checkers to run each one under. */
#include "assess.h"

#include "machine.h"
#include "run_part.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_PER_PART = 7 };

/* ---- The parts ---- */

/* `lines` are as kit/part.c prints them. */
static struct finding read_part(const struct exercise *exercise, const char *const *lines) {
    struct finding finding = {lines[0], lines[1],  lines[2],      lines[3],     lines[4],
                              lines[5], .why = "", .printed = "", .details = ""};
    char *rest;
    finding.is_hidden = strtol(lines[6], &rest, 10);
    finding.points = (int)strtol(rest, &rest, 10);
    finding.step = (int)strtol(rest, &rest, 10);
    finding.threads = strtol(rest, &rest, 10);
    finding.no_sanitizer = strtol(rest, &rest, 10);
    finding.essential = strtol(rest, &rest, 10);
    finding.needs_step = (int)strtol(rest, &rest, 10);
    finding.seconds = strtod(rest, NULL);
    struct args programs = recipe_values(exercise, "program");
    if (!*finding.program && programs.count > 0 &&
        (*finding.scenarios || recipe_value(exercise, "own_main")))
        finding.program = programs.items[0];
    if ((*finding.program || *finding.scenarios) && !is_listed(programs, finding.program))
        refuse("the part %s needs a program that %s does not have", finding.name, exercise->id);
    return finding;
}

struct report list_all_parts(const struct exercise *exercise) {
    const char *check = build_starter_check(exercise);
    struct process *run = process_run((struct command){
        .program = check, .env = checking_environment(NULL).items, .is_tool = true});
    if (run->exit_code != 0)
        refuse("the check for %s does not run here: %s", exercise->id, run->err.data);
    struct args lines = lines_of(run->out.data);
    struct report report = {exercise, .warnings = "", .caveat = "", .slip_percent = SLIP_PERCENT,
                            .count = lines.count / LINES_PER_PART};
    report.findings = lasting(report.count * sizeof *report.findings);
    for (size_t i = 0; i < report.count; i++) {
        report.findings[i] = read_part(exercise, lines.items + LINES_PER_PART * i);
        report.points += report.findings[i].points;
    }
    return report;
}

struct report list_parts(const struct exercise *exercise) {
    struct report report = list_all_parts(exercise);
    return without_hidden_parts(&report);
}

const struct finding *part_named(const struct report *report, const char *name) {
    for (size_t i = 0; i < report->count; i++) {
        if (strcmp(report->findings[i].name, name) == 0)
            return &report->findings[i];
    }
    return NULL;
}

const struct finding *first_failure(const struct report *report) {
    for (size_t i = 0; i < report->count; i++) {
        if (is_failure(&report->findings[i]))
            return &report->findings[i];
    }
    return NULL;
}

static bool is_named(const struct finding *finding, const struct plan *plan) {
    return plan->part && strcmp(plan->part, finding->name) == 0;
}

static bool is_chosen(const struct finding *finding, const struct plan *plan) {
    if (plan->no_scenarios && *finding->scenarios)
        return false;
    if (!plan->step && !plan->through_step && !plan->part)
        return true;
    return is_named(finding, plan) || (finding->step > 0 && (finding->step == plan->step ||
                                                             finding->step <= plan->through_step));
}

/* ---- Running ---- */

/* If the starter does all that a part asks but for a slip, then that mistake is what the part is
 * about. It is a failure, and no slip. */
static bool is_about_slip(const struct exercise *exercise, struct finding finding,
                          struct conditions conditions, struct build *starter) {
    if (!starter->folder)
        *starter = (struct build){{exercise, files_in(exercise, exercise->folder), NULL},
                                  .folder = scratch_folder()};
    return run_part(starter, &finding, conditions) && finding.result == SLIPPED;
}

static bool run_under_tsan(struct build *build, struct finding *finding,
                           struct conditions conditions, struct report *report) {
    struct finding again = *finding;
    conditions.sanitizer = WITH_TSAN;
    again.result = SKIPPED;
    if (has_tsan() && !run_part(build, &again, conditions))
        return false;
    again.took += finding->took;
    if (again.result == FAILED || again.result == HUNG ||
        (again.result != SKIPPED && finding->result == PASSED))
        *finding = again;
    if (again.result == SKIPPED && !*report->caveat)
        report->caveat = "TSan does not work here, so data races were not looked for.\n";
    return true;
}

/* After a slip in an exercise, the other parts still have to run, to say what it costs. */
static bool ends_the_check(const struct exercise *exercise, const struct finding *finding) {
    bool is_slip = finding->result == SLIPPED ||
                   (finding->result == FAILED && finding->points == 0 && !*finding->details);
    return is_failure(finding) && (exercise->is_lab || !is_slip);
}

static void run_parts(struct report *report, struct build *build, const struct plan *plan) {
    struct build starter = {0};
    for (struct finding *each = report->findings; each < report->findings + report->count; each++) {
        if (!is_chosen(each, plan))
            continue;
        if (has_step(plan->skipped, each->step) || has_step(plan->skipped, each->needs_step)) {
            each->result = PASSED_OVER;
            continue;
        }
        bool is_plain = plan->valgrind || each->no_sanitizer || !has_asan();
        struct conditions conditions = {is_plain ? NO_SANITIZER : WITH_ASAN, plan->valgrind,
                                        !plan->part || is_named(each, plan) ? plan->hang_seconds
                                                                            : 0};
        if (!run_part(build, each, conditions))
            break;
        if (each->result == SLIPPED && each->points > 0 && !is_named(each, plan) &&
            is_about_slip(report->exercise, *each, conditions, &starter))
            each->result = FAILED;
        bool needs_tsan = each->threads && !*each->program && !plan->valgrind &&
                          (each->result == PASSED || each->result == SLIPPED);
        if (needs_tsan && !run_under_tsan(build, each, conditions, report))
            break;
        if (!plan->keep_going && ends_the_check(report->exercise, each))
            break;
    }
    if (starter.folder)
        remove_tree(starter.folder);
}

struct report assess(const struct exercise *exercise, struct args paths, struct plan plan) {
    struct report report = plan.with_hidden ? list_all_parts(exercise) : list_parts(exercise);
    if (!plan.valgrind && !has_asan())
        report.caveat = "ASan does not work here, so leaks and bad pointers may go unseen.\n";
    struct build build = {{exercise, paths, NULL}, .folder = scratch_folder()};
    run_parts(&report, &build, &plan);
    remove_tree(build.folder);
    report.build_error = build.build_error;
    report.warnings = build.warnings ? build.warnings : "";
    add_up(&report);
    return report;
}
