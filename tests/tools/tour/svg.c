/* Draws timelines as SVG. */
#include "timeline.h"

#include "canvas.h"
#include "kit.h"

#define REQUEST BLUE
#define LOOKUP YELLOW
#define MARK PURPLE
#define CHANGE GREEN
#define CODE "font-family='ui-monospace,Menlo,Consolas,monospace' font-size='12' fill='" FAINT "'"

enum { AXIS_LEFT = 290, AXIS_WIDTH = WIDTH - AXIS_LEFT - MARGIN };

static double x_at(double time) {
    return (double)AXIS_LEFT + (time < AXIS_SECONDS ? time / AXIS_SECONDS : 1) * (double)AXIS_WIDTH;
}

static void upright(FILE *svg, double time, int top, int bottom, const char *look) {
    fprintf(svg, "<path d='M%.0f %dV%d' %s/>\n", x_at(time), top, bottom, look);
}

/* The grid between these heights, with the times and the legend under it. */
static void draw_axis(FILE *svg, int top, int bottom) {
    for (int i = 0; i * AXIS_STEP < AXIS_SECONDS; i++) {
        upright(svg, i * AXIS_STEP, top, bottom, "stroke='" GRID "'");
        canvas_text(svg, x_at(i * AXIS_STEP), bottom + 18, "text-anchor='middle' fill='" FAINT "'",
                    format("%g s", i * AXIS_STEP));
    }
    canvas_bar(svg, MARGIN, bottom + 9, 18, 9, REQUEST);
    canvas_text(svg, MARGIN + 24, bottom + 18, "fill='" FAINT "'", "request");
    canvas_bar(svg, MARGIN + 90, bottom + 9, 18, 9, LOOKUP);
    canvas_text(svg, MARGIN + 114, bottom + 18, "fill='" FAINT "'", "name lookup");
}

/* Lanes are `pitch` apart. The marks' labels go above `top`. */
static void draw_lanes(FILE *svg, const struct timeline *timeline, int top, int pitch) {
    for (size_t i = 0; i < timeline->mark_count; i++) {
        const struct mark *mark = &timeline->marks[i];
        upright(svg, mark->time, top - 3, top + (int)timeline->lane_count * pitch,
                "stroke='" MARK "' stroke-dasharray='3 2'");
        canvas_text(svg, x_at(mark->time), top - 6,
                    "text-anchor='middle' font-size='11' fill='" MARK "'", mark->label);
    }
    for (size_t i = 0; i < timeline->span_count; i++) {
        const struct span *span = &timeline->spans[i];
        canvas_bar(svg, x_at(span->start), top + (int)span->lane * pitch,
                   x_at(span->end) - x_at(span->start), pitch * 3 / 4,
                   span->is_lookup ? LOOKUP : REQUEST);
    }
}

static void write_stage(const char *folder, const struct timeline *timeline) {
    enum { TOP = 88, PITCH = 22 };
    int bottom = TOP + (int)timeline->lane_count * PITCH;
    const char *title = format("Stage %d: %s", timeline->stage, timeline->title);
    FILE *svg =
        canvas_begin(format("%s/timeline%d.svg", folder, timeline->stage), bottom + 66, title);
    canvas_text(svg, MARGIN, 32, HEADING, title);
    canvas_text(svg, MARGIN, 54, CODE, format("$ %s", timeline->command));
    draw_axis(svg, TOP - 3, bottom);
    for (size_t lane = 0; lane < timeline->lane_count; lane++)
        canvas_text(svg, MARGIN, TOP + (int)lane * PITCH + 12, CODE, timeline->lanes[lane]);
    draw_lanes(svg, timeline, TOP, PITCH);
    canvas_text(svg, MARGIN, bottom + 48, "font-size='14' fill='" INK "'",
                format("<tspan fill='" CHANGE "' font-weight='bold'>%s:</tspan> %s",
                       timeline->change, timeline->figure));
    canvas_end(svg);
}

static void write_overview(const char *folder, const struct timeline *timelines, size_t count) {
    enum { TOP = 8, PANEL = 72, PITCH = 9 };
    int bottom = TOP + (int)count * PANEL;
    FILE *svg = canvas_begin(format("%s/timeline.svg", folder), bottom + 34,
                             "The same URLs fetched by each stage, and when each request ran");
    draw_axis(svg, TOP + 8, bottom);
    for (size_t i = 0; i < count; i++) {
        const struct timeline *timeline = &timelines[i];
        int top = TOP + (int)i * PANEL;
        canvas_bar(svg, MARGIN, top + PANEL, WIDTH - 2 * MARGIN, 1, GRID);
        canvas_text(svg, MARGIN, top + 32, HEADING,
                    format("%d. %s", timeline->stage, timeline->title));
        canvas_text(svg, MARGIN + 20, top + 52, "font-size='14' fill='" CHANGE "'",
                    timeline->change);
        draw_lanes(svg, timeline, top + 21, PITCH);
    }
    canvas_end(svg);
}

void svg_write_figures(const char *folder, const struct timeline *timelines, size_t count) {
    for (size_t i = 0; i < count; i++)
        write_stage(folder, &timelines[i]);
    write_overview(folder, timelines, count);
}
