/* Trials of the facility, run with their series recorded. */
#pragma once

#include "models/world/probes.h"
#include "tests/support/trial.h"

/* Eight GB300 racks under a burn-in. */
#define BURN_IN \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'jobs': {'j': {'kind': 'synthetic', 'gpus': 'all'}}}"

typedef struct {
    Trial trial;
    const cJSON *summary;
    const Recorder *recorder;
} SiteRun;

SiteRun site_run(const char *scenario, bool exact, const char *overrides, ...) PRINTF_LIKE(3);
void site_run_destroy(SiteRun *run);
/* In the bin that holds the time. */
double site_series(const SiteRun *run, const char *key, size_t column, double time_s);
/* When the summary first found this, or NaN. */
double site_found_s(const SiteRun *run, const char *event);
