/* Usage: draw_turn FILE
 *
 * Writes the animated figure of one turn. turn_figure.js draws it inside the stepper's page, so the
 * figure has the page's own states and sentences. */
#include "browser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("Usage: draw_turn FILE\n", stderr);
        return 2;
    }
    if (!browser_start()) {
        fprintf(stderr, "draw_turn: %s is not drawn again: there is no Chromium on PATH\n",
                argv[1]);
        return EXIT_FAILURE;
    }
    browser_open(STEPPER_ROOT "/docs/stepper/index.html", "");
    const char *script = file_text(STEPPER_ROOT "/tests/tools/stepper/turn_figure.js");
    const char *svg = browser_run(format("%s\nturnFigure()", script));
    file_write(argv[1], svg, strlen(svg));
    return EXIT_SUCCESS;
}
