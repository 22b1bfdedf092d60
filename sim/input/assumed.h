/* Entries for a summary's list of assumptions: the figures in use that have no measurement behind them. */
#pragma once

#include "sim/input/param.h"

/* Adds the figure `key` of the section at `path`. */
void assumed_add(cJSON *list, const char *path, const char *key, const char *value, const char *source);
/* Adds each key of `section` that has its default value, if `table` marks that default as assumed. */
void assumed_add_defaults(cJSON *list, const char *path, const cJSON *section, const Param *table);
/* As `assumed_add_defaults`, but keys that the table marks as conditional count only if `conditional` is true. */
void assumed_add_defaults_in_use(cJSON *list, const char *path, const cJSON *section, const Param *table,
                                 bool conditional);
