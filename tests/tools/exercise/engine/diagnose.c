/* Reads what a part printed, and what the sanitizers or Valgrind reported. */
#include "engine.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_MAX = 3000, SIGNS_MAX = 6 };

/* A kind of error, known by words in a report. The first kind that fits is taken. */
struct kind {
    const char *signs[SIGNS_MAX];
    const char *seen, *cause;
    enum { FATAL, THREADS, OTHER } type; /* FATAL: it can kill a program that has no sanitizer */
};

static const struct kind kinds[] = {
    {{"double-free", "Invalid free", "bad-free", "was not malloc()-ed"},
     "a free of memory that was freed already, or that did not come from malloc",
     "two places both believe that they own this memory",
     FATAL},
    {{"use-after-free", "free'd\n"},
     "a use of memory after it was freed",
     "a pointer was kept after the free, or after a realloc moved the block",
     FATAL},
    {{"stack-use-after-"},
     "a use of a local variable after its function or block ended",
     "its address was kept for later; what must last longer belongs on the heap",
     FATAL},
    {{"Sanitizer: stack-overflow", "Stack overflow in"},
     "a stack overflow",
     "a function calls itself without end, or has a huge local array",
     FATAL},
    {{"buffer-overflow", "buffer-underflow", "out of bounds for", "with insufficient space",
      " after a block of", " before a block of"},
     "a buffer overflow: a read or write outside an array",
     "an index or a size is too large, or there is no room for a string's final NUL",
     FATAL},
    {{"null pointer", "points to the zero page", "Address 0x0 is not"},
     "a use of a null pointer",
     "a pointer was never set, or a call returned NULL and that was not checked",
     FATAL},
    {{"data race"},
     "a data race: two threads used the same memory with no lock between them",
     "every read and write of shared data needs the same lock, or an atomic type",
     THREADS},
    {{"lock-order-inversion", "double lock", "unlock of an unlocked", "destroy of a locked",
      "invalid mutex"},
     "a wrong use of a lock",
     "a lock is taken twice, released twice, destroyed while held, or taken in two orders",
     THREADS},
    {{"thread leak"},
     "a thread that ended and was never joined",
     "each thread needs pthread_join or pthread_detach",
     THREADS},
    {{"signal-unsafe call", "signal handler spoils errno"},
     "an unsafe signal handler",
     "a handler may make only async-signal-safe calls, and must put errno back",
     THREADS},
    {{"integer overflow", "outside the range of", "shift exponent"},
     "a number too large for its type",
     "a sum or a product needs a wider type, or a limit",
     OTHER},
    {{"division by zero", "Sanitizer: FPE"}, "a division by zero", "a divisor can be 0", FATAL},
    {{"uninitialised"},
     "a use of a value that was never set",
     "a variable, or a block from malloc, is read before it is written",
     OTHER},
    {{"Open file descriptor", "Open AF_"},
     "a descriptor that was left open",
     "some way out, perhaps after an error, misses a close",
     OTHER},
    {{"runtime error: "}, "undefined behaviour", "the line breaks a rule of C", OTHER},
    {{"Sanitizer: ABRT"},
     "a crash: abort was called",
     "an assert failed, or the code calls abort",
     FATAL},
};

static const struct kind other_kind = {
    {NULL}, "a crash", "a pointer or a size holds a value that it should not", FATAL};

static const struct kind *kind_of(const char *report) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (size_t k = 0; k < SIGNS_MAX && kinds[i].signs[k]; k++) {
            if (strstr(report, kinds[i].signs[k]))
                return &kinds[i];
        }
    }
    return &other_kind;
}

static bool is_only_about_leaks(const char *report) {
    return strstr(report, "detected memory leaks") || strstr(report, "leak finder") ||
           (strstr(report, " in loss record") && !strstr(report, "Invalid ") &&
            kind_of(report) == &other_kind);
}

static const char *field(const char *name, const char *value) {
    return value && *value ? format("  %-13s %s\n", name, value) : "";
}

/* The start of a text, less a sanitizer's map of memory. */
static const char *excerpt(const char *text) {
    const char *map = strstr(text, "Shadow bytes around");
    size_t size = map ? (size_t)(map - text) : strlen(text);
    text = format("%.*s%s", size > SHOWN_MAX ? SHOWN_MAX : (int)size, text,
                  size > SHOWN_MAX ? "\n[...]" : "");
    return lines_joined(lines_of(text), "");
}

/* A sanitizer prints these on standard error, even when its report goes to a file. */
static const char *without_banners(const char *text) {
    struct args lines = lines_of(text), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (!ends_with(lines.items[i], "Sanitizer:DEADLYSIGNAL"))
            args_add(&kept, lines.items[i]);
    }
    return lines_joined(kept, "");
}

/* ---- Where it happened ---- */

/* If a line of a report names a line of this file, its number; otherwise 0. Some tools give only
 * the last part of a path. */
static long line_number_in(const char *line, const char *path) {
    const char *name = format("%s:", base_name(path)), *found = strstr(line, name);
    if (!found || (found > line && !strchr("/( \"", found[-1])) || strstr(line, "/tests/harness/"))
        return 0;
    return isdigit((unsigned char)found[strlen(name)]) ? strtol(found + strlen(name), NULL, 10) : 0;
}

/* "FILE:LINE: the code there", or NULL. */
static const char *place_in(const char *line, struct args paths) {
    for (size_t i = 0; i < paths.count; i++) {
        long number = line_number_in(line, paths.items[i]);
        if (number <= 0)
            continue;
        struct args code = lines_of(file_exists(paths.items[i]) ? file_text(paths.items[i]) : "");
        return format("%s:%ld: %.100s", paths.items[i], number,
                      (size_t)number <= code.count ? past_blanks(code.items[number - 1]) : "");
    }
    return NULL;
}

bool mentions_any_file(const char *report, struct args paths) {
    struct args lines = lines_of(report);
    for (size_t i = 0; i < lines.count; i++) {
        if (place_in(lines.items[i], paths))
            return true;
    }
    return false;
}

/* A report is several call stacks, each under a heading. This says what to call the next stack. */
static const char *label_after(const char *line, const char *label) {
    static const char *const headings[][2] = {{"freed by thread", "freed at:"},
                                              {"free'd", "freed at:"},
                                              {"allocated by", "allocated at:"},
                                              {"alloc'd", "allocated at:"},
                                              {"leak of ", "allocated at:"},
                                              {" in loss record", "allocated at:"},
                                              {"Previous ", "other thread:"},
                                              {" created ", ""},
                                              {"Location is ", ""},
                                              {" is located in stack", ""},
                                              {"As if synchronized", ""},
                                              {"SUMMARY: ", ""}};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        if (strstr(line, headings[i][0]))
            return headings[i][1];
    }
    return label;
}

/* The learner's innermost line in each stack. */
static const char *places(const char *report, struct args paths) {
    struct args lines = lines_of(report), done = {0};
    const char *label = "at:", *text = "";
    for (size_t i = 0; i < lines.count; i++) {
        label = label_after(lines.items[i], label);
        const char *place =
            *label && !is_listed(done, label) ? place_in(lines.items[i], paths) : NULL;
        if (place) {
            text = format("%s%s", text, field(label, place));
            args_add(&done, label);
        }
    }
    return text;
}

/* The first report about leaks, or the first about anything else; one that names the learner's file
 * is preferred. Returns "" if there is none. */
static const char *choose_report(const struct evidence *evidence, bool about_leaks) {
    const char *chosen = "";
    for (size_t i = evidence->reports.count; i-- > 0;) {
        const char *report = evidence->reports.items[i];
        if (is_only_about_leaks(report) == about_leaks &&
            (!*chosen || mentions_any_file(report, evidence->paths)))
            chosen = report;
    }
    return chosen;
}

/* ---- What the check said ---- */

/* Where its account of a failure begins, or else the end of the text. */
static const char *find_complaint(const char *out) {
    const char *first = out + strlen(out);
    for (const char *const *start =
             ARGS("FAIL  ", "  at:         ", "  case:       ", "  expected:   ");
         *start; start++) {
        const char *found = strstr(out, *start);
        first = found && found < first ? found : first;
    }
    return first;
}

/* The harness may have gone on to other scenarios, and its way to run one again is not ours. */
static const char *tidy_complaint(const char *complaint) {
    struct args lines = lines_of(complaint), kept = {0};
    for (size_t i = starts_with(complaint, "FAIL"); i < lines.count; i++) {
        const char *line = lines.items[i];
        if (starts_with(line, "  run it again:") || starts_with(line, "FAIL  "))
            break;
        if (*line && !(starts_with(line, "  its std") && ends_with(line, " \"\"")))
            args_add(&kept, format("%.700s", line));
    }
    return lines_joined(kept, "");
}

/* The harness's title for a failure is "FAIL  stage N  NAME". */
static const char *failed_scenario(const char *complaint) {
    struct args words = words_of(format("%.*s", (int)strcspn(complaint, "\n"), complaint));
    return words.count >= 4 && strcmp(words.items[1], "stage") == 0 ? words.items[3] : NULL;
}

static const char *reason_for_skip(const char *out) {
    const char *line = strstr(format("\n%s", out), "\nskip  ");
    return line ? format("%.*s", (int)strcspn(line + 7, "\n"), line + 7) : NULL;
}

/* ---- Putting it into words ---- */

static void conclude(struct finding *finding, enum result result, const char *seen,
                     const char *where, const char *cause) {
    finding->result = result;
    finding->why = format("%s%s%s", field("saw:", seen), where, field("likely cause:", cause));
}

static void explain_error(struct finding *finding, const char *report, struct args paths) {
    const struct kind *kind = kind_of(report);
    const char *rule = strstr(report, "runtime error: "), *seen = kind->seen;
    if (rule) {
        rule += strlen("runtime error: ");
        seen = format("%s (%.*s)", seen, (int)strcspn(rule, "\n"), rule);
    }
    conclude(finding, FAILED, seen, places(report, paths), kind->cause);
    finding->is_fatal = kind->type == FATAL;
    if (kind->type != THREADS)
        finding->why = format("%s%s", finding->why, field("in this part:", finding->crash_cause));
    finding->details = excerpt(report);
}

static void explain_hang(struct finding *finding, enum run_end ending, const char *where) {
    const char *seen = "a hang (on a slow machine, raise HARNESS_TIME_SCALE)";
    const char *cause = "a loop never ends, or the code waits for something that never comes";
    if (ending == ASLEEP) {
        seen = "a hang: it sleeps, and nothing wakes it";
        cause = "the code waits for something that never comes";
    } else if (ending == SPINNING) {
        seen = "a hang: it keeps the CPU busy (on a slow machine, raise HARNESS_TIME_SCALE)";
        cause = "a loop never ends";
    }
    if (ending == TOO_BIG)
        conclude(finding, FAILED, "over 1 GiB of memory in use", where,
                 "a loop allocates without end");
    else
        conclude(finding, HUNG, seen, where, *finding->cause ? finding->cause : cause);
}

static void explain_complaint(struct finding *finding, const char *complaint) {
    finding->result = FAILED;
    finding->why = tidy_complaint(complaint);
    if (strstr(complaint, "Too many open files") && !strstr(complaint, "likely cause:"))
        finding->why = format("%s%s", finding->why,
                              field("likely cause:", "descriptors are opened and never closed"));
}

static void explain_early_end(struct finding *finding, const struct process *run) {
    finding->is_fatal = run->signal && run->signal != SIGXFSZ;
    if (run->signal == SIGXFSZ)
        conclude(finding, FAILED, "a flood of output: over 1 MiB", "", "a loop prints without end");
    else if (run->signal == SIGPIPE)
        conclude(finding, FAILED, "death by SIGPIPE", "",
                 "a write to a socket or pipe whose other end is closed");
    else if (run->signal == SIGSEGV || run->signal == SIGBUS || run->signal == SIGABRT)
        conclude(finding, FAILED, format("a crash: %s", strsignal(run->signal)), "",
                 *finding->crash_cause ? finding->crash_cause : other_kind.cause);
    else if (run->signal)
        conclude(finding, FAILED, format("death by a signal: %s", strsignal(run->signal)), "",
                 "nothing handles that signal");
    else
        conclude(finding, FAILED, "an exit before the check was over", "", "the code calls exit");
}

/* Slips matter only in a part that is otherwise right. */
static void add_verdict(struct finding *finding, const char *folder) {
    if (finding->result == FAILED && file_exists(format("%s/" VERDICT_HUNG, folder)))
        finding->result = HUNG;
    if (finding->result == FAILED || finding->result == HUNG)
        finding->is_fatal |= file_exists(format("%s/" VERDICT_STEP_LOST, folder));
    for (int kind = 0; kind < SLIP_KINDS; kind++) {
        const char *path = format("%s/" VERDICT_SLIP, folder, kind);
        if (!file_exists(path) || (finding->result != PASSED && finding->result != SLIPPED))
            continue;
        if (finding->result == PASSED || kind == SLIP_LEAK) /* it knows more than a sanitizer */
            finding->why = file_text(path);
        finding->result = SLIPPED;
        finding->slips[kind] = true;
    }
}

void diagnose(struct finding *finding, const struct evidence *evidence) {
    const struct process *run = evidence->run;
    const char *out = run->out.data, *complaint = find_complaint(out);
    const char *error = choose_report(evidence, false), *leak = choose_report(evidence, true);
    bool is_harness = *finding->scenarios;
    const char *skipped = is_harness && run->exit_code != EXIT_SKIP ? NULL : reason_for_skip(out);
    finding->why = finding->details = "";
    finding->is_fatal = false;
    memset(finding->slips, 0, sizeof finding->slips);
    finding->scenario = is_harness ? failed_scenario(complaint) : NULL;
    bool err_is_report = strcmp(run->err.data, error) == 0 || strcmp(run->err.data, leak) == 0;
    finding->printed = excerpt(format("%.*s%s", is_harness ? 0 : (int)(complaint - out), out,
                                      err_is_report ? "" : without_banners(run->err.data)));
    bool we_aborted_it = evidence->ending != ENDED && (!*error || strstr(error, "ABRT"));
    if (we_aborted_it) {
        explain_hang(finding, evidence->ending, places(error, evidence->paths));
        finding->details = excerpt(error);
    } else if (*error && run->signal != SIGXFSZ) {
        explain_error(finding, error, evidence->paths);
    } else if (*leak && (evidence->reached_end || strstr(out, leak))) {
        conclude(finding, SLIPPED, "a leak: memory that was never freed",
                 places(leak, evidence->paths),
                 "some way out, perhaps after an error, misses a free");
        finding->details = excerpt(leak);
        finding->slips[SLIP_LEAK] = true;
    } else if (!evidence->reached_end && strstr(complaint, "  expected:")) {
        explain_complaint(finding, complaint);
    } else if (evidence->reached_end) {
        finding->result = PASSED;
    } else if (skipped && !run->signal) {
        finding->result = SKIPPED;
        finding->why = field("not run:", skipped);
    } else {
        explain_early_end(finding, run);
    }
    add_verdict(finding, evidence->verdict_folder);
    finding->why = format("%s%s", field("scenario:", finding->scenario), finding->why);
}
