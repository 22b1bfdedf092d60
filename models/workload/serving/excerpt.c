#include "models/workload/serving/excerpt.h"

enum { PIECES = 8 }; /* of an excerpt; it may begin at any of them */

/* The lower edges of the bands, as shares of the peak. */
static const double band_floors[LOAD_BANDS] = {0.97, 0.92, 0.85, 0.75, 0.6, 0.4, 0.2, 0};

typedef struct {
    double at_s, tokens_before;
} Mark;

Excerpt excerpt_of_trace(const RequestTrace *trace, double run_s, double most_requests) {
    const size_t piece = (size_t)fmax(1, most_requests / PIECES);
    RequestPage page = {0};
    LIST(Mark) marks = {0};
    Excerpt excerpt = {.until_s = run_s};
    double tokens = 0, busiest_per_s = 0;
    for (size_t index = 0; index < trace->count; index++) {
        const TracedRequest request = request_trace_get(trace, &page, index);
        if (request.at_s > run_s)
            break;
        if (index % piece == 0)
            LIST_PUSH(marks, (Mark){.at_s = request.at_s, .tokens_before = tokens});
        tokens += request.input + request.output;
        excerpt.requests++;
        excerpt.busy_s = request.at_s;
    }
    for (size_t first = 0; first + PIECES < marks.count; first++) {
        const Mark *from = &marks.items[first], *until = from + PIECES;
        const double seconds = until->at_s - from->at_s, per_s = (until->tokens_before - from->tokens_before) / seconds;
        if (seconds > 0 && per_s > busiest_per_s) {
            busiest_per_s = per_s;
            excerpt = (Excerpt){.skipped = first * piece,
                                .requests = (double)(PIECES * piece),
                                .from_s = from->at_s,
                                .until_s = until->at_s,
                                .busy_s = seconds};
        }
    }
    free(marks.items);
    return excerpt;
}

Excerpt excerpt_of_users(const Demand *demand, double per_s, double run_s, double most_requests) {
    const double of_benchmark = demand->mean_calls * demand->concurrency * demand->rounds,
                 all = fmin(per_s * run_s, demand->rounds ? of_benchmark : INFINITY),
                 requests = fmin(all, fmax(most_requests, demand->concurrency));
    return (Excerpt){.requests = requests,
                     .until_s = requests < all ? requests / per_s : run_s,
                     .busy_s = fmin(run_s, requests / per_s)};
}

LoadBands load_bands_find(const Demand *demand, double from_s, double until_s) {
    const TimeNs from = clock_after(0, from_s), end = clock_after(0, until_s);
    const double peak_per_s = demand_peak_per_s(demand, from, end);
    LoadBands loads = {0};
    for (TimeNs now = from, next; now < end; now = next) {
        const double per_s = demand_rate(demand, now, &next) * demand->mean_calls,
                     requests = per_s * clock_seconds((next < end ? next : end) - now);
        size_t at = 0;
        while (at + 1 < LOAD_BANDS && per_s < band_floors[at] * peak_per_s)
            at++;
        LoadBand *band = &loads.bands[at];
        loads.requests += requests;
        band->requests += requests;
        band->per_s += requests > 0 ? (per_s - band->per_s) * requests / band->requests : 0;
    }
    return loads;
}
