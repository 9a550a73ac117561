/* Makes a stand-in checkout, and runs a list of commands there. */
#include "shell.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEPARATOR "\036" /* printed after each command */
#define SHOWN_ROOT "/home/you/ioloop"

/* Only the project's own entries get links. Anything else at the top may be a reader's, and have
 * the name of a scratch file. */
static const char *make_checkout(const char *root) {
    static const char *const entries[] = {
        "stage1_blocking",   "stage2_selector", "stage3_ioloop", "stage4_periodic",
        "stage5_autoreload", "tests",           "docs",          ".cmake",
        "CMakeLists.txt",    "README.md",       "CHANGELOG.md",  "LICENSE"};
    static int made;
    const char *folder = temp_folder(format("checkout%03d", ++made));
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        must(symlink(format("%s/%s", root, entries[i]), format("%s/%s", folder, entries[i])) == 0,
             "symlink");
    must(symlink(DOCS_BUILD, format("%s/build", folder)) == 0, "symlink");
    return folder;
}

struct shell shell_start(const char *root, struct args commands, bool on_default_backend,
                         double watchdog) {
    /* The shell has a process group to itself, so `kill 0` ends only what it leaves behind. */
    const char *script = "exec 2>&1; trap 'trap \"\" TERM; kill 0' EXIT\n"
                         "separate() { printf '" SEPARATOR "'; return $1; }\n";
    for (size_t i = 0; i < commands.count; i++)
        script = format("%s%s\nseparate $?\n", script, commands.items[i]);
    struct shell shell = {.root = root, .folder = make_checkout(root)};
    const char *own_temp = format("%s-tmp", shell.folder);
    must(mkdir(own_temp, 0777) == 0, "mkdir");
    shell.process = process_start((struct command){
        .program = strstr(script, "time -p ") ? "bash" : "sh", /* some sh have no `time` */
        .args = ARGS("-c", script),
        .env = ARGS("LC_ALL=C", format("TMPDIR=%s", own_temp), "IOLOOP_TRACE", "IOLOOP_RECORD",
                    "HARNESS_VALGRIND", "MAKEFLAGS", "MAKELEVEL",
                    "TSAN_OPTIONS=atexit_sleep_ms=0", /* or an exit may take a second */
                    on_default_backend ? "IOLOOP_BACKEND" : NULL),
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
    text = replaced(text, format("%s-tmp", shell->folder), "/tmp");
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

struct syntax {
    bool wants_more, has_comment;
};

static struct syntax syntax_of(const char *command) {
    struct syntax syntax = {0};
    char quote = '\0';
    for (const char *at = command; *at; at++) {
        if (*at == '\\' && quote != '\'') {
            syntax.wants_more = !at[1];
            at += at[1] != '\0';
        } else if (!quote && *at == '#' && (at == command || strchr(" \t\n;&|", at[-1]))) {
            syntax.has_comment = true;
            at += strcspn(at, "\n") - 1;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        }
    }
    syntax.wants_more |= quote != '\0';
    return syntax;
}

bool shell_wants_more(const char *command) {
    return syntax_of(command).wants_more;
}

bool shell_has_comment(const char *command) {
    return syntax_of(command).has_comment;
}
