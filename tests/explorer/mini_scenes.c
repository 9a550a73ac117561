/* Scenes for the small loop of stage 3. The compiler's options say which mini_loop.h that is. */
#include "mini_loop.h"

#include "expect.h"
#include "explorer.h"

static int has_run;
static long run_count;

static void expect_in_turn(void *number) {
    explore_say("a callback runs");
    expect_number("the number of the next callback", *(long *)number, run_count++,
                  "a callback was lost or repeated");
    explore_post(&has_run);
}

static void stop_loop(void *arg) {
    (void)arg;
    explore_say("a callback stops the loop");
    stop();
}

static void *add_stop(void *arg) {
    add_callback(stop_loop, arg);
    return NULL;
}

static void *add_two_and_then_stop(void *arg) {
    static long numbers[] = {0, 1};
    add_callback(expect_in_turn, &numbers[0]);
    add_callback(expect_in_turn, &numbers[1]);
    explore_wait(&has_run);
    explore_wait(&has_run);
    return add_stop(arg);
}

static void add_and_close(void) {
    instance();
    explore_thread("another thread", add_stop, NULL);
    start();
    close_loop();
}

static void add_several(void) {
    explore_thread("another thread", add_two_and_then_stop, NULL);
    add_timeout(now() + 3600, stop_loop, NULL);
    start();
}

int main(void) {
    struct scene scene = {.about = "a thread's callback stops the loop, which is then closed",
                          .run = add_and_close,
                          .switches = 3,
                          .owed = "a callback has not run",
                          .cause_if_owed = "no byte is written after the callback is in the queue",
                          .cause_if_freed = "the byte is written after the unlock"};
    explore(scene);
    scene.about = "a thread adds three callbacks, while a timeout is an hour away";
    scene.run = add_several;
    explore(scene);
    return 0;
}
