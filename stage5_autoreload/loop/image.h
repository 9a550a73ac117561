/* For exercises 5.2 and 5.4: macOS's names for POSIX's fields of struct stat. */
#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif
