/* What held a bring-up up, and what still does. */
#pragma once

#include "models/bringup/bringup_state.h"

/* How the time was spent on the chain of tasks that ends with the last admission, or with the first task that is
 * stuck. */
typedef struct {
    double spent_s[SPENT_KINDS];
    double stage_s[MOST_PLAN_STAGES + 1];
    double *resource_s; /* for the caller to free */
} CriticalPath;

/* Finds the critical path, and appends its steps in order to `steps`. */
CriticalPath critical_path_find(const Bringup *bringup, cJSON *steps);
/* Appends to `list` one sentence for each stage at which unfinished racks stand, and each reason why. */
void critical_path_list_stuck(const Bringup *bringup, cJSON *list);
/* What an unfinished task is doing or waiting for. */
Label critical_path_state(const Bringup *bringup, const StageTask *task);
