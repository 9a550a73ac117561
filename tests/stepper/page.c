/* Tests the stepper's page in headless Chromium, with real keys and clicks. An error in any of the
 * page's scripts fails the test. */
#include "browser.h"
#include "unit.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INDEX STEPPER_ROOT "/docs/stepper/index.html"
#define RELEASED STEPPER_ROOT "/tests/stepper/released.json" /* recorded by commit a937b54 */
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
    browser_run(format("until(() => (document.title + textAt('#message')).includes('%s'))",
                       strrchr(path, '/') + 1));
}

static void press_each(const char *keys) {
    struct args each = words_of(keys);
    for (size_t i = 0; i < each.count; i++)
        browser_press(each.items[i]);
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
    CHECK_SHOWS("#source mark", "WRITE, connected");
    browser_run("document.querySelector('#handlers button').focus()");
    browser_press("Enter");
    CHECK_SHOWS("#origin-title", "drain_waker");
    CHECK_PAGE("document.activeElement.textContent.includes('drain_waker')", "true");
}

/* The first two are what is left of 1920x1080 and 1366x768 under a browser's toolbars. */
static void fits_the_window(void) {
    const int sizes[][2] = {{1920, 940}, {1366, 650}, {400, 800}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        browser_set_size(sizes[i][0], sizes[i][1]);
        open_page(INDEX, "");
        press_each(i == 1 ? "p" : "");
        CHECK_PAGE(format("problemsInLessons(() => overflow(%d))", i == 2), "");
    }
}

/* A phone, and 1366x768 at 200% zoom. */
static void keeps_the_question_and_the_focus_in_sight(void) {
    const int sizes[][2] = {{390, 700}, {683, 325}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        browser_set_size(sizes[i][0], sizes[i][1]);
        open_page(INDEX, "#turn/run-greet");
        browser_run("byId('output').focus()");
        for (int tabs = 0; tabs < 12; tabs++) {
            browser_press("Shift+Tab");
            CHECK_PAGE("isInSight(document.activeElement) || document.activeElement.outerHTML",
                       "true");
        }
        browser_press("p");
        for (int presses = 0; presses < 2; presses++) { /* to the question, and then against it */
            browser_run("scrollTo(0, 9999)");
            browser_press("ArrowRight");
            CHECK_PAGE("isInSight(byId('asked')) && isInSight(byId('choices').lastChild)", "true");
        }
    }
}

static void draws_the_true_share_asleep(void) {
    open_page(INDEX, "");
    browser_run("openLongRun()");
    CHECK_PAGE("[100, 300, 503, 700].filter((x) => byId('awake').isPointInFill({x, y: 20}))",
               "503");
    CHECK_SHOWS(".key", "asleep 99%");
    CHECK_PAGE("Math.round(byId('blocks').getBBox().width)", "10");
    browser_click("#timeline", 0.495); /* a little to its left, where the loop often wakes */
    CHECK_SHOWS("#sentence", "tick blocks or works for 300");
    browser_press("Home");
    browser_click("#longest", 0.5);
    CHECK_SHOWS("#sentence", "tick blocks or works for 300");
    browser_run("openMadeUp([[0, 'wait', {timeout: null}], [99, 'woke'], [100, 'close loop'],"
                "            [200, 'exit']])"); /* such as a leak check at exit */
    CHECK_SHOWS(".key", "asleep 99%");
}

/* A callback prints, sleeps for 300 ms and prints. The second line may be read before or after the
 * callback's end has been recorded. */
static void shows_output_on_each_side_of_a_sleep(void) {
    open_page(INDEX, "");
    for (int read_at = 301; read_at <= 303; read_at += 2) {
        browser_run(format("var load = {work: 1, run: 1, kind: 'callback', function: 'load'};"
                           "openMadeUp([[0, 'add', load], [1, 'run', load], [302, 'ran', load],"
                           "  [2, 'output', {after: 1000, bytes: 'loading '}],"
                           "  [%d, 'output', {after: 1000, bytes: 'loaded'}]])",
                           read_at));
        CHECK_PAGE("goToNamedStep('busy-load'); textAt('#output')", "loading ");
        CHECK_PAGE("goToNamedStep('ran-load'); textAt('#output')", "loading loaded");
    }
}

static void says_and_draws_the_drift(void) {
    const char *said = "problemsAtSteps(() => textAt('#sentence').includes('The drift is')).length";
    open_page(INDEX, "#drift");
    CHECK_PAGE(format("%s >= 2 && byId('drift').getBBox().width > 0", said), "true");
    open_page(INDEX, "#overrun");
    CHECK_PAGE(format("%s + byId('drift').getBBox().width", said), "0");
}

/* ---- Real runs: it says nothing false ---- */

/* Records `prints 1 TEXT` with the stepper, and opens the page. */
static void open_run_of(const char *program, const char *text) {
    run_tool("stepper", ARGS("--out", temp_path("run.html"), program, "1", text), NULL);
    open_page(temp_path("run.html"), "");
}

static void shows_the_line_that_a_thread_ran(void) {
    open_page(INDEX, "#waker/add-resolved");
    CHECK_SHOWS("#source mark", "add_callback(resolved, fetch)");
    CHECK_SHOWS("#site", "thread 2");
    CHECK_SHOWS("#site", "mini.c");
}

static void says_when_the_source_is_not_found(void) {
    file_copy(bin_path("prints_relative"), temp_path("moved")); /* it was compiled as "prints.c" */
    temp_file("prints.c", repeated("another file\n", 200));
    must(chdir(temp_dir()) == 0, "chdir");
    open_run_of(temp_path("moved"), "a");
    browser_run("goToNamedStep('add-print_one')");
    CHECK_SHOWS("#source", "The source was not found");
}

static void names_the_true_cause_of_a_stop(void) {
    open_run_of(bin_path("prints"), "signal");
    browser_run("goToNamedStep('stop')");
    CHECK_SHOWS("#sentence", "on_signal asks the loop to stop");
}

static void blames_no_signal_for_a_stale_entry(void) {
    open_run_of(bin_path("prints"), "stale");
    CHECK_PAGE("problemsAtSteps(() => /signal/.exec(textAt('#sentence')))", "");
#ifdef __linux__ /* only epoll keeps such an entry */
    CHECK_PAGE("problemsAtSteps(() => /before its limit/.test(textAt('#sentence'))).length", "1");
#endif
}

static void shows_a_url_that_has_no_password(void) {
    open_run_of(bin_path("prints"), "http://web.test/users/@bob");
    CHECK_SHOWS("#command", "http://web.test/users/@bob");
}

static void shows_both_sides_of_a_supervised_reload(void) {
    const char *recording = temp_path("supervised.json");
    struct served server = start_listening(
        (struct command){.program = bin_path("supervised_server"),
                         .args = ARGS("0", temp_file("served", "old"), "--check-time", "0.05"),
                         .env = ARGS(format("IOLOOP_RECORD=%s", recording))});
    must(rename(temp_file("draft", "new"), temp_path("served")) == 0, "rename");
    await_listening(server, 2);
    process_stop(server.process, SIGTERM);
    open_page(INDEX, "");
    open_file(recording);
    CHECK_PAGE("player.replay.steps.filter((it) => it.name === 'add-finish_up').length", "1");
    browser_run("goToNamedStep('exec')");
    CHECK_SHOWS("#sentence", "A new process begins");
}

/* ---- Following one thing ---- */

static void follows_a_label(void) {
    open_page(INDEX, "");
    browser_run("openManyUrls()");
    press_each("/ w e b . t e s t / 1 9 Enter"); /* not web.test/190 too */
    CHECK_SHOWS("#sentence", "Thread 2 looks up the name (web.test/19)");
    press_and_expect("n", "add-readable-19");
    CHECK_SHOWS("#threads .lit", "looks up the name");
    press_and_expect("n", "woke-182");
    press_and_expect("n", "run-readable-182");
    CHECK_PAGE("textAt('#found')", "4 of 5");
    press_and_expect("Shift+N", "woke-182");
    press_each("Escape Home / R E A D Enter");
    CHECK_PAGE("textAt('#found')", "1 of 800");
}

static void follows_a_chain(void) {
    open_page(INDEX, "#turn/run-greet"); /* prepare added both greet and ring */
    browser_click("#queue button", 0.5);
    press_and_expect("Shift+N", "ran-prepare");
    press_and_expect("Shift+N", "add-greet");
    browser_click("#next-found", 0.5);
    press_and_expect("n", "run-greet");
}

static void scrolls_to_the_row_of_a_step(void) {
    open_page(INDEX, "");
    browser_run("openManyUrls()");
    const char *const steps[][2] = {{"add-readable-30", ".new"},
                                    {"add-readable-200", ".new"},
                                    {"woke-60", ".lit"},
                                    {"run-readable-90", ".running"},
                                    {"add-readable", ".new"}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        check_case("%s", steps[i][0]);
        browser_run(format("goToNamedStep('%s')", steps[i][0]));
        CHECK_PAGE(format("isInSight(document.querySelector('#handlers %s'))", steps[i][1]),
                   "true");
    }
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

static void keeps_its_keys_after_the_list_or_a_button(void) {
    open_page(INDEX, "#chain");
    press_each("r ArrowDown");
    press_and_expect("End", "exit");
    press_and_expect("Home", "recording");
    CHECK_PAGE("openName", "stall");
    const char *const clicked[] = {NULL, "#next", "#back", ".switch", "#keys summary"};
    for (size_t i = 0; i < COUNT_OF(clicked); i++) {
        check_case("Space after %s", clicked[i] ? clicked[i] : "the list");
        if (clicked[i])
            browser_click(clicked[i], 0.5);
        browser_press(" ");
        CHECK_PAGE("textAt('#play')", "Pause");
        press_and_expect("Home", "recording");
    }
    CHECK_PAGE("byId('predict').checked && byId('keys').open", "true");
    browser_run("byId('back').focus()");
    browser_press("Tab"); /* Space does press a button that was reached with Tab */
    browser_press(" ");
    CHECK_PAGE("textAt('#play') + player.index", "Play1");
}

static void goes_where_the_timeline_is_clicked(void) {
    open_page(INDEX, "#stall");
    browser_click("#timeline", 0.4);
    CHECK_PAGE("player.replay.steps[player.index].type", "busy");
    open_page(INDEX, "#waker");
    browser_click("#timeline", 0.4);
    CHECK_SHOWS("#sleep", "Asleep");
}

static void follows_playing_in_the_address(void) {
    open_page(INDEX, "#reload");
    browser_run("byId('speed').value = 10");
    browser_press(" ");
    CHECK_PAGE("until(() => player.index > 2 && location.hash.endsWith('/' + stepName()))"
               ".then(() => textAt('#play'))",
               "Pause");
}

static void goes_back_to_the_last_recording(void) {
    open_page(INDEX, "#turn/run-greet");
    press_each("ArrowRight r ArrowDown");
    browser_go_back(false);
    browser_run("until(() => byId('recordings').value === 'turn' && stepName() === 'ran-greet')");
}

static void agrees_with_its_switch_on_return(void) {
    open_page(INDEX, "#turn/ran-greet");
    browser_click(".switch", 0.5);
    browser_open(STEPPER_ROOT "/docs/figures/turn.svg", "");
    browser_go_back(true);
    browser_run("new Promise(requestAnimationFrame)");
    CHECK_PAGE("byId('predict').checked === !byId('question').hidden", "true");
}

static void follows_links(void) {
    open_page(INDEX, "#cancel/remove-timed_out");
    CHECK_SHOWS("#sentence", "readable removes the timeout timed_out");
    browser_press("ArrowRight");
    browser_run("until(() => location.hash === '#cancel/remove-readable')");
    browser_run("location.hash = '#drift/3'; until(() => stepName() === 'add-tick')");
    open_page(INDEX, "#drift/nothing");
    CHECK_SHOWS("#message", "no step");
    open_page(INDEX, "#%zz/3");
    CHECK_SHOWS("#message", "no recording");
}

/* ---- Predict ---- */

#define CHECK_VERDICT(choice, part)                                                                \
    expect_contains(choice, browser_run("verdictOn('" choice "')"), part, NULL)

static void asks_for_predictions(void) {
    open_page(INDEX, "#turn/ran-greet");
    browser_press("p");
    CHECK_SHOWS("#asked", "What runs next?");
    CHECK_PAGE("getComputedStyle(byId('future')).opacity", "1");
    press_and_expect("ArrowRight", "ran-greet");
    press_and_expect("9", "ran-greet");
    press_and_expect("1", "run-ring");
    CHECK_SHOWS("#verdict", "Right");
    browser_run("byId('speed').value = 10");
    browser_press(" ");
    browser_run("until(() => textAt('#asked').includes('How long'))");
    CHECK_SHOWS("#verdict", "you said: the timeout ring");
}

static void gives_a_reason_for_each_wrong_choice(void) {
    open_page(INDEX, "#turn/run-greet");
    press_each("ArrowLeft p");
    CHECK_VERDICT("ring", "callbacks run before timeouts");
    CHECK_VERDICT("timed_out", "not due yet");
    CHECK_VERDICT("waker", "not marked ready");
    browser_run("goToNamedStep('run-drain_waker'); player.goTo(player.index - 1)");
    CHECK_VERDICT("answered", "the queue waits for the next turn");
    browser_run("goToNamedStep('ran-ring')");
    CHECK_VERDICT("no time", "the first timeout is due in");
    CHECK_VERDICT("at most", "Right");
    browser_run("goToNamedStep('ran-prepare')");
    CHECK_VERDICT("no limit", "greet is in the queue");
}

static void asks_only_fair_questions(void) {
    open_page(INDEX, "");
    browser_press("p");
    CHECK_PAGE("problemsInLessons(flawOfQuestion)", "");
    browser_run(
        "var twin = (work) => ({work, run: work, kind: 'callback', function: 'twin'});"
        "var [a, b] = [madeUpHandler('a', 3), madeUpHandler('b', 4)];"
        "openMadeUp([[0, 'add', a], [0, 'add', b], [0, 'add', twin(1)], [0, 'add', twin(2)],"
        "  [0, 'run', twin(1)], [0, 'ran', twin(1)], [1, 'wait'],"
        "  [1, 'woke', {ready: [[3, 1], [4, 1]]}], [1, 'run', a]])");
    CHECK_PAGE("problemsAtSteps(flawOfQuestion)", "");
    browser_run("goToNamedStep('woke')");
    CHECK_VERDICT("(b)", "Right"); /* two are ready, and either may be first */
}

static void explains_a_wait_that_a_thread_races_with(void) {
    open_page(INDEX, "");
    browser_run("openMadeUp([[1, 'add', {work: 1, kind: 'callback', function: 'resolved'}, 2],"
                "            [1, 'wait', {timeout: null, reason: 'idle'}]])");
    press_each("End p");
    CHECK_SHOWS("#queue", "resolved");
    CHECK_SHOWS("#sentence", "already looked at the queue when thread 2 added resolved");
    browser_press("ArrowLeft");
    CHECK_PAGE("choiceTexts()", "");
}

/* ---- Files ---- */

static void opens_a_recording_of_the_last_release(void) {
    open_page(INDEX, "");
    open_file(RELEASED);
    CHECK_PAGE("problemsAtSteps(() => /signal|slow asks/.exec(textAt('#sentence')))", "");
    CHECK_SHOWS("#sentence", "closes the loop");
    browser_run("goToNamedStep('add-resolved')");
    CHECK_SHOWS("#site", "The function is named in old.c");
}

static void keeps_own_recordings_in_the_list(void) {
    open_page(INDEX, "");
    open_file(RELEASED);
    browser_run("openManyUrls().then(() => chooseRecording('chain'))");
    press_each("r");
    for (int i = 0; i < 8; i++) /* past the lessons */
        browser_press("ArrowDown");
    CHECK_SHOWS("title", "released.json");
    browser_press("ArrowDown");
    CHECK_SHOWS("title", "made-up");
}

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
    open_file(path);
    CHECK_PAGE("player.replay.recording.events.length > 100000", "true");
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
    expect_exit(run_tool("record_lessons", ARGS(temp_path("lessons.js")), NULL), 0, NULL);
    browser_run(format("%s; 0", file_text(temp_path("lessons.js"))));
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

static void use_a_laptop_window(void) {
    browser_set_size(1280, 800);
}

int main(int argc, char **argv) {
    setenv("HARNESS_TIME_SCALE", "6", false); /* a browser on a busy machine is slow */
    if (!browser_start())
        skip("there is no Chromium on PATH");
    return RUN_TESTS(
        argc, argv, use_a_laptop_window, NULL, TEST(draws_the_real_state),
        TEST(shows_the_phase_and_threads), TEST(shows_where_work_came_from), TEST(fits_the_window),
        TEST(keeps_the_question_and_the_focus_in_sight), TEST(draws_the_true_share_asleep),
        TEST(says_and_draws_the_drift), TEST(shows_output_on_each_side_of_a_sleep),
        TEST(shows_the_line_that_a_thread_ran), TEST(says_when_the_source_is_not_found),
        TEST(names_the_true_cause_of_a_stop), TEST(blames_no_signal_for_a_stale_entry),
        TEST(shows_a_url_that_has_no_password), TEST(shows_both_sides_of_a_supervised_reload),
        TEST(follows_a_label), TEST(follows_a_chain), TEST(scrolls_to_the_row_of_a_step),
        TEST(moves_by_keyboard), TEST(keeps_its_keys_after_the_list_or_a_button),
        TEST(follows_playing_in_the_address), TEST(goes_back_to_the_last_recording),
        TEST(agrees_with_its_switch_on_return), TEST(gives_a_reason_for_each_wrong_choice),
        TEST(asks_only_fair_questions), TEST(explains_a_wait_that_a_thread_races_with),
        TEST(opens_a_recording_of_the_last_release), TEST(keeps_own_recordings_in_the_list),
        TEST(goes_where_the_timeline_is_clicked), TEST(asks_for_predictions), TEST(follows_links),
        TEST(explains_bad_files), TEST(shows_what_a_cut_file_has),
        TEST(keeps_text_as_text_and_output_in_its_step), TEST(opens_100000_events),
        TEST(recordings_and_links_are_up_to_date), TEST(figure_is_up_to_date));
}
