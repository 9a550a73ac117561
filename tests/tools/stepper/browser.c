/* With --remote-debugging-pipe, Chromium reads commands from descriptor 3 and answers on 4. Each
 * message is JSON, with a NUL after it. */
#include "browser.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120, SHIFT = 8 };

static int connection;
static FILE *messages;
static const char *session = ""; /* the member of a command that names our tab */
static bool has_loaded;

/* ---- Text ---- */

/* Text goes to the page and back with %XX escapes, so that JSON has nothing to escape. */
static const char *encoded(const char *text) {
    char *result = arena_alloc(3 * strlen(text) + 1), *end = result;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        end += snprintf(end, sizeof "%00", isalnum(*at) || *at == '/' ? "%c" : "%%%02X", *at);
    return result;
}

/* The string that follows `key` in the message. */
static const char *member(const char *message, const char *key) {
    const char *opening = format("\"%s\":\"", key), *text = strstr(message, opening);
    if (!text)
        expect_failed(format("an answer from the browser with a %s", key), message, NULL);
    char *result = arena_alloc(strlen(text)), *end = result;
    for (text += strlen(opening); *text != '"'; text += *text == '%' ? 3 : 1)
        *end++ = (char)(*text == '%' ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
    return result;
}

/* ---- Messages ---- */

static const char *next_message(void) {
    static char *message;
    static size_t capacity;
    must(getdelim(&message, &capacity, '\0', messages) > 0, "read the browser's answer");
    if (starts_with(message, "{\"method\":\"Runtime.exceptionThrown\""))
        expect_failed("no error in the page", message, NULL);
    has_loaded |= starts_with(message, "{\"method\":\"Page.loadEventFired\"");
    return message;
}

/* The answer is good until the next call. */
static const char *call(const char *method, const char *parameters) {
    static int id;
    const char *text = format("{\"id\":%d,%s\"method\":\"%s\",\"params\":{%s}}", ++id, session,
                              method, parameters);
    size_t size = strlen(text) + 1;
    must(send(connection, text, size, MSG_NOSIGNAL) == (ssize_t)size, "write to the browser");
    const char *opening = format("{\"id\":%d,", id), *answer;
    while (!starts_with(answer = next_message(), opening))
        continue;
    if (starts_with(answer + strlen(opening), "\"error\"") ||
        strstr(answer, "\"exceptionDetails\""))
        expect_failed(format("%s to succeed", method), answer, NULL);
    return answer;
}

/* ---- The browser ---- */

static const char *find_chromium(void) {
    const char *const names[] = {"chromium", "chromium-browser", "google-chrome"};
    const char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(names); i++)
        path = find_on_path(names[i]);
    return path;
}

bool browser_start(void) {
    const char *chromium = find_chromium();
    if (!chromium)
        return false;
    int ends[2];
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
             fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
             setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
             (messages = fdopen(ends[0], "r")),
         "make a connection for the browser");
    connection = ends[0];
    process_start((struct command){
        .program = "sh",
        .args =
            ARGS("-c", "exec \"$@\" 3<&1 4>&1 >/dev/null", "sh", chromium, "--headless",
                 "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--disable-back-forward-cache", "--host-resolver-rules=MAP * ~NOTFOUND",
                 format("--user-data-dir=%s", temp_folder("browser")),
                 geteuid() == 0 ? "--no-sandbox" : NULL), /* root cannot start it otherwise */
        .output_fd = ends[1],
        .is_tool = true});
    close(ends[1]);
    const char *tab = member(call("Target.createTarget", "\"url\":\"about:blank\""), "targetId");
    const char *answer =
        call("Target.attachToTarget", format("\"targetId\":\"%s\",\"flatten\":true", tab));
    session = format("\"sessionId\":\"%s\",", member(answer, "sessionId"));
    call("Page.enable", "");
    call("Runtime.enable", "");
    browser_set_size(1280, 800);
    return true;
}

void browser_set_size(int width, int height) {
    call("Emulation.setDeviceMetricsOverride",
         format("\"width\":%d,\"height\":%d,\"deviceScaleFactor\":1,\"mobile\":false", width,
                height));
}

/* ---- The page ---- */

/* A new query makes it load the file again, even if only the link has changed. */
void browser_open(const char *path, const char *link) {
    static int visits;
    browser_run("'any earlier page has finished loading'");
    has_loaded = false;
    call("Page.navigate", format("\"url\":\"file://%s?%d%s\"", encoded(path), ++visits, link));
    while (!has_loaded)
        next_message();
}

void browser_go_back(bool loads) {
    has_loaded = !loads;
    browser_run("setTimeout(() => history.back())");
    while (!has_loaded)
        next_message();
}

const char *browser_run(const char *script) {
    const char *expression = format("Promise.resolve(window.eval(decodeURIComponent('%s')))"
                                    ".then(encodeURIComponent)",
                                    encoded(script));
    const char *parameters = format("\"expression\":\"%s\",\"awaitPromise\":true", expression);
    return member(call("Runtime.evaluate", parameters), "value");
}

/* Without its code, a key does not do what the browser would have it do, such as move in a list. */
static int key_code(const char *key) {
    static const char *const names[] = {[9] = "Tab", [13] = "Enter", [27] = "Escape", [32] = " ",
                                        "PageUp",    "PageDown",     "End",           "Home",
                                        "ArrowLeft", "ArrowUp",      "ArrowRight",    "ArrowDown"};
    for (size_t code = 0; code < COUNT_OF(names); code++) {
        if (names[code] && strcmp(names[code], key) == 0)
            return (int)code;
    }
    return 0;
}

void browser_press(const char *key) {
    int modifiers = starts_with(key, "Shift+") ? SHIFT : 0;
    key += modifiers ? strlen("Shift+") : 0;
    const char *text = strcmp(key, "Enter") == 0 ? "\\r" : strlen(key) == 1 ? key : "";
    const char *which = format("\"key\":\"%s\",\"modifiers\":%d,\"windowsVirtualKeyCode\":%d", key,
                               modifiers, key_code(key));
    call("Input.dispatchKeyEvent", format("\"type\":\"keyDown\",\"text\":\"%s\",%s", text, which));
    call("Input.dispatchKeyEvent", format("\"type\":\"keyUp\",%s", which));
}

void browser_click(const char *selector, double fraction) {
    const char *place =
        browser_run(format("{ const it = document.querySelector(`%s`);"
                           "  it.scrollIntoView({ block: 'center' });"
                           "  const box = it.getBoundingClientRect();"
                           "  `\"x\":${box.x + %f * box.width},\"y\":${box.y + box.height / 2}` }",
                           selector, fraction));
    const char *how = format("%s,\"button\":\"left\",\"clickCount\":1", place);
    call("Input.dispatchMouseEvent", format("\"type\":\"mousePressed\",%s", how));
    call("Input.dispatchMouseEvent", format("\"type\":\"mouseReleased\",%s", how));
}

void browser_choose_file(const char *selector, const char *path) {
    const char *answer = call("Runtime.evaluate",
                              format("\"expression\":\"document.querySelector('%s')\"", selector));
    call("DOM.setFileInputFiles",
         format("\"files\":[\"%s\"],\"objectId\":\"%s\"", path, member(answer, "objectId")));
}
