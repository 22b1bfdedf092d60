/* Time series of a run, as means over equal bins.
 *
 * A model reports a signal only when it changes, so the cost does not depend on the resolution, and the integral of a
 * series is exact at any resolution. Recording never changes a result.
 *
 * Checked: against integrals worked out by hand, in tests/sim/recorder_test.c. */
#pragma once

#include "sim/clock.h"
#include "sim/memory.h"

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

typedef struct {
    TimeNs since;
    double value, slope_per_s;
} Signal;

typedef struct {
    const SeriesInfo *info;
    const Axis *axis; /* NULL for a single column */
    size_t columns;
    Signal *signals;
    double *means; /* [bin][column] */
} Series;

typedef struct {
    TimeNs duration, resolution; /* the last bin may be shorter */
    size_t bins;
    LIST(Series) series;
} Recorder;

typedef struct {
    uint32_t index;
} SeriesId;

Recorder *recorder_create(TimeNs duration, TimeNs resolution);
void recorder_destroy(Recorder *recorder);
/* Every column starts at 0. `info` and `axis` must outlive the recorder. */
SeriesId recorder_add(Recorder *recorder, const SeriesInfo *info, const Axis *axis);
void recorder_set(Recorder *recorder, SeriesId id, size_t column, Signal signal);
/* Carries every signal to the end of the run. */
void recorder_finish(Recorder *recorder);
