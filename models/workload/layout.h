/* Whether a parallel layout divides the model, the batch and the GPUs, and fits in memory; and if not, what would. */
#pragma once

#include "models/workload/training.h"

typedef struct {
    uint32_t gpus;
    uint32_t multiple_of; /* any other size that is suggested must be a multiple of this */
} LayoutSize;

/* `section` is the job's, for pointing at its keys. */
bool layout_check(Document *document, cJSON *section, const Training *training, LayoutSize size);
/* Whether a layout that has passed the check could also run on fewer whole replicas. */
bool layout_fits(const Training *training, uint32_t gpus);
/* NULL if the layout divides; otherwise the key to blame, and `error` says why. */
const char *layout_misfit(const Training *training, uint32_t gpus, Error *error);
