/* Makes a stand-in checkout, and runs a list of commands there. */
#include "shell.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEPARATOR "\036" /* printed after each command */
#define SHOWN_ROOT "/home/you/ioloop"

/* Only the project's own entries get links. Anything else at the top may be a reader's, and have
 * the name of a scratch file. */
static const char *make_checkout(const char *root) {
    static const char *const entries[] = {
        "stage1_blocking",   "stage2_selector", "stage3_ioloop", "stage4_periodic",
        "stage5_autoreload", "tests",           "docs",          ".cmake",
        "CMakeLists.txt",    "README.md",       "LICENSE"};
    static int made;
    const char *folder = temp_folder(format("checkout%03d", ++made));
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        must(symlink(format("%s/%s", root, entries[i]), format("%s/%s", folder, entries[i])) == 0,
             "symlink");
    must(symlink(DOCS_BUILD, format("%s/build", folder)) == 0, "symlink");
    return folder;
}

struct shell shell_start(const char *root, struct args commands, double watchdog) {
    /* The shell has a process group to itself, so `kill 0` ends only what it leaves behind. */
    const char *script = "exec 2>&1; trap 'trap \"\" TERM; kill 0' EXIT\n"
                         "separate() { printf '" SEPARATOR "'; return $1; }\n";
    for (size_t i = 0; i < commands.count; i++)
        script = format("%s%s\nseparate $?\n", script, commands.items[i]);
    struct shell shell = {.root = root, .folder = make_checkout(root)};
    shell.process = process_start((struct command){
        .program = "sh",
        .args = ARGS("-c", script),
        .env = ARGS("LC_ALL=C", format("TMPDIR=%s", temp_dir()), "IOLOOP_TRACE", "IOLOOP_BACKEND",
                    "HARNESS_VALGRIND", "MAKEFLAGS", "MAKELEVEL"),
        .cwd = shell.folder,
        .watchdog = watchdog,
        .is_tool = true,
    });
    return shell;
}

/* A program may print a folder as it was given, or with its links resolved. */
static const char *with_folder_hidden(const char *text, const char *folder, const char *by) {
    char resolved[PATH_MAX];
    must(realpath(folder, resolved) != NULL, folder);
    return replaced(replaced(text, resolved, by), folder, by);
}

struct args shell_finish(const struct shell *shell) {
    process_wait(shell->process);
    const char *text = buffer_text(&shell->process->out), *top = "\001";
    text = replaced(text, shell->folder, top);
    text = replaced(text, temp_dir(), "/tmp");
    text = with_folder_hidden(text, DOCS_BUILD, format("%s/build", top));
    text = with_folder_hidden(text, shell->root, top);
    text = replaced(text, top, SHOWN_ROOT); /* last, since it may contain one of the others */

    struct args outputs = {0};
    for (const char *end; (end = strstr(text, SEPARATOR)); text = end + 1)
        args_add(&outputs, format("%.*s", (int)(end - text), text));
    return outputs;
}

bool shell_wants_more(const char *command) {
    char quote = '\0';
    for (const char *at = command; *at; at++) {
        if (*at == '\\' && quote != '\'') {
            if (!*++at)
                return true;
        } else if (!quote && starts_with(at, " #")) {
            at += strcspn(at, "\n") - 1;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        }
    }
    return quote != '\0';
}
