/* A change that makes a late service hold its target.
 *
 * Method:  each cause has a few keys that may help, those that cost no GPUs first. Values of each are rehearsed
 *          until one holds the target with a margin, on no more GPUs than before. Failing that, the cheapest that
 *          was found in a fixed amount of work is taken.
 * Checked: by running what it names, in tests/models/jobs/serving/serving_verdict_test.c. */
#pragma once

#include "models/jobs/serving/serving_cause.h"

/* A sentence that gives the change as arguments of --set, or says that none was found. Empty if the cause is one that
 * a rehearsal cannot show. If the job also had faults, it promises only what healthy replicas would do. `section` is
 * the job's finished part of the summary. */
Label serving_remedy_find(const Job *job, const cJSON *section, LateCause cause, Rehearsal *rehearsal);
