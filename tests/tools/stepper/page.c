/* Copies index.html, with each style sheet and script in place of the line that names it. */
#include "page.h"

#include "events.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_LINE "<!-- Written by stepper, which may replace this file. -->\n"

static bool is_earlier_page(const char *path) {
    char line[sizeof FIRST_LINE] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    bool is_ours = fgets(line, sizeof line, file) && strcmp(line, FIRST_LINE) == 0;
    fclose(file);
    return is_ours;
}

const char *page_refusal(const char *path) {
    struct stat info;
    if (lstat(path, &info) == 0) {
        if (!S_ISREG(info.st_mode) || (info.st_size > 0 && !is_earlier_page(path)))
            return "it exists, and is not a page that stepper wrote";
        if (access(path, W_OK) < 0)
            return strerror(errno);
    } else if (errno != ENOENT || !*path || ends_with(path, "/")) {
        return strerror(errno);
    }
    return access(dirname(format("%s", path)), W_OK | X_OK) < 0 ? strerror(errno) : NULL;
}

/* The text of the file whose name comes after `opening` in the line, or NULL if none does. */
static const char *file_named_after(const char *line, const char *opening) {
    if (!starts_with(line, opening))
        return NULL;
    const char *name = line + strlen(opening);
    return file_text(format(STEPPER_ROOT "/docs/stepper/%.*s", (int)strcspn(name, "\""), name));
}

static void print_page(FILE *out, const struct buffer *events) {
    struct args lines = lines_of(file_text(STEPPER_ROOT "/docs/stepper/index.html"));
    fputs(FIRST_LINE, out);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (starts_with(line, "<script src=\"recordings/"))
            continue;
        const char *style = file_named_after(line, "<link rel=\"stylesheet\" href=\"");
        const char *script = file_named_after(line, "<script src=\"");
        if (style)
            fprintf(out, "<style>\n%s</style>\n", style);
        else if (script)
            fprintf(out, "<script>\n%s</script>\n", script);
        else
            fprintf(out, "%s\n", line);
        if (strcmp(line, "</main>") == 0)
            fprintf(out, "<script id=\"recording\" type=\"application/json\">%s</script>\n",
                    events_as_array(events));
    }
}

/* It writes a new file and then renames it, so that nobody ever finds half a page. */
const char *page_write(const char *path, const struct buffer *events) {
    const char *problem = page_refusal(path); /* the command may have made the file */
    if (problem)
        return problem;
    const char *draft = format("%s/.stepper-%ld", dirname(format("%s", path)), (long)getpid());
    FILE *out = fopen(draft, "wx");
    if (!out)
        return strerror(errno);
    print_page(out, events);
    bool has_failed = ferror(out);
    if (fclose(out) == 0 && !has_failed && rename(draft, path) == 0)
        return NULL;
    problem = strerror(errno);
    remove(draft);
    return problem;
}
