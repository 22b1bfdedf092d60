/* Readies the phases of a plan for simulation in order, each with its jobs where the phase before left them.
 *
 * Checked: against runs of the whole expansion, in tests/analysis/plan/timeline_test.c. */
#pragma once

#include "analysis/plan/phase_run.h"

typedef struct {
    const PlanInput *input;
    const SiteClimate *climate;
    size_t most_runs;
    RunProgress progress; /* only asked whether to give up */
    Error *error;
} Handover;

/* `fittings` and `runs` have one for each phase. Where a phase has to be simulated to learn how far its jobs get, that
 * simulation may count as its first run. */
RunOutcome handover_prepare_phases(const Handover *handover, Fitting *fittings, PhaseRun *runs);
