/* Draws timelines as SVG. A figure has its own background, to suit a light page and a dark one. */
#include "timeline.h"

#include "kit.h"

#include <stdio.h>

#define PAPER "#161b22"
#define GRID "#30363d"
#define INK "#e6edf3"
#define FAINT "#9da7b3"
#define REQUEST "#58a6ff"
#define LOOKUP "#e3b341"
#define MARK "#d2a8ff"
#define CHANGE "#7ee787"

#define HEADING "font-size='16' font-weight='bold' fill='" INK "'"
#define CODE "font-family='ui-monospace,Menlo,Consolas,monospace' font-size='12' fill='" FAINT "'"

enum { WIDTH = 860, MARGIN = 22, AXIS_LEFT = 290, AXIS_WIDTH = WIDTH - AXIS_LEFT - MARGIN };

static double x_at(double time) {
    return AXIS_LEFT + (time < AXIS_SECONDS ? time / AXIS_SECONDS : 1) * (double)AXIS_WIDTH;
}

static void text(FILE *svg, double x, int y, const char *look, const char *words) {
    fprintf(svg, "<text x='%.0f' y='%d' %s>%s</text>\n", x, y, look, words);
}

static void bar(FILE *svg, double x, int y, double width, int height, const char *colour) {
    fprintf(svg, "<rect x='%.0f' y='%d' width='%.0f' height='%d' rx='2' fill='%s'/>\n", x, y, width,
            height, colour);
}

static void upright(FILE *svg, double time, int top, int bottom, const char *look) {
    fprintf(svg, "<path d='M%.0f %dV%d' %s/>\n", x_at(time), top, bottom, look);
}

static FILE *begin(const char *path, int height, const char *title) {
    FILE *svg = fopen(path, "w");
    must(svg != NULL, format("write %s", path));
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "role='img' font-family='system-ui,Helvetica,Arial,sans-serif' font-size='13'>\n"
            "<title>%s</title>\n<rect width='%d' height='%d' rx='10' fill='" PAPER "'/>\n",
            WIDTH, height, WIDTH, height, title, WIDTH, height);
    return svg;
}

static void end(FILE *svg) {
    must(fputs("</svg>\n", svg) != EOF && fclose(svg) == 0, "write the figure");
}

/* The grid between these heights, with the times and the legend under it. */
static void draw_axis(FILE *svg, int top, int bottom) {
    for (int i = 0; i * AXIS_STEP < AXIS_SECONDS; i++) {
        upright(svg, i * AXIS_STEP, top, bottom, "stroke='" GRID "'");
        text(svg, x_at(i * AXIS_STEP), bottom + 18, "text-anchor='middle' fill='" FAINT "'",
             format("%g s", i * AXIS_STEP));
    }
    bar(svg, MARGIN, bottom + 9, 18, 9, REQUEST);
    text(svg, MARGIN + 24, bottom + 18, "fill='" FAINT "'", "request");
    bar(svg, MARGIN + 90, bottom + 9, 18, 9, LOOKUP);
    text(svg, MARGIN + 114, bottom + 18, "fill='" FAINT "'", "name lookup");
}

/* Lanes are `pitch` apart. The marks' labels go above `top`. */
static void draw_lanes(FILE *svg, const struct timeline *timeline, int top, int pitch) {
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const struct mark *mark = &timeline->marks[i];
        upright(svg, mark->time, top - 3, top + (int)timeline->lane_count * pitch,
                "stroke='" MARK "' stroke-dasharray='3 2'");
        text(svg, x_at(mark->time), top - 6, "text-anchor='middle' font-size='11' fill='" MARK "'",
             mark->label);
    }
    for (size_t i = 0; i < timeline->span_count; i++) {
        const struct span *span = &timeline->spans[i];
        bar(svg, x_at(span->start), top + (int)span->lane * pitch,
            x_at(span->end) - x_at(span->start), pitch * 3 / 4, span->is_lookup ? LOOKUP : REQUEST);
    }
}

static void write_stage(const char *folder, const struct timeline *timeline) {
    enum { TOP = 88, PITCH = 22 };
    int bottom = TOP + (int)timeline->lane_count * PITCH;
    const char *title = format("Stage %d: %s", timeline->stage, timeline->title);
    FILE *svg = begin(format("%s/timeline%d.svg", folder, timeline->stage), bottom + 66, title);
    text(svg, MARGIN, 32, HEADING, title);
    text(svg, MARGIN, 54, CODE, format("$ %s", timeline->command));
    draw_axis(svg, TOP - 3, bottom);
    for (size_t lane = 0; lane < timeline->lane_count; lane++)
        text(svg, MARGIN, TOP + (int)lane * PITCH + 12, CODE, timeline->lanes[lane]);
    draw_lanes(svg, timeline, TOP, PITCH);
    text(svg, MARGIN, bottom + 48, "font-size='14' fill='" INK "'",
         format("<tspan fill='" CHANGE "' font-weight='bold'>%s:</tspan> %s", timeline->change,
                timeline->figure));
    end(svg);
}

static void write_overview(const char *folder, const struct timeline *timelines, size_t count) {
    enum { TOP = 8, PANEL = 72, PITCH = 9 };
    int bottom = TOP + (int)count * PANEL;
    FILE *svg = begin(format("%s/timeline.svg", folder), bottom + 34,
                      "The same URLs fetched by each stage, and when each request ran");
    draw_axis(svg, TOP + 8, bottom);
    for (size_t i = 0; i < count; i++) {
        const struct timeline *timeline = &timelines[i];
        int top = TOP + (int)i * PANEL;
        bar(svg, MARGIN, top + PANEL, WIDTH - 2 * MARGIN, 1, GRID);
        text(svg, MARGIN, top + 32, HEADING, format("%d. %s", timeline->stage, timeline->title));
        text(svg, MARGIN + 20, top + 52, "font-size='14' fill='" CHANGE "'", timeline->change);
        draw_lanes(svg, timeline, top + 21, PITCH);
    }
    end(svg);
}

void svg_write_figures(const char *folder, const struct timeline *timelines, size_t count) {
    for (size_t i = 0; i < count; i++)
        write_stage(folder, &timelines[i]);
    write_overview(folder, timelines, count);
}
