/* Prints an order, with a column for each thread. addr2line, which comes with the linker, turns
 * each step's place into a file and a line. On macOS, atos does. */
#define _GNU_SOURCE /* for dladdr */
#include "steps.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_WIDTH = 24, ROWS_MAX = 50, CYCLE_MAX = 3000 };

/* A line for each step, which ends in FILE:LINE or has that in its last brackets. */
static struct args look_up(const struct step *const *steps, int count) {
    Dl_info program;
    must(dladdr(&this_scene, &program), "dladdr");
#ifdef __APPLE__
    const char *tool = "atos";
    struct args words = words_of(format("-fullPath -l %p -o", program.dli_fbase));
    uintptr_t base = 0;
#else
    const char *tool = ADDR2LINE;
    struct args words = words_of("-e");
    enum { ELF_TYPE_FIELD = 8, ELF_RELOCATED = 3 }; /* e_type and ET_DYN in elf(5) */
    bool is_relocated = ((const uint16_t *)program.dli_fbase)[ELF_TYPE_FIELD] == ELF_RELOCATED;
    uintptr_t base = is_relocated ? (uintptr_t)program.dli_fbase : 0;
#endif
    args_add(&words, program.dli_fname);
    for (int i = 0; i < count; i++) { /* a place is just after its call */
        size_t address = steps[i]->place ? (uintptr_t)steps[i]->place - base - 1 : 0;
        args_add(&words, format("0x%zx", address));
    }
    struct command command = {.program = tool, .args = words.items, .is_tool = true};
    return lines_of(buffer_text(&process_run(command)->out));
}

/* "NAME:LINE  code", less any comment. */
static const char *source_at(const char *found) {
    const char *colon = strrchr(found, ':'), *bracket = strstr(found, ") (");
    const char *start = bracket ? bracket + strlen(") (") : found;
    const char *path = format("%.*s", colon > start ? (int)(colon - start) : 0, start);
    size_t number = colon ? strtoul(colon + 1, NULL, 10) : 0;
    struct args lines = lines_of(file_exists(path) ? file_text(path) : "");
    char *code =
        format("%.70s", number - 1 < lines.count ? past_blanks(lines.items[number - 1]) : "");
    for (const char *const *mark = ARGS(" /*", " //", "\r"); *mark; mark++) {
        if (strstr(code, *mark))
            *strstr(code, *mark) = '\0';
    }
    return format("%s:%zu  %s", strrchr(path, '/') ? strrchr(path, '/') + 1 : path, number, code);
}

static bool is_used_by_another(const struct step *step, const struct step *start,
                               const struct step *end) {
    for (const struct step *other = start; other < end; other++) {
        if (other->thread != step->thread && overlap(other, step))
            return true;
    }
    return false;
}

/* Most uses of plain memory get no row. */
static bool has_row(const struct step *step, const struct step *start, const struct step *end) {
    if (step->is_shown || (step->place && step + 1 == end))
        return true;
    if (step->kind == WRITE && (step->is_in_handler || is_used_by_another(step, start, end)))
        return true;
    if (step->kind == READ || step->kind == WRITE) /* is it just before or after a signal? */
        return !step->is_in_handler && (step[-1].is_in_handler || step[1].is_in_handler);
    return step->place && step->kind != FREE;
}

/* Of steps that are repeated for ever, one round is enough. */
static const struct step *end_of(const struct history *history) {
    const struct step *end = history->steps + history->count;
    for (int back = 1;
         history->is_endless && back < CYCLE_MAX && end - 1 - back > history->steps;) {
        bool is_repeat = end[-1].place == end[-1 - back].place;
        end -= is_repeat;
        back = is_repeat ? 1 : back + 1;
    }
    return end;
}

static void print_row(int column, const char *text) {
    printf("    ");
    for (int i = 0; i < column; i++)
        printf("%-*s", COLUMN_WIDTH, "|");
    printf("| %s\n", text);
}

void print_order(const struct history *history) {
    const struct step *rows[ROWS_MAX], **first = rows + ROWS_MAX, *end = end_of(history), *step;
    const struct step *start = history->steps + history->setting_up;
    for (step = end - 1; step > start && first > rows; step--) {
        if (has_row(step, start, end))
            *--first = step;
    }
    int count = (int)(rows + ROWS_MAX - first), handler_column = history->thread_count;
    const char *heading = history->has_signal ? "a signal handler" : "";
    for (int i = history->thread_count; i-- > 0;)
        heading = format("%-*s%s", *heading ? COLUMN_WIDTH : 0, history->names[i], heading);
    printf("  the order, from the top down:\n    %s\n", heading);
    if (step > start)
        print_row(0, "...");
    struct args found = look_up(first, count);
    const char *last_source = "";
    for (int i = 0, last_column = -1; i < count; i++) {
        int column = first[i]->is_in_handler ? handler_column : first[i]->thread;
        const char *words = first[i]->words;
        const char *source =
            first[i]->place && (size_t)i < found.count ? source_at(found.items[i]) : "";
        if (words || column != last_column || strcmp(source, last_source) != 0)
            print_row(column,
                      words ? format("%s%s[%s]", source, *source ? "  " : "", words) : source);
        last_column = column;
        last_source = source;
    }
}
