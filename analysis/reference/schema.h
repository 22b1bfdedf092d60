/* The JSON Schema of a scenario, for editors. It checks keys, types and counts; `rackcast check` checks the rest. */
#pragma once

#include "sim/input/json.h"

/* For the caller to delete. */
cJSON *schema_create(void);
