/* Stands in for execv, executable.c and whole_file.c, and runs the loop on the fake clock. */
#include "check_world.h"

#include "executable.h"
#include "image.h"
#include "start_folder.h"
#include "whole_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct ioloop *loop;
char *arguments[] = {(char[]){"short-name"}, (char[]){"--watch"}, (char[]){"two words"}, NULL};
int execs;
void (*inside_execv)(const char *path, char *const argv[]);
bool has_library_without_file, start_folder_is_gone;
char folder_after_run[PATH_MAX];

static int descriptors_before;
static const char *said = "";

/* ---- What the reloader calls ---- */

int execv(const char *path, char *const argv[]) {
    execs++;
    if (inside_execv)
        inside_execv(path, argv);
    errno = ETXTBSY;
    return -1;
}

/* Anything else that the learner prints goes where it was meant to. */
int check_fprintf(FILE *stream, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    const char *text = vformat(pattern, values);
    va_end(values);
    bool is_mid_line = *said && !ends_with(said, "\n");
    if (stream == stderr && (is_mid_line || starts_with(text, "autoreload: ")))
        said = format("%s%s", said, text);
    else
        fputs(text, stream);
    return (int)strlen(text);
}

int check_fputc(int byte, FILE *stream) {
    check_fprintf(stream, "%c", byte);
    return byte;
}

/* A stat that fails fills nothing in, so a variable with no value keeps whatever was in its memory.
 * Here the compiler or ASan has filled that memory with a pattern. It is given other bytes at each
 * call, as it would be sooner or later in a real program. */
int check_stat(const char *path, struct stat *info) {
    static uint32_t junk = 0100644; /* which passes for the mode of a file */
    if (stat(path, info) == 0)
        return 0;
    junk += 0x10000;
    for (char *at = (char *)info; at + sizeof junk <= (char *)(info + 1); at += sizeof junk) {
        uint32_t word;
        memcpy(&word, at, sizeof word);
        /* There is no branch on `word`, since Valgrind would report one. */
        uint32_t is_pattern = (word == 0xfefefefe) | (word == 0xaaaaaaaa) | (word == 0xbebebebe);
        word += (junk - word) * is_pattern;
        memcpy(at, &word, sizeof word);
    }
    return -1;
}

/* For the reference, which goes by a file's age. At this date, every change has just been made. */
int check_timespec_get(struct timespec *date, int base) {
    *date = (struct timespec){0};
    return base;
}

const char *check_ioloop_start_folder(void) {
    return start_folder_is_gone ? temp_path("gone") : ioloop_start_folder();
}

int execvp(const char *file, char *const argv[]) {
    return execv(file, argv);
}

const char *ioloop_executable_path(void) {
    return temp_path("program");
}

int ioloop_each_loaded_file(loaded_file_visitor *visit, void *arg) {
    for (const char *const *name =
             ARGS("program", "library", has_library_without_file ? "no-file" : NULL);
         *name; name++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s", temp_path(*name));
        if (visit(&(struct loaded_file){.path = path}, arg) < 0)
            return -1;
    }
    return 0;
}

bool ioloop_was_replaced(const struct loaded_file *file) {
    (void)file;
    return false;
}

const char *ioloop_why_not_whole(const char *path) {
    if (!file_exists(path))
        return "it is missing";
    return starts_with(file_text(path), WHOLE) ? NULL : "it is cut short";
}

/* ---- What a part calls ---- */

void open_world(void) {
    must(chdir(temp_dir()) == 0, "chdir");
    temp_file("a", "0");
    temp_file("b", "0");
    temp_file("program", WHOLE);
    temp_file("library", WHOLE);
    descriptors_before = count_open_descriptors();
    loop = ioloop_instance();
    must(loop, "ioloop_instance");
}

void close_world(void) {
    stop();
    ioloop_close(loop);
    expect_no_new_descriptors(descriptors_before);
}

void watch(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", name);
    expect_number("the result of autoreload_watch", autoreload_watch(path), 0,
                  "it must add the file to a list that has no limit, even if the file is missing, "
                  "and return 0");
    memset(path, '?', strlen(path));
}

void start(void) {
    expect_number("the result of autoreload_start", autoreload_start(loop, arguments, CHECK_TIME),
                  0, "start_checking must start a periodic, and return 0");
}

void stop(void) {
    autoreload_stop();
    said = "";
    execs = 0;
}

void start_afresh(void) {
    stop();
    watch("a");
    watch("b");
    start();
}

static void stop_loop(void *arg) {
    ioloop_stop(arg);
}

static void stop_in_next_turn(void *arg) {
    must(ioloop_add_callback(loop, stop_loop, arg) == 0, "ioloop_add_callback");
}

/* It returns to the folder, so that a mistake in step 2 does not upset the parts of step 1. */
void run_for(int64_t time) {
    char folder[PATH_MAX];
    must(getcwd(folder, sizeof folder), "getcwd");
    must(ioloop_call_later(loop, time, stop_in_next_turn, loop) && ioloop_start(loop) == 0,
         "run the loop");
    must(getcwd(folder_after_run, PATH_MAX) && chdir(folder) == 0, "chdir");
}

void run_checks(int count) {
    run_for(count * CHECK_TIME);
}

static long long ctime_of(const char *path) {
    struct stat info;
    if (stat(path, &info) < 0)
        return 0;
    return info.st_ctim.tv_sec * IOLOOP_SECOND + info.st_ctim.tv_nsec;
}

void edit(const char *name, const char *text) {
    const char *path = temp_path(name);
    long long before = ctime_of(path);
    WAIT_UNTIL((file_write(path, text, strlen(text)), ctime_of(path) != before),
               "the file's ctime to move", NULL);
}

int times_said(const char *text) {
    return occurrences(said, text);
}

/* The messages, without the long name of the temporary folder. */
static const char *quoted_messages(void) {
    const char *text = replaced(said, temp_dir(), "...");
    return escaped(text, strlen(text));
}

void expect_reload_for(const char *name, const char *cause) {
    if (!times_said(format("/%s changed; reloading", name)))
        expect_failed(format("a call of reload, with the absolute path of %s", name),
                      *said ? quoted_messages() : "no call of reload", cause);
}

void expect_no_reload(const char *cause) {
    if (execs > 0 || times_said("; reloading"))
        expect_failed("no reload", quoted_messages(), cause);
}
