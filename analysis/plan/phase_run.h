/* One phase of a plan, simulated on its own: fully built and in service, with its jobs and its random faults.
 *
 * What belongs to the timeline is left out: bring-up, maintenance, scripted and logged faults, and when jobs arrive and
 * end. */
#pragma once

#include "analysis/plan/fitting.h"
#include "analysis/study.h"

/* A zeroed one has not been simulated. */
typedef struct {
    double window_s;
    Label not_simulated; /* why not, or "" */
    Samples samples;
    cJSON *left_out; /* for each job that cannot run in the phase, why */
    cJSON *assumptions;
} PhaseRun;

/* It adds the jobs' checkpoint writes to the phase's limits. */
StudyOutcome phase_run_simulate(const Study *study, size_t phase, Fitting *fitting, StudyProgress progress,
                                PhaseRun *run, Error *error);
/* What the simulation of a phase would rest on, for the caller to delete. NULL if it cannot be built. */
cJSON *phase_run_assumptions(const Study *study, size_t phase);
void phase_run_destroy(PhaseRun *run);
