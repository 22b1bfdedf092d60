/* What a sweep's results depend on, as one number, so that results of different inputs are never mixed.
 *
 * It covers the scenario with all that it extends and its overrides, the bytes of the files that it names, the options
 * of the world, the built-in catalog and the release. It does not depend on comments, or on where the files are. */
#pragma once

#include "analysis/study/study.h"

/* Returns `print` with a text added. */
uint64_t fingerprint_text(uint64_t print, const char *text);
/* Adds a value that an axis gives to `key`, and the bytes of the file if the value names one. */
uint64_t fingerprint_value(uint64_t print, const char *key, const char *value);
/* Sets `print` to the fingerprint of a request. Returns the scenario as it was written, overrides included, or NULL
 * after rejecting it. The document owns it. */
const cJSON *fingerprint_scenario(Document *document, const StudyRequest *request, uint64_t *print);
