/* What cJSON lacks: dotted paths, and printing that keeps every bit of a number. */
#pragma once

#include "sim/base/text.h"

#include <cJSON.h>

/* Case-sensitive. NULL if `object` is NULL or lacks the key. */
cJSON *json_get(const cJSON *object, const char *key);
/* The member of an object or list that starts `path`; `*rest` is the path after it. Keys may hold dots, so the
 * longest that fits wins. List items are named `0` or `[0]`. */
cJSON *json_step(const cJSON *parent, const char *path, const char **rest);
/* The node at a whole path, such as "jobs.pretrain.tp"; NULL if there is none. */
cJSON *json_find(const cJSON *root, const char *path);
/* NaN if there is no number at `path`. */
double json_number(const cJSON *root, const char *path);
/* "" if there is no text at `path`. */
const char *json_text(const cJSON *root, const char *path);
/* The object under `key`, added if it is missing. */
cJSON *json_section(cJSON *parent, const char *key);
/* Appends an empty object to a list. */
cJSON *json_append_object(cJSON *list);
/* Makes a node an empty object or list, where it stands. */
void json_reset(cJSON *node, int type);
/* What a node is, in words for a message: "a list", "text". */
const char *json_kind(const cJSON *node);

/* The shortest digits that read back as the same double. */
Label json_digits(double value);
/* Ends with a newline. The caller frees it. */
char *json_print(const cJSON *root, bool indented);
/* Text as it is, and any other value as compact JSON. */
Label json_display(const cJSON *node);
