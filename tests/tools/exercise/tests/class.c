/* A class of untidy submissions, graded in one command. Equal texts are compiled only once. */
#include "common.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STARTER "(the starter)"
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
    {"mei/sample.c", BIG5, "mei", 0, "Save the file as UTF-8\",yes"},
    {"hw1_vic_attempt_2026-03-01-09-30-00.txt", "a receipt", NULL, 0, NULL},
    {"hw1_vic_attempt_2026-03-01-09-30-00_sample.c", RIGHT, "hw1_vic", 10, "ignored: "},
    {"53-7 - Wu Yi - Mar 1, 2026 930 AM - sample.c", RIGHT, "53-7 - Wu Yi", 10, "took"},
    {"xia_sample.c", RIGHT, "xia", 10, "took"},
    {"=1+\"x\",\n\033/sample.c", RIGHT, "'=1+\"\"x\"\",\\x0a\\x1b", 10, ""},
    {"index.html", "<html>", "index.html", 0, "nothing to grade; submitted: index.html"},
};

static const char *put(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        mkdir(temp_path(format("%.*s", (int)(slash - path), path)), 0777);
    return temp_file(path,
                     strcmp(text, STARTER) == 0 ? file_text(SAMPLES "/0.1_sample/sample.c") : text);
}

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
        put(format("class/%s", class[i].path), class[i].text);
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

const struct scenario class_scenarios[] = {
    {"untidy-class", "each of over 30 submissions gets a fair mark", untidy_class, ONCE},
    {"archives", "archives are opened, and a broken one gets a row", archives, ONCE},
    {0},
};
