/* The recording's file. Each write goes over the closing bracket and ends with a new one, so the
 * file is whole JSON however the program ends.
 *
 * The first process to open the file owns it, and notes "PID:PATH" in its environment. After an
 * exec the PID is the same, so the new program continues. A child has another PID, and stays out.
 * A lock on the file keeps out any process that is not a child. */
#include "recording.h"

#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETTING "IOLOOP_RECORD"
#define OWNER "IOLOOP_RECORD_OWNER"
#define END "\n]\n"
#define FINAL_END "]\n\n" /* the same to JSON, but it tells the next program not to continue */

enum { SIZE_LIMIT = 64 * 1024 * 1024, ROOM_FOR_NOTE = 256, END_SIZE = sizeof END - 1 };

enum { NOBODY = -1 }; /* the owner of a file that could not be opened */

static int file = -1;
static int64_t events_size, limit; /* the first leaves out the END */
static char path[PATH_MAX];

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
    ioloop_marks_close();
}

/* ---- Opening ---- */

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

/* Returns whether the file may be continued. */
static bool read_earlier(struct earlier_events *earlier) {
    FILE *stream = fopen(path, "r");
    if (!stream)
        return false;
    int *threads = earlier->unfinished_threads;
    size_t most = sizeof earlier->unfinished_threads / sizeof *threads;
    char line[256] = "";
    while (fgets(line, sizeof line, stream)) {
        bool begins = strncmp(line, "{\"ph\":\"B\"", strlen("{\"ph\":\"B\"")) == 0;
        if (!begins && strncmp(line, "{\"ph\":\"E\"", strlen("{\"ph\":\"E\"")) != 0)
            continue;
        int thread = (int)strtol(line + strcspn(line, "0123456789"), NULL, 10);
        if (begins && earlier->unfinished_count < most)
            threads[earlier->unfinished_count++] = thread;
        for (size_t i = 0; !begins && i < earlier->unfinished_count; i++) {
            if (threads[i] == thread) {
                threads[i] = threads[--earlier->unfinished_count];
                break;
            }
        }
    }
    earlier->size = ftell(stream);
    fclose(stream);
    return strcmp(line, "]\n") == 0;
}

/* Returns NULL, or what went wrong. O_NONBLOCK is for a FIFO, whose open would wait. */
static const char *open_and_lock(bool is_new) {
    int opened = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
    if (opened < 0)
        return strerror(errno);
    file = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); /* never a closed stdout's number */
    close(opened);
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

bool ioloop_recording_open_file(struct earlier_events *earlier) {
    const char *setting = getenv(SETTING);
    if (!setting)
        return false;
    snprintf(path, sizeof path, "%s", setting);
    long owner = find_owner(setting);
    if (owner != 0 && (owner != getpid() || !read_earlier(earlier)))
        return false; /* it is not ours, or an earlier program has said why it stopped */

    struct rlimit most; /* a write past `ulimit -f` would kill the program */
    bool is_lower = getrlimit(RLIMIT_FSIZE, &most) == 0 && most.rlim_cur < SIZE_LIMIT;
    limit = is_lower ? (int64_t)most.rlim_cur : SIZE_LIMIT;
    events_size = owner ? earlier->size - END_SIZE : 0;

    const char *problem = make_path_absolute(setting);
    if (!problem)
        problem = open_and_lock(owner == 0);
    if (!problem && !ioloop_recording_has_room(0))
        problem = strerror(EFBIG);
    if (!note_owner(problem ? NOBODY : getpid()) && !problem)
        problem = strerror(errno);
    if (problem)
        give_up(problem);
    return !problem;
}

/* ---- Writing ---- */

int64_t ioloop_recording_limit(void) {
    return limit;
}

bool ioloop_recording_has_room(size_t size) {
    return events_size + (int64_t)size + ROOM_FOR_NOTE <= limit;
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

void ioloop_recording_write(char *text, size_t size, bool is_last) {
    if (events_size == 0)
        *text = '['; /* in place of the comma */
    memcpy(text + size, is_last ? FINAL_END : END, sizeof END);
    if (!write_at(events_size, text, size + END_SIZE)) {
        int error = errno;
        if (events_size > 0 && ftruncate(file, (off_t)events_size + END_SIZE) == 0)
            write_at(events_size, FINAL_END, END_SIZE);
        give_up(strerror(error));
    }
    events_size += (int64_t)size;
    if (is_last)
        ioloop_recording_close();
}
