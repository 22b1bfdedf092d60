/* The pass that runs before cJSON: it blanks comments and trailing commas, and records where each value stands.
 *
 * It also refuses what cJSON would let through or misplace (`010`, `1e999`, control characters, text after the end),
 * so every syntax error has an exact position and a remedy. */
#pragma once

#include "sim/base/text.h"

enum { JSON_DEEPEST_NESTING = 64, JSON_MOST_VALUES = 8000000 };

typedef struct {
    size_t key, value; /* offsets; they are equal for a value that has no key */
} JsonSpot;

typedef struct {
    LIST(JsonSpot) spots; /* one for each value, parents before children; the caller frees them */
    bool foreign;         /* set by the caller: let any escape pass, and blank Infinity and NaN to 0 */
    size_t error_offset;
    Error error;
} JsonScan;

/* Edits `text` in place and keeps its length. */
bool json_scan(char *text, JsonScan *scan);
