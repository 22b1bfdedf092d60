/* The model that a job names or describes. */
#pragma once

#include "models/catalog/llm.h"

#define MODEL_FORMS "a model in the catalog, the path of a Hugging Face config.json, or an object that describes one"

bool model_resolve(Document *document, Catalog *catalog, cJSON *node, Llm *llm, const char **name);
/* Reads an object that describes a model. Its sizes can then be asked for, but it cannot be priced. */
bool model_read(Document *document, cJSON *object, Llm *llm);
/* Warns at `node` if `tokens` are more than the model was made for. `what` is as in "a sequence". */
void model_check_length(Document *document, const cJSON *node, const Llm *llm, const char *what, double tokens);
