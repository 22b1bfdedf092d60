/* bringup.csv: each rack's acceptance record, a row for each stage. Without a bring-up it has only its header. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/bringup/bringup_result.h"
#include "models/world/world.h"

extern const TableSchema record_table;

enum {
    RECORD_RACK,
    RECORD_STAGE,
    RECORD_TEST,
    RECORD_RESULT,
    RECORD_STARTED,
    RECORD_FINISHED,
    RECORD_STARTED_S,
    RECORD_FINISHED_S,
    RECORD_REWORK_S,
    RECORD_ATTEMPTS,
    RECORD_READING,
    RECORD_THRESHOLD,
    RECORD_NOTE,
    RECORD_FORMAT,
    RECORD_COLUMNS
};

bool record_file_write(const char *path, const World *world, Error *error);
