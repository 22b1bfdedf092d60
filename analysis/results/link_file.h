/* links.csv: bytes and utilisation of the links that carried anything, by pool and kind, the busiest first. */
#pragma once

#include "analysis/results/table_schema.h"
#include "models/world/world.h"

extern const TableSchema link_table;

enum {
    LINK_COLUMN_POOL,
    LINK_COLUMN_KIND,
    LINK_COLUMN_NAME,
    LINK_COLUMN_DIRECTION,
    LINK_COLUMN_BYTES,
    LINK_COLUMN_UTILISATION,
    LINK_COLUMN_FORMAT,
    LINK_COLUMN_LEAF, /* older folders lack it */
    LINK_COLUMNS
};

bool link_file_write(const char *path, const World *world, Error *error);
