/* The series that a run records, and the sampling of the world into them. */
#pragma once

#include "models/world/world.h"
#include "sim/engine/recorder.h"

/* Ends with a zeroed entry. */
extern const SeriesInfo probe_series[];

/* The scenario's resolution, or a round one that keeps the series small. */
double probes_resolution_s(const World *world);
/* How many values the series will hold. */
double probes_value_count(const World *world);

Probes *probes_create(const World *world);
void probes_destroy(Probes *probes);
/* In the settling pass, after every model. */
void probes_sample(Probes *probes);
/* For the time between instants. `probes` may be NULL. */
FacilityWatch probes_watch(Probes *probes);
/* After the run: a GPU's speed over the run, with the time for which it was down counted as nominal. */
double probes_mean_speed(const Probes *probes, Part gpu);
/* After the run. The probes keep the recorder. */
const Recorder *probes_finish(Probes *probes);
