/* Drives headless Chromium through its DevTools protocol. A call that fails ends the program. */
#ifndef STEPPER_BROWSER_H
#define STEPPER_BROWSER_H

#include "kit.h"

/* Returns false if there is no Chromium on PATH. The browser is stopped at exit. */
bool browser_start(void);

/* Loads a local file afresh. `link` is "" or begins with '#'. */
void browser_open(const char *path, const char *link);

/* Presses the browser's Back button. `loads` says that this leads to another page, and waits for
 * it. */
void browser_go_back(bool loads);

/* Runs JavaScript in the page, and returns the value of its last statement as text. If that is a
 * promise, it waits for it. */
const char *browser_run(const char *script);

/* `key` is as in KeyboardEvent.key, and may have "Shift+" before it. */
void browser_press(const char *key);

/* Clicks at a fraction of the width of the element that the CSS selector finds. */
void browser_click(const char *selector, double fraction);

void browser_choose_file(const char *selector, const char *path);
void browser_set_size(int width, int height);

#endif
