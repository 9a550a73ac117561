/* Built with a sanitizer, and run to learn whether that sanitizer works. It leaks on purpose, to
 * show whether leaks are found. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    static void *volatile block;
    for (int i = 0; i < 10; i++)
        block = malloc(1);
    return !block || puts("it runs") == EOF || fflush(stdout) == EOF;
}
