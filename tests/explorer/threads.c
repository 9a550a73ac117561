/* Follows one order. The threads are real, but all except one are waiting for their turn. Each step
 * is checked for a use of freed memory and for a data race. */
#include "steps.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHOICES_MAX = 5000, REPEATS_OF_A_SPIN = 4, OBJECTS_MAX = 256, LONG_WAIT = 25000 };

/* A vector clock. For each thread, it has the latest step that is known to have come before. */
struct clock {
    int steps[THREADS_MAX];
};

static struct thread {
    pthread_t id;
    pthread_cond_t has_turn;
    void *(*run)(void *);
    void *arg;
    struct clock clock;
    bool has_ended, is_joined, is_in_handler;
    const void *last_loaded;
    struct awaited {
        readiness *is_ready;
        const void *arg;
    } wait;
} threads[THREADS_MAX];

/* A lock, an atomic variable or anything else through which threads learn of each other's steps. */
static struct object {
    const void *address;
    struct clock clock;
    const struct thread *holder;
    int depth; /* a recursive lock can be held more than once */
} objects[OBJECTS_MAX];

static _Thread_local struct thread *self;
static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
static int moving, choices;
static int steps_to_wait; /* see is_still_waiting */
static struct order the_order;
static struct history *history;
static void (*signal_handler)(void);
static void (*write_watcher)(const void *address, size_t size);
static int frees[CHOICES_MAX], free_count; /* the steps of kind FREE */

static char *stack_of(const struct thread *thread) {
    return thread_stacks + (thread - threads) * STACK_SIZE;
}

static struct object *object_at(const void *address) {
    struct object *object = objects;
    while (object->address && object->address != address)
        must(++object < objects + OBJECTS_MAX, "the explorer's table of locks and atomics");
    object->address = address;
    return object;
}

static void learn(struct clock *clock, const struct clock *from) {
    for (int i = 0; i < history->thread_count; i++)
        clock->steps[i] = from->steps[i] > clock->steps[i] ? from->steps[i] : clock->steps[i];
}

/* ---- Recording and checking a step ---- */

static _Noreturn void fail_as_endless(void) {
    history->is_endless = true;
    expect_failed("every thread to end or to sleep", "these last steps again and again, for ever",
                  "it waits in a loop for a flag or a count that nothing will change, or the loop "
                  "is woken and does not empty its waker");
}

void fail_for_freed(const char *expected, const char *seen) {
    if (this_scene.fail_if_freed)
        this_scene.fail_if_freed(expected, seen, this_scene.cause_if_freed);
    expect_failed(expected, seen, this_scene.cause_if_freed);
}

static _Noreturn void fail_for_pair(struct step *first, struct step *second, const char *seen) {
    const char *expected = "threads to share memory safely";
    first->is_shown = second->is_shown = true;
    first->words = "1";
    second->words = "2";
    if (first->kind == FREE || second->kind == FREE)
        fail_for_freed(expected, seen);
    expect_failed(expected, seen,
                  "every use of shared data, even a look, needs the same lock or an atomic type");
}

static bool is_race(const struct step *a, const struct step *b) {
    bool is_plain = a->kind <= WRITE || b->kind <= WRITE;
    bool are_reads = (a->kind == READ || a->kind == LOAD) && (b->kind == READ || b->kind == LOAD);
    return is_plain && !are_reads && overlap(a, b);
}

static void check_memory(struct step *step) {
    for (int i = 0; i < free_count; i++) {
        if (overlap(&history->steps[frees[i]], step))
            fail_for_pair(&history->steps[frees[i]], step, "[2] uses memory that [1] has freed");
    }
    for (int other = 0; other < history->thread_count; other++) {
        for (int i = threads[other].clock.steps[other]; i > self->clock.steps[other];
             i = history->steps[i].previous) {
            if (!is_race(&history->steps[i], step))
                continue;
            if (step->kind == FREE)
                fail_for_pair(&history->steps[i], step,
                              "[2] frees memory that [1] uses, and nothing makes [2] wait for [1]");
            fail_for_pair(&history->steps[i], step,
                          "a data race: [1] and [2] use the same memory with no lock between them");
        }
    }
}

static void record(struct step step) {
    if (history->count == STEPS_MAX - 1)
        fail_as_endless();
    int index = history->count++;
    struct step *kept = &history->steps[index];
    step.thread = (int)(self - threads);
    step.previous = self->clock.steps[step.thread];
    step.is_in_handler = self->is_in_handler;
    step.others = kept->others; /* choose has set these two */
    step.is_after_wait = kept->is_after_wait;
    *kept = step;
    kept[1] = (struct step){0};
    self->clock.steps[step.thread] = index;
    if (step.kind >= LOAD && step.kind != FREE && step.object) {
        struct object *object = object_at(step.object);
        if (step.kind != RELEASE)
            learn(&self->clock, &object->clock);
        if (step.kind == UPDATE || step.kind == RELEASE)
            learn(&object->clock, &self->clock);
    }
    check_memory(kept);
    if (step.kind == FREE)
        frees[free_count++] = index;
}

/* ---- Choosing who moves ---- */

static bool can_move(const struct thread *thread) {
    return !thread->has_ended &&
           (!thread->wait.is_ready || thread->wait.is_ready(thread->wait.arg));
}

static bool is_unlocked(const void *lock) {
    return !object_at(lock)->holder;
}

static _Noreturn void fail_as_stuck(void) {
    for (int i = 0; i < history->thread_count; i++) {
        if (threads[i].has_ended || threads[i].wait.is_ready != is_unlocked)
            continue;
        const struct thread *holder = object_at(threads[i].wait.arg)->holder;
        expect_failed("every lock to be released",
                      format("a deadlock: %s waits for a lock that %s holds", history->names[i],
                             holder == &threads[i] ? "it" : history->names[holder - threads]),
                      "an unlock is missing, perhaps before a return; or the lock is held during a "
                      "callback or a wait; or two locks are taken in different orders");
    }
    expect_failed("no thread to sleep while it has work",
                  format("every thread sleeps, and %s", this_scene.owed), this_scene.cause_if_owed);
}

/* Returns the thread that takes the next step, or SIGNAL. */
static int choose(bool yields) {
    int me = (int)(self - threads), chosen = SIGNAL;
    unsigned able = signal_handler ? 1U << SIGNAL : 0;
    for (int distance = history->thread_count; distance > 0; distance--) {
        int other = (me + distance) % history->thread_count;
        if (can_move(&threads[other])) {
            able |= 1U << other;
            chosen = other;
        }
    }
    if (!able)
        fail_as_stuck();
    bool goes_on = able >> me & 1 && !yields;
    chosen = goes_on ? me : chosen;
    for (int i = 0; i < the_order.count; i++) {
        int wanted = the_order.switches[i].thread;
        if (the_order.switches[i].step == history->count && able >> wanted & 1)
            chosen = wanted;
    }
    history->steps[history->count].others = able & ~(1U << chosen);
    history->steps[history->count].is_after_wait = !goes_on;
    return chosen;
}

static struct thread *owner_of_turn(void) {
    return &threads[moving == SIGNAL ? 0 : moving];
}

static void give_turn(int thread) {
    pthread_mutex_lock(&turn_lock);
    moving = thread;
    struct thread *owner = owner_of_turn();
    pthread_mutex_unlock(&turn_lock);
    pthread_cond_signal(&owner->has_turn);
}

static void await_turn(void) {
    pthread_mutex_lock(&turn_lock);
    while (owner_of_turn() != self)
        pthread_cond_wait(&self->has_turn, &turn_lock);
    pthread_mutex_unlock(&turn_lock);
}

static void run_handler(void) {
    void (*handler)(void) = signal_handler;
    struct awaited interrupted = self->wait;
    signal_handler = NULL;
    moving = 0;
    self->is_in_handler = history->has_signal = true;
    explore_say("a signal comes");
    handler();
    self->is_in_handler = false;
    self->wait = interrupted;
}

/* A thread that keeps taking the same step is waiting for another, even if it does not yield. */
static bool is_spinning(struct step step) {
    int repeats = 0;
    for (const struct step *past = &history->steps[history->count - 1];
         past > history->steps && &threads[past->thread] == self && !past->is_after_wait; past--)
        repeats += past->place == step.place && past->object == step.object;
    return repeats >= REPEATS_OF_A_SPIN;
}

/* An order may say that a thread goes on although it has yielded. The others then stay still for a
 * long time, which shows up a wait that gives up after some number of tries. Returns whether the
 * step is only one more of those tries, and need not be recorded. */
static bool is_still_waiting(struct step step) {
    if (steps_to_wait == 0)
        return false;
    if (step.kind < LOAD && (uintptr_t)step.object - (uintptr_t)stack_of(self) < STACK_SIZE)
        return true; /* a local variable */
    bool repeats = step.kind == RESUME || (step.kind == LOAD && step.object == self->last_loaded);
    steps_to_wait = repeats || step.kind < LOAD ? steps_to_wait - 1 : 0;
    return repeats;
}

void take_step(struct step step, readiness *is_ready, const void *arg) {
    if (write_watcher && (step.kind == WRITE || step.kind == UPDATE))
        write_watcher(step.object, step.size);
    if (!self)
        return;
    bool is_choice = step.kind >= LOAD;
    if (!is_ready && is_still_waiting(step))
        return;
    int error = errno;
    if (is_choice && ++choices > CHOICES_MAX)
        fail_as_endless();
    if (is_ready && !is_ready(arg)) {
        bool is_shown = step.kind == LOAD; /* the library's own wait has no place */
        record((struct step){
            .kind = NOTE, .place = step.place, .words = "sleeps", .is_shown = is_shown});
        step.words = "wakes";
        step.is_shown = is_shown;
    }
    bool yields = is_choice && ((step.kind == RESUME && !is_ready) || is_spinning(step));
    self->wait = (struct awaited){is_ready, arg};
    while (is_choice || (signal_handler && self == threads && step.kind != NOTE)) {
        int chosen = choose(yields);
        if (chosen == self - threads) {
            bool is_alone = !(history->steps[history->count].others & ~(1U << SIGNAL));
            steps_to_wait = step.place && yields && !is_alone ? LONG_WAIT : 0;
            step.words = steps_to_wait ? "many times" : step.words;
            break;
        }
        steps_to_wait = 0;
        give_turn(chosen);
        await_turn();
        if (moving != SIGNAL)
            break;
        run_handler();
    }
    self->wait = (struct awaited){0};
    self->last_loaded = step.kind == LOAD ? step.object : self->last_loaded;
    record(step);
    errno = error;
}

void yield_at(const void *place) {
    take_step((struct step){.kind = RESUME, .place = place}, NULL, NULL);
}

/* ---- Locks ---- */

void refuse_in_handler(const char *what, const void *place) {
    if (!self || !self->is_in_handler)
        return;
    record((struct step){.kind = NOTE, .place = place, .is_shown = true});
    expect_failed("a signal handler to use only atomic variables and calls such as write",
                  format("that it %s", what),
                  "the signal may have interrupted that very call, which then can never finish");
}

/* `may_recurse` says that the lock is a recursive one that this thread holds. */
bool take_lock(const void *lock, const void *place, bool waits, bool may_recurse) {
    refuse_in_handler("takes a lock", place);
    if (self && !waits)
        history->has_trylock = true;
    struct step step = {
        .kind = waits ? ACQUIRE : UPDATE, .place = place, .object = lock, .size = 1};
    take_step(step, waits && !may_recurse ? is_unlocked : NULL, lock);
    struct object *object = object_at(lock);
    if (object->holder && !may_recurse)
        return false;
    object->holder = self;
    object->depth++;
    return true;
}

bool holds_lock(const void *lock) {
    return object_at(lock)->holder == self;
}

void release_lock(const void *lock, const void *place) {
    take_step((struct step){.kind = RELEASE, .place = place, .object = lock, .size = 1}, NULL,
              NULL);
    if (!holds_lock(lock))
        expect_failed("a thread to release only a lock that it holds", "an unlock with no lock",
                      "there are two unlocks on this path, or the result of a trylock is ignored");
    if (--object_at(lock)->depth == 0)
        object_at(lock)->holder = NULL;
}

/* ---- Threads ---- */

static void end_thread(void *unused) {
    (void)unused;
    record((struct step){.kind = RELEASE, .object = self});
    self->has_ended = true;
    if (self != threads)
        give_turn(choose(true));
    self = NULL;
}

static void *run_thread(void *thread) {
    self = thread;
    await_turn();
    record((struct step){.kind = RESUME});
    void *volatile result;
    pthread_cleanup_push(end_thread, NULL); /* so that pthread_exit ends it too */
    result = self->run(self->arg);
    pthread_cleanup_pop(true);
    return result;
}

static void end_setting_up(void) {
    if (history->setting_up == 0)
        history->setting_up = history->count - 1;
}

/* The stacks are used again in each order, which is much faster than making new ones. */
static void launch(struct thread *thread) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack_of(thread), STACK_SIZE);
    errno = pthread_create(&thread->id, &attributes, run_thread, thread);
    must(errno == 0, "pthread_create");
    pthread_attr_destroy(&attributes);
}

pthread_t start_thread(const char *name, void *(*run)(void *), void *arg) {
    must(history->thread_count < THREADS_MAX, "the explorer's table of threads");
    struct thread *thread = &threads[history->thread_count];
    end_setting_up();
    record((struct step){.kind = RELEASE, .object = thread});
    *thread = (struct thread){
        .has_turn = PTHREAD_COND_INITIALIZER, .run = run, .arg = arg, .clock = self->clock};
    history->names[history->thread_count++] = name;
    launch(thread);
    return thread->id;
}

static bool has_ended(const void *thread) {
    return ((const struct thread *)thread)->has_ended;
}

static void await_end(const struct thread *thread, const void *place) {
    take_step((struct step){.kind = RESUME, .place = place, .object = thread}, has_ended, thread);
}

/* An ID can be used again once its thread has been joined, so the latest thread is meant. */
void join_thread(pthread_t id, const void *place) {
    struct thread *thread = &threads[history->thread_count - 1];
    while (thread > threads && !pthread_equal(thread->id, id))
        thread--;
    await_end(thread, place);
    thread->is_joined = true;
}

static void *run_scene(void *unused) {
    this_scene.run();
    explore_join();
    return unused;
}

void follow_order(struct order order, struct history *shared) {
    the_order = order;
    history = shared;
    history->names[0] = "the loop's thread";
    history->is_endless = history->has_signal = false;
    history->count = history->thread_count = 1;
    history->setting_up = 0;
    history->steps[1] = (struct step){0};
    signal(SIGPIPE, SIG_IGN);
    expect_set_title(NULL);
    expect_set_rerun(NULL);
    expect_case("%s", "");
    /* A new thread, so that its thread-local variables are new too. */
    threads[0] = (struct thread){.has_turn = PTHREAD_COND_INITIALIZER, .run = run_scene};
    launch(threads);
    for (int i = 0; i == 0 || i < history->thread_count; i++) {
        if (!threads[i].is_joined)
            pthread_join(threads[i].id, NULL);
    }
}

/* ---- For scenes ---- */

void explore_watch_writes(void (*watcher)(const void *address, size_t size)) {
    skip_unless_explored();
    write_watcher = watcher;
}

void explore_thread(const char *name, void *(*run)(void *), void *arg) {
    start_thread(name, run, arg);
}

void explore_join(void) {
    for (int i = 1; i < history->thread_count; i++)
        await_end(&threads[i], NULL);
}

bool is_positive(const void *count) {
    return *(const int *)count > 0;
}

void explore_post(int *semaphore) {
    record((struct step){.kind = RELEASE, .object = semaphore});
    ++*semaphore;
}

void explore_wait(int *semaphore) {
    take_step((struct step){.kind = RESUME, .object = semaphore}, is_positive, semaphore);
    --*semaphore;
}

void explore_yield(void) {
    yield_at(NULL);
}

bool explore_others_sleep(void) {
    for (int i = 0; i < history->thread_count; i++) {
        if (&threads[i] != self && can_move(&threads[i]))
            return false;
    }
    return true;
}

void explore_signal(void (*handler)(void)) {
    end_setting_up();
    signal_handler = handler;
}

void explore_say(const char *text) {
    record((struct step){.kind = NOTE, .words = text, .is_shown = true});
}
