/* Runs the commands that a page shows, and compares their output with the page's. */
#include "checks.h"
#include "match.h"
#include "shell.h"

#include <string.h>
#include <sys/utsname.h>

#define PROMPT "$ "
#define BIN "build/bin/"

/* A busy machine makes things late, and can change their order, so a block that does not match is
 * run again. Output that is out of date matches in no run. */
enum { RUNS_FOR_TEXT = 6, RUNS_FOR_TIMES = 15, RUNS_TO_CHOOSE_FROM = 3 };
enum { QUICK_WATCHDOG = 60, SLOW_WATCHDOG = 600 };

/* One block's commands. */
struct session {
    struct block *block;
    struct leeway leeway;
    enum pace pace;
    bool is_for_linux;
    const char *obstacle; /* why it cannot run here, or NULL */
    struct args commands, shown;
    struct shell shell;
    struct args runs[RUNS_FOR_TIMES]; /* what each command printed, in each run so far */
    size_t run_count;
    struct session *next;
};

/* ---- Reading a block ---- */

static const char *obstacle_to_using(const char *program) {
    if (!find_on_path(program))
        return format("needs %s", program);
    if (DOCS_SANITIZED && is_listed(words_of("strace valgrind"), program))
        return format("%s cannot run a program that has a sanitizer", program);
    return NULL;
}

static const char *obstacle_to_linux(void) {
    struct utsname system;
    return uname(&system) >= 0 && strcmp(system.sysname, "Linux") == 0 ? NULL : "needs Linux";
}

/* A stage that is built alone has no other stage's programs. */
static const char *missing_program(const char *command) {
    for (; DOCS_ONE_STAGE && (command = strstr(command, BIN)); command++) {
        const char *start = command + strlen(BIN);
        const char *name = format("%.*s", (int)strcspn(start, " \t\n\"';|&)"), start);
        if (!file_exists(bin_path(name)))
            return format("this build has no %s", name);
    }
    return NULL;
}

static const char *missing_compiler(struct args commands) {
    struct args words = words_of(replaced(lines_joined(commands, ""), "\n", " "));
    return is_listed(words, "cc") ? obstacle_to_using("cc") : NULL;
}

static void note_obstacle(struct session *session, const char *obstacle) {
    if (obstacle)
        session->obstacle = obstacle;
}

static bool read_options(struct page *page, struct session *session) {
    struct args words = words_of(replaced(session->block->options, ",", " "));
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "unordered") == 0) {
            session->leeway.unordered = true;
        } else if (strcmp(word, "loose") == 0) {
            session->leeway.loose = true;
        } else if (strcmp(word, "slow") == 0) {
            session->pace = SLOW;
        } else if (strcmp(word, "linux") == 0) {
            session->is_for_linux = true;
            note_obstacle(session, obstacle_to_linux());
        } else if (strcmp(word, "needs") == 0 && i + 1 < words.count) {
            note_obstacle(session, obstacle_to_using(words.items[++i]));
        } else {
            page_problem(page, session->block->first - 2,
                         "'%s' is none of: linux, needs PROGRAM, unordered, loose, slow", word);
            return false;
        }
    }
    return true;
}

static bool read_commands(struct page *page, struct session *session) {
    struct args body = session->block->body;
    if (session->block->kind == OUTPUT) {
        args_add(&session->commands, session->block->argument);
        args_add(&session->shown, lines_joined(body, ""));
        args_add(&session->commands, "echo $?");
        return true;
    }
    if (body.count == 0 || !starts_with(body.items[0], PROMPT)) {
        page_problem(page, session->block->first, "a console block starts with '" PROMPT "'");
        return false;
    }
    for (size_t i = 0; i < body.count;) {
        const char *command = body.items[i++] + strlen(PROMPT);
        while (i < body.count && shell_wants_more(command))
            command = format("%s\n%s", command, body.items[i++]);
        size_t first = i;
        while (i < body.count && !starts_with(body.items[i], PROMPT))
            i++;
        if (shell_has_comment(command))
            page_problem(page, session->block->first + first - 1, NO_COMMENTS);
        args_add(&session->commands, command);
        args_add(&session->shown, lines_joined(lines_between(body, first, i), ""));
    }
    return true;
}

/* ---- Running it ---- */

static void start_run(const struct page *page, struct session *session) {
    /* IOLOOP_BACKEND=poll imitates another system, which would skip a block that is for Linux. */
    session->shell = shell_start(page->root, session->commands, session->is_for_linux,
                                 session->pace == SLOW ? SLOW_WATCHDOG : QUICK_WATCHDOG);
}

/* Returns false, having reported it, if the commands did not run to their end. */
static bool finish_run(struct page *page, struct session *session) {
    struct args seen = shell_finish(&session->shell);
    size_t line = session->block->first - 1;
    if (seen.count < session->commands.count) {
        page_problem(page, line, "the shell ended at: %s\n%s", session->commands.items[seen.count],
                     buffer_text(&session->shell.process->out));
        return false;
    }
    if (session->block->kind == OUTPUT && strcmp(seen.items[1], "0\n") != 0) {
        page_problem(page, line, "the command failed:\n%s", seen.items[0]);
        return false;
    }
    session->runs[session->run_count++] = seen;
    return true;
}

static bool run_again(struct page *page, struct session *session) {
    start_run(page, session);
    return finish_run(page, session);
}

/* ---- Comparing ---- */

/* Compares one command's output with every run, but for the run that the output came from. */
static struct comparison compare(const struct session *session, struct args outputs, size_t i) {
    struct comparison comparison = comparison_start(outputs.items[i], session->leeway);
    for (size_t run = 0; run < session->run_count; run++) {
        if (session->runs[run].items != outputs.items)
            comparison_add_run(&comparison, session->runs[run].items[i]);
    }
    return comparison;
}

static enum match match_of_command(const struct session *session, struct args outputs, size_t i) {
    struct comparison comparison = compare(session, outputs, i);
    return comparison_result(&comparison);
}

static enum match worst_match(const struct session *session, struct args outputs) {
    enum match worst = SAME;
    for (size_t i = 0; i < session->shown.count; i++) {
        enum match match = match_of_command(session, outputs, i);
        worst = match < worst ? match : worst;
    }
    return worst;
}

static bool needs_another_run(const struct session *session, struct args outputs) {
    enum match match = worst_match(session, outputs);
    return match != SAME &&
           session->run_count < (match == OTHER_TEXT ? RUNS_FOR_TEXT : RUNS_FOR_TIMES);
}

/* The run to show: of those that the other runs agree with best, the quickest. */
static struct args best_run(const struct session *session) {
    struct args best = session->runs[0];
    for (size_t i = 1; i < session->run_count; i++) {
        struct args run = session->runs[i];
        enum match match = worst_match(session, run), to_beat = worst_match(session, best);
        if (match > to_beat || (match == to_beat && total_time(lines_joined(run, "")) <
                                                        total_time(lines_joined(best, ""))))
            best = run;
    }
    return best;
}

/* Output that its author has cut down is kept for as long as it matches. */
static struct args transcript(const struct session *session, struct args seen) {
    if (session->block->kind == OUTPUT)
        return lines_of(format("%s\n", lines_joined(output_lines(seen.items[0]), "")));
    const char *text = "";
    for (size_t i = 0; i < session->commands.count; i++) {
        const char *shown = session->shown.items[i];
        bool keep = is_listed(lines_of(shown), ELLIPSIS) &&
                    match_of_command(session, session->shown, i) == SAME;
        text = format("%s" PROMPT "%s\n%s", text, session->commands.items[i],
                      keep ? shown : lines_joined(output_lines(seen.items[i]), ""));
    }
    return lines_of(text);
}

static const char *describe_change(const struct session *session, struct args seen) {
    size_t i = 0;
    while (match_of_command(session, session->shown, i) == SAME)
        i++;
    struct comparison comparison = compare(session, session->shown, i);
    const char *change =
        comparison_result(&comparison) == OTHER_TEXT
            ? "the output has changed"
            : format("a time has changed, in: %s", comparison_wrong_line(&comparison));
    return format("%s\n  " PROMPT "%s\n  the page has:\n%s  the best of %zu runs printed:\n%s",
                  change, session->commands.items[i],
                  lines_joined(lines_of(session->shown.items[i]), "    "), session->run_count,
                  lines_joined(lines_of(seen.items[i]), "    "));
}

static void finish(struct page *page, struct session *session) {
    bool is_empty = output_lines(lines_joined(session->shown, "")).count == 0;
    bool has_run = finish_run(page, session);
    while (has_run && !(is_empty && page->is_refreshing) &&
           needs_another_run(session, session->shown))
        has_run = run_again(page, session);
    if (!has_run || worst_match(session, session->shown) == SAME)
        return;

    /* What goes on the page must not be a run that a busy machine disturbed. */
    while (
        has_run && page->is_refreshing &&
        (session->run_count < RUNS_TO_CHOOSE_FROM || needs_another_run(session, best_run(session))))
        has_run = run_again(page, session);
    if (has_run && worst_match(session, session->shown) != SAME) {
        struct args seen = best_run(session);
        page_stale(page, session->block, transcript(session, seen), describe_change(session, seen));
    }
}

/* Most commands only sleep, so a page's blocks have their first run all at once. */
void check_commands(struct page *page, unsigned paces) {
    struct session *sessions = NULL, **last = &sessions;
    for (struct block *block = page->blocks; block; block = block->next) {
        struct session *session = lasting(sizeof *session);
        *session = (struct session){.block = block, .pace = QUICK};
        if (block->kind == SNIPPET || block->kind == DIFF || !read_options(page, session) ||
            !read_commands(page, session) || !(paces & session->pace))
            continue;
        note_obstacle(session, missing_program(lines_joined(session->commands, "")));
        note_obstacle(session, missing_compiler(session->commands));
        if (session->obstacle) {
            page_skip(page, block, session->obstacle);
            continue;
        }
        start_run(page, session);
        *last = session;
        last = &session->next;
    }
    for (struct session *session = sessions; session; session = session->next)
        process_wait(session->shell.process);
    for (struct session *session = sessions; session; session = session->next)
        finish(page, session);
}
