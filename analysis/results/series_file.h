/* series.h5: the recorder's series as HDF5, with dimension scales so that netCDF readers see named axes.
 *
 * No times of day are stored, so equal runs give equal bytes. */
#pragma once

#include "models/world/scenario.h"
#include "sim/engine/recorder.h"

bool series_file_write(const char *path, const Recorder *recorder, const Scenario *scenario, Error *error);

typedef struct {
    size_t rows, columns;
    double *values; /* for the caller to free */
} SeriesTable;

typedef enum { STATISTIC_MEAN, STATISTIC_LOW, STATISTIC_HIGH, STATISTICS } Statistic;

/* A series that the file lacks is no error, and reads as a table without columns. This happens if its axis is empty,
 * and for the extremes in a folder that an earlier release wrote. */
bool series_file_read(const char *path, const char *key, Statistic statistic, SeriesTable *table, Error *error);
