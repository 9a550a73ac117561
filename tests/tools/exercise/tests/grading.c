/* The marks that `grade` gives, and its results.json and CSV. */
#include "common.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Grading ---- */

/* CMake can parse JSON from version 3.19 on, and so is a second opinion on what is valid. */
static const char *read_json(const char *keys) {
    const char *script =
        format("cmake_minimum_required(VERSION 3.19)\nfile(READ results.json text)\n"
               "string(JSON value GET \"${text}\" %s)\nmessage(\"${value}\")\n",
               keys);
    struct process *run =
        process_run((struct command){.program = CMAKE,
                                     .args = ARGS("-P", temp_file("read", script)),
                                     .cwd = temp_dir(),
                                     .is_tool = true});
    if (strstr(run->err.data, "3.19 or higher is required"))
        skip("this CMake cannot read JSON");
    expect_exit(run, 0, "the JSON is not valid");
    for (const char *c = file_text(temp_path("results.json")); *c; c++)
        expect_true(*c == '\n' || ((unsigned char)*c >= ' ' && (unsigned char)*c < 0xf8),
                    "only text in it", NULL);
    return run->err.data;
}

/* The answer is right, but for `mischief`, which runs only in the last part. */
static void expect_last_part_lost(const char *mischief, const char *says) {
    expect_case("%s", mischief);
    put("in/sample.c", sample_with(format("if (a < 0) { %s }", mischief)));
    expect_exit(RUNNER("grade", "in", "--json", "results.json"), 0, NULL);
    expect_text("the score", read_json("score"), "6\n", NULL);
    expect_text("the last part's score", read_json("tests 2 score"), "0\n", NULL);
    expect_contains("its output", read_json("tests 2 output"), says, NULL);
}

static const char *mishaps(void) {
    expect_last_part_lost("abort();", "a crash");
    expect_last_part_lost("exit(0);", "an exit before");
    expect_last_part_lost("puts(\"ok\"); _exit(0);", "an exit before");
    expect_last_part_lost("for (;;) printf(\"%9999d\", 1);", "a flood");
    expect_last_part_lost("puts(\"\\\"\\\\\\xff\\033<b>\"); return a;", "\"\\\\xff\\x1b<b>");

    expect_case("an answer that does not compile, or includes the solution");
    const char *const answers[] = {"int larger(", "#include \"answers/sample.c\""};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        put("in/sample.c", answers[i]);
        expect_says(RUNNER("grade", "in", "--json", "results.json"), 0, " 0 of 10");
        expect_text("the most for the last part", read_json("tests 2 max_score"), "4\n", NULL);
    }

    expect_case("a name that is not ASCII");
    temp_folder("José\033");
    expect_exit(RUNNER("grade", "José\033", "--json", "results.json"), 0, NULL);
    expect_text("the name", read_json("extra_data submission"), "José\\x1b\n", NULL);
    return OK;
}

/* The answer starts a process in a session of its own, and then both hang. */
static const char *hang_and_orphan(void) {
    const char *pid = temp_path("pid");
    expect_last_part_lost(format("if (fork() == 0) { setsid(); FILE *file = fopen(\"%s\", \"w\"); "
                                 "fprintf(file, \"%%d\", getpid()); fclose(file); } sleep(600);",
                                 pid),
                          "a hang");
    pid_t orphan = (pid_t)strtol(file_text(pid), NULL, 10);
    bool is_left = orphan > 0 && kill(orphan, SIGKILL) == 0;
    if (!file_exists("/proc/self/task"))
        skip("only Linux can find a process that has left its group");
    expect_true(orphan > 0 && !is_left, "no process to be left behind", NULL);
    return OK;
}

/* ---- Slips ---- */

static const char *slips(void) {
    put("in/sample.c", "int larger(int a, int b) { return b; }\n");
    expect_says(RUNNER("grade", "in", "--json", "results.json"), 0, " 8 of 10");
    expect_text("the part that was broken", read_json("tests 0 status"), "failed\n", NULL);
    expect_text("a part that passed", read_json("tests 1 score"), "6\n", NULL);
    expect_text("what the slip cost", read_json("tests 3 score"), "-2\n", NULL);
    expect_contains("the reason", read_json("tests 3 output"), "20%", NULL);

    expect_case("the starter");
    file_copy(SAMPLES "/0.1_sample/sample.c", temp_path("in/sample.c"));
    expect_says(RUNNER("grade", "in"), 0, " 0 of 10");

    need_asan();
    expect_case("a leak in every part");
    put("in/sample.c", sample_with("for (int i = 0; i < 9; i++) p = malloc(1); p = 0;"));
    expect_says(RUNNER("grade", "in", "--json", "results.json"), 0, " 8 of 10");
    expect_text("a part's status", read_json("tests 1 status"), "passed\n", NULL);
    expect_contains("the reason", read_json("tests 3 output"), "a leak", NULL);
    return OK;
}

static const char *labs_by_name(void) {
    put("in/sample.c", RIGHT);
    put("in/units.c", UNITS);
    put("in/clock.c", CLOCK(""));
    expect_says(RUNNER("grade", "in"), 0, " 10 of 10 ");
    expect_says(RUNNER("grade", "in", "--only=0"), 0, " 10 of 10 ");
    expect_says(RUNNER("grade", "in", "--only=lab0,capstone0"), 0, " 10 of 20 ");

    expect_case("one file of a lab is missing");
    must(unlink(temp_path("in/clock.c")) == 0, "unlink");
    struct process *run = RUNNER("grade", "in", "--only=lab0");
    expect_says(run, 0, "lab0: found no clock.c");
    expect_lacks("the marks", run->out.data, "  0 of ", "the other file's steps still count");

    put("in/Later (2).c", LATER(""));
    expect_says(RUNNER("grade", "in", "--only=capstone0", "--weights=capstone0=60"), 0,
                " 60 of 60 ");
    return OK;
}

/* ---- Weights ---- */

static const char *weights(void) {
    put("in/sample.c", HALF_RIGHT);
    expect_says(RUNNER("grade", "in", "--only=0,labs", "--weights=0=9,0.1=2.5,lab0=1",
                       "--json=results.json"),
                0, "1.5 of 3.5  in\n");
    expect_text("the score", read_json("score"), "1.5\n", NULL);
    expect_text("the most for a part", read_json("tests 1 max_score"), "1.5\n", NULL);
    put("in/sample.c", "int larger(int a, int b) { return b; }\n");
    expect_says(RUNNER("grade", "in", "--slip=70"), 0, "  3 of 10 ");

    for (const char *const *bad =
             ARGS("--weights=0.1", "--weights=0.1=", "--weights=0.1=-1", "--weights=0.1=nan",
                  "--weights=0.1=1,5", "--weights=lab0=1", "--slip=101", "--jobs=0",
                  "--visibility=later", "--only=0.1,7");
         *bad; bad++)
        expect_says(RUNNER("grade", "in", *bad), EXIT_USAGE, format("%.6s", *bad));
    expect_says(RUNNER("grade", "in", "absent"), EXIT_USAGE, "absent");
    expect_says(RUNNER("grade", "in", ".", "--json=x"), EXIT_USAGE, "one DIR");
    expect_says(RUNNER("grade", "--csv", "in/sample.c", "in"), EXIT_USAGE, "not be overwritten");
    return OK;
}

static const char *assignment_file(void) {
    temp_folder("in");
    const char *const right[] = {"only 0.1 lab0\nweights 0.1=2.5 lab0=45\nslip 20\n",
                                 "\xef\xbb\xbfonly 0.1 lab0\r\nweights 0.1=2.5 lab0=45\r\n",
                                 " Only\t0.1,\tLab0 # both\rWEIGHTS\t0.1=2.5, LAB0=45"};
    for (size_t i = 0; i < COUNT_OF(right); i++) {
        temp_file("assignment.txt", right[i]);
        expect_says(RUNNER("grade", "in"), 0, " 0 of 47.5 ");
    }
    expect_says(RUNNER("grade", "in", "--only=0.1"), 0, " 0 of 2.5 ");
    for (const char *const *line =
             ARGS("weights 0.l=5", "weights lab0=5", "weight 0.1=5", "weights 0.1=2,5",
                  "weights 0.1=2 0.1=5", "only lab0", "slip 20%");
         *line; line++) {
        temp_file("assignment.txt", format("only 0.1\n%s\n", *line));
        expect_says(RUNNER("grade", "in"), EXIT_USAGE, "assignment.txt, line 2: ");
    }
    temp_file("assignment.txt", "");
    expect_says(RUNNER("grade", "in"), EXIT_USAGE, "assignment.txt has no rules");
    return OK;
}

/* ---- Hidden parts ---- */

static struct process *run_with_hidden(const char *answer, const char *const *args) {
    put("w/0.2/year.c", answer);
    return process_run(
        runner_command(args, ARGS("EXERCISE_INDEX=" RECIPES "/first-format-index.txt")));
}

/* All of results.json that a student can see at first. The total is not shown while a test is not.
 */
static const char *visible_results(const char *answer, const char *total) {
    expect_says(run_with_hidden(answer, ARGS("grade", "w", "--json=results.json")), 0, total);
    struct args lines = lines_of(file_text(temp_path("results.json"))), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (!strstr(lines.items[i], "\"after_published\"") &&
            !starts_with(lines.items[i], "  \"score\""))
            args_add(&kept, lines.items[i]);
    }
    return lines_joined(kept, "");
}

static const char *hidden_parts(void) {
    const char *right = file_text(SAMPLES "/tests/0.2_year/answers/year.c");
    const char *narrow =
        "#include <errno.h>\n#include \"year.h\"\n"
        "int year_of(const struct stat *file) { errno = 1; return file ? 2001 : 0; }";
    const char *seen = visible_results(right, " 15 of 15 ");
    expect_text("what a student sees after failing only hidden parts",
                visible_results(narrow, "  8 of 15 "), seen, NULL);
    expect_contains("a hidden test", read_json("tests 2 name"), "early", NULL);
    expect_text("the cost of a hidden slip", read_json("tests 4 score"), "-2\n", NULL);
    expect_lacks("the visible results", seen, "early", NULL);

    seen = visible_results("int other;\n", "  0 of 15 ");
    expect_contains("a link error", seen, "year_of", NULL);
    for (const char *const *secret = ARGS("keeps_errno", "hidden/"); *secret; secret++)
        expect_lacks("a link error", seen, *secret, NULL);

    struct process *check = run_with_hidden(narrow, ARGS("check", "0.2", "--all", "--work=w"));
    expect_says(check, 0, "the year is right");
    expect_lacks("what `check` says", check->out.data, "early", NULL);
    return OK;
}

/* ---- A class of untidy submissions, graded in one command ---- */

#define STARTER NULL
#define MOODLE "_assignsubmission_file_"
#define PROJECT "ioloop/tests/tools/exercise/0.1_sample/"

/* A row with a name ends a student's files, and says what the CSV must have for them. */
static const struct {
    const char *path, *text;
    const char *name;
    int score;
    const char *note;
} class[] = {
    {"ada/0.1/sample.h", "#error only the instructor's header counts\n", NULL, 0, NULL},
    {"ada/0.1/sample.c", RIGHT, "ada", 10, "ignored: 0.1/sample.h"},
    {"ben/work/0.1/sample.c", RIGHT, "ben", 10, ""},
    {"cy/hw1/0.1/sample.c", HALF_RIGHT, "cy", 6, ""},
    {"dee/__MACOSX/hw 1/._sample.c", "junk", NULL, 0, NULL},
    {"dee/hw 1/._sample.c", "junk", NULL, 0, NULL},
    {"dee/hw 1/sample.c", RIGHT, "dee", 10, ""},
    {"eve/sample-1.c", RIGHT, "eve", 10, "0.1: took sample-1.c as sample.c"},
    {"fay/Sample.C", RIGHT, "fay", 10, "took Sample.C"},
    {"gus/sample (1).c", RIGHT, "gus", 10, "took sample (1).c"},
    {"hal/sample.c.txt", RIGHT, "hal", 10, "took sample.c.txt"},
    {"ivy/main.c", "#include \"sample.h\"\nint main(void) {}\n", NULL, 0, NULL},
    {"ivy/hw1.c", RIGHT, "ivy", 10, "took hw1.c as sample.c; ignored: main.c\",yes"},
    {"José/sample.c", RIGHT, "José", 10, ""},
    {"kim/sample.c", HALF_RIGHT, NULL, 0, NULL},
    {"kim/sample_final.c", RIGHT, "kim", 10,
     "2 different files could be sample.c: sample.c, sample_final.c; 0.1: each was graded, and the "
     "best counts: sample_final.c\",yes"},
    {"lou/old/sample.c", RIGHT, NULL, 0, NULL},
    {"lou/sample.c~", RIGHT, NULL, 0, NULL},
    {"lou/sample.c", HALF_RIGHT, "lou", 6, "ignored: old/sample.c, sample.c~"},
    {"max/sample.c", RIGHT, NULL, 0, NULL},
    {"max/sample copy.c", RIGHT, "max", 10, ",\"ignored: sample copy.c\",\r"},
    {"ned/sample.c", STARTER, NULL, 0, NULL},
    {"ned/sample-2.c", RIGHT, "ned", 10, "took sample-2.c"},
    {"oz/sample.c", STARTER, "oz", 0, "sample.c is the untouched starter"},
    {"pam/sample.pdf", "%PDF", "pam", 0, "nothing to grade; submitted: sample.pdf\",yes"},
    {"quin/sample.c", "int larger(", "quin", 0, "It does not compile. sample.c:1"},
    {"rae/" PROJECT "answers/sample.c", RIGHT, NULL, 0, NULL},
    {"rae/" PROJECT "sample.c", STARTER, NULL, 0, NULL},
    {"rae/ioloop/work/0.1/sample.c", HALF_RIGHT, "rae", 6, "2 of the project's own files"},
    {"sam/" PROJECT "sample.c", RIGHT, "sam", 10, ""},
    {"tao/answers/sample.c", RIGHT, "tao", 10, ""},
    {"kingada_LATE_4201_77001_sample-1.c", RIGHT, NULL, 0, NULL},
    {"kingada_4201_77002_notes.pdf", "%PDF", "kingada_4201", 10, "ignored: kingada_4201_77002"},
    {"kingada_4202_77003_sample.c", HALF_RIGHT, "kingada_4202", 6, "took"},
    {"Zoë Old_51" MOODLE "sample.c", RIGHT, "Zoë Old_51", 10, "took"},
    {"Uma Li_52" MOODLE "/sample.c", RIGHT, NULL, 0, NULL},
    {"Uma Li_52_assignsubmission_onlinetext/onlinetext.html", "<p>", "Uma Li_52", 10, "ignored: "},
    {"anon_k3Xq9_1234_sample.c", RIGHT, NULL, 0, NULL},
    {"anon_k3Xq9_LATE_1235_notes.pdf", "%PDF", "anon_k3Xq9", 10, "ignored: "},
    {"lab2group3_61_7001_sample.c", RIGHT, NULL, 0, NULL},
    {"lab2group3_61_7002_v_10_20_notes.pdf", "%PDF", NULL, 0, NULL},
    {"lab2group3_61_text.html", "<p>", "lab2group3_61", 10, "ignored: "},
    {"54-7 - Li, Al-Bo - Mar 1, 2026 930 AM/sample.c", HALF_RIGHT, NULL, 0, NULL},
    {"54-7 - Li, Al-Bo - 2026-03-02 1030/sample.c", RIGHT, "54-7 - Li, Al-Bo", 10, "2 different"},
    {"team_10_01_a/sample.c", RIGHT, "team_10_01_a", 10, ""},
    {"team_10_02_a/sample.c", HALF_RIGHT, "team_10_02_a", 6, ""},
    {"liming_late_71_8001_sample.c", RIGHT, NULL, 0, NULL},
    {"liming_71_8002_notes.pdf", "%PDF", "liming_71", 10, "ignored: "},
    {"wuyi72_question_301_8003_sample.c", RIGHT, NULL, 0, NULL},
    {"wuyi72_question_302_8004_notes.pdf", "%PDF", "wuyi72", 10, "ignored: "},
    {"55-7 - Bo Xu- Mar 1, 2026 930 AM/notes.pdf", "%PDF", NULL, 0, NULL},
    {"55-7 - Bo Xu- Mar 2, 2026 930 AM/sample.c", RIGHT, "55-7 - Bo Xu", 10, "ignored: "},
    {"sjis/sample.c", RIGHT "char *s = \"\x95\\\";\n", "sjis", 0, "the string does not end"},
    {"utf8/sample.c", RIGHT "char *s = \"表\\\"\";\n", "utf8", 10, ""},
    {"mei/sample.c", BIG5, "mei", 0, "Save the file as UTF-8\",yes"},
    {"hw1_vic_attempt_2026-03-01-09-30-00.txt", "a receipt", NULL, 0, NULL},
    {"hw1_vic_attempt_2026-03-01-09-30-00_sample.c", RIGHT, "hw1_vic", 10, "ignored: "},
    {"53-7 - Wu Yi - Mar 1, 2026 930 AM - sample.c", RIGHT, "53-7 - Wu Yi", 10, "took"},
    {"xia_sample.c", RIGHT, "xia", 10, "took"},
    {"=1+\"x\",\n\033/sample.c", RIGHT, "'=1+\"\"x\"\",\\x0a\\x1b", 10, ""},
    {"index.html", "<html>", "index.html", 0, "nothing to grade; submitted: index.html"},
};

/* Runs `exercise grade` on everything in class/, as a shell would. */
static struct process *grade_all(const char *jobs) {
    struct command command =
        runner_command(ARGS("-c", "cd class && exec \"$0\" grade $1 --csv ../marks.csv -- *",
                            bin_path("exercise"), jobs),
                       NULL);
    command.program = "sh";
    return process_run(command);
}

/* An empty `note` means that there must be none. */
static void expect_row(const char *name, int score, const char *note) {
    expect_case("%s", name);
    const char *csv = file_text(temp_path("marks.csv"));
    const char *start = format("\n\"%s\",%d,%d,10,", name, score, score);
    expect_contains("the CSV", csv, start, NULL);
    const char *row = strstr(csv, start) + 1;
    expect_contains("the row", format("%.*s", (int)strcspn(row, "\n"), row),
                    *note ? note : ",\"\",\r", NULL);
}

static void put_as_utf16(const char *path, const char *text) {
    struct buffer bytes = {0};
    buffer_add(&bytes, "\xff\xfe", 2);
    for (; *text; text++)
        buffer_add(&bytes, (char[]){*text, 0}, 2);
    file_write(put(path, ""), bytes.data, bytes.size);
    buffer_free(&bytes);
}

static const char *untidy_class(void) {
    int rows = 1;
    for (size_t i = 0; i < COUNT_OF(class); i++) {
        const char *text = class[i].text;
        put(format("class/%s", class[i].path),
            text ? text : file_text(SAMPLES "/0.1_sample/sample.c"));
        rows += class[i].name != NULL;
    }
    put_as_utf16("class/yan/sample.c", RIGHT);
    temp_folder("class/empty");
    temp_folder("class/links");
    must(symlink("../ada/0.1/sample.c", temp_path("class/links/sample.c")) == 0 &&
             symlink("nowhere", temp_path("class/dangling")) == 0 &&
             mkfifo(temp_path("class/pipe.c"), 0666) == 0,
         "making odd files");

    struct process *run = grade_all("--jobs=4");
    expect_says(run, 0, " 10 of 10  José\n");
    expect_contains("the list at the end", run->out.data, "\n  ivy\n", NULL);
    expect_lacks("what it said", run->out.data, "\033", NULL);
    expect_number("the rows", occurrences(file_text(temp_path("marks.csv")), "\n"), rows + 5, NULL);
    for (size_t i = 0; i < COUNT_OF(class); i++) {
        if (class[i].name)
            expect_row(class[i].name, class[i].score, class[i].note);
    }
    expect_row("yan", 10, "");
    expect_row("empty", 0, "submitted: no files");
    expect_row("links", 0, "sample.c (a link)");
    expect_row("dangling", 0, "No such file");
    expect_row("pipe.c", 0, "not a regular file");

    expect_case("one at a time");
    const char *csv = file_text(temp_path("marks.csv"));
    expect_text("the report", grade_all("--jobs=1")->out.data, run->out.data, NULL);
    expect_text("the CSV", file_text(temp_path("marks.csv")), csv, NULL);
    return OK;
}

static void pack(const char *archive, const char *option) {
    struct command cmake = {CMAKE, ARGS("-E", "tar", "cf", archive, option, "hw1"),
                            .cwd = temp_dir(), .is_tool = true};
    expect_exit(process_run(cmake), 0, NULL);
}

static const char *archives(void) {
    put("hw1/0.1/sample.c", RIGHT);
    put("class/broken.zip", "PK, and no more");
    put("class/inside/notes.txt", "");
    pack("class/ada.zip", "--format=zip");
    pack("class/inside/hw1.ZIP", "--format=zip");
    pack("class/ben.tar", "--format=gnutar");
    expect_exit(grade_all(""), 0, NULL);
    expect_row("ben.tar", 10, "");
    if (!find_on_path("unzip")) {
        expect_row("ada.zip", 0, "install unzip");
        skip("unzip is not installed");
    }
    expect_row("ada.zip", 10, "");
    expect_row("inside", 10, "ignored: notes.txt");
    expect_row("broken.zip", 0, "broken.zip (cannot be unpacked");
    return OK;
}

const struct scenario grading_scenarios[] = {
    {"mishaps", "a crash, exit or flood costs one part, and the JSON is valid", mishaps, SLOW},
    {"hang-and-orphan", "so does a hang, and no process is left", hang_and_orphan, SLOW},
    {"weights", "weights and the cost of a slip can be set", weights, SLOW},
    {"assignment-file", "it is read rightly, or its line is named", assignment_file, ONCE},
    {"hidden-parts", "hidden parts count, and show nowhere else", hidden_parts, ON_STAGE(5, OK),
     .is_slow = true},
    {"slips", "a slip costs a share, and the starter gets nothing", slips, SLOW},
    {"labs-by-name", "a lab is graded only when --only names it", labs_by_name, SLOW},
    {"untidy-class", "each of over 30 submissions gets a fair mark", untidy_class, ONCE},
    {"archives", "archives are opened, and a broken one gets a row", archives, SLOW},
    {0},
};
