/* To be loaded ahead of libc. It renames $RENAME_FROM to $RENAME_TO after the program has been
 * loaded and before any of the program's own code runs, as an unlucky build might. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void rename_early(void) {
    const char *from = getenv("RENAME_FROM"), *to = getenv("RENAME_TO");
    if (from && to)
        rename(from, to); /* after a reload there is nothing left to rename */
}
