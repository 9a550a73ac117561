/* Writes the elements of an SVG figure. */
#include "canvas.h"

#include "kit.h"

void canvas_text(FILE *svg, double x, int y, const char *look, const char *words) {
    fprintf(svg, "<text x='%.0f' y='%d' %s>%s</text>\n", x, y, look, words);
}

void canvas_bar(FILE *svg, double x, int y, double width, int height, const char *colour) {
    fprintf(svg, "<rect x='%.0f' y='%d' width='%.0f' height='%d' rx='2' fill='%s'/>\n", x, y, width,
            height, colour);
}

FILE *canvas_begin(const char *path, int height, const char *title) {
    FILE *svg = fopen(path, "w");
    must(svg != NULL, format("write %s", path));
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "role='img' font-family='system-ui,Helvetica,Arial,sans-serif' font-size='13'>\n"
            "<title>%s</title>\n<rect width='%d' height='%d' rx='10' fill='" PAPER "'/>\n",
            WIDTH, height, WIDTH, height, title, WIDTH, height);
    return svg;
}

void canvas_end(FILE *svg) {
    must(fputs("</svg>\n", svg) != EOF && fclose(svg) == 0, "write the figure");
}
