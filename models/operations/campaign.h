/* The inside of `Maintenance`, shared by the files that implement maintenance.h. */
#pragma once

#include "models/operations/maintenance.h"
#include "sim/engine/calendar.h"

typedef enum { OUTCOME_UNFINISHED, OUTCOME_DONE, OUTCOME_STOPPED, OUTCOME_ROLLED_BACK } Outcome;

typedef struct {
    double parts, waves, broken_trays, finished_s;
    Label outcome;
} CampaignResult;

/* A tray that the release will take down, for as long as it has that release. */
typedef struct {
    Part tray;
    FaultId release;
} Doomed;

typedef struct {
    const char *name;
    double at_s, every_s, soak_s, breaks, shows_after_s, stop_above;
    Distribution time;
    uint32_t canary, wave;
    bool rolls_back;
    cJSON *target, *window_section, *disturbs_section;
    Disturbances disturbs;
    const Maintenance *maintenance;
    size_t retested; /* the parts of the present wave that are not back from their retests */
    Calendar window;
    PartList parts;
    const JobContext *context;
    Drains *drains;
    RandomStream stream;
    size_t first, end, awaited; /* the parts of the present wave, and how many are not yet drained */
    bool at_work, reverting;
    bool halted, undoes; /* by order */
    Script *script;      /* with `event`, from 1, if what it breaks is accounted for there */
    uint32_t event;
    LIST(FaultId) drained, broken;
    LIST(Doomed) doomed;
    PartList watched; /* trays */
    size_t fallen;    /* those of the wave that were seen down, and are no longer watched */
    TimeNs soak_end;
    Outcome outcome;
    CampaignResult result;
} Campaign;

struct Maintenance {
    Campaign *campaigns;
    size_t count;
    Retester *retester; /* NULL without a bring-up */
    void *retest_owner;
};

/* Ends the campaign where it stands, or first rolls back all that it did. No wave may be at work. */
void campaign_stop(Campaign *campaign, bool rolls_back);

/* campaign_keys.c */
extern const Param campaign_disturbs_params[];
extern const char *const campaign_outcome_names[];
