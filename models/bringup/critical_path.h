/* What held a bring-up up, and what still does. */
#pragma once

#include "models/bringup/bringup_state.h"

/* The seconds on the chain of tasks that ends with the last admission; or with the first task that is stuck. */
typedef struct {
    double spent_s[SPENT_KINDS];
    double stage_s[MOST_PLAN_STAGES + 1];
    double *resource_s; /* for the caller to free */
} CriticalPath;

/* Also adds its steps, in order, to a list. */
CriticalPath critical_path_find(const Bringup *bringup, cJSON *steps);
/* Adds a sentence to a list for each stage and reason that unfinished racks are at. */
void critical_path_list_stuck(const Bringup *bringup, cJSON *list);
/* What an unfinished task is doing or waiting for. */
Label critical_path_state(const Bringup *bringup, const StageTask *task);
