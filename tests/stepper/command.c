/* Tests bin/stepper as a command. page.c opens the pages that it writes. */
#include "events.h"
#include "unit.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *page;

static void remove_page(void) {
    page = temp_path("run.html");
    remove_tree(page);
}

static struct command stepper(const char *const *words) {
    struct args args = {0};
    args_add_all(&args, ARGS("--out", page));
    args_add_all(&args, words);
    return (struct command){.program = bin_path("stepper"), .args = args.items};
}

static void passes_on_output_and_exit_code(void) {
    struct process *run = process_run(stepper(ARGS(bin_path("prints"), "2", "a\r\033_io\xff")));
    expect_exit(run, 7, NULL);
    CHECK_TEXT(buffer_text(&run->out), "1 a\r\033_io\xff\n2 a\r\033_io\xff\n");
    CHECK_TEXT(buffer_text(&run->err),
               format("done\nstepper: wrote %s; open it in a browser\n", page));
    expect_lacks("the page", file_text(page), "<script src=", "it must need no other file");
    expect_lacks("the page", file_text(page), "<link ", "it must need no other file");
}

static void finds_a_mark_split_at_any_byte(void) {
    const char *all = "a\033\033_ioloop 00000000000000001234\033\\b\033_io";
    for (size_t split = 0; split <= strlen(all); split++) {
        struct marked_text text = {0};
        struct buffer seen = {0};
        const char *output;
        for (int half = 0; half < 2; half++) {
            buffer_add(&text.bytes, half ? all + split : all, half ? strlen(all) - split : split);
            for (size_t size; (size = marks_next_output(&text, half, &output)) > 0;)
                buffer_add(&seen, output, size);
        }
        CHECK_TEXT(buffer_text(&seen), "a\033b\033_io");
        CHECK_EQUAL(text.after, 1234);
        buffer_free(&text.bytes);
        buffer_free(&seen);
    }
}

static void expect_a_fetch(struct process *run) {
    expect_exit(run, 0, NULL);
    CHECK_TEXT(buffer_text(&run->out), "/hello\n");
    expect_contains("the page", file_text(page), "\"function\":\"readable\"", NULL);
    expect_contains("the page", file_text(page), "\"bytes\":\"/hello", NULL);
}

static void works_around_playground(void) {
    expect_a_fetch(
        process_run(stepper(ARGS(bin_path("playground"), stage_program(3), "{}/hello"))));
}

static void works_under_playground(void) {
    expect_a_fetch(process_run((struct command){
        .program = bin_path("playground"),
        .args = ARGS(bin_path("stepper"), "--out", page, stage_program(2), "{}/hello")}));
}

/* The program calls no fflush, so its line arrives only if it is writing to a terminal. */
static void writes_the_page_after_a_signal(void) {
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct process *run = process_start(stepper(ARGS(bin_path("prints"), "1", "up", "stay")));
        process_await_out(run, "1 up", 1, NULL);
        process_signal(run, signals[i]);
        expect_exit(run, 128 + signals[i], NULL);
        expect_contains("the page", file_text(page), format("\"code\":%d", 128 + signals[i]), NULL);
    }
}

static void leaves_out_a_line_that_a_kill_cut(void) {
    const char *script = "\"$0\" 1 a; printf '{\"ph\":\"half' >> \"$IOLOOP_RECORD\"; kill -KILL $$";
    expect_exit(process_run(stepper(ARGS("sh", "-c", script, bin_path("prints")))), 137, NULL);
    expect_contains("the page", file_text(page), "\"function\":\"print_one\"", NULL);
    expect_lacks("the page", file_text(page), "\"half", NULL);
}

static void stops_when_the_reader_has_gone(void) {
    int ends[2];
    must(pipe(ends) == 0 && close(ends[0]) == 0, "pipe");
    struct command command = stepper(ARGS(bin_path("prints"), "1", "a", "stay"));
    command.output_fd = ends[1];
    expect_exit(process_run(command), 128 + SIGTERM, NULL);
    CHECK(close(ends[1]) == 0 && file_exists(page));
}

static void expect_refusal(const char *path) {
    page = path;
    struct process *run = process_run(stepper(ARGS("echo", "it ran")));
    expect_exit(run, 2, path);
    CHECK_TEXT(buffer_text(&run->out), "");
}

static void overwrites_only_its_own_page(void) {
    const char *ours = page, *notes = temp_file("notes.html", "mine");
    expect_exit(process_run(stepper(ARGS(bin_path("prints"), "1", "older"))), 7, NULL);
    expect_exit(process_run(stepper(ARGS(bin_path("prints"), "1", "newer"))), 7, NULL);
    expect_exit(process_run(stepper(ARGS("true"))), 1, "nothing was recorded");
    expect_exit(process_run(stepper(ARGS("./no-such-program"))), 127, NULL);
    expect_contains("the page", file_text(ours), "1 newer", NULL);

    must(symlink(notes, temp_path("link.html")) == 0, "symlink");
    expect_refusal(notes);
    expect_refusal(temp_path("link.html"));
    expect_refusal(temp_dir());
    expect_refusal(temp_path("missing/run.html"));
    expect_refusal("");
    CHECK_TEXT(file_text(notes), "mine");
}

static void hides_passwords_and_nothing_else(void) {
    static const char *const cases[][2] = {
        {"http://me:sesame@h/@bob", "http://***@h/@bob"},
        {"me:se@same@i", "***@i"},
        {"http://me:se/sa me@j", "http://***@j"},
        {"get http://h:80/@al http://me:sesame@k", "get http://h:80/@al http://***@k"},
        {"http://web.test/users/@bob", "http://web.test/users/@bob"},
        {"web.test:81/a:b@c", "web.test:81/a:b@c"},
        {"http://[::1]/@di", "http://[::1]/@di"},
        {"eve@example.com", "eve@example.com"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_exit(process_run(stepper(ARGS(bin_path("prints"), "1", "a", cases[i][0]))), 7, NULL);
        expect_contains("the command", strstr(file_text(page), "\"event\":\"command\""),
                        cases[i][1], NULL);
    }
}

static void keeps_every_program_of_a_command(void) {
    const char *script = "\"$0\" 1 first; \"$0\" 2 second";
    expect_exit(process_run(stepper(ARGS("sh", "-c", script, bin_path("prints")))), 7, NULL);
    CHECK_EQUAL(occurrences(file_text(page), "\"event\":\"open loop\""), 2);
}

/* prints_relative was compiled as "prints.c". A copy of it runs here, from the folder `elsewhere`.
 */
static bool shows_source(void) {
    struct command command = stepper(ARGS(temp_path("app/program"), "1", "a"));
    command.cwd = temp_path("elsewhere");
    expect_exit(process_run(command), 7, NULL);
    const char *text = file_text(page);
    expect_lacks("the page", text, "impostor", "that is not the line that was compiled");
    bool has_source = strstr(text, "\"event\":\"source\",\"file\":\"prints.c\"");
    CHECK(has_source == !strstr(text, ",\"no_source\":1}"));
    return has_source;
}

static void put_source(const char *name, const char *text, time_t seconds_after_build) {
    struct stat program;
    must(stat(temp_path("app/program"), &program) == 0, "stat");
    struct timespec time = {.tv_sec = program.st_mtime + seconds_after_build};
    must(utimensat(AT_FDCWD, temp_file(name, text), (struct timespec[]){time, time}, 0) == 0,
         "utimensat");
}

static void shows_the_right_source_or_none(void) {
    const char *source = file_text(STEPPER_ROOT "/tests/stepper/prints.c");
    const char *edited = replaced(source, ";\n", "; /* impostor */\n");
    temp_folder("app");
    temp_folder("elsewhere");
    file_copy(bin_path("prints_relative"), temp_path("app/program"));
    put_source("elsewhere/prints.c", edited, -5);
    CHECK(!shows_source());
    put_source("app/prints.c", source, -5);
    CHECK(shows_source());
    put_source("app/prints.c", edited, 5);
    CHECK(!shows_source());
    put_source("app/prints.c", repeated("impostor\n", 200), -5);
    CHECK(!shows_source());
}

static void the_fetcher_labels_with_urls(void) {
    struct process *run =
        process_run((struct command){.program = bin_path("playground"),
                                     .args = ARGS(stage_program(3), "-m", "0.3", "{}/hold"),
                                     .env = ARGS("IOLOOP_TRACE=1")});
    expect_contains("the trace", buffer_text(&run->err),
                    "timed_out (timeout) [http://127.0.0.1:", NULL);
    expect_contains("the trace", buffer_text(&run->err), "/hold] for ", NULL);
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, remove_page, NULL, TEST(passes_on_output_and_exit_code),
                     TEST(finds_a_mark_split_at_any_byte), TEST(works_around_playground),
                     TEST(works_under_playground), TEST(writes_the_page_after_a_signal),
                     TEST(leaves_out_a_line_that_a_kill_cut), TEST(stops_when_the_reader_has_gone),
                     TEST(overwrites_only_its_own_page), TEST(hides_passwords_and_nothing_else),
                     TEST(keeps_every_program_of_a_command), TEST(shows_the_right_source_or_none),
                     TEST(the_fetcher_labels_with_urls));
}
