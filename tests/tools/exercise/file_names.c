/* The patterns in the names of submitted files. */
#include "file_names.h"

#include "catalogue.h"
#include "paths.h"

#include <string.h>

/* The first group of each is the student. It includes any number, since two may share a name. */
static const char *const site_prefixes[] = {
    "^(.+_[0-9]+)_assignsubmission_[a-z]+_",  /* Moodle: Ada King_42_assignsubmission_file_ */
    "^(.+)_attempt_[0-9]{4}(-[0-9]{2}){5}_?", /* Blackboard: hw1_ada_attempt_DATE_ */
    "^([0-9]+-[0-9]+ - [^,]+) - [^,]+, [0-9][^-]+- ", /* Brightspace: 42-7 - Ada King - DATE - */
    "^([^0-9]+[0-9]*_(LATE_)?[0-9]{2,})_[0-9]{2,}_",  /* Canvas: kingada_LATE_42_1234_ */
};

static bool find_site_prefix(const char *name, regmatch_t groups[2]) {
    for (size_t i = 0; i < COUNT_OF(site_prefixes); i++) {
        if (match_groups(name, site_prefixes[i], 2, groups))
            return true;
    }
    return false;
}

const char *without_site_prefix(const char *name) {
    regmatch_t groups[2];
    return find_site_prefix(name, groups) ? name + groups[0].rm_eo : name;
}

bool is_c_name(const char *name) {
    return matches(name, "\\.(c|cc|cpp)(\\.c|\\.txt|[ ._-]?\\(?[0-9]+\\)?| copy| )*$");
}

/* Finds the file's name, less its .c, as a whole word. The second group is that word. */
static bool find_word(const char *name, const char *file, regmatch_t groups[3]) {
    const char *pattern = format("(^|[^a-z])(%.*s)([^a-z]|$)", (int)strcspn(file, "."), file);
    return match_groups(name, replaced(pattern, "_", "[ _-]?"), 3, groups);
}

/* The longest wins, so that selector_fetch.c is not taken for selector.c. */
const char *file_meant_by(const char *name) {
    const char *longest = NULL;
    regmatch_t groups[3];
    name = without_site_prefix(name);
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        for (size_t i = 0; i < exercise->files.count; i++) {
            const char *file = exercise->files.items[i];
            if ((!longest || strlen(file) > strlen(longest)) && find_word(name, file, groups))
                longest = file;
        }
    }
    return longest;
}

const char *owner_in_name(const char *name) {
    regmatch_t groups[3];
    if (find_site_prefix(name, groups))
        return replaced(format("%.*s", (int)groups[1].rm_eo, name), "_LATE_", "_");
    const char *file = is_c_name(name) ? file_meant_by(name) : NULL;
    if (!file || !find_word(name, file, groups))
        return NULL;
    int length = (int)groups[2].rm_so;
    while (length > 0 && strchr(" ._-", name[length - 1]))
        length--;
    return length > 0 ? format("%.*s", length, name) : NULL;
}
