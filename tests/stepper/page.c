/* Tests the stepper's page in headless Chromium, with real keys and clicks. An error in any of the
 * page's scripts fails the test. */
#include "browser.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INDEX STEPPER_ROOT "/docs/stepper/index.html"
#define CHECK_PAGE(script, expected) CHECK_TEXT(browser_run(script), expected)
#define CHECK_SHOWS(selector, part)                                                                \
    expect_contains(selector, browser_run("textAt(`" selector "`)"), part, NULL)

static void open_page(const char *path, const char *link) {
    browser_open(path, link);
    const char *helpers = file_text(STEPPER_ROOT "/tests/stepper/in_page.js");
    /* Without these changes, its names would last only for this one run. */
    browser_run(replaced(replaced(helpers, "\"use strict\";", ""), "\nconst ", "\nvar "));
}

/* The page has read the file when it shows the file's name, as a title or in a message. */
static void open_file(const char *path) {
    browser_choose_file("#file", path);
    browser_run(format("until(() => (textAt('#own') + textAt('#message')).includes('%s'))",
                       strrchr(path, '/') + 1));
}

static void press_and_expect(const char *key, const char *step) {
    check_case("the key '%s'", key);
    browser_press(key);
    CHECK_PAGE("stepName()", step);
}

static struct process *run_tool(const char *name, const char *const *args, const char *const *env) {
    return process_run((struct command){
        .program = bin_path(name), .args = args, .env = env, .is_tool = true, .watchdog = 120});
}

/* ---- What it draws ---- */

static void draws_the_real_state(void) {
    const unsigned seeds[] = {first_seed(), 8}; /* in 8, a ready descriptor gets a new handler */
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        unsigned seed = seeds[i];
        check_case("seed %u", seed);
        const char *recording = temp_path(format("%u.json", seed)), *states = temp_path("states");
        expect_exit(run_tool("random_run", ARGS(format("%u", seed), recording, states), NULL), 0,
                    NULL);
        open_page(INDEX, "");
        open_file(recording);
        CHECK_PAGE(format("compareWithReal(%s, [%s])", file_text(recording),
                          replaced(file_text(states), "\n", ",")),
                   "the same");
    }
}

static void shows_the_phase_and_threads(void) {
    const char *const steps[][2] = {{"run-greet", "callbacks-phase"},
                                    {"run-ring", "timeouts-phase"},
                                    {"run-drain_waker", "handlers-phase"},
                                    {"add-answered", "wait-phase"}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        open_page(INDEX, format("#turn/%s", steps[i][0]));
        CHECK_PAGE("[...document.querySelectorAll('[aria-current=true]')].map((it) => it.id)",
                   steps[i][1]);
    }
    CHECK_SHOWS("#threads", "Thread 2added answered");
    CHECK_SHOWS("#sleep", "Asleep");
    CHECK_PAGE("textAt('#output')", "hello\nring\n");
}

static void shows_where_work_came_from(void) {
    open_page(INDEX, "#waker/run-readable");
    CHECK_PAGE("[...byId('chain').children].map((it) => it.textContent)",
               "thread 2,resolved,connected,readable");
    browser_click("#chain li:nth-child(3) button", 0.5);
    CHECK_SHOWS("#source mark", "IOLOOP_WRITE, connected");
    browser_run("document.querySelector('#handlers button').focus()");
    browser_press("Enter");
    CHECK_SHOWS("#origin-title", "drain_waker");
    CHECK_PAGE("document.activeElement.textContent.includes('drain_waker')", "true");
}

static void fits_wide_and_narrow_windows(void) {
    open_page(INDEX, "");
    browser_set_width(400);
    CHECK_PAGE("stepsThatOverflow()", "");
    browser_set_width(1280);
    CHECK_PAGE("stepsThatOverflow()", "");
}

/* ---- Moving ---- */

static void moves_by_keyboard(void) {
    open_page(INDEX, "#turn");
    press_and_expect("ArrowLeft", "recording");
    press_and_expect("ArrowRight", "add-drain_waker");
    press_and_expect("Shift+ArrowRight", "start");
    press_and_expect("Shift+ArrowRight", "run-greet");
    press_and_expect("PageDown", "ran-greet");
    press_and_expect("Shift+ArrowLeft", "run-greet");
    press_and_expect("Shift+ArrowLeft", "start");
    press_and_expect("End", "exit");
    press_and_expect("ArrowRight", "exit");
    press_and_expect("Home", "recording");
    browser_press(" ");
    CHECK_PAGE("until(() => player.index >= 2).then(() => textAt('#play'))", "Pause");
    browser_press(" ");
    CHECK_PAGE("textAt('#play') + ' ' + player.timer", "Play undefined");
}

static void goes_where_the_timeline_is_clicked(void) {
    open_page(INDEX, "#stall");
    browser_click("#timeline", 0.4);
    CHECK_PAGE("player.replay.steps[player.index].type", "busy");
    open_page(INDEX, "#waker");
    browser_click("#timeline", 0.4);
    CHECK_PAGE("stepName()", "wait");
}

static void asks_for_predictions(void) {
    open_page(INDEX, "#turn/ran-greet");
    browser_press("p");
    CHECK_SHOWS("#asked", "What runs next?");
    CHECK_PAGE("getComputedStyle(byId('future')).opacity", "1");
    press_and_expect("ArrowRight", "ran-greet");
    press_and_expect("9", "ran-greet");
    press_and_expect("1", "run-ring");
    CHECK_SHOWS("#verdict", "Right. You said: the timeout ring");
    press_and_expect("Shift+ArrowRight", "ran-ring");
    CHECK_SHOWS("#asked", "How long");
    press_and_expect("1", "wait-2");
    CHECK_SHOWS("#verdict", "Not this time. You said: no time at all");
    browser_press("ArrowLeft");
    press_and_expect("2", "wait-2");
    CHECK_SHOWS("#verdict", "Right. You said: at most");

    open_page(INDEX, "#chain/woke"); /* two are ready, and either may be first */
    browser_press("p");
    press_and_expect("2", "run-connected");
    CHECK_SHOWS("#verdict", "Right");
}

static void follows_links(void) {
    open_page(INDEX, "#cancel/remove-timed_out");
    CHECK_SHOWS("#sentence", "readable removes the timeout timed_out");
    browser_press("ArrowRight");
    browser_run("until(() => location.hash === '#cancel/ran-readable')");
    browser_run("location.hash = '#drift/3'; until(() => stepName() === 'add-tick')");
    open_page(INDEX, "#drift/nothing");
    CHECK_SHOWS("#message", "no step");
    open_page(INDEX, "#%zz/3");
    CHECK_SHOWS("#message", "no recording");
}

/* ---- Files ---- */

static void explains_bad_files(void) {
    const char *const files[] = {"", "hello", "null", "{}", "[1,null,{\"args\":3}]", "[{\"ph\":"};
    open_page(INDEX, "#waker/byte");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        open_file(temp_file(format("bad%zu", i), files[i]));
        CHECK_SHOWS("#message", "This is not a recording");
    }
    open_file(temp_file("later", "[{\"args\":{\"event\":\"recording\",\"version\":2}}]"));
    CHECK_SHOWS("#message", "version 2");
    CHECK_PAGE("stepName()", "byte");
    CHECK_PAGE("survivesSpoiledFields()", "ok");
}

static const char *record_prints(const char *count) {
    const char *path = temp_path(format("prints%s.json", count));
    run_tool("prints", ARGS(count, "a"), ARGS(format("IOLOOP_RECORD=%s", path)));
    return path;
}

static void shows_what_a_cut_file_has(void) {
    const char *text = file_text(record_prints("3")), *cut = strstr(text, "\"event\":\"stop\"");
    open_page(INDEX, "");
    open_file(temp_file("half.json", format("%.*s", (int)(cut - text), text)));
    CHECK_SHOWS("#message", "cut short");
    press_and_expect("End", "run-print_one-3");
}

static void keeps_text_as_text_and_output_in_its_step(void) {
    const char *page = temp_path("run.html");
    const char *text = "</script><b>\"\\\033\xff caf\xc3\xa9";
    const char *shown = "</script><b>\"\\\u241b\ufffd caf\u00e9";
    run_tool("stepper", ARGS("--out", page, bin_path("prints"), "3", text), NULL);
    open_page(page, "#run-print_one-2");
    CHECK_PAGE("textAt('#output')", format("1 %s\n2 %s\n", shown, shown));
    CHECK_PAGE("textAt('#output mark')", format("2 %s\n", shown));
    CHECK_SHOWS("#sentence", shown);
    CHECK_SHOWS("#command", shown);
    CHECK_SHOWS("#source mark", "/* </script><!-- */");
    CHECK_PAGE("document.querySelectorAll('b').length", "0");
    browser_press("End");
    CHECK_SHOWS("#sentence", "exit code 7");
    CHECK_SHOWS("#output", "done\n");
}

static void opens_100000_events(void) {
    const char *path = record_prints("17000");
    open_page(INDEX, "");
    double began = seconds_now();
    open_file(path);
    double took = seconds_now() - began;
    CHECK_PAGE("player.replay.recording.events.length > 100000", "true");
    printf("100,000 events: opened in %.2f s; a step takes %s ms\n", took,
           browser_run("millisecondsPerStep()"));
    CHECK_PAGE("document.querySelectorAll('*').length < 300", "true");
    press_and_expect("End", "close_loop");
    CHECK_PAGE("player.replay.steps.filter((it) => it.name.startsWith('run-print_one')).length",
               "17000");
}

/* ---- What is committed ---- */

static void expect_working_links(void) {
    struct process *search = process_run((struct command){
        .program = "sh",
        .args = ARGS("-c", "grep -rhoE --include='*.md' 'stepper/index.html#[a-z][^) ]*' "
                           "README.md docs stage*"),
        .cwd = STEPPER_ROOT,
        .is_tool = true});
    expect_exit(search, 0, "no page links to a step");
    const char *links = replaced(buffer_text(&search->out), "stepper/index.html#", "'");
    CHECK_PAGE(format("brokenLinks([%s])", replaced(links, "\n", "',")), "");
}

static const char *outline_of_fresh_recordings(void) {
    expect_exit(run_tool("record_lessons", ARGS(temp_dir()), NULL), 0, NULL);
    struct args names = words_of(browser_run("[...shelf.keys()].join(' ')"));
    for (size_t i = 0; i < names.count; i++)
        browser_run(format("%s; 0", file_text(temp_path(format("%s.js", names.items[i])))));
    return browser_run("outlineOfShelf()");
}

static void recordings_and_links_are_up_to_date(void) {
    const char *cure = "the sources have changed: build the target `recordings`";
    open_page(INDEX, "");
    expect_working_links();
    const char *committed = browser_run("outlineOfShelf()");
    expect_lacks("the recordings", committed, "NO SOURCE", NULL);
    expect_lacks("the recordings", browser_run("JSON.stringify([...shelf])"), "\"file\":\"/", NULL);

    /* On a busy machine a run can take another course, such as a timeout before a reply. */
    const char *fresh = "";
    for (int tries = 0; tries < 3 && strcmp(fresh, committed) != 0; tries++)
        fresh = outline_of_fresh_recordings();
    expect_text("the committed recordings", committed, fresh, cure);
}

static void figure_is_up_to_date(void) {
    const char *script = file_text(STEPPER_ROOT "/tests/tools/stepper/turn_figure.js");
    const char *figure = STEPPER_ROOT "/docs/figures/turn.svg";
    open_page(INDEX, "");
    expect_text("turn.svg", file_text(figure), browser_run(format("%s\nturnFigure()", script)),
                "build the target `recordings`");
    open_page(figure, "");
    CHECK_PAGE("document.querySelectorAll('script, parsererror').length", "0");
    CHECK_PAGE("document.querySelectorAll('.frame:not([opacity])').length", "1");
    CHECK_PAGE("document.getAnimations().length", "8");
}

int main(int argc, char **argv) {
    setenv("HARNESS_TIME_SCALE", "6", false); /* a browser on a busy machine is slow */
    if (!browser_start())
        skip("there is no Chromium on PATH");
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(draws_the_real_state),
                     TEST(shows_the_phase_and_threads), TEST(shows_where_work_came_from),
                     TEST(fits_wide_and_narrow_windows), TEST(moves_by_keyboard),
                     TEST(goes_where_the_timeline_is_clicked), TEST(asks_for_predictions),
                     TEST(follows_links), TEST(explains_bad_files), TEST(shows_what_a_cut_file_has),
                     TEST(keeps_text_as_text_and_output_in_its_step), TEST(opens_100000_events),
                     TEST(recordings_and_links_are_up_to_date), TEST(figure_is_up_to_date));
}
