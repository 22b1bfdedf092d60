/* One phase of a plan, simulated on its own: fully built and in service, with its jobs and its random faults.
 *
 * Bring-up, maintenance, and scripted and logged faults are left out. */
#pragma once

#include "analysis/plan/climate.h"
#include "analysis/plan/fitting.h"
#include "analysis/study.h"

/* A zeroed one has no racks, or has not been prepared. */
typedef struct {
    double window_s;
    Label not_simulated; /* why not, or "" */
    char *scenario;      /* of the phase alone, resolved; NULL if there is nothing to simulate */
    WorldOptions options;
    Samples samples;
    cJSON *left_out; /* for each job that cannot run in the phase, why */
    cJSON *assumptions;
} PhaseRun;

/* Builds the phase once, to find which jobs can run, and adds their checkpoint writes to its limits. False after
 * rejecting the input. */
bool phase_run_prepare(const Study *study, const SiteClimate *climate, size_t phase, size_t most_runs, Fitting *fitting,
                       PhaseRun *run);
/* Makes the runs from `first` up to, but not including, `end`. Those before `first` must have been made. */
bool phase_run_simulate(const Study *study, const PhaseRun *run, size_t first, size_t end, StudyProgress progress,
                        Error *error);
/* What the simulation of a phase would rest on, for the caller to delete. NULL if it cannot be built. */
cJSON *phase_run_assumptions(const Study *study, const SiteClimate *climate, size_t phase, const Fitting *fitting);
void phase_run_destroy(PhaseRun *run);
