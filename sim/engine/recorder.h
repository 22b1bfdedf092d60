/* Time series of a run: the mean, the lowest and the highest value in each of equal bins.
 *
 * A model reports a signal only when it changes, so the cost does not depend on the resolution. The integral and the
 * extremes of a series are exact at any resolution. Recording never changes a result.
 *
 * NaN stands for "no value". A bin's statistics cover the time in which there was one, and are NaN if there never was.
 *
 * Checked: against bins worked out by hand, in tests/sim/engine/recorder_test.c. */
#pragma once

#include "sim/base/memory.h"
#include "sim/engine/clock.h"

typedef struct {
    const char *key;
    const char *units; /* as UDUNITS spells them */
    const char *help;
} SeriesInfo;

/* The second dimension of a series: one column for each job, or each rack. */
typedef struct {
    const char *key;
    size_t count;
    const char *const *labels; /* NULL numbers the columns from 0 */
} Axis;

/* A value that changes in a straight line from `since` on. */
typedef struct {
    TimeNs since;
    double value, slope_per_s;
} Signal;

typedef struct {
    Signal signal;   /* the latest; all the time before it is in the bins already */
    TimeNs known_ns; /* how long the column has had a value, in the bin that is still open */
} SeriesColumn;

typedef struct {
    const SeriesInfo *info;
    const Axis *axis; /* NULL for a single column */
    size_t columns;
    SeriesColumn *states;
    double *means, *lows, *highs; /* [bin][column] */
} Series;

typedef struct {
    TimeNs duration, resolution; /* the last bin may be shorter */
    size_t bins;
    LIST(Series) series;
} Recorder;

typedef struct {
    uint32_t index;
} SeriesId;

typedef struct {
    double mean, low, high;
} BinValues;

Recorder *recorder_create(TimeNs duration, TimeNs resolution);
void recorder_destroy(Recorder *recorder);
/* Every column starts at 0. `info` and `axis` must outlive the recorder. */
SeriesId recorder_add(Recorder *recorder, const SeriesInfo *info, const Axis *axis);

/* A signal that is replaced in the instant in which it began leaves no trace. */
void recorder_set(Recorder *recorder, SeriesId id, size_t column, Signal signal);
/* The column has gone in a straight line from where its last signal began to this value, and stays there. */
void recorder_ramp_to(Recorder *recorder, SeriesId id, size_t column, TimeNs time, double value);
/* A value that the column passes through. It counts towards the extremes, of both bins if it falls on their border. */
void recorder_touch(Recorder *recorder, SeriesId id, size_t column, TimeNs time, double value);
/* For a column whose model sums up each bin itself, in order. */
void recorder_put_bin(Recorder *recorder, SeriesId id, size_t column, size_t bin, BinValues values);
/* Carries every signal to the end of the run. */
void recorder_finish(Recorder *recorder);

TimeNs recorder_bin_end(const Recorder *recorder, size_t bin);
