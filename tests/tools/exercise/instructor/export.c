/* Writes the student edition, and the autograder that holds one. Only the project's own entries are
 * copied, so the git history, work/ and anything else at the top stay behind. */
#include "instructor.h"
#include "text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPLATES CHECKOUT "/tests/tools/exercise"

static const char *const entries[] = {
    "CMakeLists.txt",    "README.md",       "CHANGELOG.md",  "LICENSE",
    "stage1_blocking",   "stage2_selector", "stage3_ioloop", "stage4_periodic",
    "stage5_autoreload", "tests",           "docs",          ".cmake",
    ".clang-format",     ".clang-tidy",     ".gitignore",    ".gitattributes"};

struct edition {
    const char *folder;
    const struct assignment *assignment;
    bool has_hidden_parts; /* only an autograder's does */
};

/* ---- What stays behind ---- */

/* These also match copies, such as answers.old/ and `teaching 2.md`. */
static bool is_for_teachers(const char *name) {
    return matches(name, "(^|/)answers(/|$)|^docs/teaching|"
                         "/([0-9]+\\.[0-9]+_[^/]+|lab|capstone)/(answers|hidden)|"
                         "^tests/tools/exercise/(README\\.md|gradescope|github)");
}

/* Editors' backups may hold anything, and build folders hold compiled solutions. */
static bool is_leftover(const char *name) {
    return matches(name, "/[.#]|(~|\\.bak|\\.orig|\\.rej)$") ||
           file_exists(format(CHECKOUT "/%s/CMakeCache.txt", name));
}

static bool is_not_chosen(const struct assignment *assignment, const char *name) {
    if (!assignment->is_subset ||
        !matches(name, "^stage[^/]+/(lab|capstone|exercises/[0-9]+\\.[0-9]+_[^/]+)$"))
        return false;
    for (size_t i = 0; i < assignment->count; i++) {
        if (ends_with(assignment->tasks[i].exercise->folder, format("/%s", name)))
            return false;
    }
    return true;
}

static bool stays_behind(const struct edition *edition, const char *name) {
    bool is_needed = edition->has_hidden_parts && matches(name, "^stage.*/hidden(/|$)");
    return (is_for_teachers(name) && !is_needed) || is_leftover(name) ||
           is_not_chosen(edition->assignment, name);
}

/* ---- Links and blocks that need what stays behind ---- */

/* If the checkout has this file and the edition does not, its path from the top. Otherwise NULL. */
static const char *left_out(const struct edition *edition, const char *path) {
    char top[PATH_MAX], full[PATH_MAX];
    if (!realpath(CHECKOUT, top) || !realpath(format(CHECKOUT "/%s", path), full) ||
        !starts_with(full, format("%s/", top)))
        return NULL;
    const char *name = format("%s", full + strlen(top) + 1);
    return file_exists(format("%s/%s", edition->folder, name)) ? NULL : name;
}

/* A piece of a page, up to but not including `end`. */
struct span {
    const char *start, *end;
};

/* A table's row that is about the link goes with it, and so does a sentence that ends "see LINK."
 * Returns a span with no start if the link is in neither. */
static struct span text_that_only_points(const char *page, struct span link) {
    const char *line = link.start, *line_end = link.end + strcspn(link.end, "\n");
    while (line > page && line[-1] != '\n')
        line--;
    if (starts_with(line, "| [") && line + 2 == link.start)
        return (struct span){line, line_end + (*line_end == '\n')};
    const char *before = format("%.*s", (int)(link.start - page), page);
    regmatch_t groups[3];
    if (*link.end == '.' &&
        match_groups(before, "(\\.|\n)([ \n]([^].|\n]|\n[^].|\n])*see[ \n])$", 3, groups))
        return (struct span){page + groups[2].rm_so, link.end + 1};
    return (struct span){0};
}

static const char *mend_links(const struct edition *edition, const char *name, const char *page) {
    const char *folder = format("%.*s", (int)(base_name(name) - name), name);
    for (const char *middle = page; (middle = strstr(middle, "](")); middle++) {
        struct span link = {middle, middle + strcspn(middle, ")\n")};
        while (link.start > page && *link.start != '[')
            link.start--;
        const char *target = format("%s%.*s", folder, (int)strcspn(middle + 2, "#)\n"), middle + 2);
        const char *missing = *link.end++ == ')' ? left_out(edition, target) : NULL;
        if (!missing)
            continue;
        struct span cut = {0};
        if (is_for_teachers(missing))
            cut = text_that_only_points(page, link);
        const char *words = cut.start
                                ? ""
                                : format("%.*s%s", (int)(middle - link.start - 1), link.start + 1,
                                         is_for_teachers(missing) ? "" : " (not in this edition)");
        cut = cut.start ? cut : link;
        return mend_links(edition, name,
                          format("%.*s%s%s", (int)(cut.start - page), page, words, cut.end));
    }
    return page;
}

static bool quotes_what_is_left_out(const struct edition *edition, const char *comment) {
    struct args words = words_of(comment);
    for (size_t i = 0; i < words.count; i++) {
        if (strchr(words.items[i], '/') && left_out(edition, words.items[i]))
            return true;
    }
    return false;
}

/* A quotation from a missing file goes. A run of the exercise runner may name a missing exercise,
 * so it becomes a plain example, which is not checked. */
static const char *mend_blocks(const struct edition *edition, const char *page) {
    for (const char *comment = page; (comment = strstr(comment, "\n<!-- ")); comment++) {
        const char *fence = strchr(comment + 1, '\n');
        const char *end = fence && starts_with(fence, "\n```") ? strstr(fence + 1, "\n```") : NULL;
        if (!end)
            continue;
        const char *line = format("%.*s", (int)(fence - comment - 1), comment + 1), *rest = NULL;
        if (quotes_what_is_left_out(edition, line))
            rest = end + strlen("\n```");
        else if (edition->assignment->is_subset &&
                 strstr(format("%.*s", (int)(end - fence), fence), "bin/exercise "))
            rest = format("\n```text%s", strchr(fence + 1, '\n'));
        if (rest)
            return mend_blocks(edition, format("%.*s%s", (int)(comment - page), page, rest));
    }
    return page;
}

/* Rewrites a Markdown page so that it needs nothing that was left out. Call it after the copying.
 */
static void mend_page(const struct edition *edition, const char *name) {
    const char *path = format("%s/%s", edition->folder, name);
    const char *page = mend_blocks(edition, mend_links(edition, name, read_text(path)));
    file_write(path, page, strlen(page));
}

/* ---- Copying ---- */

/* Links are not copied, since one could lead to a solution. */
static void copy(const struct edition *edition, const char *name, struct args *pages) {
    const char *from = format(CHECKOUT "/%s", name), *to = format("%s/%s", edition->folder, name);
    struct stat info;
    struct args names = {0};
    if (stays_behind(edition, name) || lstat(from, &info) < 0)
        return;
    if (S_ISREG(info.st_mode))
        file_copy(from, to);
    if (S_ISREG(info.st_mode) && ends_with(name, ".md"))
        args_add(pages, name);
    if (S_ISDIR(info.st_mode))
        must(list_folder(from, &names) && mkdir(to, 0777) == 0, to);
    for (size_t i = 0; i < names.count; i++)
        copy(edition, format("%s/%s", name, names.items[i]), pages);
}

static void write_in(const char *folder, const char *name, const char *text) {
    file_write(format("%s/%s", folder, name), text, strlen(text));
}

static void write_edition(const struct edition *edition) {
    struct args pages = {0};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        copy(edition, entries[i], &pages);
    for (size_t i = 0; i < pages.count; i++)
        mend_page(edition, pages.items[i]);
    if (edition->assignment->text)
        write_in(edition->folder, ASSIGNMENT_FILE, edition->assignment->text);
}

static bool is_inside(const char *path, const char *folder) {
    char inner[PATH_MAX], outer[PATH_MAX];
    return realpath(path, inner) && realpath(folder, outer) &&
           starts_with(inner, format("%s/", outer));
}

static void make_empty_folder(const char *folder) {
    struct args names = {0};
    bool is_new = mkdir(folder, 0777) == 0;
    if (!is_new && errno != EEXIST)
        refuse("cannot make %s: %s", printable(folder), strerror(errno));
    if (!list_folder(folder, &names) || names.count > 0)
        refuse("%s is in the way; name a new or empty folder", printable(folder));
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!is_inside(folder, format(CHECKOUT "/%s", entries[i])))
            continue;
        if (is_new)
            rmdir(folder);
        refuse("%s is inside %s, which is to be copied", printable(folder), entries[i]);
    }
}

static const char *read_template(const char *name) {
    const char *path = format(TEMPLATES "/%s", name);
    if (!file_exists(path))
        refuse("this is a student edition, which has no %s", name);
    return read_text(path);
}

/* ---- The commands ---- */

/* The workflow checks work/, so git must keep that, though not the runner's own files in it. */
static void add_workflow(const char *folder, const char *workflow) {
    must(mkdir(format("%s/.github", folder), 0777) == 0 &&
             mkdir(format("%s/.github/workflows", folder), 0777) == 0,
         folder);
    write_in(folder, ".github/workflows/check.yml", workflow);
    write_in(folder, ".gitignore",
             replaced(read_text(CHECKOUT "/.gitignore"), "/work/\n", "/work/**/.*\n"));
}

int export_edition(const char *folder, const struct instructor_options *options) {
    struct assignment assignment = read_assignment(options);
    const char *workflow = options->actions ? read_template("github/check.yml") : NULL;
    make_empty_folder(folder);
    write_edition(&(struct edition){folder, &assignment, .has_hidden_parts = false});
    if (workflow)
        add_workflow(folder, workflow);
    printf("Wrote a student edition to %s\n", printable(folder));
    return EXIT_SUCCESS;
}

static void write_script(const char *folder, const char *name, const char *text) {
    write_in(folder, name, text);
    must(chmod(format("%s/%s", folder, name), 0755) == 0, name);
}

int export_autograder(const char *folder, const struct instructor_options *options) {
    if (!options->only)
        refuse("autograder needs --only, to say what to grade");
    struct assignment assignment = read_assignment(options);
    const char *setup = read_template("gradescope/setup.sh");
    const char *run = read_template("gradescope/run_autograder");
    struct args ids = {0};
    for (size_t i = 0; i < assignment.count; i++)
        args_add(&ids, assignment.tasks[i].exercise->id);
    run = replaced(run, "\nonly=1.3,1.4\n", format("\nonly=%s\n", joined(ids, ",")));
    run = replaced(run, "=after_published\n", format("=%s\n", assignment.visibility));

    make_empty_folder(folder);
    struct edition edition = {format("%s/ioloop", folder), &assignment, .has_hidden_parts = true};
    must(mkdir(edition.folder, 0777) == 0, edition.folder);
    write_edition(&edition);
    write_script(folder, "setup.sh", setup);
    write_script(folder, "run_autograder", run);
    printf("Wrote an autograder to %s. It has any hidden parts, so keep it from students.\n"
           "Make the file for Gradescope with:\n  (cd %s && zip -qr ../autograder.zip .)\n",
           printable(folder), printable(shell_quoted(folder)));
    return EXIT_SUCCESS;
}
