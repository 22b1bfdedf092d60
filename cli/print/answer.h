/* A summary on one screen: what the cluster delivers, where the time goes, and the bottleneck. */
#pragma once

#include "sim/input/json.h"

/* `out` is the result folder, or NULL. */
void answer_print(const cJSON *summary, const char *out);
/* Prints the end of an answer: the checks, the assumed figures, and where the report is. */
void answer_print_basis(const cJSON *summary, const char *out);
