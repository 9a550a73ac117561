/* The bytes go in a file that has no name, and its descriptor is kept.
 *
 * What survives is whatever the kernel holds, so that is where state has to go. A file with no
 * name is memory that the kernel holds, and it cleans itself up when the last descriptor closes.
 *
 * Think twice about what you put in it. The reader is a *different program*, built from newer
 * code, in which a struct may have other fields and a pointer means nothing. Real state needs a
 * format with a version, and a way to start afresh when it is not understood. */
#include "carry.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static FILE *file; /* one for all the saves of this run */

int carry_save(const void *bytes, size_t size) {
    if (!file && !(file = tmpfile()))
        return -1;
    if (fseek(file, 0, SEEK_SET) < 0 || fwrite(bytes, 1, size, file) < size ||
        fflush(file) == EOF || ftruncate(fileno(file), (off_t)size) < 0)
        return -1;
    return autoreload_keep_fd("carry", fileno(file));
}

/* The descriptor's position survived too, and is at the end. pread does not go by it. */
void *carry_load(size_t *size) {
    int fd = autoreload_inherited_fd("carry");
    if (fd < 0)
        return NULL;
    struct stat info;
    void *bytes = fstat(fd, &info) == 0 ? malloc((size_t)info.st_size) : NULL;
    if (bytes && pread(fd, bytes, (size_t)info.st_size, 0) == info.st_size) {
        *size = (size_t)info.st_size;
    } else {
        free(bytes);
        bytes = NULL;
    }
    close(fd);
    return bytes;
}
