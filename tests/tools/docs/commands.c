/* Runs the commands that a page shows, and compares their output with the page's. */
#include "checks.h"
#include "match.h"
#include "shell.h"

#include <string.h>
#include <sys/utsname.h>

#define PROMPT "$ "
#define BIN "build/bin/"

/* A busy machine can change the order of events, so a block has several tries. Output that is out
 * of date matches on none. */
enum { TRIES = 4, QUICK_WATCHDOG = 60, SLOW_WATCHDOG = 600 };

/* One block's commands. */
struct session {
    struct block *block;
    struct leeway leeway;
    enum pace pace;
    const char *obstacle; /* why it cannot run here, or NULL */
    struct args commands, shown;
    struct shell shell;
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
        args_add(&session->commands, command);
        args_add(&session->shown, lines_joined(lines_between(body, first, i), ""));
    }
    return true;
}

/* ---- Running it ---- */

static void start(const struct page *page, struct session *session) {
    session->shell = shell_start(page->root, session->commands,
                                 session->pace == SLOW ? SLOW_WATCHDOG : QUICK_WATCHDOG);
}

/* Blank lines at the end of the output do not count, so a page may space its commands out. */
static struct args output_lines(const char *text) {
    struct args lines = lines_of(text);
    while (lines.count > 0 && !*lines.items[lines.count - 1])
        lines.count--;
    return lines;
}

static bool command_matches(const struct session *session, struct args seen, size_t i) {
    return i < seen.count && output_matches(output_lines(session->shown.items[i]),
                                            output_lines(seen.items[i]), session->leeway);
}

static size_t count_matching(const struct session *session, struct args seen) {
    size_t i = 0;
    while (i < session->shown.count && command_matches(session, seen, i))
        i++;
    return i;
}

/* Output that its author has cut down is kept for as long as it matches. */
static struct args transcript(const struct session *session, struct args seen) {
    if (session->block->kind == OUTPUT)
        return lines_of(format("%s\n", lines_joined(output_lines(seen.items[0]), "")));
    const char *text = "";
    for (size_t i = 0; i < session->commands.count; i++) {
        const char *shown = session->shown.items[i];
        bool keep = strstr(shown, ELLIPSIS "\n") && command_matches(session, seen, i);
        text = format("%s" PROMPT "%s\n%s", text, session->commands.items[i],
                      keep ? shown : lines_joined(output_lines(seen.items[i]), ""));
    }
    return lines_of(text);
}

static void finish(struct page *page, struct session *session) {
    struct args seen = shell_finish(&session->shell);
    bool is_new = output_lines(lines_joined(session->shown, "")).count == 0;
    for (int tries = is_new ? TRIES - 1 : 1;
         tries < TRIES && count_matching(session, seen) < session->shown.count; tries++) {
        start(page, session);
        seen = shell_finish(&session->shell);
    }
    size_t line = session->block->first - 1, i = count_matching(session, seen);
    if (seen.count < session->commands.count)
        page_problem(page, line, "the shell ended at: %s\n%s", session->commands.items[seen.count],
                     buffer_text(&session->shell.process->out));
    else if (session->block->kind == OUTPUT && strcmp(seen.items[1], "0\n") != 0)
        page_problem(page, line, "the command failed:\n%s", seen.items[0]);
    else if (i < session->shown.count)
        page_stale(page, session->block, transcript(session, seen),
                   format("the output has changed\n  " PROMPT
                          "%s\n  the page has:\n%s  it printed:\n%s",
                          session->commands.items[i],
                          lines_joined(lines_of(session->shown.items[i]), "    "),
                          lines_joined(lines_of(seen.items[i]), "    ")));
}

/* Most commands only sleep, so a page's blocks have their first try all at once. */
void check_commands(struct page *page, unsigned paces) {
    struct session *sessions = NULL, **last = &sessions;
    for (struct block *block = page->blocks; block; block = block->next) {
        struct session *session = lasting(sizeof *session);
        *session = (struct session){.block = block, .pace = QUICK};
        if (block->kind == SNIPPET || !read_options(page, session) ||
            !read_commands(page, session) || !(paces & session->pace))
            continue;
        note_obstacle(session, missing_program(lines_joined(session->commands, "")));
        if (session->obstacle) {
            page_skip(page, block, session->obstacle);
            continue;
        }
        start(page, session);
        *last = session;
        last = &session->next;
    }
    for (struct session *session = sessions; session; session = session->next)
        process_wait(session->shell.process);
    for (struct session *session = sessions; session; session = session->next)
        finish(page, session);
}
