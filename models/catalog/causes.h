/* What a fault, and the time that it costs, is put down to. Ask `cause_traits` about a cause; do not compare causes by
 * their order. */
#pragma once

#include <stdbool.h>

/* The numbers key random streams, so a change of order changes the results of a seed. */
typedef enum {
    CAUSE_SCRIPTED, /* first, so that an action which names no cause has this one */
    CAUSE_LOGGED,
    CAUSE_UPGRADE,
    CAUSE_PLANNED, /* drains, evictions and pre-emptions, which are no faults */
    CAUSE_LIMITS,  /* trips and shutdowns with no fault behind them */
    CAUSE_GPU,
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
    CAUSE_FIBRE_CUT,
    CAUSE_STORAGE,
    CAUSE_MANAGEMENT,
    CAUSE_SHELF,
    CAUSE_FEED,
    CAUSE_UTILITY,
    CAUSE_PUMP,
    CAUSE_CDU,
    CAUSE_CHILLER,
    CAUSE_ESCAPED_DEAD,
    CAUSE_ESCAPED_SLOW_GPU,
    CAUSE_ESCAPED_MARGINAL_LINK,
    CAUSE_ESCAPED_MARGINAL_NVLINK,
    CAUSE_ESCAPED_SWAPPED_CABLE,
    CAUSE_ESCAPED_FIRMWARE,
    CAUSE_ESCAPED_THERMAL_CONTACT,
    CAUSE_ESCAPED_LEAK,
    CAUSE_ESCAPED_EARLY_FAILURE,
    CAUSE_ESCAPED_COMBINED_LOAD,
    CAUSE_ESCAPED_NODE_CONFIG,
    CAUSE_CABLING, /* a flaw that the site's cable files show */
    CAUSES,
} Cause;

typedef enum {
    ORIGIN_SCENARIO, /* the scenario's own events, logs, plans and limits */
    ORIGIN_CHANCE,   /* a random process with a mean time between failures (MTBF) */
    ORIGIN_ESCAPE,   /* a defect that got past bring-up */
} CauseOrigin;

typedef struct {
    CauseOrigin origin;
    bool per_gpu;          /* its MTBF is that of one GPU */
    bool is_tray_hardware; /* a bad batch of trays, or a lemon, has it more often */
    bool may_relapse;      /* its repair does not always last */
} CauseTraits;

extern const CauseTraits cause_traits[CAUSES];
extern const char *const cause_names[CAUSES];

static inline bool cause_is_random(Cause cause) {
    return cause_traits[cause].origin == ORIGIN_CHANCE;
}

static inline bool cause_is_escape(Cause cause) {
    return cause_traits[cause].origin == ORIGIN_ESCAPE;
}
