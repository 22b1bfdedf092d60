/* The JSON that the report's page draws from: a result folder, thinned to what a page can show. */
#pragma once

#include "sim/input/json.h"

/* For the caller to delete. NULL if the folder cannot be read. web/shared/types.d.ts describes it. */
cJSON *report_data_read(const char *folder, Error *error);
