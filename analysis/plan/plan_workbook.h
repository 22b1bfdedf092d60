/* plan.xlsx: a plan for the people who pay for it. After a cover sheet, each sheet is a table with one record to a row.
 */
#pragma once

#include "sim/input/json.h"

bool plan_workbook_write(const char *path, const cJSON *summary, Error *error);
