/* Draws a timeline in the terminal: a line for each URL, and a column for each 50 ms. */
#include "timeline.h"

#include "kit.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define COLUMN_SECONDS 0.05
enum { LABEL_WIDTH = 26, COLUMNS = 52 };

#define BOLD "1"
#define FAINT "2"
#define GREEN "1;32"
#define YELLOW "33"
#define MAGENTA "35"
#define CYAN "36"

static struct {
    bool colour, live;
    const char *request, *lookup, *mark, *rule, *tick;
} style;

static int lines_drawn;

void waterfall_set_up(void) {
    setlocale(LC_CTYPE, "");
    bool unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    style.request = unicode ? "\u2586" : "#";
    style.lookup = unicode ? "\u2591" : "~";
    style.mark = unicode ? "\u250a" : ":";
    style.rule = unicode ? "\u2500" : "-";
    style.tick = unicode ? "\u252c" : "+";
    style.colour = wants_colour();

    /* Lines that wrap could not be found again to be drawn over. */
    struct winsize size;
    style.live = style.colour && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 &&
                 size.ws_col > LABEL_WIDTH + COLUMNS;
}

static const char *painted(const char *colour, const char *text) {
    return style.colour ? format("\033[%sm%s\033[0m", colour, text) : text;
}

static int column_at(double time) {
    return (int)(time / COLUMN_SECONDS + 0.5);
}

static const char *cell(const struct timeline *timeline, size_t lane, int column) {
    for (size_t i = 0; i < timeline->span_count; i++) {
        const struct span *span = &timeline->spans[i];
        if (span->lane == lane && column >= column_at(span->start) && column < column_at(span->end))
            return span->is_lookup ? painted(YELLOW, style.lookup) : painted(CYAN, style.request);
    }
    for (size_t i = 0; i < timeline->mark_count; i++) {
        if (column == column_at(timeline->marks[i].time))
            return painted(MAGENTA, style.mark);
    }
    return NULL;
}

static void print_line(const char *label, const char *text) {
    printf("%-*s%s%s\n", *text ? LABEL_WIDTH : 0, *label ? format("  %s", label) : "", text,
           style.live ? "\033[K" : "");
    lines_drawn++;
}

static void draw_lane(const struct timeline *timeline, size_t lane) {
    struct buffer line = {0};
    for (int column = 0, gap = 0; column < COLUMNS; column++) {
        const char *text = cell(timeline, lane, column);
        if (text)
            buffer_printf(&line, "%*s%s", gap, "", text);
        gap = text ? 0 : gap + 1;
    }
    print_line(timeline->lanes[lane], buffer_text(&line));
    buffer_free(&line);
}

/* Adds a word to a line of ASCII, at this column or as soon after it as there is room. */
static const char *placed(const char *line, int column, const char *word) {
    int gap = column - (int)strlen(line);
    return format("%s%*s%s", line, gap > 0 ? gap : *line != '\0', "", word);
}

static void draw(const struct timeline *timeline) {
    if (lines_drawn > 0)
        printf("\033[%dA", lines_drawn);
    lines_drawn = 0;

    const char *marks = "", *rule = "", *times = "";
    for (size_t i = 0; i < timeline->mark_count; i++)
        marks = placed(marks, column_at(timeline->marks[i].time), timeline->marks[i].label);
    print_line("", *marks ? painted(MAGENTA, marks) : "");
    for (size_t lane = 0; lane < timeline->lane_count; lane++)
        draw_lane(timeline, lane);
    for (int column = 0; column < COLUMNS; column++) {
        bool at_tick = column % column_at(AXIS_STEP) == 0;
        rule = format("%s%s", rule, at_tick ? style.tick : style.rule);
        if (at_tick)
            times = placed(times, column, format("%g", column * COLUMN_SECONDS));
    }
    print_line("", painted(FAINT, rule));
    print_line(painted(FAINT, format("%*s", LABEL_WIDTH - 2, "seconds  ")), painted(FAINT, times));
    fflush(stdout);
}

void waterfall_print_legend(void) {
    printf("  %s a request, as the server timed it    %s a name lookup\n",
           painted(CYAN, repeated(style.request, 4)), painted(YELLOW, repeated(style.lookup, 4)));
}

void waterfall_begin(const struct timeline *timeline) {
    printf("\n%s\n", painted(BOLD, format("Stage %d: %s", timeline->stage, timeline->title)));
    printf("  %s %s\n", painted(FAINT, "$"), timeline->command);
    fflush(stdout);
    lines_drawn = 0;
}

void waterfall_update(const struct timeline *timeline) {
    if (style.live)
        draw(timeline);
}

void waterfall_end(const struct timeline *timeline) {
    draw(timeline);
    printf("  %s %s\n", painted(GREEN, format("%s:", timeline->change)), timeline->figure);
}
