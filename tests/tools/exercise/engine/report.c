/* Chooses the parts to run and the sanitizers for each, and turns their results into points. */
#include "engine.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_PER_PART = 7, AT_ONCE_MAX = 6 };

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
    finding.explored = strtol(rest, &rest, 10);
    finding.no_sanitizer = strtol(rest, &rest, 10);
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
    report.findings = arena_alloc(report.count * sizeof *report.findings);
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

/* ---- Running the parts, as jobs of workers.c ---- */

struct session {
    struct report *report;
    const struct plan *plan;
    struct build build;
    struct finding **chosen; /* one for each job */
};

static struct conditions conditions_for(const struct finding *part, const struct plan *plan) {
    if (part->explored)
        return (struct conditions){.sanitizer = WITH_EXPLORER};
    bool is_plain = plan->valgrind || part->no_sanitizer || !has_asan();
    return (struct conditions){is_plain ? NO_SANITIZER : WITH_ASAN, plan->valgrind,
                               !plan->part || is_named(part, plan) ? plan->hang_seconds : 0};
}

static bool wants_tsan(const struct finding *part, const struct plan *plan) {
    return part->threads && !*part->program && !plan->valgrind;
}

static bool can_use_tsan(const struct build *build) {
    return recipe_value(build->answer.exercise, THE_CHECK "_tsan.object") && has_tsan();
}

/* Programs are built before the fork, so that the workers share them. */
static bool build_for_part(void *context, size_t job) {
    struct session *session = context;
    const struct finding *part = session->chosen[job];
    struct command unused;
    return command_for_part(&session->build, part, conditions_for(part, session->plan), &unused) &&
           (!wants_tsan(part, session->plan) || !can_use_tsan(&session->build) ||
            build_program(&session->build, THE_CHECK, WITH_TSAN));
}

/* If an exercise's starter does all that a part asks but for a slip, then that mistake is what the
 * part is about. It is a failure, and no slip. */
static bool is_about_slip(const struct exercise *exercise, struct finding part,
                          struct conditions conditions) {
    if (exercise->is_lab || part.points == 0)
        return false;
    struct build starter = {{exercise, files_in(exercise, exercise->folder), NULL},
                            .folder = scratch_folder()};
    run_part(&starter, &part, conditions);
    remove_tree(starter.folder);
    return part.result == SLIPPED;
}

static void run_under_tsan(struct build *build, struct finding *part,
                           struct conditions conditions) {
    struct finding again = *part;
    conditions.sanitizer = WITH_TSAN;
    again.result = SKIPPED;
    if (can_use_tsan(build))
        run_part(build, &again, conditions);
    again.took += part->took;
    part->missed_tsan = again.result == SKIPPED;
    if (again.result == FAILED || again.result == HUNG ||
        (again.result != SKIPPED && part->result == PASSED))
        *part = again;
}

static void check_part(void *context, size_t job) {
    struct session *session = context;
    struct finding *part = session->chosen[job];
    struct conditions conditions = conditions_for(part, session->plan);
    run_part(&session->build, part, conditions);
    if (part->result == SLIPPED && !is_named(part, session->plan) &&
        is_about_slip(session->report->exercise, *part, conditions))
        part->result = FAILED;
    if (wants_tsan(part, session->plan) && (part->result == PASSED || part->result == SLIPPED))
        run_under_tsan(&session->build, part, conditions);
}

/* The other pointers in a finding were set before the fork, so they are right in both processes. */
void transfer_finding(struct channel channel, struct finding *finding) {
    transfer_bytes(channel, finding, sizeof *finding);
    transfer_text(channel, &finding->scenario);
    transfer_text(channel, &finding->why);
    transfer_text(channel, &finding->printed);
    transfer_text(channel, &finding->details);
}

static void transfer_part(void *context, size_t job, struct channel channel) {
    transfer_finding(channel, ((struct session *)context)->chosen[job]);
}

/* After a slip in an exercise, the other parts still have to run, to say what it costs. */
static bool ends_the_check(const struct exercise *exercise, const struct finding *finding) {
    bool is_slip = finding->result == SLIPPED ||
                   (finding->result == FAILED && finding->points == 0 && !*finding->details);
    return is_failure(finding) && (exercise->is_lab || !is_slip);
}

static bool finish_part(void *context, size_t job) {
    struct session *session = context;
    struct report *report = session->report;
    if (session->chosen[job]->missed_tsan && !*report->caveat)
        report->caveat = "TSan does not work here, so data races were not looked for.\n";
    if (session->plan->keep_going || !ends_the_check(report->exercise, session->chosen[job]))
        return true;
    session->build.build_error = NULL; /* any such error belongs to a later part */
    return false;
}

/* Whether a whole program gets through a race is luck, and a mark must not depend on luck. */
static void fail_programs_after_a_race(struct report *report) {
    const struct finding *race = NULL;
    for (struct finding *each = report->findings; each < report->findings + report->count; each++) {
        if (each->explored && each->result == FAILED &&
            !has_step(optional_steps(report->exercise), each->step))
            race = each;
        if (!race || !*each->program || (each->result != PASSED && !is_failure(each)))
            continue;
        each->result = FAILED;
        each->is_fatal = false;
        each->details = "";
        each->why = format("  It counts only after the part %s has passed.\n", race->name);
    }
}

void run_parts(struct report *report, struct args paths, struct plan plan) {
    struct session session = {report,
                              &plan,
                              {{report->exercise, paths, NULL}, .folder = scratch_folder()},
                              arena_alloc(report->count * sizeof(struct finding *))};
    size_t count = 0, at_once = plan.one_at_a_time ? 1 : count_cores() + 1;
    for (struct finding *each = report->findings; each < report->findings + report->count; each++) {
        if (!is_chosen(each, &plan))
            continue;
        if (has_step(plan.skipped, each->step) || has_step(plan.skipped, each->needs_step))
            each->result = PASSED_OVER;
        else
            session.chosen[count++] = each;
    }
    if (!plan.valgrind && !has_asan())
        report->caveat = "ASan does not work here, so leaks and bad pointers may go unseen.\n";
    run_jobs(&(struct jobs){count, at_once < AT_ONCE_MAX ? at_once : AT_ONCE_MAX, &session,
                            build_for_part, check_part, transfer_part, finish_part});
    remove_tree(session.build.folder);
    report->build_error = session.build.build_error;
    report->warnings = lines_joined(session.build.warnings, "");
    fail_programs_after_a_race(report);
    add_up(report);
}

struct report check_answer(const struct exercise *exercise, struct args paths, struct plan plan) {
    struct report report = plan.with_hidden ? list_all_parts(exercise) : list_parts(exercise);
    run_parts(&report, paths, plan);
    return report;
}

/* ---- Points ---- */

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
    shown.findings = arena_alloc((report->count + 1) * sizeof *shown.findings);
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
