/* Puts the process in a known state, and finds out what works here. */
#define _GNU_SOURCE /* for sched_getaffinity */
#include "engine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/personality.h>
#endif

enum { ROOM_MIB = 64, DESCRIPTORS_WANTED = 1024, DESCRIPTORS_NEEDED = 256 };

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

/* The paths of the checkout and of the build folder are compiled in. In a copy of them, this
 * program would check the original's files. */
static void refuse_if_moved(const char *invoked_as) {
    const char *self = strchr(invoked_as, '/') ? invoked_as : find_on_path(invoked_as);
    char build[PATH_MAX], first_build[PATH_MAX];
    bool is_moved =
        !file_exists(CHECKOUT "/CMakeLists.txt") || !realpath(RECIPES "/..", first_build);
    for (char *slash = self && realpath(self, build) ? strrchr(build, '/') : NULL; slash;
         slash = strrchr(build, '/')) {
        *slash = '\0';
        if (file_exists(format("%s/exercises/index.txt", build))) {
            is_moved = is_moved || strcmp(build, first_build) != 0;
            break;
        }
    }
    if (is_moved)
        refuse("this build was made for %s, and has been copied or moved.\n"
               "At the top of your checkout, build it again:\n"
               "  rm build/CMakeCache.txt && cmake -B build && cmake --build build -j",
               CHECKOUT);
}

void machine_prepare(const char *invoked_as) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            must(open("/dev/null", O_RDWR) == fd, "open /dev/null");
    }
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, no child's exit status is kept */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    umask(umask(0) & (S_IRWXG | S_IRWXO));
#ifdef __linux__
    /* Children inherit this. Where vm.mmap_rnd_bits is 32, random addresses can land in a range
     * that a sanitizer needs, and it dies at the start. For a container that refuses, see -no-pie
     * in recipes.cmake. */
    personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
#endif
    refuse_if_moved(invoked_as);
}

/* A container may be given some of the cores, or a share of their time: "QUOTA PERIOD". */
size_t count_cores(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
    const char *path = "/sys/fs/cgroup/cpu.max";
    char *rest;
    long quota = strtol(access(path, R_OK) == 0 ? file_text(path) : "", &rest, 10);
    long period = strtol(rest, NULL, 10);
    if (period > 0 && quota / period < cores)
        cores = quota / period;
#endif
    return cores > 1 ? (size_t)cores : 1;
}

/* ---- Limits and room ---- */

/* Raises a limit towards `wanted`, and returns what it is then. A macro, because each libc has its
 * own type for `resource`. */
#define RAISE_LIMIT(resource, limit, wanted)                                                       \
    (getrlimit(resource, limit), setrlimit(resource, raised(limit, wanted)), (limit)->rlim_cur)

static struct rlimit *raised(struct rlimit *limit, rlim_t wanted) {
    if (limit->rlim_cur < wanted)
        limit->rlim_cur = wanted < limit->rlim_max ? wanted : limit->rlim_max;
    return limit;
}

static void raise_limits(void) {
    struct rlimit limit = {0};
    if (RAISE_LIMIT(RLIMIT_NOFILE, &limit, DESCRIPTORS_WANTED) < DESCRIPTORS_NEEDED)
        refuse("checks need %d descriptors, and `ulimit -n` allows fewer", DESCRIPTORS_NEEDED);
    if (RAISE_LIMIT(RLIMIT_FSIZE, &limit, RLIM_INFINITY) < (rlim_t)256 * MIB)
        refuse("checks need files of up to 256 MiB, and `ulimit -f` does not allow them");
}

static bool has_room(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 &&
           (double)disk.f_bavail * (double)disk.f_frsize >= (double)(ROOM_MIB * MIB);
}

/* The sanitizers' options have no way to spell a double quote. */
static bool is_fit(const char *folder) {
    char *path = format("%s/exercise-XXXXXX", folder);
    int fd = has_room(folder) && !strchr(folder, '"') ? mkstemp(path) : -1;
    if (fd < 0)
        return false;
    bool holds_programs =
        write(fd, "", 1) == 1 && fchmod(fd, S_IRWXU) == 0 && access(path, X_OK) == 0;
    close(fd);
    unlink(path);
    return holds_programs;
}

static void choose_temporary_folder(void) {
    const char *const choices[] = {getenv("TMPDIR"), "/tmp", RECIPES};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i] && *choices[i] && is_fit(choices[i])) {
            setenv("TMPDIR", format("%s", choices[i]), true);
            return;
        }
    }
    refuse("set TMPDIR to a folder that has %d MiB free and may hold programs", ROOM_MIB);
}

void machine_find_room(void) {
    static bool is_done;
    if (!is_done) {
        raise_limits();
        choose_temporary_folder();
    }
    is_done = true;
}

const char *scratch_folder(void) {
    static int count;
    machine_find_room();
    return temp_folder(format("scratch%ld-%d", (long)getpid(), ++count));
}

void machine_require_room(void) {
    if (!has_room(temp_dir()))
        refuse("the disk that holds %s is full, so nothing can be checked", temp_dir());
}

/* ---- Sanitizers ---- */

static bool mentions(const char *variable, const char *text) {
    const char *value = getenv(variable);
    return value && strstr(value, text);
}

/* Reports decide the result, and not exit codes. So a leak need not change the exit code. */
static struct args environment_with(const char *log, bool finds_leaks) {
    struct args changes = {0};
    for (char **each = environ; *each; each++) {
        if (starts_with(*each, "IOLOOP_") && !starts_with(*each, "IOLOOP_SEED="))
            args_add(&changes, format("%.*s", (int)strcspn(*each, "="), *each));
    }
    const char *all =
        format("abort_on_error=%d:log_path=\"%s\"", log != NULL, log ? log : "stderr");
    args_add_all(
        &changes,
        ARGS(format("ASAN_OPTIONS=%s:handle_abort=1:verify_asan_link_order=0:"
                    "detect_stack_use_after_return=1:detect_leaks=%d",
                    all, finds_leaks),
             "LSAN_OPTIONS=exitcode=0", format("UBSAN_OPTIONS=%s:handle_abort=1", all),
             format("TSAN_OPTIONS=%s:handle_abort=1:halt_on_error=1:atexit_sleep_ms=0", all),
             "HARNESS_VALGRIND", "VALGRIND_OPTS"));
    return changes;
}

static bool probe_says(const char *name, bool finds_leaks, const char *text) {
    const char *probe = format(RECIPES "/probe_%s", name);
    if (!file_exists(probe))
        return false;
    struct args changes = environment_with(NULL, finds_leaks);
    args_add(&changes, "LSAN_OPTIONS=exitcode=0:symbolize=0");
    struct process *run =
        process_start((struct command){.program = probe, .env = changes.items, .is_tool = true});
    return process_wait_at_most(run, scaled(WATCHDOG_SECONDS)) &&
           strstr(format("%s%s", run->out.data, run->err.data), text);
}

enum { NOT_TRIED = -1 };

bool has_leak_sanitizer(void) {
    static int works = NOT_TRIED;
    if (works == NOT_TRIED)
        works = !mentions("ASAN_OPTIONS", "detect_leaks=0") &&
                !mentions("LSAN_OPTIONS", "detect_leaks=0") &&
                probe_says("asan", true, "detected memory leaks");
    return works;
}

bool has_asan(void) {
    static int works = NOT_TRIED;
    if (works == NOT_TRIED)
        works = has_leak_sanitizer() || probe_says("asan", false, "it runs");
    return works;
}

bool has_tsan(void) {
    static int works = NOT_TRIED;
    if (works == NOT_TRIED)
        works = probe_says("tsan", false, "it runs");
    return works;
}

struct args checking_environment(const char *log) {
    return environment_with(log, log && has_leak_sanitizer());
}
