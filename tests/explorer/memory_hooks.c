/* With -fsanitize=thread, the compiler calls these functions at each use of memory. They take the
 * place of TSan's library. Only one thread moves at a time, so a plain operation is atomic here. */
#include "steps.h"

#include <string.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define HAS_REAL_TSAN
#endif
#endif
#if !defined(HAS_REAL_TSAN) && !defined(__SANITIZE_THREAD__)

#ifndef __clang__ /* with any sanitizer, gcc has declarations of its own for these names */
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators */

#define USE(how, address, bytes)                                                                   \
    take_step((struct step){.kind = how, .place = CALLER, .object = address, .size = bytes}, NULL, \
              NULL)

#define IGNORE(name)                                                                               \
    HOOK(void __tsan_##name(void)) {                                                               \
    }

#define PLAIN(name, how, size)                                                                     \
    HOOK(void __tsan_##name(const void *address)) {                                                \
        USE(how, address, size);                                                                   \
    }

#define PLAIN_HOOKS(size)                                                                          \
    PLAIN(read##size, READ, size)                                                                  \
    PLAIN(write##size, WRITE, size)                                                                \
    PLAIN(unaligned_read##size, READ, size)                                                        \
    PLAIN(unaligned_write##size, WRITE, size)

/* Each atomic call also passes a memory order, which is ignored. */
#define CHANGE(bits, name, result)                                                                 \
    HOOK(                                                                                          \
        uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *atom, uint##bits##_t value)) { \
        USE(UPDATE, atom, sizeof *atom);                                                           \
        uint##bits##_t old = *atom;                                                                \
        *atom = (uint##bits##_t)(result);                                                          \
        return old;                                                                                \
    }

#define COMPARE(bits, name)                                                                        \
    HOOK(int __tsan_atomic##bits##_##name(uint##bits##_t *atom, uint##bits##_t *expected,          \
                                          uint##bits##_t value)) {                                 \
        USE(UPDATE, atom, sizeof *atom);                                                           \
        bool is_equal = *atom == *expected;                                                        \
        *expected = *atom;                                                                         \
        *atom = is_equal ? value : *atom;                                                          \
        return is_equal;                                                                           \
    }

#define ATOMIC_HOOKS(bits)                                                                         \
    CHANGE(bits, store, value)                                                                     \
    CHANGE(bits, exchange, value)                                                                  \
    CHANGE(bits, fetch_add, old + value)                                                           \
    CHANGE(bits, fetch_sub, old - value)                                                           \
    CHANGE(bits, fetch_and, (old & value))                                                         \
    CHANGE(bits, fetch_or, old | value)                                                            \
    CHANGE(bits, fetch_xor, old ^ value)                                                           \
    CHANGE(bits, fetch_nand, ~(old & value))                                                       \
    COMPARE(bits, compare_exchange_strong)                                                         \
    COMPARE(bits, compare_exchange_weak)                                                           \
    HOOK(uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                                \
        uint##bits##_t *atom, uint##bits##_t expected, uint##bits##_t value)) {                    \
        USE(UPDATE, atom, sizeof *atom);                                                           \
        uint##bits##_t old = *atom;                                                                \
        *atom = old == expected ? value : old;                                                     \
        return old;                                                                                \
    }                                                                                              \
    HOOK(uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t *atom)) {                  \
        USE(LOAD, atom, sizeof *atom);                                                             \
        return *atom;                                                                              \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

HOOK(void __tsan_init(void)) {
    has_explored_code = true;
}

IGNORE(func_entry)
IGNORE(func_exit)
IGNORE(atomic_thread_fence)
IGNORE(atomic_signal_fence)
PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

HOOK(void __tsan_read_range(const void *address, size_t size)) {
    USE(READ, address, size);
}

HOOK(void __tsan_write_range(const void *address, size_t size)) {
    USE(WRITE, address, size);
}

/* From version 15, clang calls these three as well. CMakeLists.txt sees to the copies in gcc. */
HOOK(void *__tsan_memset(void *to, int byte, size_t size)) {
    USE(WRITE, to, size);
    return memset(to, byte, size);
}

HOOK(void *__tsan_memmove(void *to, const void *from, size_t size)) {
    USE(READ, from, size);
    USE(WRITE, to, size);
    return memmove(to, from, size);
}

HOOK(void *__tsan_memcpy(void *to, const void *from, size_t size)) {
    USE(READ, from, size);
    USE(WRITE, to, size);
    return memmove(to, from, size);
}

#endif
