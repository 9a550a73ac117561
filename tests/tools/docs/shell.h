/* Runs commands as a reader would type them: in one shell, at the top of a checkout whose build
 * folder is build/. That checkout is a temporary folder of links, so scratch files do no harm. */
#ifndef DOCS_SHELL_H
#define DOCS_SHELL_H

#include "kit.h"

struct shell {
    const char *root, *folder;
    struct process *process;
};

/* The commands inherit IOLOOP_BACKEND, unless `on_default_backend`. */
struct shell shell_start(const char *root, struct args commands, bool on_default_backend,
                         double watchdog);

/* Waits, and returns what each command printed on either stream. The list is short if the shell
 * ended early. This machine's own folders are replaced by ones that can be shown. */
struct args shell_finish(const struct shell *shell);

/* Whether the shell would ask for another line: after a backslash, or inside quotes. */
bool shell_wants_more(const char *command);

/* Whether there is a # comment. At its prompt, zsh takes one for more arguments. */
bool shell_has_comment(const char *command);
#define NO_COMMENTS "a command must not have a # comment, because it fails when pasted into zsh"

#endif
