/* One phase of a plan, simulated on its own: fully built and in service, with its jobs and its random faults.
 *
 * Bring-up, maintenance, and scripted and logged faults are left out. */
#pragma once

#include "analysis/evaluation/replicates.h"
#include "analysis/plan/climate.h"
#include "analysis/plan/fitting.h"
#include "analysis/plan/plan_input.h"
#include "analysis/plan/stretch.h"

/* The simulation of one phase. It stays zeroed until it is prepared, and for a phase without racks. */
typedef struct {
    double window_s;
    WorldOptions options;
    Label not_simulated; /* why it cannot be simulated, or "" */
    cJSON *scenario;     /* of the phase alone, resolved; NULL if there is nothing to simulate */
    World *built;        /* for its first run, until that is made; NULL if that run is to build its own */
    uint32_t simulated_gpus;
    Samples samples;
    cJSON *left_out; /* for each job that cannot run in the phase, why */
    cJSON *assumptions;
} PhaseRun;

/* Which phase, and what it starts from. */
typedef struct {
    size_t phase;
    const SiteClimate *climate;
    Stretch stretch;
    const Backlog *backlog; /* at the beginning of the stretch */
} PhaseSetup;

/* The scenario's jobs before anything has run, sized on a site with the racks of every phase. */
Backlog phase_run_first_backlog(const PlanInput *input);
/* The world of the phase's first run, for the caller to destroy. NULL after rejecting the input. */
World *phase_run_build(const PlanInput *input, PhaseSetup setup);
/* The world of the whole expansion, in which each phase's racks work from its date, and with the same things left out
 * as in a phase. The caller destroys it. NULL after rejecting the input. */
World *phase_run_build_timeline(const PlanInput *input, double duration_s);
/* The same for the scenario's own bring-up, without the jobs unless a stage tests a service. */
World *phase_run_build_bringup(const PlanInput *input, double duration_s);
/* Builds the phase once, to find which jobs can run, and adds their checkpoint writes to its limits. False after
 * rejecting the input. */
bool phase_run_prepare(const PlanInput *input, PhaseSetup setup, size_t most_runs, Fitting *fitting, PhaseRun *run);
/* Makes more runs, until the phase has `runs` of them. */
bool phase_run_simulate(const PlanInput *input, PhaseRun *run, size_t runs, RunProgress progress, Error *error);
/* The assumed figures that the simulation of a phase would rest on, for the caller to delete. NULL if it cannot be
 * built. */
cJSON *phase_run_assumptions(const PlanInput *input, size_t phase, const SiteClimate *climate, const Fitting *fitting);
void phase_run_destroy(PhaseRun *run);
