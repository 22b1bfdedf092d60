/* What was read from a model's config.json, for `rackcast catalog FILE`. */
#pragma once

#include "models/catalog/llm.h"

/* `keys` is the object from which `llm` was read. The caller deletes the result. */
cJSON *model_sheet_create(const char *path, const cJSON *keys, const Llm *llm);
void model_sheet_print(const cJSON *sheet);
