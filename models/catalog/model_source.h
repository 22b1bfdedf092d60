/* The model that a job names or describes. */
#pragma once

#include "models/catalog/llm.h"

#define MODEL_FORMS "a model in the catalog, the path of a Hugging Face config.json, or an object that describes one"

bool model_resolve(Document *document, Catalog *catalog, cJSON *node, Llm *llm, const char **name);
