/* The world in which the check runs a learner's reloader. The files are real. The clock is fake,
 * execv always fails, and the program's "code" is two small text files, `program` and `library`. */
#ifndef CHECK_WORLD_H
#define CHECK_WORLD_H

#include "autoreload.h"
#include "part.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#define CHECK_TIME (50 * IOLOOP_MILLISECOND)
#define WHOLE "whole" /* code is whole if it starts with this */

extern struct ioloop *loop;
extern char *arguments[4];
extern int execs;                       /* the calls of execv since the last fresh start */
extern char folder_after_run[PATH_MAX]; /* where the program was when the loop last stopped */

/* A part may set these. On macOS, most of the system's own libraries have no file. */
extern void (*inside_execv)(const char *path, char *const argv[]);
extern bool has_library_without_file, start_folder_is_gone;

/* Opens the loop, and moves to a folder with the files a, b, program and library in it. */
void open_world(void);
void close_world(void);

/* The learner's calls, which must succeed. */
void watch(const char *name);
void start(void);

/* Stops the reloader, and forgets its messages and its calls of execv. */
void stop(void);

/* Stops, watches a and b, and starts. */
void start_afresh(void);

/* Runs the loop for so many checks. It stops just after the last. */
void run_checks(int count);
void run_for(int64_t time);

/* Writes a file in place. It makes sure that the ctime moves, however coarse the system's is. */
void edit(const char *name, const char *text);

/* How often the reloader has printed this, since the last stop. */
int times_said(const char *text);

/* These go by the message of the given function `reload`, so they work before step 2. */
void expect_reload_for(const char *name, const char *cause);
void expect_no_reload(const char *cause);

/* lab.cmake sends the reloader's calls here. */
const char *check_ioloop_start_folder(void);
#ifdef __APPLE__ /* <sys/stat.h> gives the name a suffix on Intel */
int check_stat(const char *path, struct stat *info) __DARWIN_INODE64(check_stat);
#else
int check_stat(const char *path, struct stat *info);
#endif
int check_timespec_get(struct timespec *date, int base);
int check_fputc(int byte, FILE *stream);
int check_fprintf(FILE *stream, const char *pattern, ...) PRINTF_LIKE(2, 3);

#endif
