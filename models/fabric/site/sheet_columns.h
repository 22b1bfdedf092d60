/* Finds the header of a cable sheet, and which column says what. */
#pragma once

#include "models/fabric/site/site_file.h"
#include "sim/input/sheet.h"

typedef enum {
    SHEET_PLAIN,
    SHEET_OURS,           /* from `rackcast cables`: the first end's device and port are one name */
    SHEET_VALIDATION_TOOL /* NVIDIA's Cable Validation Tool: a host's ports may be numbered from 1 */
} SheetDialect;

/* SIZE_MAX for a column that the sheet lacks. */
typedef struct {
    size_t ends[2][END_COLUMNS], cable[CABLE_COLUMNS];
    size_t pool, kind, near_core; /* in our own sheets */
    SheetDialect dialect;
    size_t header_line;  /* from 0 */
    const char *missing; /* a heading that the user named and the sheet lacks; or NULL */
} SheetColumns;

/* False if none of the first lines names the devices at both ends. */
bool sheet_columns_find(const Lines *lines, const SiteFileOptions *options, SheetColumns *columns);
