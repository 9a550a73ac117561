/* Put in front of every file in a TSan build. TSan's runtime, as of gcc 12, can lose a signal that
 * comes during a thread's first blocking call. So the main thread makes one before main. There is
 * no #include here, because a file's own feature macros have to come before the first. */
unsigned sleep(unsigned seconds);

__attribute__((constructor)) static void make_first_blocking_call(void) {
    sleep(0);
}

/* TSan does not know C11's locks or fences, and would report races in right code that uses them. On
 * Linux those locks are pthread's. A change to one atomic variable orders threads as a fence does.
 */
#ifdef __linux__
#pragma redefine_extname mtx_lock pthread_mutex_lock
#pragma redefine_extname mtx_trylock pthread_mutex_trylock
#pragma redefine_extname mtx_unlock pthread_mutex_unlock
#pragma redefine_extname cnd_wait pthread_cond_wait
#endif
__attribute__((unused)) static int tsan_fence;
#define __atomic_thread_fence(order) ((void)__atomic_fetch_add(&tsan_fence, 0, order))
#define __c11_atomic_thread_fence __atomic_thread_fence
