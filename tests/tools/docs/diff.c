/* Finds the most text that two lists of lines share, in order, and marks the rest. */
#include "diff.h"

#include <string.h>

/* A long line counts for more, so that a line of code is kept in preference to a lone brace. */
static size_t weight(const char *line) {
    return strlen(past_blanks(line)) + 1;
}

/* shared[i][j] is the weight of what old's lines from i on share with new's from j on. */
static size_t **count_shared(struct args old, struct args new) {
    size_t **shared = arena_alloc((old.count + 1) * sizeof *shared);
    for (size_t i = 0; i <= old.count; i++)
        shared[i] = arena_alloc((new.count + 1) * sizeof **shared);
    for (size_t i = old.count; i-- > 0;) {
        for (size_t j = new.count; j-- > 0;) {
            if (strcmp(old.items[i], new.items[j]) == 0)
                shared[i][j] = weight(old.items[i]) + shared[i + 1][j + 1];
            else
                shared[i][j] =
                    shared[i + 1][j] > shared[i][j + 1] ? shared[i + 1][j] : shared[i][j + 1];
        }
    }
    return shared;
}

struct args diff_lines(struct args old, struct args new) {
    size_t **shared = count_shared(old, new);
    struct args marked = {0};
    for (size_t i = 0, j = 0; i < old.count || j < new.count;) {
        if (i < old.count && j < new.count &&strcmp(old.items[i], new.items[j]) == 0) {
            args_add(&marked, *new.items[j] ? format(" %s", new.items[j]) : "");
            i++;
            j++;
        } else if (i < old.count && shared[i + 1][j] == shared[i][j]) {
            args_add(&marked, format("-%s", old.items[i++]));
        } else {
            args_add(&marked, format("+%s", new.items[j++]));
        }
    }
    return marked;
}
