/* Writes each event of the recording as one line of JSON. */
#include "recording.h"

#include "clock.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#define st_mtim st_mtimespec
#define read_program_path(path, size) (_NSGetExecutablePath(path, &(uint32_t){size}) == 0)
#else
#define read_program_path(path, size) (readlink("/proc/self/exe", path, size) > 0)
#endif

enum { FORMAT_VERSION = 1 };

static char text[64 * 1024]; /* the event being written; every value has a limit, so it fits */
static size_t used;
static int64_t last_id, event_time;
static int event_thread;
static long event_process;

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
    if (!ioloop_recording_is_on())
        return;
    va_list values;
    va_start(values, format);
    size_t room = sizeof text - RECORDING_SPARE - used;
    size_t size = (size_t)vsnprintf(text + used, room, format, values);
    va_end(values);
    used += size < room ? size : room - 1;
}

/* ---- Values ---- */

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

static void write_event(void) {
    if (!ioloop_recording_is_on())
        return;
    bool is_full = !ioloop_recording_has_room(used);
    if (is_full) {
        ioloop_record_begin_at('i', "the recording is full", "full", event_thread, event_time);
        ioloop_record_number("limit", ioloop_recording_limit());
        put("}}");
    }
    ioloop_recording_write(text, used, event_time, is_full);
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
    char path[PATH_MAX] = "";
    struct stat info;
    if (!read_program_path(path, sizeof path - 1) || stat(path, &info) < 0)
        return;
    ioloop_record_text("program", path);
    ioloop_record_time("built", info.st_mtim.tv_sec * SECOND + info.st_mtim.tv_nsec);
}

bool ioloop_recording_open(int thread) {
    static bool has_tried;
    struct earlier_events earlier = {0};
    if (has_tried || !ioloop_recording_is_wanted())
        return ioloop_recording_is_on();
    has_tried = true;
    if (!ioloop_recording_open_file(&earlier))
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
    ioloop_record_text("launch", ioloop_recording_launch());
    if (earlier.size > 0 && earlier.process != event_process)
        ioloop_record_number("new_process", 1);
    record_program();
    ioloop_record_end();
    return ioloop_recording_is_on();
}
