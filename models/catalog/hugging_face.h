/* Reads a Hugging Face config.json as a model's architecture.
 *
 * Layers are made from the file's fields. Its model_type only chooses the family, which says what a missing field
 * means. An unknown family is refused, because its fields may mean something else.
 *
 * Ignores: vision and audio towers; and the mixing of several residual streams, as in DeepSeek-V4 and Kimi K3.
 * Checked: against published parameter counts, in tests/models/catalog/hugging_face_test.c. */
#pragma once

#include "sim/input/document.h"

/* Whether a model's name is the path of a config.json, or of its folder. */
bool hugging_face_is_path(const char *name);
/* If the text `node` is such a path, replaces it by an object that describes the model. */
bool hugging_face_import(Document *document, cJSON *node);
