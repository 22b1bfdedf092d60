/* A synthetic load as the scenario describes it: a level that may step at given times, with spikes on top. */
#pragma once

#include "models/facility/swing.h"
#include "sim/engine/clock.h"

typedef struct {
    double at_s, load;
} LoadStep;

typedef struct {
    double load;
    cJSON *step_list, *spike_section;
    const LoadStep *steps; /* in order; the document owns them */
    size_t step_count;
    double spike_every_s, spike_s, spike_load; /* the first is 0 without spikes */
    double spike_skip_s;
} Synthetic;

extern const Param synthetic_params[], load_step_params[], spike_params[];

/* Completes `synthetic`, whose keys have been read. */
bool synthetic_resolve(Document *document, double duration_s, Synthetic *synthetic);
/* The load from `now` on, and when it next changes. Times count from the start of the run. */
double synthetic_load(const Synthetic *synthetic, TimeNs now, TimeNs *next);
/* One period of its spikes, over its lowest level. */
Profile synthetic_profile(const Synthetic *synthetic);
