#include "sim/recorder.h"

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
        free(series->signals);
        free(series->means);
    }
    free(recorder->series.items);
    free(recorder);
}

SeriesId recorder_add(Recorder *recorder, const SeriesInfo *info, const Axis *axis) {
    Series series = {.info = info, .axis = axis, .columns = axis ? axis->count : 1};
    series.signals = NEW(Signal, series.columns);
    series.means = NEW(double, recorder->bins *series.columns);
    LIST_PUSH(recorder->series, series);
    return (SeriesId){(uint32_t)recorder->series.count - 1};
}

static TimeNs earlier(TimeNs a, TimeNs b) {
    return a < b ? a : b;
}

static void integrate(const Recorder *recorder, Series *series, size_t column, TimeNs until) {
    const Signal signal = series->signals[column];
    for (TimeNs from = signal.since, to; from < until; from = to) {
        const TimeNs bin = from / recorder->resolution, start = bin * recorder->resolution;
        const TimeNs end = earlier(start + recorder->resolution, recorder->duration);
        to = earlier(end, until);
        const double middle =
            signal.value + signal.slope_per_s * (clock_seconds(from - signal.since) + clock_seconds(to - from) / 2);
        series->means[(size_t)bin * series->columns + column] += middle * ((double)(to - from) / (double)(end - start));
    }
}

void recorder_set(Recorder *recorder, SeriesId id, size_t column, Signal signal) {
    Series *series = &recorder->series.items[id.index];
    const Signal *current = &series->signals[column];
    REQUIRE(column < series->columns && signal.since >= current->since && signal.since <= recorder->duration);
    if (signal.value == current->value && signal.slope_per_s == 0 && current->slope_per_s == 0)
        return;
    integrate(recorder, series, column, signal.since);
    series->signals[column] = signal;
}

void recorder_finish(Recorder *recorder) {
    LIST_EACH (series, recorder->series)
        for (size_t column = 0; column < series->columns; column++) {
            integrate(recorder, series, column, recorder->duration);
            series->signals[column].since = recorder->duration;
        }
}
