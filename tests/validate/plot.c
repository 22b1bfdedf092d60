/* The picture in docs/validation.md: predicted against measured step times, on logarithmic axes. */
#include "tests/validate/validate.h"

#include <stdio.h>

#define SHORTEST_S 0.05
#define LONGEST_S 1000.0

enum { SIDE = 360, LEFT = 60, TOP = 40, PANEL = 440 };

static const char *const colours[] = {"#0072b2", "#d55e00"};

static double along(double time_s) {
    return SIDE * log(time_s / SHORTEST_S) / log(LONGEST_S / SHORTEST_S);
}

static void draw_panel(FILE *file, const Points *points, int panel, const char *title) {
    static const double ticks_s[] = {0.1, 1, 10, 100, 1000};
    const double band = along(1.1 * SHORTEST_S);
    fprintf(file, "<g transform='translate(%d %d)'><text x='%d' y='-14' font-weight='bold'>%s</text>\n",
            LEFT + panel * PANEL, TOP, SIDE / 2, title);
    for (const double *tick = ticks_s; tick < ticks_s + COUNT_OF(ticks_s); tick++)
        fprintf(file,
                "<path d='M%.1f 0V%dM0 %.1fH%d' stroke='#ddd'/><text x='%.1f' y='%d'>%g</text>"
                "<text x='-6' y='%.1f' text-anchor='end'>%g</text>\n",
                along(*tick), SIDE, SIDE - along(*tick), SIDE, along(*tick), SIDE + 16, *tick, SIDE - along(*tick) + 4,
                *tick);
    fprintf(file, "<path d='M0 %dv-%.1fL%.1f 0H%dv%.1fL%.1f %dz' fill='#ccc'/>\n", SIDE, band, SIDE - band, SIDE, band,
            band, SIDE);
    LIST_EACH (point, *points)
        fprintf(file, "<circle cx='%.1f' cy='%.1f' r='2.6' fill='%s' fill-opacity='.7'/>\n", along(point->measured_s),
                SIDE - along(point->predicted_s[panel]), colours[point->experts]);
    fprintf(
        file,
        "<text x='%d' y='%d'>Measured step (s)</text><text transform='translate(-38 %d) rotate(-90)'>Predicted step "
        "(s)</text>\n<g text-anchor='start'><text x='10' y='34' fill='%s'>● dense</text><text x='10' y='50' "
        "fill='%s'>● MoE</text><text x='10' y='66' fill='#666'>grey: within 10%%</text></g></g>\n",
        SIDE / 2, SIDE + 36, SIDE / 2, colours[0], colours[1]);
}

bool plot_write(const Points *points, const char *path) {
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        return false;
    }
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12' "
            "text-anchor='middle'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n",
            2 * PANEL, TOP + SIDE + 50);
    draw_panel(file, points, 0, "With the shipped constants");
    draw_panel(file, points, 1, "With the run's family left out of the fit");
    fputs("</svg>\n", file);
    return fclose(file) == 0;
}
