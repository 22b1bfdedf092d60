/* swing.csv: the site's power within a step, and its spectrum. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/world/world.h"

extern const TableSchema swing_table;

enum {
    SWING_COLUMN_TIME,
    SWING_COLUMN_FREQUENCY,
    SWING_COLUMN_RAW,
    SWING_COLUMN_SMOOTHED,
    SWING_COLUMN_FORMAT,
    SWING_COLUMNS
};

bool swing_file_write(const char *path, const World *world, Error *error);
