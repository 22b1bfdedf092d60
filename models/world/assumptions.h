/* The figures without a measurement behind them that a result rests on. */
#pragma once

#include "models/world/world.h"

void assumptions_add(const World *world, cJSON *summary);
/* To its list: one figure, and the assumed defaults of a section that are in use. */
void assumptions_add_one(cJSON *list, const char *path, const char *key, const char *value, const char *source);
void assumptions_add_defaults(cJSON *list, const char *path, const cJSON *section, const Param *table);
