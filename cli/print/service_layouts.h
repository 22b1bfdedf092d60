/* What `rackcast layouts` found for a service. */
#pragma once

#include "sim/input/json.h"

/* `summary` is that of service_search.h. */
void service_layouts_print(const cJSON *summary);
