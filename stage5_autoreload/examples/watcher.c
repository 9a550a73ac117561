/* What autoreload.c does with a PeriodicCallback, done with a thread: look, sleep, look again. Both
 * leave the decision to changes.c. */
#include "watcher.h"

#include "signals.h"
#include "supervisor.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

enum answer { NO_ANSWER, GO_ON, FINISH };

/* Sleeps for `time`, or until the loop's thread answers. */
static enum answer await_answer(const struct watcher *watcher, int64_t time) {
    int64_t milliseconds = time > 0 ? time / IOLOOP_MILLISECOND + 1 : 0;
    struct pollfd answers = {.fd = watcher->answers[0], .events = POLLIN};
    if (poll(&answers, 1, milliseconds < INT_MAX ? (int)milliseconds : INT_MAX) <= 0)
        return NO_ANSWER;
    char byte;
    return read(answers.fd, &byte, 1) == 1 ? GO_ON : FINISH;
}

static const char *look(struct watcher *watcher) {
    return ioloop_changes_check(&watcher->changes, ioloop_time(watcher->loop));
}

static int64_t time_to_next_look(const struct watcher *watcher) {
    int64_t soon = watcher->changes.check_again_at;
    return soon ? soon - ioloop_time(watcher->loop) : watcher->check_time;
}

/* Asks the loop to finish up. If the loop is stuck, this thread can still end the process. */
static enum answer ask_for_restart(struct watcher *watcher) {
    ioloop_add_callback(watcher->loop, watcher->changed, watcher->arg);
    enum answer answer = await_answer(watcher, watcher->patience);
    if (answer == NO_ANSWER)
        _exit(EXIT_RESTART);
    return answer;
}

static void *watch(void *arg) {
    struct watcher *watcher = arg;
    while (await_answer(watcher, time_to_next_look(watcher)) != FINISH) {
        if (getppid() != watcher->supervisor)
            ioloop_stop(watcher->loop);
        if (look(watcher) && ask_for_restart(watcher) == FINISH)
            break;
    }
    return NULL;
}

bool watcher_confirm(struct watcher *watcher) {
    const char *changed = look(watcher);
    if (changed)
        ioloop_changes_announce(&watcher->changes, changed);
    return changed || write(watcher->answers[1], "", 1) < 0;
}

static int start_thread(struct watcher *watcher) {
    if (pipe(watcher->answers) < 0)
        return -1;
    int error = signals_start_thread(&watcher->thread, watch, watcher);
    if (error == 0)
        return 0;
    close(watcher->answers[0]);
    close(watcher->answers[1]);
    errno = error;
    return -1;
}

int watcher_start(struct watcher *watcher) {
    struct changes *files = &watcher->changes;
    watcher->changes.check_time = watcher->check_time;
    if (ioloop_changes_watch(files, watcher->page) == 0 && ioloop_changes_watch_code(files) == 0 &&
        start_thread(watcher) == 0)
        return 0;
    ioloop_changes_free(files);
    return -1;
}

void watcher_stop(struct watcher *watcher) {
    close(watcher->answers[1]);
    pthread_join(watcher->thread, NULL);
    close(watcher->answers[0]);
    ioloop_changes_free(&watcher->changes);
}
