/* Small charts of history, in plain characters. */
#include "teaching/console/call.h"

enum { ROWS = 9, COLUMNS = 64 };

static const struct {
    const char *title;
    double unit;
} trends[TRENDS] = {{.title = "Power, kW", .unit = 1e3},
                    {.title = "The hottest GPU, C", .unit = 1},
                    {.title = "The lowest clock, MHz", .unit = 1e6},
                    {.title = "Throughput, thousands of tokens a second", .unit = 1e3},
                    {.title = "Time between tokens in the slowest replica, ms", .unit = 1e-3},
                    {.title = "Coolant supply, C", .unit = 1},
                    {.title = "Coolant flow, % of its set point", .unit = 0.01}};

/* A column spans the samples that fall in it, so no dip is lost. */
static void draw(FILE *out, const TrendLine *line, double unit) {
    const size_t columns = line->count < COLUMNS ? line->count : COLUMNS;
    double low[COLUMNS], high[COLUMNS], least = NAN, most = NAN;
    for (size_t column = 0; column < columns; column++) {
        low[column] = high[column] = NAN;
        for (size_t at = column * line->count / columns; at < (column + 1) * line->count / columns; at++) {
            low[column] = fmin(low[column], line->values[at] / unit);
            high[column] = fmax(high[column], line->values[at] / unit);
        }
        least = fmin(least, low[column]);
        most = fmax(most, high[column]);
    }
    if (isnan(most)) {
        fputs("There are no samples.\n", out);
        return;
    }
    least = fmax(0, fmin(least, 0.9 * most)); /* so that noise does not fill the chart */
    const double step = most > least ? (most - least) / (ROWS - 1) : 1;
    for (int row = ROWS - 1; row >= 0; row--) {
        fprintf(out, "%9s |", row % 2 ? "" : label_format("%.*f", step < 0.05 ? 2 : step < 5, least + row * step).text);
        for (size_t column = 0; column < columns; column++)
            fputc(round((low[column] - least) / step) <= row && row <= round((high[column] - least) / step) ? '*' : ' ',
                  out);
        fputc('\n', out);
    }
    fprintf(out, "%9s  %s %*s\n", "", monitor_timestamp(clock_after(0, line->times_s[0])).text,
            columns > 17 ? (int)columns - 9 : 0,
            monitor_timestamp(clock_after(0, line->times_s[line->count - 1])).text);
}

static bool chart(Call *call) {
    Suggestion suggestion = {.typed = call->word_count ? call_take(call, 0) : "throughput"};
    Trend trend = 0;
    for (; trend < TRENDS && !text_starts_with(trend_names[trend], suggestion.typed); trend++)
        suggestion_offer(&suggestion, trend_names[trend]);
    if (trend == TRENDS)
        return error_set(call->error, "there is no chart of \"%s\"\n%s", suggestion.typed,
                         suggestion_remedy(&suggestion).text);
    if (!call_read_parts(call, ANY_KIND, ""))
        return false;
    const Part *part = call->parts.count ? call->parts.items : NULL;
    TrendLine line;
    if (call->parts.count > 1)
        return call_reject(call, "a chart is of one part, or of the site");
    if (!monitor_trend(call->monitor, trend, part, &line))
        return call_reject(call, "%s has no history of %s", part ? call_name(call, *part).text : "",
                           trend_names[trend]);
    fprintf(call->out, "%s: %s\n", part ? call_name(call, *part).text : "Site", trends[trend].title);
    draw(call->out, &line, trends[trend].unit);
    return true;
}

const Verb chart_looks[] = {
    {.name = "chart",
     .usage = "WHAT [PART]",
     .summary = "A small chart of history",
     .details = "throughput is of the first job and those that train or serve the same model. latency is of the site, "
                "if a job "
                "serves. power, temperature and clock may also be of a "
                "rack, a tray or a GPU; power of a feed; "
                "and coolant and flow of a CDU.",
     .options = NULL,
     .run = chart},
    {0},
};
