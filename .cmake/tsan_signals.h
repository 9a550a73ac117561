/* Put in front of every file in a TSan build. TSan's runtime, as of gcc 12, can lose a signal that
 * comes during a thread's first blocking call. So the main thread makes one before main. There is
 * no #include here, because a file's own feature macros have to come before the first. */
unsigned sleep(unsigned seconds);

__attribute__((constructor)) static void make_first_blocking_call(void) {
    sleep(0);
}
