/* gpus.csv: each GPU that was slow, is down or has link errors, with its true mean speed and its last telemetry. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/world/world.h"

extern const TableSchema gpu_table;

enum { GPU_COLUMN_NAME, GPU_COLUMN_RACK, GPU_COLUMN_SLOT, GPU_COLUMN_MEAN_SPEED, GPU_COLUMNS = 9 };

bool gpu_file_write(const char *path, const World *world, Error *error);
