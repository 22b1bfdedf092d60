/* The file that `calibrate` or `fit` writes with --out. Each function prints its error itself. */
#pragma once

#include "sim/input/json.h"

/* True if there is no such file, or if `is_earlier` knows it for an earlier `what`, such as "calibration". */
bool fit_file_may_replace(const char *path, const char *what, bool (*is_earlier)(const cJSON *old));
/* Whole, or not at all. */
bool fit_file_save(const cJSON *override, const char *path);
