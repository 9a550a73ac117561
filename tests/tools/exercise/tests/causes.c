/* Each kind of failure gets its own words, and the machine's troubles are not the learner's. */
#include "common.h"

#include <signal.h>
#include <string.h>

#define LEAK "for (int i = 0; i < 9; i++) p = malloc(1); p = 0;"
#define CHECK_IT "check", "0.1", "--work=w"

static struct process *expect_diagnosis(const char *code, const char *says,
                                        const char *const *env) {
    expect_case("%s", code);
    put("w/0.1/sample.c", sample_with(code));
    struct process *run = process_run(runner_command(ARGS(CHECK_IT), env));
    expect_brief_failure(run, says);
    expect_says(run, 1, "w/0.1/sample.c:2: ");
    expect_number("the number of causes", occurrences(run->out.data, "likely cause:"), 1, NULL);
    expect_lacks("what it said", run->out.data, "DEADLYSIGNAL", "the learner did not print that");
    expect_number("whether it gives the cause of a hang",
                  strstr(run->out.data, "only compare") != NULL, starts_with(says, "a hang"), NULL);
    return run;
}

static const char *memory_errors(void) {
    need_asan();
    expect_says(expect_diagnosis("p = malloc(4); free(p); *p = 1;", "after it was freed", NULL), 1,
                "freed at:");
    expect_diagnosis("p = malloc(4); free(p); free(p);", "freed already", NULL);
    expect_diagnosis("p = malloc(4); p[a] = 1;", "a buffer overflow", NULL);
    expect_diagnosis("*p = 1;", "a null pointer", NULL);
    expect_diagnosis("a += 2147483647;", "too large for its type", NULL);
    expect_says(expect_diagnosis(LEAK, "a leak", NULL), 1, "8 of 10 points. 2 off for a slip");
    return OK;
}

static const char *race(void) {
    if (!has_tsan())
        skip("TSan does not work in this build");
    expect_diagnosis(
        "int n = 0; pthread_t t; pthread_create(&t, 0, add, &n); n++; pthread_join(t, 0);",
        "a data race", NULL);
    return OK;
}

static const char *hangs(void) {
    need_asan();
    const char *const *quickly = ARGS("HARNESS_TIME_SCALE=0.3");
    struct process *run = expect_diagnosis("pause();", "a hang", quickly);
    expect_number("the failures", occurrences(run->out.data, "FAIL"), 1, NULL);
    expect_diagnosis("while (a) continue;", "a hang", quickly);
    return OK;
}

static const char *descriptor_left_open(void) {
    put("w/0.1/sample.c", sample_with("if (a < 0) p = (int *)(long)dup(0);"));
    expect_brief_failure(RUNNER(CHECK_IT), "misses a close");
    expect_says(RUNNER(CHECK_IT), 1, "8 of 10 points. 2 off for a slip: a leak.");
    put("w/0.1/sample.c", sample_with("if (a < 0) { dup(0); " LEAK "}"));
    expect_brief_failure(RUNNER(CHECK_IT), "misses a close");
    return OK;
}

/* This is how leaks are found on macOS. */
static const char *without_leak_sanitizer(void) {
    need_asan();
    const char *const *env = ARGS("ASAN_OPTIONS=detect_leaks=0");
    expect_diagnosis(LEAK, "a leak", env);
    expect_says(process_run(runner_command(ARGS(CHECK_IT, "first"), env)), 1, "the leak finder");
#if !defined(__clang__) || defined(__APPLE__) /* elsewhere, clang links its own getaddrinfo first  \
                                               */
    expect_diagnosis("for (int i = 0; i < 9; i++) { struct addrinfo *list, numeric = {.ai_flags = "
                     "AI_NUMERICHOST}; "
                     "getaddrinfo(\"127.0.0.1\", 0, &numeric, &list); }",
                     "a leak", env);
#endif

    expect_case("memory that is freed, or can still be reached, or is libc's");
    put("w/0.1/sample.c",
        sample_with("free(malloc(1)); void **list = malloc(16); list[1] = malloc(1); "
                    "list[0] = p; p = (int *)list + 1; setenv(\"A\", \"b\", 1);"));
    expect_says(process_run(runner_command(ARGS(CHECK_IT), env)), 0, "10 of 10");
    return OK;
}

/* ---- The machine's troubles ---- */

/* `script` is for sh, in which "$@" is the check. */
static struct process *check_from_shell(const char *script) {
    expect_case("%s", script);
    struct command command =
        runner_command(ARGS("-c", script, "sh", bin_path("exercise"), CHECK_IT), NULL);
    command.program = "sh";
    return process_run(command);
}

static const char *odd_starts(void) {
    put("w/0.1/sample.c", RIGHT);
    const char *const scripts[] = {
        "umask 777; ulimit -S -n 32; exec \"$@\" <&- 2>&-",
        "TMPDIR=/proc exec \"$@\"", /* on Linux, a folder with no room */
        "TMPDIR=/nowhere IOLOOP_BACKEND=none LSAN_OPTIONS=verbosity=1 exec \"$@\"",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        expect_says(check_from_shell(scripts[i]), 0, "10 of 10");
    expect_says(check_from_shell("ulimit -f 64; exec \"$@\""), EXIT_USAGE, "ulimit -f");

    expect_case("SIGCHLD is ignored");
    struct command command = runner_command(ARGS(CHECK_IT), NULL);
    command.ignored_signal = SIGCHLD;
    expect_says(process_run(command), 0, "10 of 10");
    return OK;
}

static const char *fixed_addresses(void) {
    if (check_from_shell("setarch \"$(uname -m)\" -R true")->exit_code != 0)
        skip("this needs Linux, and leave to turn random addresses off");
    put("w/0.1/sample.c",
        sample_with("int personality(unsigned long); "
                    "if (!(personality(0xffffffff) & 0x40000)) abort(); // random addresses"));
    expect_says(RUNNER(CHECK_IT), 0, "10 of 10");
    return OK;
}

static const char *copied_build(void) {
    put("w/0.1/sample.c", RIGHT);
    struct command command = runner_command(ARGS(CHECK_IT), NULL);
    command.program = put("build/bin/exercise", "");
    file_copy(bin_path("exercise"), command.program);
    expect_says(process_run(command), 0, "10 of 10"); /* only the program has been copied */
    put("build/exercises/index.txt", "");
    expect_says(process_run(command), EXIT_USAGE, "cmake -B build");
    return OK;
}

static const char *no_room_for_asan(void) {
    need_asan();
    if (is_instrumented() || !file_exists("/proc/self"))
        skip("this needs Linux's `ulimit -v`, and a runner without a sanitizer");
    put("w/0.1/sample.c", RIGHT);
    expect_says(check_from_shell("ulimit -v 4000000; exec \"$@\""), 0, "ASan does not work here");
    return OK;
}

static const char *traced(void) {
    need_asan();
    if (is_instrumented() || check_from_shell("strace -o /dev/null true")->exit_code != 0)
        skip("this needs strace, and a runner without a sanitizer");
    const char *script = "exec strace -f -e trace=none -o /dev/null \"$@\"";
    put("w/0.1/sample.c", RIGHT);
    expect_says(check_from_shell(script), 0, "10 of 10");
    put("w/0.1/sample.c", sample_with(LEAK));
    expect_says(check_from_shell(script), 1, "a leak");
    return OK;
}

const struct scenario cause_scenarios[] = {
    {"memory-errors", "each has its own words, and the learner's line", memory_errors, SLOW},
    {"race", "so has a data race", race, SLOW},
    {"hangs", "so has a hang, which is reported once", hangs, SLOW},
    {"descriptor-left-open", "and a descriptor that is left open", descriptor_left_open, ONCE},
    {"without-leak-sanitizer", "leaks are still found", without_leak_sanitizer, SLOW},
    {"odd-starts", "the state that the runner starts in costs no points", odd_starts, SLOW},
    {"fixed-addresses", "no random address can upset a sanitizer", fixed_addresses, SLOW},
    {"copied-build", "a copy does not check the original's files", copied_build, ONCE},
    {"no-room-for-asan", "nor does a limit that stops ASan", no_room_for_asan, SLOW},
    {"traced", "nor does ptrace, which stops LeakSanitizer", traced, SLOW},
    {0},
};
