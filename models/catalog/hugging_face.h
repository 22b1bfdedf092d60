/* Reads a Hugging Face config.json as a model's architecture.
 *
 * Only model types whose layers are known to be what rackcast prices are taken. Any other is refused by name. */
#pragma once

#include "sim/input/document.h"

/* If the text `node` is a path, of a config.json or of its folder, turns it into the object that describes that model.
 */
bool hugging_face_import(Document *document, cJSON *node);
