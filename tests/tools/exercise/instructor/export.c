/* Writes the student edition, and the autograder that holds one. Only the project's own entries are
 * copied, so the git history, work/ and anything else at the top stay behind. */
#include "instructor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEMPLATES CHECKOUT "/tests/tools/exercise"

static const char *const entries[] = {
    "CMakeLists.txt",    "README.md",       "CHANGELOG.md",  "LICENSE",
    "stage1_blocking",   "stage2_selector", "stage3_ioloop", "stage4_periodic",
    "stage5_autoreload", "tests",           "docs",          ".cmake",
    ".clang-format",     ".gitignore",      ".gitattributes"};

struct edition {
    const char *folder;
    const struct assignment *assignment;
    bool has_hidden_parts; /* only an autograder's does */
};

/* ---- What stays behind ---- */

/* These also match copies, such as answers.old/ and `teaching 2.md`. */
static bool is_for_teachers(const char *name) {
    return matches(name, "(^|/)answers(/|$)|^docs/teaching|"
                         "/([0-9]+\\.[0-9]+_[^/]+|lab|capstone)/(answers|hidden)");
}

/* Of the runner's folder, students need only the program itself. */
static bool is_for_maintainers(const char *name) {
    return matches(name, "^tests/(builds|examples|faults|fuzz|memcheck|real_servers|stepper)$|"
                         "^tests/tools/(bench|docs)$|^docs/(contributing|testing)\\.md$|"
                         "^tests/tools/exercise/(README|gradescope|github|proof|tests|.*sample)");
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
    return (is_for_teachers(name) && !is_needed) || is_for_maintainers(name) || is_leftover(name) ||
           is_not_chosen(edition->assignment, name);
}

/* ---- Links to what stays behind ---- */

static const char *group_text(const char *text, regmatch_t group) {
    return format("%.*s", (int)(group.rm_eo - group.rm_so), text + group.rm_so);
}

static bool is_left_out(const struct edition *edition, const char *name) {
    return file_exists(format(CHECKOUT "/%s", name)) &&
           !file_exists(format("%s/%s", edition->folder, name));
}

/* Turns such links in a Markdown page into plain words. Call it after the copying. */
static void mend_links(const struct edition *edition, const char *name) {
    const char *path = format("%s/%s", edition->folder, name), *page = read_text(path);
    const char *folder = format("%.*s", (int)(base_name(name) - name), name);
    regmatch_t groups[3]; /* the link, its words and its file */
    for (const char *rest = page; match_groups(rest, "\\[([^][]*)]\\(([^#)]*)[^)]*\\)", 3, groups);
         rest += groups[0].rm_eo) {
        if (is_left_out(edition, format("%s%s", folder, group_text(rest, groups[2]))))
            page = replaced(page, group_text(rest, groups[0]),
                            format("%s (not in this edition)", group_text(rest, groups[1])));
    }
    write_text_file(path, page);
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
    write_text_file(format("%s/%s", folder, name), text);
}

static void write_edition(const struct edition *edition) {
    struct args pages = {0};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        copy(edition, entries[i], &pages);
    for (size_t i = 0; i < pages.count; i++)
        mend_links(edition, pages.items[i]);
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
    bool is_new = !file_exists(folder);
    if (!list_folder(make_folder(folder), &names) || names.count > 0)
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
    make_folder(format("%s/.github", folder));
    make_folder(format("%s/.github/workflows", folder));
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
    struct edition edition = {make_folder(format("%s/ioloop", folder)), &assignment,
                              .has_hidden_parts = true};
    write_edition(&edition);
    write_script(folder, "setup.sh", setup);
    write_script(folder, "run_autograder", run);
    printf("Wrote an autograder to %s. It has any hidden parts, so keep it from students.\n"
           "Make the file for Gradescope with:\n  (cd %s && zip -qr ../autograder.zip .)\n",
           printable(folder), printable(shell_quoted(folder)));
    return EXIT_SUCCESS;
}
