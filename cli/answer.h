/* A summary on one screen: what the cluster delivers, where the time goes, and the bottleneck. */
#pragma once

#include "sim/json.h"

/* `out` is the result folder, or NULL. */
void answer_print(const cJSON *summary, const char *out);
/* On standard error. */
void answer_print_failed_checks(const cJSON *summary);
