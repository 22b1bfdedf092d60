/* Reading all the jobs of a scenario, so that they fit beside each other. */
#pragma once

#include "models/operations/operations.h"

/* `jobs` may be NULL. False after rejecting the input. The caller frees the list either way. */
bool job_reading_read(const OperationsSetup *setup, Document *document, cJSON *jobs, JobSpecs *specs);
