/* How often each kind of part fails, and in what manner. A scenario's faults.random takes the same keys. */
#pragma once

#include "models/catalog/catalog.h"

/* Scripted faults come first, so that an action which names no cause has that one. */
typedef enum {
    CAUSE_SCRIPTED,
    CAUSE_LOGGED,
    CAUSE_UPGRADE,
    CAUSE_PLANNED, /* drains, evictions and pre-emptions, which are no faults */
    CAUSE_LIMITS,  /* trips and shutdowns with no fault behind them */
    CAUSE_GPU,     /* from here on random, and first those of a tray's own hardware */
    CAUSE_HBM,
    CAUSE_HOST,
    CAUSE_NIC,
    CAUSE_NVLINK,
    CAUSE_CORRUPTION,
    CAUSE_SLOW,
    CAUSE_SOFTWARE,
    CAUSE_HANG,
    CAUSE_LEAK,
    CAUSE_SWITCH_TRAY,
    CAUSE_BACKPLANE,
    CAUSE_OPTIC,
    CAUSE_LASER,
    CAUSE_FLAP,
    CAUSE_SWITCH,
    CAUSE_STORAGE,
    CAUSE_MANAGEMENT,
    CAUSE_SHELF,
    CAUSE_FEED,
    CAUSE_UTILITY,
    CAUSE_PUMP,
    CAUSE_CDU,
    CAUSE_CHILLER,
    CAUSE_ESCAPE, /* from here on, one for each kind of defect that gets past bring-up */
    CAUSES = CAUSE_ESCAPE + 10,
} Cause;

extern const char *const cause_names[CAUSES];

typedef struct {
    double mtbf_s[CAUSES]; /* 0 for never */
    double lemons, relapse, relapse_s;
    Distribution slow_speed, slow_time, flap_outage, outage;
    uint32_t laser_engines;
} Reliability;

extern const Param reliability_params[];
extern const CatalogKind reliability_kind;
