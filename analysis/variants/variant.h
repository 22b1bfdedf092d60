/* One variant of a scenario: the scenario with a few more overrides, and the record of what came of it. */
#pragma once

#include "analysis/study/study.h"

typedef enum {
    VARIANT_DONE,    /* it ran, and no check applied */
    VARIANT_PASSED,  /* it ran, and passed its checks */
    VARIANT_FAILED,  /* it ran, and failed a check */
    VARIANT_INVALID, /* bad input */
    VARIANT_ERROR,   /* the run broke down, which another try may mend */
    VARIANT_STATUSES,
} VariantStatus;
extern const char *const variant_status_names[VARIANT_STATUSES];

/* `base`, with one more override after its own. The new list of overrides is in `arena`. */
StudyRequest variant_request(Arena *arena, StudyRequest base, Override override);

/* The assumed figures of a study that has not run yet, for the caller to delete. */
cJSON *variant_assumptions(const Study *study);

/* Loads and runs a variant, and returns its record for the caller to delete. The record has `status`, and either
 * `summary` and `warnings` or `error` and `remedy`. Nothing in it says where or when it ran. NULL if `progress` gave
 * up. */
cJSON *variant_run(StudyRequest request, RunProgress progress);
/* The status of a record, or of a sweep's row. VARIANT_STATUSES if it has none. */
VariantStatus variant_status(const cJSON *record);
