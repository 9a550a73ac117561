/* Draws a plot as SVG. */
#include "bench.h"
#include "canvas.h"

#include <math.h>

enum { HEIGHT = 390, TOP = 104, BOTTOM = 334, LABEL_WIDTH = 62, GAP = 24, LEGEND_PITCH = 120 };

#define LABEL "font-size='12' fill='" FAINT "' "

/* The lines differ in dashes as well as in colour. */
static const char *const colours[] = {GREEN, BLUE, YELLOW, PURPLE};
static const char *const dashes[] = {"none", "8 4", "2 4", "12 3 2 3"};

static const char *const powers[] = {"0.01",  "0.1",    "1",       "10",       "100",
                                     "1,000", "10,000", "100,000", "1,000,000"};
enum { LOWEST_POWER = -2, HIGHEST_POWER = 6 };

int step_size(size_t step) {
    return (int)lround(pow(10, (double)step + 1));
}

const char *step_label(size_t step) {
    return powers[(int)step + 1 - LOWEST_POWER];
}

struct panel {
    size_t figure;
    double left, width;
    int low, high; /* the powers of ten at the bottom and the top */
};

static size_t lines_in(const struct contest *contest) {
    return contest->count < COUNT_OF(colours) ? contest->count : COUNT_OF(colours);
}

static double power_of(const struct contest *contest, size_t who, size_t figure) {
    return fmin(fmax(log10(contest->entrants[who].median[figure]), LOWEST_POWER), HIGHEST_POWER);
}

static void choose_range(const struct plot *plot, struct panel *panel) {
    double low = HIGHEST_POWER - 1, high = LOWEST_POWER + 1;
    for (size_t step = 0; step < STEPS; step++) {
        for (size_t who = 0; who < lines_in(&plot->contests[step]); who++) {
            low = fmin(low, power_of(&plot->contests[step], who, panel->figure));
            high = fmax(high, power_of(&plot->contests[step], who, panel->figure));
        }
    }
    panel->low = (int)floor(low);
    panel->high = (int)ceil(high);
}

static double x_at(struct panel panel, size_t step) {
    return panel.left + panel.width * (double)step / (STEPS - 1);
}

static double y_at(struct panel panel, double power) {
    return BOTTOM - (BOTTOM - TOP) * (power - panel.low) / (panel.high - panel.low);
}

static void draw_line(FILE *svg, size_t who, const char *points) {
    fprintf(svg,
            "<polyline points='%s' fill='none' stroke='%s' stroke-width='2.5' "
            "stroke-dasharray='%s'/>\n",
            points, colours[who], dashes[who]);
}

static void draw_axes(FILE *svg, const struct plot *plot, struct panel panel) {
    canvas_text(svg, panel.left, TOP - 14, "fill='" INK "'", plot->contests[0].units[panel.figure]);
    for (int power = panel.low; power <= panel.high; power++) {
        int y = (int)y_at(panel, power);
        canvas_bar(svg, panel.left, y, panel.width, 1, GRID);
        canvas_text(svg, panel.left - 8, y + 4, LABEL "text-anchor='end'",
                    powers[power - LOWEST_POWER]);
    }
    for (size_t step = 0; step < STEPS; step++)
        canvas_text(svg, x_at(panel, step), BOTTOM + 20, LABEL "text-anchor='middle'",
                    step_label(step));
    canvas_text(svg, panel.left + panel.width / 2, BOTTOM + 40, LABEL "text-anchor='middle'",
                plot->across);
}

static void draw_entrant(FILE *svg, const struct plot *plot, struct panel panel, size_t who) {
    const char *points = "";
    for (size_t step = 0; step < STEPS && who < plot->contests[step].count; step++) {
        double x = x_at(panel, step);
        double y = y_at(panel, power_of(&plot->contests[step], who, panel.figure));
        points = format("%s %.0f,%.0f", points, x, y);
        fprintf(svg, "<circle cx='%.0f' cy='%.0f' r='3.5' fill='%s'/>\n", x, y, colours[who]);
    }
    draw_line(svg, who, points);
}

void plot_write(const struct plot *plot, const char *path) {
    const struct contest *first = &plot->contests[0];
    FILE *svg = canvas_begin(path, HEIGHT, plot->title);
    canvas_text(svg, MARGIN, 32, HEADING, plot->title);
    for (size_t who = 0; who < lines_in(first); who++) {
        int x = MARGIN + (int)who * LEGEND_PITCH;
        draw_line(svg, who, format("%d,54 %d,54", x, x + 32));
        canvas_text(svg, x + 40, 58, "fill='" INK "'", first->entrants[who].name);
    }
    size_t panels = 1;
    while (panels < FIGURES_MAX && first->units[panels])
        panels++;
    double pitch = (WIDTH - 2 * MARGIN) / (double)panels;
    for (size_t figure = 0; figure < panels; figure++) {
        struct panel panel = {.figure = figure,
                              .left = MARGIN + pitch * (double)figure + LABEL_WIDTH,
                              .width = pitch - LABEL_WIDTH - GAP};
        choose_range(plot, &panel);
        draw_axes(svg, plot, panel);
        for (size_t who = lines_in(first); who-- > 0;)
            draw_entrant(svg, plot, panel, who);
    }
    canvas_end(svg);
}
