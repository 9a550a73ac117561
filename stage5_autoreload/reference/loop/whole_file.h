/* Tells a whole executable or library from one that a linker has not finished. */
#ifndef IOLOOP_WHOLE_FILE_H
#define IOLOOP_WHOLE_FILE_H

/* Says why the executable or library at `path` cannot be loaded as it is now, or returns NULL if it
 * looks whole. The text lasts until the next call of this or of strerror. */
const char *ioloop_why_not_whole(const char *path);

#endif
