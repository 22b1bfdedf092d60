#include "sim/engine/recorder.h"

Recorder *recorder_create(TimeNs duration, TimeNs resolution) {
    Recorder *recorder = NEW(Recorder, 1);
    *recorder =
        (Recorder){.duration = duration, .resolution = resolution, .bins = (size_t)((duration - 1) / resolution + 1)};
    return recorder;
}

void recorder_destroy(Recorder *recorder) {
    if (!recorder)
        return;
    LIST_EACH (series, recorder->series) {
        free(series->states);
        free(series->means);
        free(series->lows);
        free(series->highs);
    }
    free(recorder->series.items);
    free(recorder);
}

SeriesId recorder_add(Recorder *recorder, const SeriesInfo *info, const Axis *axis) {
    const size_t columns = axis ? axis->count : 1;
    const size_t cells = recorder->bins * columns;
    const Series series = {.info = info,
                           .axis = axis,
                           .columns = columns,
                           .states = NEW(SeriesColumn, columns),
                           .means = NEW(double, cells),
                           .lows = NEW(double, cells),
                           .highs = NEW(double, cells)};
    for (size_t cell = 0; cell < cells; cell++)
        series.lows[cell] = series.highs[cell] = NAN;
    LIST_PUSH(recorder->series, series);
    return (SeriesId){.index = (uint32_t)recorder->series.count - 1};
}

static TimeNs earlier(TimeNs a, TimeNs b) {
    return a < b ? a : b;
}

TimeNs recorder_bin_end(const Recorder *recorder, size_t bin) {
    return earlier((TimeNs)(bin + 1) * recorder->resolution, recorder->duration);
}

static void widen(const Series *series, size_t cell, double value) {
    series->lows[cell] = fmin(series->lows[cell], value);
    series->highs[cell] = fmax(series->highs[cell], value);
}

/* Rounding must not put a mean outside its extremes. */
static void set_mean(const Series *series, size_t cell, double mean) {
    series->means[cell] = fmax(series->lows[cell], fmin(mean, series->highs[cell]));
}

/* Adds the straight line from the start of the column's signal to `last` at `until`. An open bin holds its integral,
 * in value-nanoseconds, in place of its mean. */
static void add_line(const Recorder *recorder, const Series *series, size_t column, TimeNs until, double last) {
    SeriesColumn *state = &series->states[column];
    const TimeNs since = state->signal.since;
    const double first = state->signal.value;
    double at_from = first;
    for (TimeNs from = since, to; from < until; from = to) {
        const size_t bin = (size_t)(from / recorder->resolution);
        const size_t cell = bin * series->columns + column;
        const TimeNs end = recorder_bin_end(recorder, bin);
        to = earlier(end, until);
        const double at_to =
            to == until ? last : first + (last - first) * ((double)(to - since) / (double)(until - since));
        if (!isnan(at_from + at_to)) {
            series->means[cell] += (at_from + at_to) / 2 * (double)(to - from);
            state->known_ns += to - from;
            widen(series, cell, at_from);
            widen(series, cell, at_to);
        }
        if (to == end) {
            set_mean(series, cell, state->known_ns ? series->means[cell] / (double)state->known_ns : NAN);
            state->known_ns = 0;
        }
        at_from = at_to;
    }
}

static void follow_signal(const Recorder *recorder, const Series *series, size_t column, TimeNs until) {
    const Signal signal = series->states[column].signal;
    add_line(recorder, series, column, until, signal.value + signal.slope_per_s * clock_seconds(until - signal.since));
}

static const Series *checked_series(const Recorder *recorder, SeriesId id, size_t column, TimeNs time) {
    const Series *series = &recorder->series.items[id.index];
    REQUIRE(column < series->columns && time >= series->states[column].signal.since && time <= recorder->duration);
    return series;
}

void recorder_set(Recorder *recorder, SeriesId id, size_t column, Signal signal) {
    const Series *series = checked_series(recorder, id, column, signal.since);
    Signal *current = &series->states[column].signal;
    if ((signal.value == current->value && signal.slope_per_s == 0 && current->slope_per_s == 0) ||
        (isnan(signal.value) && isnan(current->value)))
        return;
    follow_signal(recorder, series, column, signal.since);
    *current = signal;
}

void recorder_ramp_to(Recorder *recorder, SeriesId id, size_t column, TimeNs time, double value) {
    const Series *series = checked_series(recorder, id, column, time);
    add_line(recorder, series, column, time, value);
    series->states[column].signal = (Signal){.since = time, .value = value};
}

void recorder_touch(Recorder *recorder, SeriesId id, size_t column, TimeNs time, double value) {
    const Series *series = checked_series(recorder, id, column, time);
    const size_t bin = (size_t)(time / recorder->resolution);
    if (bin < recorder->bins)
        widen(series, bin * series->columns + column, value);
    if (bin && time % recorder->resolution == 0)
        widen(series, (bin - 1) * series->columns + column, value);
}

void recorder_put_bin(Recorder *recorder, SeriesId id, size_t column, size_t bin, BinValues values) {
    const Series *series = checked_series(recorder, id, column, (TimeNs)bin * recorder->resolution);
    const size_t cell = bin * series->columns + column;
    series->lows[cell] = values.low;
    series->highs[cell] = values.high;
    set_mean(series, cell, values.mean);
    series->states[column].signal = (Signal){.since = recorder_bin_end(recorder, bin), .value = values.mean};
}

void recorder_finish(Recorder *recorder) {
    LIST_EACH (series, recorder->series)
        for (size_t column = 0; column < series->columns; column++) {
            follow_signal(recorder, series, column, recorder->duration);
            series->states[column].signal.since = recorder->duration;
        }
}
