/* What a site needs against what it has: ports, power, cooling, floor and storage.
 *
 * Whatever the scenario leaves out is sized to fit, so only what it gives can run out. Of several halls or pools, each
 * limit shows the one with the least headroom.
 *
 * Checked: at the edge of each, in tests/analysis/plan/plan_test.c. */
#pragma once

#include "models/world/world.h"

typedef enum {
    LIMIT_LEAF_PORTS,
    LIMIT_SPINE_PORTS,
    LIMIT_SITE_POWER,
    LIMIT_HALL_POWER,
    LIMIT_FEED_POWER,
    LIMIT_BUSWAY_POWER,
    LIMIT_CDU_HEAT,
    LIMIT_CDU_FLOW,
    LIMIT_AIR_COOLING,
    LIMIT_HEAT_REJECTION,
    LIMIT_POSITIONS,
    LIMIT_FLOOR_LOAD,
    LIMIT_STORAGE,
    LIMIT_SITE_POWER_PEAK,
    LIMIT_HALL_POWER_PEAK,
    LIMIT_FEED_LOST,
    LIMIT_STORAGE_WRITES,
    LIMITS, /* also stands for "no limit" */
} LimitKind;

typedef struct {
    const char *key, *label;
    Unit unit;
    bool judged;            /* it decides whether a phase fits. The others are only reported */
    bool trips_breakers;    /* a site that exceeds it may not stay powered */
    bool feels_other_halls; /* racks in another hall add to it, through the switches that their pool shares out */
} LimitInfo;

extern const LimitInfo limit_infos[LIMITS];
extern const Metric limit_metrics[];

typedef struct {
    bool applies;
    bool given;              /* by the scenario, and not sized to fit */
    double need, capacity;   /* the capacity is infinite if there is no limit */
    const char *where;       /* a hall or a pool */
    const char *key, *value; /* the change that would make it enough; the value is NULL if there is none */
} Limit;

/* A judged limit that is exceeded in one hall or pool. */
typedef struct Shortage {
    LimitKind kind;
    Limit limit;
    struct Shortage *next;
} Shortage;

typedef struct {
    Limit all[LIMITS];
    Shortage *shortages; /* a linked list, in order of kind */
    double gpu_cap_w; /* the highest GPU power cap that makes power enough; NaN if none is needed, or none would do */
} Limits;

/* `asked` is the site's sections as they were before it was built. The texts and the shortages go into `arena`. */
Limits limits_assess(const Expansion *expansion, size_t phase, const Site *site, const cJSON *asked, Arena *arena);
/* The judged limit that is exceeded the most; LIMITS if none is. */
LimitKind limits_worst(const Limits *limits);
/* Keeps `limit` as the one of its kind, if it is tighter than the one that is there. */
void limits_consider(Limits *limits, LimitKind kind, Limit limit);
/* The smallest change that lifts a limit, in words. */
Label limits_advice(const Limits *limits, LimitKind kind, const Limit *limit);
/* Adds "limits" and "shortages". */
void limits_write(const Limits *limits, cJSON *phase);
/* What a limit's keys in the summary end with: "_w", or "" for a count. */
const char *limit_suffix(LimitKind kind);
/* The storage space that a pool needs. */
double limits_storage_bytes(const Fabric *fabric);
#define USUAL_STORAGE "1 TB" /* for each GPU */
