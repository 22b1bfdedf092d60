/* Racks that are turned off because even the lowest cap would not keep a hall or the site within its limit.
 *
 * Method:  racks with no job at work go first, until the others could run at full power. Then go those of a job that
 *          shrinks, and then any, each only as far as the lowest cap needs. Within each kind the last go first. A rack
 *          whose job is saving its work waits for that. Racks come back when a limit moves, and not merely because
 *          their job has died: that would only turn them off again.
 * Ignores: the time that a rack takes to boot.
 * Checked: in tests/models/facility/grid_test.c. */
#pragma once

#include "models/facility/facility.h"

/* What a job gives up in a curtailment. This is a scale, from least to most. */
typedef enum { STANCE_RUNS, STANCE_SHRINKS, STANCE_PAUSED } Stance;

/* GPUs of a pool that are to stay on for a job which cannot be placed without them. A zeroed one is none. */
typedef struct {
    uint32_t job, pool, gpus;
} Claim;

/* A limit of the utility that is in force or about to be, and a way to meet it. */
typedef struct {
    double limit_w;
    const Stance *stances; /* for each of the facility's jobs */
    Claim claim;
    bool full_power; /* the racks that stay on must run at full power; otherwise the lowest cap will do */
} Proposal;

/* Marks the racks of the site that would go off under the proposal. Returns true if the proposal meets the limit and
 * takes no rack from a job that runs. */
bool shedding_foresee(const Facility *facility, Proposal proposal, bool *racks_off);
size_t shedding_jobs(const Facility *facility);
void shedding_set_stance(Facility *facility, uint32_t job, Stance stance, bool is_saving);
void shedding_set_claim(Facility *facility, Claim claim);
uint32_t shedding_racks_off(const Facility *facility, const Pool *pool);
/* Records, for the summary's findings, which jobs were paused. */
void shedding_note_paused(Facility *facility, const char *names, uint32_t count);

/* Turns racks off and on to follow the present limits. */
void shedding_settle(Facility *facility);
/* Whether `shedding_settle` would turn more racks off. */
bool shedding_is_due(const Facility *facility);
