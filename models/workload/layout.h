/* Whether a parallel layout divides the model, the batch and the GPUs, and fits in memory; and if not, what would. */
#pragma once

#include "models/workload/training.h"

/* `section` is the job's, for pointing at its keys. */
bool layout_check(Document *document, cJSON *section, const Training *training, uint32_t gpus);
