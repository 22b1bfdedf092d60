/* The values of a summary that a study shows: which exist, which matter most, and how they read. */
#pragma once

#include "analysis/study/study.h"

typedef enum { GOAL_NONE, GOAL_MINIMISE, GOAL_MAXIMISE, GOALS } Goal;
extern const char *const goal_names[GOALS];

typedef struct {
    const char *path;
    Goal goal;
} Column;

typedef LIST(Column) Columns;

/* Adds a column, unless it is there; then it only takes the goal, if that is one. */
void columns_add(Columns *columns, Column column);
/* Adds the few values that say most about this study. The paths are in `arena`. */
void columns_add_headlines(Columns *columns, Arena *arena, const Study *study);

typedef enum { VALUE_UNKNOWN, VALUE_NUMBER, VALUE_WORD } ValueKind;
/* What the summary of `study` will have at `path`. It need not have run. */
ValueKind column_kind(const Study *study, const char *path);
/* For a path that is unknown: the nearest that is not. */
Label column_remedy(const Study *study, const char *path);

/* `distance`, or 0 if it is only what rounding leaves in sums as large as `size`. */
double column_beyond_rounding(double distance, double size);

/* "share", "time", "gpu_time", "power", "energy", "bytes", "byte_rate", "temperature", "number", or
 * "rack_limit", a count that is null where there is no limit. */
const char *column_unit(const char *path);
/* For people: "93.4%", "1.2 MW", "none". */
Label column_format(const char *path, double value);
/* To two digits, as befits the width of an interval. */
Label column_format_rough(const char *path, double value);
/* A difference, with its sign. That of a share is in percentage points. */
Label column_format_change(const char *path, double change);
