/* The state of a search for advice, which advice.c fills and advice_summary.c writes out. */
#pragma once

#include "analysis/advice/advice_trials.h"
#include "analysis/evaluation/stages.h"

typedef enum {
    STANDING_OPEN, /* it has passed every step so far */
    STANDING_REFUSED,
    STANDING_NO_GAIN,
    STANDING_TOO_DEAR,
    STANDING_OUTDONE,
    STANDING_ADDS_NOTHING,
    STANDING_UNCONFIRMED,
    STANDING_ADVISED,
    STANDINGS,
} Standing;

typedef struct {
    const Lever *lever;
    Standing standing;
    Label reason;             /* for STANDING_REFUSED */
    const char *broken_check; /* one that the scenario passes as it stands, and would fail; may be NULL */
    Gain gain;                /* from its latest trial */
    const AdviceTrial *trial; /* the latest */
} Candidate;

typedef struct {
    StudyRequest request;
    Aim aim;
    Levers levers;
    SeedSet screening, confirming;
    const AdviceTrial *base;    /* the scenario as it stands, on the latest seeds */
    LIST(Candidate) candidates; /* those that have been tried, best first */
    Candidate together;         /* all the advice at once; without a trial if there is none */
    LIST(AdviceTrial *) trials; /* every one, to be destroyed */
    Stages stages;
    Arena arena;
} Advising;

cJSON *advice_summary(const Advising *advising, bool is_complete);
