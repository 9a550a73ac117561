/* IOLOOP_RECORD, as docs/recording.md describes it. */
#include "kit.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EVENT(name) "\"event\":\"" name "\""

/* The text of a value in an event's line, up to the next comma or brace, or "" if there is none. */
static const char *value_in(const char *line, const char *key) {
    const char *opening = format("\"%s\":", key), *found = strstr(line, opening);
    const char *value = found ? found + strlen(opening) : "";
    return format("%.*s", (int)strcspn(value, ",}"), value);
}

static struct command recording_to(const char *file, const char *const *args) {
    struct args env = {0};
    args_add(&env, format("IOLOOP_RECORD=%s", file));
    return (struct command){
        .program = tested_program(), .args = args, .env = env.items, .cwd = temp_dir()};
}

static void expect_done(struct process *run, const char *message) {
    expect_exit(run, 0, NULL);
    expect_contains("the output", buffer_text(&run->out), "done\n", NULL);
    expect_text("standard error", buffer_text(&run->err), message, NULL);
}

/* Checks what a trace viewer relies on, and returns the file's text. */
static const char *read_recording(void) {
    const char *text = file_text(temp_path("run.json"));
    struct args lines = lines_of(text), flows = {0};
    expect_true(starts_with(text, "[\n") &&
                    (ends_with(text, "}\n]\n") || ends_with(text, "}]\n\n")),
                "a whole JSON array", NULL);
    expect_contains("the first event", lines.items[1], EVENT("recording") ",\"version\":1", NULL);
    const char *pid = value_in(text, "pid");
    double time = 0;
    for (size_t i = 1; i < lines.count && *lines.items[i] == '{'; i++) {
        const char *line = lines.items[i], *type = value_in(line, "ph"), *id = value_in(line, "id");
        double next = strtod(value_in(line, "ts"), NULL);
        expect_true(next >= time, "times that never go back", line);
        time = next;
        if (*value_in(line, "new_process"))
            pid = value_in(line, "pid");
        expect_text("the PID", value_in(line, "pid"), pid, "another process wrote to the file");
        if (*id)
            expect_true(is_listed(flows, id) == (type[1] != 's'), "one start for each flow", line);
        if (type[1] == 's')
            args_add(&flows, id);
    }
    return text;
}

static const char *record(const char *const *args) {
    expect_done(process_run(recording_to("run.json", args)), "");
    const char *text = read_recording();
    expect_number("the number of ends", occurrences(text, "\"ph\":\"E\""),
                  occurrences(text, "\"ph\":\"B\""), NULL);
    return text;
}

static const char *line_with(const char *text, const char *part) {
    expect_contains("the recording", text, part, NULL);
    const char *line = strstr(text, part);
    while (line > text && line[-1] != '\n')
        line--;
    return format("%.*s", (int)strcspn(line, "\n"), line);
}

static void expect_scheduled_by(const char *text, const char *function, const char *parent) {
    const char *add = line_with(text, format("\"function\":\"%s\"", function));
    const char *run = line_with(text, format("\"run\":%s,", value_in(add, "by")));
    expect_text("what scheduled it", value_in(run, "name"), format("\"%s\"", parent), add);
    const char *file = value_in(add, "file");
    struct args source = lines_of(file_text(format("%.*s", (int)strlen(file) - 2, file + 1)));
    long line = strtol(value_in(add, "line"), NULL, 10);
    expect_between("the line", line, 1, (long long)source.count, NULL);
    expect_contains("the line that scheduled it", source.items[line - 1], function, NULL);
}

static const char *chain(void) {
    temp_file("run.json", repeated("an older recording\n", 2000));
    const char *text = record(ARGS("chain", "my pipe"));
    expect_text("the thread", value_in(line_with(text, "\"function\":\"posted\""), "tid"), "2",
                NULL);
    expect_scheduled_by(text, "writable", "posted");
    expect_scheduled_by(text, "beat", "writable");
    expect_scheduled_by(text, "finish", "beat");
    expect_lacks("the last timeout", line_with(text, "\"function\":\"finish\""), "part_of", NULL);
    expect_number("the number of beats", occurrences(text, EVENT("beat")), 2, NULL);
    expect_number("the number of their runs", occurrences(text, "\"beat\",\"args\":{" EVENT("run")),
                  2, NULL);
    expect_number("the number of wakers", occurrences(text, "\"role\":"), 1, NULL);
    expect_contains("a run", line_with(text, "\"writable\",\"args\":{" EVENT("run")),
                    "\"label\":\"my pipe\"", NULL);
    const char *const *parts = ARGS("\"role\":\"waker\"", "\"has_byte\":1", "\"has_byte\":0",
                                    EVENT("change"), EVENT("stop"), EVENT("return"));
    for (; *parts; parts++)
        expect_contains("the recording", text, *parts, NULL);
    return OK;
}

static const char *labels_stay_text(void) {
    const char *text =
        record(ARGS("chain", "\"\\\n</b>\xc3\xa9\xf0\x9f\x99\x82\xff\xc0\x80\xed\xa0\x80\xe2\x82"));
    expect_contains(
        "the recording", text,
        format("\"label\":\"\\u0022\\u005c\\u000a\\u003c/b>\xc3\xa9\xf0\x9f\x99\x82%s\"",
               repeated("\\ufffd", 8)),
        NULL);
    expect_contains("the recording", record(ARGS("chain", repeated("x", 5000))),
                    format("\"label\":\"%s...\"", repeated("x", 252)), NULL);
    return OK;
}

static const char *across_exec(void) {
    const char *text = record(ARGS("restart", "xx"));
    expect_number("the number of execs", occurrences(text, EVENT("exec")), 2, NULL);
    expect_number("the number of runs cut off", occurrences(text, EVENT("cut")), 2, NULL);
    return OK;
}

static const char *children(void) {
    const char *text = record(ARGS("children"));
    expect_number("the number of loops", occurrences(text, EVENT("open loop")), 1, NULL);
    return OK;
}

static const char *supervised(void) {
    record(ARGS("chain", "an older launch"));
    const char *text = record(ARGS("supervise"));
    expect_number("the number of loops", occurrences(text, EVENT("open loop")), 3,
                  "a child erased what the one before it had recorded");
    expect_number("the number of new processes", occurrences(text, "\"new_process\":1"), 2, NULL);
    expect_lacks("the recording", text, "an older launch", NULL);
    return OK;
}

static const char *stop_from_signal(void) {
    const char *stop = line_with(record(ARGS("signalled")), EVENT("stop"));
    expect_lacks("the stop", stop, "\"by\"", "the callback was only interrupted");
    expect_text("what stopped the loop", value_in(stop, "function"), "\"stop_on_signal\"", NULL);
    return OK;
}

static struct process *start_idle(void) {
    struct process *run = process_start(recording_to("run.json", ARGS("idle")));
    process_await_out(run, "idle\n", 1, NULL);
    return run;
}

static const char *two_at_once(void) {
    struct process *first = start_idle();
    expect_done(process_run(recording_to("run.json", ARGS("chain"))),
                format("ioloop: cannot record to %s: another process is recording to it\n",
                       temp_path("run.json")));
    process_stop(first, SIGTERM);
    expect_done(first, "");
    expect_contains("the recording", read_recording(), EVENT("stop"), NULL);
    return OK;
}

static const char *after_a_kill(void) {
    struct command command = recording_to("run.json", ARGS("idle"));
    command.is_tool = true; /* Valgrind could not finish its report */
    struct process *run = process_start(command);
    process_await_out(run, "idle\n", 1, NULL);
    double limit = seconds_now() + scaled(10);
    while (!strstr(file_text(temp_path("run.json")), "\"reason\":\"idle\"}}\n]\n")) {
        expect_true(seconds_now() < limit, "a whole recording that ends in a wait", NULL);
        poll(NULL, 0, 5);
    }
    process_stop(run, SIGKILL);
    read_recording();
    return OK;
}

static const char *full(void) {
    struct command command = recording_to("run.json", ARGS("flood", "x"));
    command.max_file_size = 200000;
    expect_done(process_run(command), "");
    const char *text = read_recording();
    expect_true(ends_with(text, EVENT("full") ",\"limit\":200000}}]\n\n"), "a note at the end",
                NULL);
    expect_between("the size", (long long)strlen(text), 199000, 200000, NULL);
    return OK;
}

static const char *unwritable(void) {
    must(mkfifo(temp_path("fifo"), 0600) == 0, "mkfifo");
    for (const char *const *file = ARGS("no folder/x", ".", "fifo", "/dev/null"); *file; file++) {
        const char *execs = strcmp(*file, "fifo") == 0 ? "x" : "";
        struct process *run = process_run(recording_to(*file, ARGS("restart", execs)));
        const char *said = buffer_text(&run->err);
        expect_done(run, said);
        expect_true(starts_with(said, "ioloop: cannot record to /"), "a message", said);
        expect_number("the number of messages", occurrences(said, "\n"), 1, NULL);
    }
    return OK;
}

/* With standard output closed, the next file to be opened would get the program's output. */
static const char *closed_output(void) {
    const char *marks = temp_file("marks", "");
    const char *script = "IOLOOP_RECORD_MARKS=marks exec \"$0\" signalled >&-";
    struct command command = recording_to("run.json", ARGS("-c", script, tested_program()));
    command.program = "sh";
    command.is_tool = true;
    expect_exit(process_run(command), 0, NULL);
    expect_lacks("the recording", read_recording(), "idle\n", NULL);
    expect_contains("the marks", file_text(marks), "_ioloop ", NULL);
    expect_lacks("the marks", file_text(marks), "idle\n", NULL);
    return OK;
}

/* tests/stepper/page.c compares such a run, step by step, with the loop's real state. */
static const char *random_run(void) {
    struct command command = {.program = tested_program(),
                              .args = ARGS("1", temp_path("run.json"), temp_path("states"))};
    expect_exit(process_run(command), 0, NULL);
    expect_true(lines_of(read_recording()).count > 1000, "a long run", NULL);
    return OK;
}

#define RECORDED ON_STAGE(4, OK), .program = "recorded"

static const struct scenario recording[] = {
    {"chain", "it says who scheduled what, and where", chain, RECORDED},
    {"other-loop", "the same on another selector, loop and periodic", chain, ON_STAGE(4, OK),
     .program = "recorded_on_other"},
    {"labels", "any label makes valid JSON", labels_stay_text, RECORDED},
    {"exec", "it continues across execv", across_exec, RECORDED},
    {"children", "a child process does not write to it", children, RECORDED},
    {"supervisor", "but each child of a supervisor continues it", supervised, RECORDED},
    {"stop", "a signal handler's stop is not blamed on a callback", stop_from_signal, RECORDED},
    {"two-at-once", "a second program leaves the first one's file alone", two_at_once, RECORDED},
    {"kill", "it is whole after SIGKILL", after_a_kill, RECORDED},
    {"full", "it stops with a note at its limit", full, RECORDED},
    {"unwritable", "a file that cannot be written gets one message", unwritable, RECORDED},
    {"closed-output", "it never takes the place of standard output", closed_output, RECORDED},
    {"random", "a long random run makes a valid file", random_run, ON_STAGE(4, OK),
     .program = "random_run"},
    {0}};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv,
                         (const struct scenario_group[]){{"recording", recording}, {0}});
}
