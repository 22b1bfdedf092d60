/* The file that `calibrate` or `fit` writes with --out. Each function prints its error itself. */
#pragma once

#include "sim/input/json.h"

/* True if there is no such file, or if `is_earlier` recognises it as one that the same command wrote. `what` names such
 * a file in the error, as in "calibration". */
bool fit_file_may_replace(const char *path, const char *what, bool (*is_earlier)(const cJSON *old));
/* Writes the whole file, or leaves the old one as it was. */
bool fit_file_save(const cJSON *override, const char *path);
