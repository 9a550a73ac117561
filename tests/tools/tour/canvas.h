/* What the SVG figures share. Each has its own background, to suit a light page and a dark one. */
#ifndef TOUR_CANVAS_H
#define TOUR_CANVAS_H

#include <stdio.h>

#define PAPER "#161b22"
#define GRID "#30363d"
#define INK "#e6edf3"
#define FAINT "#9da7b3"
#define BLUE "#58a6ff"
#define YELLOW "#e3b341"
#define PURPLE "#d2a8ff"
#define GREEN "#7ee787"

#define HEADING "font-size='16' font-weight='bold' fill='" INK "'"

enum { WIDTH = 860, MARGIN = 22 };

FILE *canvas_begin(const char *path, int height, const char *title);
void canvas_end(FILE *svg);

/* `look` is the element's other attributes, and `words` is markup. */
void canvas_text(FILE *svg, double x, int y, const char *look, const char *words);
void canvas_bar(FILE *svg, double x, int y, double width, int height, const char *colour);

#endif
