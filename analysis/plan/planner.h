/* `rackcast plan`: for each phase, what to order, what runs out first, and what it delivers for the money.
 *
 * Each phase is built and simulated by the same models as a run. Capital is written off evenly, without interest. */
#pragma once

#include "analysis/evaluation/outcome.h"
#include "models/world/summary.h"

typedef struct Planner Planner;

/* Ends with a zeroed entry. */
extern const SummarySection planner_sections[];

/* Sizes and judges every phase. The world is a tolerant one, and must outlive it; its phases get the design climate if
 * the scenario gives no weather. NULL after rejecting the input. */
Planner *planner_create(Document *document, World *world);
void planner_destroy(Planner *planner);

/* The most runs that it may make of each phase; once they are simulated, the number that it made. */
size_t planner_runs(const Planner *planner);
/* The caller deletes it. Before the phases are simulated it has every key, and nulls for what they will give. */
cJSON *planner_summary(const Planner *planner, size_t run);
/* The list that the summary will have once they are, for the caller to delete. */
cJSON *planner_assumptions(const Planner *planner);
RunOutcome planner_simulate(Planner *planner, uint32_t workers, RunProgress progress, Error *error);
