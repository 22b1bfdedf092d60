/* What a survey found missing or slow, as faults at 0 s.
 *
 * They are the faults that a scenario could script, and last for the whole run unless `fabric.mend_after` ends them. In
 * a bring-up, a host's cable is a defect for the tests to find, and what else is missing is repaired like any part that
 * is down.
 *
 * Checked: against faults that are scripted, in tests/models/site/as_built_test.c. */
#pragma once

#include "models/faults/defects.h"
#include "models/site/as_built.h"

typedef struct {
    const Cluster *cluster;
    const AsBuilt *as_built; /* for each pool */
    Faults *faults;
    Defects *defects; /* NULL without a bring-up */
} SurveyedFaults;

/* Call it before a bring-up is created. `surveyed` must outlive the run. */
void surveyed_faults_schedule(SurveyedFaults *surveyed, Queue *queue);
