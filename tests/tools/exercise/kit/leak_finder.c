/* Finds leaks where ASan works and LeakSanitizer does not, as on macOS or under a debugger. It
 * notes the address of every block. At exit it follows pointers from the program's variables, and
 * reports the blocks that it cannot reach. Like LeakSanitizer, it takes any word that points into a
 * block for a pointer. It cannot see other threads' stacks, or libc's own variables. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __APPLE__
/* As in <mach-o/ldsyms.h> and <mach-o/getsect.h>, which cross compilers may lack. */
extern const struct mach_header_64 _mh_execute_header;
uint8_t *getsegmentdata(const struct mach_header_64 *header, const char *name, unsigned long *size);
#endif

enum { NOTES_MAX = 8 * 1024 * 1024, REPORTS_MAX = 20 };

/* ASan's public interface. gcc does not install all of its headers. */
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));
int __sanitizer_get_ownership(const volatile void *start);
size_t __sanitizer_get_allocated_size(const volatile void *start);
void __sanitizer_report_error_summary(const char *text);
size_t __asan_get_alloc_stack(void *start, void **calls, size_t count, int *thread);
void __asan_describe_address(void *address);
void *__asan_get_current_fake_stack(void);
void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end);

struct block {
    char *start;
    size_t size;
    bool is_reached, is_address_list;
    struct block *next_to_scan;
};

/* These are mapped, so that they are not among the variables that are searched. */
static struct block *blocks;
static atomic_size_t note_count;
static size_t count;
static struct block *to_scan;
static pthread_t main_thread;
static char *stack_top;

/* ---- Noting blocks ---- */

static void note_block(const volatile void *start, bool is_address_list) {
    size_t index = note_count++;
    if (index < NOTES_MAX)
        blocks[index] = (struct block){.start = (char *)start, .is_address_list = is_address_list};
}

static void on_malloc(const volatile void *start, size_t size) {
    (void)size;
    note_block(start, false);
}

static void on_free(const volatile void *start) {
    (void)start;
}

/* libc allocates this list, but the caller must free it. Weak, since a check may have its own. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((weak)) int getaddrinfo(const char *host, const char *port,
                                      const struct addrinfo *hints, struct addrinfo **list) {
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **);
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    int result = real(host, port, hints, list);
    if (result == 0 && blocks)
        note_block(*list, true);
    return result;
}

static int by_address(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const struct block *)a)->start;
    uintptr_t second = (uintptr_t)((const struct block *)b)->start;
    return (first > second) - (first < second);
}

/* Leaves one entry for each block that has not been freed, in order of address. */
static void keep_live_blocks(size_t noted) {
    qsort(blocks, noted, sizeof *blocks, by_address);
    for (size_t i = 0; i < noted; i++) {
        struct block block = blocks[i];
        if (count > 0 && blocks[count - 1].start == block.start) {
            blocks[count - 1].is_address_list |= block.is_address_list;
        } else if (__sanitizer_get_ownership(block.start)) {
            block.size = __sanitizer_get_allocated_size(block.start);
            blocks[count++] = block;
        }
    }
}

/* ---- Following pointers ---- */

static int find_inside(const void *address, const void *item) {
    const struct block *block = item;
    if ((uintptr_t)address < (uintptr_t)block->start)
        return -1;
    return (uintptr_t)address - (uintptr_t)block->start > block->size;
}

__attribute__((no_sanitize("address", "undefined"))) static void scan(char *start,
                                                                      const char *end) {
    start += -(uintptr_t)start % sizeof(void *);
    for (void **word = (void **)start; (char *)(word + 1) <= end; word++) {
        struct block *block =
            *word ? bsearch(*word, blocks, count, sizeof *blocks, find_inside) : NULL;
        if (block && !block->is_reached) {
            block->is_reached = true;
            block->next_to_scan = to_scan;
            to_scan = block;
        }
    }
}

static void scan_variables(void) {
#ifdef __APPLE__
    unsigned long size;
    char *start = (char *)getsegmentdata(&_mh_execute_header, "__DATA", &size);
    scan(start, start + size);
#elif defined(__linux__)
    extern char __data_start[], _end[];
    scan(__data_start, _end);
#else
    extern char etext[], end[];
    scan(etext, end);
#endif
}

/* ASan keeps some local variables apart from the stack, which then only points to them. */
__attribute__((no_sanitize("address", "undefined"))) static void scan_stack(char *bottom) {
    scan(bottom, stack_top);
    for (void **word = (void **)bottom; (char *)(word + 1) <= stack_top; word++) {
        void *start, *end;
        if (__asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), *word, &start, &end))
            scan(start, end);
    }
}

/* ---- Reporting ---- */

/* The first call in the stack is malloc itself. If the second is in libc, the block is libc's. */
static bool is_the_programs(const struct block *block) {
    void *calls[2];
    int thread;
    Dl_info caller, program;
    return block->is_address_list ||
           (__asan_get_alloc_stack(block->start, calls, 2, &thread) == 2 &&
            dladdr(calls[1], &caller) && dladdr(&count, &program) &&
            caller.dli_fbase == program.dli_fbase);
}

static void report_leaks(void) {
    size_t noted = note_count;
    if (noted > NOTES_MAX || !pthread_equal(pthread_self(), main_thread))
        return; /* some pointers are out of sight, so any report might be false */
    keep_live_blocks(noted);
    scan_variables();
    scan_stack(__builtin_frame_address(0));
    while (to_scan) {
        struct block *block = to_scan;
        to_scan = block->next_to_scan;
        scan(block->start, block->start + block->size);
    }
    for (size_t i = 0, reported = 0; i < count && reported < REPORTS_MAX; i++) {
        if (blocks[i].is_reached || !is_the_programs(&blocks[i]))
            continue;
        if (reported++ == 0)
            __sanitizer_report_error_summary("ERROR: the leak finder found blocks never freed");
        __asan_describe_address(blocks[i].start);
    }
}

static char *find_stack_top(void) {
#ifdef __APPLE__
    return pthread_get_stackaddr_np(pthread_self());
#else
    extern char **environ;  /* NOLINT(readability-redundant-declaration): only glibc declares it */
    return (char *)environ; /* at the start, this list lies above main's frame */
#endif
}

__attribute__((constructor)) static void start_noting(void) {
    if (!getenv("EXERCISE_FIND_LEAKS"))
        return;
    void *memory = mmap(NULL, NOTES_MAX * sizeof *blocks, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED)
        return;
    blocks = memory;
    main_thread = pthread_self();
    stack_top = find_stack_top();
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    atexit(report_leaks);
}
