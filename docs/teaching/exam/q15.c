#include "exam.h"

static void edit(void *arg) {
    FILE *file = fopen("exam-settings", "a");
    if (!file || fputs("more", file) == EOF || fclose(file) == EOF)
        abort();
}

static void release(void *arg) {
    say("releasing");
    autoreload_release();
    say("released");
}

static void hook(void *arg) {
    say("hook");
}

int main(int argc, char **argv) {
    if (autoreload_reloaded()) {
        puts("new run");
        return remove("exam-settings");
    }
    edit(NULL);
    autoreload_watch("exam-settings");
    autoreload_add_hook(hook, NULL);
    autoreload_start(LOOP, argv, 50 * MS);
    autoreload_hold();
    autoreload_hold();
    ioloop_call_later(LOOP, 120 * MS, edit, NULL);
    ioloop_call_later(LOOP, 510 * MS, release, NULL);
    ioloop_call_later(LOOP, 720 * MS, release, NULL);
    ioloop_start(LOOP);
    puts("end");
}
