/* Lists folders, and matches names. */
#include "paths.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool list_folder(const char *path, struct args *names) {
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            args_add(names, format("%s", entries[i]->d_name));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count >= 0;
}

/* A pattern is tried on thousands of names, so it is compiled only once. */
static const regex_t *compiled(const char *pattern) {
    static struct known {
        const char *pattern;
        regex_t regex;
        struct known *next;
    } * first;
    for (const struct known *known = first; known; known = known->next) {
        if (strcmp(known->pattern, pattern) == 0)
            return &known->regex;
    }
    struct known *known = lasting(sizeof *known);
    must(regcomp(&known->regex, pattern, REG_EXTENDED | REG_ICASE) == 0, pattern);
    known->pattern = pattern;
    known->next = first;
    first = known;
    return &known->regex;
}

/* Some regexec stop at a byte that is not ASCII, so each is matched as if it were an x. */
bool match_groups(const char *text, const char *pattern, size_t count, regmatch_t *groups) {
    char *plain = strdup(text);
    if (!plain)
        call_failed("strdup");
    for (char *at = plain; *at; at++) {
        if ((unsigned char)*at > 0x7f)
            *at = 'x';
    }
    bool is_found = regexec(compiled(pattern), plain, count, groups, 0) == 0;
    free(plain);
    return is_found;
}

bool matches(const char *text, const char *pattern) {
    return match_groups(text, pattern, 0, NULL);
}
