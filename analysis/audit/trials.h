/* Trials of repairs: short runs of the scenario's jobs on the fabric as built, with some of its flaws mended.
 *
 * A trial has no other fault, no maintenance and no bring-up, and lasts until ten minutes after the last job has
 * arrived. */
#pragma once

#include "analysis/audit/repairs.h"
#include "analysis/evaluation/outcome.h"

typedef struct {
    const World *world; /* that was surveyed */
    RunProgress progress;
    Arena arena;
    const Survey **surveys;
    bool **mended;
    uint32_t made, allowed; /* the number allowed is known after the first */
    RunOutcome outcome;     /* RUN_DONE until one goes wrong; the rest then give 0 */
    Error error;
} RepairTrials;

RepairTrials repair_trials_create(const World *world, RunProgress progress);
void repair_trials_destroy(RepairTrials *trials);
/* For the trials from now on. */
void repair_trials_mend(const RepairTrials *trials, const CableRepair *repair, bool is_mended);
/* The tokens a second of all the jobs together. */
double repair_trials_run(RepairTrials *trials);

static inline uint32_t repair_trials_left(const RepairTrials *trials) {
    return trials->outcome == RUN_DONE && trials->made < trials->allowed ? trials->allowed - trials->made : 0;
}
