/* Runs the commands that a page shows, and compares their output with the page's. */
#include "match.h"
#include "page.h"
#include "shell.h"

#include <string.h>
#include <sys/utsname.h>

#define PROMPT "$ "
#define BIN "build/bin/"

/* A busy machine makes things late, and can change their order, so a block that does not match is
 * run again. Output that is out of date matches in no run. */
enum { RUNS_FOR_TEXT = 6, RUNS_FOR_TIMES = 15, RUNS_TO_CHOOSE_FROM = 3 };
enum { QUICK_WATCHDOG = 60, SLOW_WATCHDOG = 600 };

/* One block's commands, and what they printed. */
struct job {
    struct block *block;
    struct leeway leeway;
    enum pace pace;
    bool is_for_linux;
    const char *skip_reason; /* NULL if it can run here */
    struct args commands, shown;
    struct shell shell;
    struct args runs[RUNS_FOR_TIMES]; /* what each command printed, in each run so far */
    size_t run_count;
    struct job *next;
};

/* ---- Reading a block ---- */

static const char *why_not_using(const char *program) {
    if (!find_on_path(program))
        return format("needs %s", program);
    if (DOCS_SANITIZED && is_listed(words_of("strace valgrind"), program))
        return format("%s cannot run a program that has a sanitizer", program);
    return NULL;
}

static const char *why_not_linux(void) {
    struct utsname system;
    return uname(&system) >= 0 && strcmp(system.sysname, "Linux") == 0 ? NULL : "needs Linux";
}

/* A stage that is built alone has no other stage's programs, and some builds have no explorer. */
static const char *missing_program(const char *command) {
    for (; DOCS_PARTIAL && (command = strstr(command, BIN)); command++) {
        const char *start = command + strlen(BIN);
        const char *name = format("%.*s", (int)strcspn(start, " \t\n\"';|&)"), start);
        if (!file_exists(bin_path(name)))
            return format("this build has no %s", name);
    }
    return NULL;
}

static const char *missing_compiler(struct args commands) {
    struct args words = words_of(replaced(lines_joined(commands, ""), "\n", " "));
    return is_listed(words, "cc") ? why_not_using("cc") : NULL;
}

static void skip_if(struct job *job, const char *reason) {
    if (reason)
        job->skip_reason = reason;
}

static bool read_options(struct page *page, struct job *job) {
    struct args words = words_of(replaced(job->block->options, ",", " "));
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "unordered") == 0) {
            job->leeway.unordered = true;
        } else if (strcmp(word, "loose") == 0) {
            job->leeway.loose = true;
        } else if (strcmp(word, "slow") == 0) {
            job->pace = SLOW;
        } else if (strcmp(word, "linux") == 0) {
            job->is_for_linux = true;
            skip_if(job, why_not_linux());
        } else if (strcmp(word, "needs") == 0 && i + 1 < words.count) {
            skip_if(job, why_not_using(words.items[++i]));
        } else {
            page_problem(page, job->block->first - 2,
                         "'%s' is none of: linux, needs PROGRAM, unordered, loose, slow", word);
            return false;
        }
    }
    return true;
}

static bool read_commands(struct page *page, struct job *job) {
    struct args body = job->block->body;
    if (job->block->kind == OUTPUT) {
        args_add(&job->commands, job->block->argument);
        args_add(&job->shown, lines_joined(body, ""));
        args_add(&job->commands, "echo $?");
        return true;
    }
    if (body.count == 0 || !starts_with(body.items[0], PROMPT)) {
        page_problem(page, job->block->first, "a console block starts with '" PROMPT "'");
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
            page_problem(page, job->block->first + first - 1, NO_COMMENTS);
        args_add(&job->commands, command);
        args_add(&job->shown, lines_joined(lines_between(body, first, i), ""));
    }
    return true;
}

/* A reader who is asked to predict must be able to see the commands without their output. */
static void check_prediction(struct page *page, struct block *block) {
    struct job job = {.block = block->next};
    if (!job.block || job.block->kind != CONSOLE) {
        page_problem(page, block->first - 2, "the next marked block must be a console block");
    } else if (read_commands(page, &job)) {
        const char *commands = lines_joined(job.commands, "");
        if (strcmp(commands, lines_joined(block->body, "")) != 0)
            page_stale(page, block, lines_of(commands), "these are not the next block's commands");
    }
}

/* ---- Running it ---- */

static void start_run(const struct page *page, struct job *job) {
    /* IOLOOP_BACKEND=poll imitates another system, which would skip a block that is for Linux. */
    job->shell = shell_start(page->root, job->commands, job->is_for_linux,
                             job->pace == SLOW ? SLOW_WATCHDOG : QUICK_WATCHDOG);
}

/* Returns false, having reported it, if the commands did not run to their end. */
static bool finish_run(struct page *page, struct job *job) {
    struct args seen = shell_finish(&job->shell);
    size_t line = job->block->first - 1;
    if (seen.count < job->commands.count) {
        page_problem(page, line, "the shell ended at: %s\n%s", job->commands.items[seen.count],
                     buffer_text(&job->shell.process->out));
        return false;
    }
    if (job->block->kind == OUTPUT && strcmp(seen.items[1], "0\n") != 0) {
        page_problem(page, line, "the command failed:\n%s", seen.items[0]);
        return false;
    }
    job->runs[job->run_count++] = seen;
    return true;
}

static bool run_again(struct page *page, struct job *job) {
    start_run(page, job);
    return finish_run(page, job);
}

/* ---- Comparing ---- */

/* Compares one command's output with every run, but for the run that the output came from. */
static struct comparison compare(const struct job *job, struct args outputs, size_t i) {
    struct comparison comparison = comparison_start(outputs.items[i], job->leeway);
    for (size_t run = 0; run < job->run_count; run++) {
        if (job->runs[run].items != outputs.items)
            comparison_add_run(&comparison, job->runs[run].items[i]);
    }
    return comparison;
}

static enum match match_of_command(const struct job *job, struct args outputs, size_t i) {
    struct comparison comparison = compare(job, outputs, i);
    return comparison_result(&comparison);
}

static enum match worst_match(const struct job *job, struct args outputs) {
    enum match worst = SAME;
    for (size_t i = 0; i < job->shown.count; i++) {
        enum match match = match_of_command(job, outputs, i);
        worst = match < worst ? match : worst;
    }
    return worst;
}

static bool needs_another_run(const struct job *job, struct args outputs) {
    enum match match = worst_match(job, outputs);
    return match != SAME && job->run_count < (match == OTHER_TEXT ? RUNS_FOR_TEXT : RUNS_FOR_TIMES);
}

/* The run to show: of those that the other runs agree with best, the quickest. */
static struct args best_run(const struct job *job) {
    struct args best = job->runs[0];
    for (size_t i = 1; i < job->run_count; i++) {
        struct args run = job->runs[i];
        enum match match = worst_match(job, run), to_beat = worst_match(job, best);
        if (match > to_beat || (match == to_beat && total_time(lines_joined(run, "")) <
                                                        total_time(lines_joined(best, ""))))
            best = run;
    }
    return best;
}

/* Output that its author has cut down is kept for as long as it matches. */
static struct args transcript(const struct job *job, struct args seen) {
    if (job->block->kind == OUTPUT)
        return lines_of(format("%s\n", lines_joined(output_lines(seen.items[0]), "")));
    const char *text = "";
    for (size_t i = 0; i < job->commands.count; i++) {
        const char *shown = job->shown.items[i];
        bool keep =
            is_listed(lines_of(shown), ELLIPSIS) && match_of_command(job, job->shown, i) == SAME;
        text = format("%s" PROMPT "%s\n%s", text, job->commands.items[i],
                      keep ? shown : lines_joined(output_lines(seen.items[i]), ""));
    }
    return lines_of(text);
}

static const char *describe_change(const struct job *job, struct args seen) {
    size_t i = 0;
    while (match_of_command(job, job->shown, i) == SAME)
        i++;
    struct comparison comparison = compare(job, job->shown, i);
    const char *change =
        comparison_result(&comparison) == OTHER_TEXT
            ? "the output has changed"
            : format("a time has changed, in: %s", comparison_wrong_line(&comparison));
    return format("%s\n  " PROMPT "%s\n  the page has:\n%s  the best of %zu runs printed:\n%s",
                  change, job->commands.items[i],
                  lines_joined(lines_of(job->shown.items[i]), "    "), job->run_count,
                  lines_joined(lines_of(seen.items[i]), "    "));
}

static void finish(struct page *page, struct job *job) {
    bool is_empty = output_lines(lines_joined(job->shown, "")).count == 0;
    bool has_run = finish_run(page, job);
    while (has_run && !(is_empty && page->is_refreshing) && needs_another_run(job, job->shown))
        has_run = run_again(page, job);
    if (!has_run || worst_match(job, job->shown) == SAME)
        return;

    /* What goes on the page must not be a run that a busy machine disturbed. */
    while (has_run && page->is_refreshing &&
           (job->run_count < RUNS_TO_CHOOSE_FROM || needs_another_run(job, best_run(job))))
        has_run = run_again(page, job);
    if (has_run && worst_match(job, job->shown) != SAME) {
        struct args seen = best_run(job);
        page_stale(page, job->block, transcript(job, seen), describe_change(job, seen));
    }
}

/* Most commands only sleep, so a page's blocks have their first run all at once. */
void check_commands(struct page *page, unsigned paces) {
    struct job *jobs = NULL, **last = &jobs;
    for (struct block *block = page->blocks; block; block = block->next) {
        struct job *job = arena_alloc(sizeof *job);
        *job = (struct job){.block = block, .pace = QUICK};
        if (block->kind == PREDICT)
            check_prediction(page, block);
        if ((block->kind != CONSOLE && block->kind != OUTPUT) || !read_options(page, job) ||
            !read_commands(page, job) || !(paces & job->pace))
            continue;
        skip_if(job, missing_program(lines_joined(job->commands, "")));
        skip_if(job, missing_compiler(job->commands));
        if (job->skip_reason) {
            page_skip(page, block, job->skip_reason);
            continue;
        }
        start_run(page, job);
        *last = job;
        last = &job->next;
    }
    for (struct job *job = jobs; job; job = job->next)
        process_wait(job->shell.process);
    for (struct job *job = jobs; job; job = job->next)
        finish(page, job);
}
