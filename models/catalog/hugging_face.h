/* Reads a Hugging Face config.json as a model's architecture.
 *
 * Only model types whose layers are known to be what rackcast prices are taken. Any other is refused by name. */
#pragma once

#include "sim/input/document.h"

/* If the text `node` is the path of a config.json or of its folder, replaces it by an object that describes the
 * model. */
bool hugging_face_import(Document *document, cJSON *node);
