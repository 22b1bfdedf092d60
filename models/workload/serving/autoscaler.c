#include "models/workload/serving/autoscaler.h"

#include <string.h>

/* The figures here are assumed. */
#define GROWTH_MARGIN 0.95 /* leaves room for what a daily swing adds while a new replica loads */
#define SIGNIFICANT 4.0    /* standard deviations of a count */
#define NOTABLY_LATE 0.01
#define CAUTION_STEP 0.15
#define MOST_CAUTION 1.0
#define CAUTION_HALF_LIFE_S 3600.0
#define ROUNDING 1e-9

Autoscaler autoscaler_create(const AutoscaleSpec *spec) {
    return (Autoscaler){.spec = spec, .replicas = spec->most};
}

void autoscaler_destroy(Autoscaler *autoscaler) {
    free(autoscaler->history.items);
    free(autoscaler->peaks.items);
}

/* An "auto" aim is so low that the target still holds at the upper edge of the tolerance. */
double autoscaler_aim(const Autoscaler *autoscaler, uint32_t replicas) {
    const AutoscaleSpec *spec = autoscaler->spec;
    if (spec->load > 0)
        return spec->load;
    return GROWTH_MARGIN * replica_profile_safe_load(&autoscaler->profile, replicas) / (1 + spec->tolerance) /
           (1 + autoscaler->caution);
}

/* The requests a second that so many replicas take at the aim. */
static double aimed_per_s(const Autoscaler *autoscaler, uint32_t replicas) {
    return replicas * autoscaler_aim(autoscaler, replicas) * autoscaler->profile.capacity_per_s;
}

uint32_t autoscaler_size_for(const Autoscaler *autoscaler, double demand_per_s) {
    uint32_t fewest = autoscaler->spec->least, enough = autoscaler->spec->most;
    while (fewest < enough) {
        const uint32_t middle = (fewest + enough) / 2;
        if (aimed_per_s(autoscaler, middle) * (1 + ROUNDING) >= demand_per_s)
            enough = middle;
        else
            fewest = middle + 1;
    }
    return enough;
}

void autoscaler_begin(Autoscaler *autoscaler, Counters now, uint32_t replicas) {
    autoscaler->replicas = replicas;
    autoscaler->settled_s = now.at_s;
    autoscaler->history.count = autoscaler->peaks.count = 0;
    LIST_PUSH(autoscaler->history, now);
    LIST_PUSH(autoscaler->peaks, (Recommendation){.at_s = now.at_s, .replicas = replicas});
}

static void remember(Autoscaler *autoscaler, Counters now) {
    LIST_PUSH(autoscaler->history, now);
    Counters *history = autoscaler->history.items;
    while (now.at_s - history[1].at_s >= autoscaler->spec->window_s - ROUNDING)
        memmove(history, history + 1, --autoscaler->history.count * sizeof *history);
}

/* The lowest rate that could well have given the count between two readings. */
static double certain_per_s(Counters from, Counters to) {
    const double work = to.work - from.work;
    return fmax(0, work - SIGNIFICANT * sqrt(fmax(0, work))) / (to.at_s - from.at_s);
}

static void follow_lateness(Autoscaler *autoscaler, Counters last, Counters now, uint32_t ready) {
    const Counters first = autoscaler->history.items[0];
    const double allowed = (now.ended - first.ended) * (autoscaler->profile.hopeless_share + NOTABLY_LATE);
    autoscaler->caution *= exp2((last.at_s - now.at_s) / CAUTION_HALF_LIFE_S);
    if (ready < autoscaler->replicas) {
        autoscaler->settled_s = now.at_s;
    } else if (now.at_s - autoscaler->settled_s >= autoscaler->spec->window_s &&
               now.late - first.late > allowed + SIGNIFICANT * sqrt(allowed + 1)) {
        autoscaler->caution = fmin(MOST_CAUTION, autoscaler->caution + CAUTION_STEP);
        autoscaler->settled_s = now.at_s;
    }
}

/* The highest recommendation of the delay, this one included. */
static uint32_t stabilise(Autoscaler *autoscaler, Recommendation latest) {
    while (autoscaler->peaks.count && autoscaler->peaks.items[autoscaler->peaks.count - 1].replicas <= latest.replicas)
        autoscaler->peaks.count--;
    LIST_PUSH(autoscaler->peaks, latest);
    Recommendation *peaks = autoscaler->peaks.items;
    while (autoscaler->peaks.count > 1 && latest.at_s - peaks[0].at_s >= autoscaler->spec->down_delay_s - ROUNDING)
        memmove(peaks, peaks + 1, --autoscaler->peaks.count * sizeof *peaks);
    return peaks[0].replicas;
}

void autoscaler_decide(Autoscaler *autoscaler, Counters now, uint32_t ready) {
    const AutoscaleSpec *spec = autoscaler->spec;
    const Counters last = autoscaler->history.items[autoscaler->history.count - 1];
    remember(autoscaler, now);
    follow_lateness(autoscaler, last, now, ready);
    const Counters first = autoscaler->history.items[0];
    const bool window_is_full = now.at_s - first.at_s >= spec->window_s - ROUNDING;
    autoscaler->demand_per_s =
        fmax(certain_per_s(last, now),
             window_is_full ? (now.work - first.work) / (now.at_s - first.at_s) : certain_per_s(first, now));
    const double ratio = autoscaler->demand_per_s / aimed_per_s(autoscaler, autoscaler->replicas);
    const bool strays = ratio > 1 + spec->tolerance || (window_is_full && ratio < 1 - spec->tolerance);
    const uint32_t called_for =
        strays ? autoscaler_size_for(autoscaler, autoscaler->demand_per_s) : autoscaler->replicas;
    autoscaler->replicas = stabilise(autoscaler, (Recommendation){.at_s = now.at_s, .replicas = called_for});
}
