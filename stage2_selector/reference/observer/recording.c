/* Writes the recording, one event of JSON to a line. Each write goes over the closing bracket and
 * ends with a new one, so the file is whole JSON however the program ends.
 *
 * Three things decide who may write to it:
 *
 * - A launch is a program that was started with IOLOOP_RECORD, and all that it starts. They share
 *   an id in their environment. A file that has this id is continued, and any other is replaced.
 * - The process that opens the file notes "PID:PATH" in its environment. After an exec the PID is
 *   the same. A child has another PID, and so it stays out.
 * - A lock on the file keeps out every other process while this one runs. */
#include "recording.h"

#include "clock.h"
#include "standard_fd.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#define st_mtim st_mtimespec
#define read_program_path(path, size) (_NSGetExecutablePath(path, &(uint32_t){size}) == 0)
#else
#define read_program_path(path, size) (readlink("/proc/self/exe", path, size) > 0)
#endif

#define SETTING "IOLOOP_RECORD"
#define LAUNCH "IOLOOP_RECORD_LAUNCH"
#define OWNER "IOLOOP_RECORD_OWNER"
#define END "\n]\n"
#define FINAL_END "]\n\n" /* the same to JSON, but it tells the next program not to continue */

enum { SIZE_LIMIT = 64 * 1024 * 1024, ROOM_FOR_NOTE = 256, END_SIZE = sizeof END - 1 };

enum { FORMAT_VERSION = 1, TERMINALS_MAX = 2, UNFINISHED_MAX = 64 };
enum { NOBODY = -1 }; /* the owner of a file that could not be opened */

static int file = -1;
static int64_t events_size, limit; /* the first leaves out the END */
static char path[PATH_MAX];
static int terminals[TERMINALS_MAX], terminal_count;

static char text[64 * 1024]; /* the event being written; every value has a limit, so it fits */
static size_t used;
static int64_t last_id, event_time;
static int event_thread;
static long event_process;

static void give_up(const char *reason) {
    fputs("ioloop: cannot record to ", stderr);
    text_print(stderr, path, sizeof path);
    fprintf(stderr, ": %s\n", reason);
    ioloop_recording_close();
}

bool ioloop_recording_is_wanted(void) {
    const char *setting = getenv(SETTING);
    return setting && *setting;
}

bool ioloop_recording_is_on(void) {
    return file >= 0;
}

void ioloop_recording_close(void) {
    if (file >= 0)
        close(file);
    file = -1;
    while (terminal_count > 0)
        close(terminals[--terminal_count]);
}

/* ---- Marks ----
 *
 * The stepper must know between which two events each piece of output was printed. So it names, in
 * IOLOOP_RECORD_MARKS, the terminals on which it reads the output, with a colon between them. We
 * write a mark to those with each event, and the stepper takes the marks out again. */

static void open_terminals(void) {
    const char *names = getenv("IOLOOP_RECORD_MARKS");
    while (names && *names && terminal_count < TERMINALS_MAX) {
        char name[PATH_MAX];
        size_t length = strcspn(names, ":");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        names += length + (names[length] == ':');
        int fd = ioloop_above_standard_fds(open(name, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
        if (fd >= 0)
            terminals[terminal_count++] = fd;
    }
}

static void write_marks(int64_t time) {
    for (int i = 0; i < terminal_count; i++) {
        char mark[64];
        int size = snprintf(mark, sizeof mark, "\033_ioloop %020" PRId64 "\033\\", time);
        while (write(terminals[i], mark, (size_t)size) < 0 && errno == EINTR)
            continue;
    }
}

/* ---- Opening ---- */

/* It runs before main, since a supervisor starts its children without ever making a loop. */
__attribute__((constructor)) static void note_launch(void) {
    struct timespec now;
    if (!ioloop_recording_is_wanted() || !timespec_get(&now, TIME_UTC))
        return;
    char id[64];
    snprintf(id, sizeof id, "%ld-%lld.%ld", (long)getpid(), (long long)now.tv_sec, now.tv_nsec);
    setenv(LAUNCH, id, false);
}

/* The PID of the process that owns the file, or 0 if the environment names none. */
static long find_owner(const char *setting) {
    const char *note = getenv(OWNER), *colon = note ? strchr(note, ':') : NULL;
    return colon && strcmp(colon + 1, setting) == 0 ? strtol(note, NULL, 10) : 0;
}

/* Returns NULL, or what went wrong. The program may change directory before an exec. */
static const char *make_path_absolute(const char *setting) {
    char folder[PATH_MAX] = "";
    if (*setting != '/' && !getcwd(folder, sizeof folder))
        *folder = '\0';
    if (snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", setting) >= PATH_MAX)
        return strerror(ENAMETOOLONG);
    return NULL;
}

static bool note_owner(long owner) {
    char note[PATH_MAX + 32];
    snprintf(note, sizeof note, "%ld:%s", owner, path);
    return setenv(SETTING, path, 1) == 0 && setenv(OWNER, note, 1) == 0;
}

/* What the earlier programs of this launch left in the file. */
struct earlier_events {
    int64_t size;                           /* in bytes; 0 for a new recording */
    long process;                           /* the PID in the last event */
    int unfinished_threads[UNFINISHED_MAX]; /* one for each "B" event that has no "E" */
    size_t unfinished_count;
};

/* Keeps the list of threads that are inside a run or a wait. */
static void follow_event(struct earlier_events *earlier, const char *line) {
    const char *type = strstr(line, "\"ph\":\""), *tid = strstr(line, "\"tid\":"),
               *pid = strstr(line, "\"pid\":");
    if (!type || !tid || !pid)
        return;
    type += strlen("\"ph\":\"");
    earlier->process = strtol(pid + strlen("\"pid\":"), NULL, 10);
    int thread = (int)strtol(tid + strlen("\"tid\":"), NULL, 10);
    int *threads = earlier->unfinished_threads;
    if (*type == 'B' && earlier->unfinished_count < UNFINISHED_MAX)
        threads[earlier->unfinished_count++] = thread;
    for (size_t i = 0; *type == 'E' && i < earlier->unfinished_count; i++) {
        if (threads[i] == thread) {
            threads[i] = threads[--earlier->unfinished_count];
            break;
        }
    }
}

/* Fills in `earlier` if the file is from this launch. Returns false if that recording has ended. */
static bool read_earlier(struct earlier_events *earlier) {
    struct stat info;
    FILE *stream = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "r") : NULL;
    if (!stream)
        return true;
    char line[512], launch[128];
    const char *id = getenv(LAUNCH);
    snprintf(launch, sizeof launch, "\"launch\":\"%s\"", id ? id : "");
    size_t size = fread(line, 1, sizeof line - 1, stream); /* the first event begins in these */
    line[size] = '\0';
    bool is_ours = strstr(line, launch) && fseek(stream, 0, SEEK_SET) == 0;
    while (is_ours && fgets(line, sizeof line, stream))
        follow_event(earlier, line);
    earlier->size = is_ours ? info.st_size : 0;
    fclose(stream);
    return !is_ours || strcmp(line, "]\n") == 0;
}

/* Returns NULL, or what went wrong. O_NONBLOCK is for a FIFO, whose open would wait. */
static const char *open_and_lock(bool is_new) {
    file = ioloop_above_standard_fds(open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666));
    struct stat info;
    if (file < 0 || fstat(file, &info) < 0)
        return strerror(errno);
    if (!S_ISREG(info.st_mode))
        return "it is not a regular file";
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(file, F_SETLK, &lock) < 0 && (errno == EAGAIN || errno == EACCES))
        return "another process is recording to it";
    return is_new && ftruncate(file, 0) < 0 ? strerror(errno) : NULL;
}

static bool open_file(struct earlier_events *earlier) {
    const char *setting = getenv(SETTING);
    if (!setting)
        return false;
    snprintf(path, sizeof path, "%s", setting);
    note_launch(); /* in case the program has set IOLOOP_RECORD itself */
    long owner = find_owner(setting);
    if ((owner != 0 && owner != getpid()) || !read_earlier(earlier))
        return false; /* it is not ours, or an earlier program has said why it stopped */

    struct rlimit most; /* a write past `ulimit -f` would kill the program */
    bool is_lower = getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < SIZE_LIMIT;
    limit = is_lower ? (int64_t)most.rlim_cur : SIZE_LIMIT;
    events_size = earlier->size ? earlier->size - END_SIZE : 0;

    const char *problem = make_path_absolute(setting);
    if (!problem)
        problem = open_and_lock(earlier->size == 0);
    if (!problem && events_size + ROOM_FOR_NOTE > limit)
        problem = strerror(EFBIG);
    if (!note_owner(problem ? NOBODY : getpid()) && !problem)
        problem = strerror(errno);
    if (problem)
        give_up(problem);
    else
        open_terminals();
    return !problem;
}

/* ---- Values ---- */

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
    if (!ioloop_recording_is_on())
        return;
    va_list values;
    va_start(values, format);
    size_t room = sizeof text - sizeof END - used;
    size_t size = (size_t)vsnprintf(text + used, room, format, values);
    va_end(values);
    used += size < room ? size : room - 1;
}

/* The length of the UTF-8 character that `at` points to, or 0 if it is not valid (RFC 3629). */
static int character_length(const unsigned char *at) {
    if (*at < 0x80)
        return 1;
    if (*at < 0xc2 || *at > 0xf4)
        return 0;
    int lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    int highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < lowest || at[1] > highest)
        return 0;
    int length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    for (int i = 2; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

/* `<` is escaped too, so that a recording can be put inside an HTML script element. */
static void put_string(const char *string) {
    put("\"");
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        int plain = 0, length;
        while ((length = character_length(at + plain)) && at[plain] >= ' ' && at[plain] != '"' &&
               at[plain] != '\\' && at[plain] != '<')
            plain += length;
        if (plain > 0)
            put("%.*s", plain, (const char *)at);
        else
            put("\\u%04x", length ? *at : 0xfffdU);
        at += plain > 0 ? plain : 1;
    }
    put("\"");
}

/* The format counts in microseconds. */
static void put_time(int64_t time) {
    uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time;
    put("%s%" PRIu64 ".%03" PRIu64, time < 0 ? "-" : "", size / 1000, size % 1000);
}

void ioloop_record_number(const char *key, int64_t number) {
    put(",\"%s\":%" PRId64, key, number);
}

void ioloop_record_time(const char *key, int64_t time) {
    put(",\"%s\":%s", key, time == NEVER ? "null" : "");
    if (time != NEVER)
        put_time(time);
}

void ioloop_record_text(const char *key, const char *string) {
    if (!string || !*string)
        return;
    put(",\"%s\":", key);
    put_string(string);
}

void ioloop_record_address(const char *key, const void *address) {
    put(",\"%s\":\"%" PRIxPTR "\"", key, (uintptr_t)address);
}

void ioloop_record_begin_list(const char *key) {
    put(",\"%s\":[", key);
}

void ioloop_record_pair(int64_t first, int64_t second) {
    put("%s[%" PRId64 ",%" PRId64 "]", used > 0 && text[used - 1] == ']' ? "," : "", first, second);
}

void ioloop_record_end_list(void) {
    put("]");
}

/* ---- Events ---- */

static void put_head(char type, const char *title) {
    put(",\n{\"ph\":\"%c\",\"tid\":%d,\"pid\":%ld,\"ts\":", type, event_thread, event_process);
    put_time(event_time);
    put(",\"cat\":\"ioloop\",\"name\":");
    put_string(title);
}

void ioloop_record_begin_at(char type, const char *title, const char *event, int thread,
                            int64_t time) {
    if (!ioloop_recording_is_on())
        return;
    used = 0;
    event_thread = thread;
    event_time = time > event_time ? time : event_time; /* so that the file is in order of time */
    put_head(type, title);
    put("%s", type == 'X' ? ",\"dur\":0" : type == 'i' ? ",\"s\":\"t\"" : "");
    put(",\"args\":{\"event\":\"%s\"", event);
}

static bool write_at(int64_t offset, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file, bytes + done, size - done, (off_t)offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

/* If there is no room for the event, a note takes its place, and the recording ends for good. */
static void write_event(void) {
    if (!ioloop_recording_is_on())
        return;
    bool is_full = events_size + (int64_t)used + ROOM_FOR_NOTE > limit;
    if (is_full) {
        ioloop_record_begin_at('i', "the recording is full", "full", event_thread, event_time);
        ioloop_record_number("limit", limit);
        put("}}");
    }
    write_marks(event_time);
    if (events_size == 0)
        *text = '['; /* in place of the comma */
    memcpy(text + used, is_full ? FINAL_END : END, sizeof END);
    if (!write_at(events_size, text, used + END_SIZE)) {
        int error = errno;
        if (events_size > 0 && ftruncate(file, (off_t)events_size + END_SIZE) == 0)
            write_at(events_size, FINAL_END, END_SIZE);
        give_up(strerror(error));
    }
    events_size += (int64_t)used;
    if (is_full)
        ioloop_recording_close();
}

void ioloop_record_end(void) {
    put("}}");
    write_event();
}

void ioloop_record_end_with_flow(char type, int64_t id) {
    if (!ioloop_recording_is_on())
        return;
    put("}}");
    put_head(type, "scheduled");
    put(",\"id\":%" PRId64 "%s}", id, type == 'f' ? ",\"bp\":\"e\"" : "");
    write_event();
}

int64_t ioloop_recording_new_id(void) {
    return ++last_id;
}

/* ---- The first events ---- */

/* With these the stepper finds the program's source, and sees whether that has changed since. */
static void record_program(void) {
    char program[PATH_MAX] = "";
    struct stat info;
    if (!read_program_path(program, sizeof program - 1) || stat(program, &info) < 0)
        return;
    ioloop_record_text("program", program);
    ioloop_record_time("built", info.st_mtim.tv_sec * SECOND + info.st_mtim.tv_nsec);
}

bool ioloop_recording_open(int thread) {
    static bool has_tried;
    struct earlier_events earlier = {0};
    if (has_tried || !ioloop_recording_is_wanted())
        return ioloop_recording_is_on();
    has_tried = true;
    if (!open_file(&earlier))
        return false;
    last_id += earlier.size; /* each earlier id took more than one byte of the file */
    int64_t now = ioloop_clock();
    event_process = earlier.process;
    while (earlier.unfinished_count > 0) { /* an "E" with no name ends any "B" */
        ioloop_record_begin_at('E', "", "cut",
                               earlier.unfinished_threads[--earlier.unfinished_count], now);
        ioloop_record_end();
    }
    event_process = getpid();
    const char *event = earlier.size > 0 ? "exec" : "recording";
    ioloop_record_begin_at('i', event, event, thread, now);
    ioloop_record_number("version", FORMAT_VERSION);
    ioloop_record_text("launch", getenv(LAUNCH));
    if (earlier.size > 0 && earlier.process != event_process)
        ioloop_record_number("new_process", 1);
    record_program();
    ioloop_record_end();
    return ioloop_recording_is_on();
}
