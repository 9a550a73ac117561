/* Tries orders breadth first: the default one, then each with one switch, then with two, and so on.
 * They run in a child process, which is free to crash. */
#define _GNU_SOURCE /* for sched_getcpu */
#include "steps.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ORDERS_MAX = 100000, FAILURES_TO_COMPARE = 30, DESCRIPTORS_MAX = 12 };

char *thread_stacks;
bool has_explored_code;
struct scene this_scene;

/* This memory is shared with the child. */
static struct search {
    int next, count;
    struct order orders[ORDERS_MAX];
    struct history history;
} * search;

/* Nothing new comes of a switch before a thread has done anything. A switch before an unlock is
 * like one after it, unless another thread can see the difference with a trylock. */
static bool is_worth_a_switch(const struct step *step, bool has_acted) {
    return step->is_after_wait || (has_acted && step->kind >= LOAD &&
                                   (step->kind != RELEASE || search->history.has_trylock));
}

/* Queues each order that is like the one just run, with one more switch after its last. */
static void queue_longer_orders(struct order order) {
    int first = order.count > 0 ? order.switches[order.count - 1].step + 1 : 1;
    bool has_acted = false; /* the thread that is moving has done something since it began to */
    for (int i = 1; i < search->history.count; i++) {
        const struct step *step = &search->history.steps[i];
        has_acted &= step->thread == step[-1].thread;
        unsigned others = step->others & (is_worth_a_switch(step, has_acted) ? ~0U : 1U << SIGNAL);
        has_acted |= step->kind >= LOAD && step->kind != RESUME;
        for (int thread = 0; i >= first && thread <= SIGNAL; thread++) {
            if (!(others >> thread & 1) || search->count == ORDERS_MAX)
                continue;
            struct order *longer = &search->orders[search->count++];
            *longer = order;
            longer->switches[longer->count].step = i;
            longer->switches[longer->count++].thread = thread;
        }
    }
}

static void try_next_order(void) {
    struct order order = search->orders[search->next];
    follow_order(order, &search->history);
    if (order.count < this_scene.switches)
        queue_longer_orders(order);
    search->next++;
}

/* Each order must start from the same state. A new process gives that, but costs more than the
 * order does. So where we can find the program's static variables, we put them back instead. */
static void try_orders(int end) {
#ifdef __GLIBC__
    cpu_set_t cores = {0}; /* threads pass the turn faster on one core */
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    extern char __data_start[], _end[];
    size_t size = (uintptr_t)_end - (uintptr_t)__data_start;
    char *variables = malloc(size);
    must(variables, "malloc");
    memcpy(variables, __data_start, size);
    int first_free = dup(STDERR_FILENO);
    while (search->next < end) {
        for (int fd = first_free; fd < first_free + DESCRIPTORS_MAX; fd++)
            close(fd);
        try_next_order();
        memcpy(__data_start, variables, size);
    }
    free(variables);
#else
    (void)end;
    try_next_order();
#endif
}

/* Returns the child's status. Unless that is 0, search->next is an order that fails. */
static int try_in_child(int end, bool is_quiet) {
    int first = search->next, status;
    fflush(stdout);
    pid_t child = fork();
    must(child >= 0, "fork");
    if (child == 0) {
        if (is_quiet) {
            int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
            must(dup2(nowhere, STDOUT_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0, "dup2");
        }
        try_orders(end);
        _exit(EXIT_SUCCESS);
    }
    while (waitpid(child, &status, 0) < 0)
        must(errno == EINTR, "waitpid");
    expect_that(status != 0 || search->next > first, "the scene to reach its end", "an exit",
                "only a program may decide to exit");
    return status;
}

/* The child that follows the order for the last time says what is wrong with it. */
static _Noreturn void report(int order) {
    search->next = order;
    int status = try_in_child(order + 1, true);
    printf("  case:         %s\n", this_scene.about);
    print_order(&search->history);
    expect_set_context(NULL);
    expect_set_title(NULL);
    expect_case("%s", "");
    if (WIFSIGNALED(status))
        expect_failed("no crash", format("%s, after the last row", strsignal(WTERMSIG(status))),
                      "in this order, a pointer is NULL or is not set yet");
    try_in_child(order + 1, false);
    exit(EXIT_FAILURE);
}

void skip_unless_explored(void) {
    if (!has_explored_code)
        skip("the explorer of thread orders needs gcc or clang on a 64-bit system, and a build "
             "with no IOLOOP_SANITIZE or IOLOOP_COVERAGE");
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload"))
        skip("the explorer of thread orders does not run under Valgrind, since it frees no memory");
}

static void *map_memory(size_t size, int sharing) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANON, -1, 0);
    must(memory != MAP_FAILED, "mmap");
    return memory;
}

void explore(struct scene scene) {
    skip_unless_explored();
    this_scene = scene;
    if (!search) {
        search = map_memory(sizeof *search, MAP_SHARED);
        thread_stacks = map_memory((size_t)THREADS_MAX * STACK_SIZE, MAP_PRIVATE);
    }
    search->next = 0;
    search->count = 1;
    while (search->next < search->count) {
        int end = search->count; /* of the orders that have this many switches */
        int shortest = 0, fewest_steps = STEPS_MAX + 1, failures = 0;
        while (search->next < end && failures < FAILURES_TO_COMPARE) {
            if (try_in_child(end, true) == 0)
                continue;
            if (search->history.count < fewest_steps) {
                shortest = search->next;
                fewest_steps = search->history.count;
            }
            failures++;
            search->next++;
        }
        if (failures > 0)
            report(shortest);
    }
    if (search->count == ORDERS_MAX)
        printf("the first ");
    printf("%d orders pass: %s\n", search->count, scene.about);
}
