/* Pairs the cables of a plan with those that were found, by the names of their devices and ports. */
#pragma once

#include "models/fabric/site/cable_map.h"

typedef enum {
    MATCH_EXACT,
    MATCH_WRONG_PORT,    /* it joins the right devices */
    MATCH_OTHER_ADAPTER, /* the switch's port holds the right host, by another adapter */
    MATCH_UNNAMED,       /* the switch's port holds an adapter without a name, which is taken for the planned one */
    MATCH_OTHER_HOST,    /* it holds a host that the plan does not know */
    MATCH_CROSSED,       /* one end is right, and the other is at another switch */
    MATCH_MISSING,
    MATCH_UNPLANNED,
} MatchKind;

typedef struct {
    MatchKind kind;
    uint32_t found; /* the cable in the built map, or NO_INDEX */
} Match;

typedef struct {
    /* The plan, and after it the cables that it does not mention. Devices are spelt as they were found. */
    CableMap intended;
    Match *matches;         /* for each intended cable */
    uint32_t *built_places; /* for each built device, the intended one that it is */
    bool *is_found;         /* for each intended device */
    uint32_t planned_devices;
} PlanMatch;

/* It points into both maps, so they must outlive it. */
PlanMatch plan_match_create(const CableMap *built, const CableMap *plan);
void plan_match_destroy(PlanMatch *match);
