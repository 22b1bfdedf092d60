/* The kinds of fault. */
#pragma once

#include <stdbool.h>

typedef enum {
    FAULT_DOWN,
    FAULT_GPU_SLOW,
    FAULT_LINK_DEGRADED,
    FAULT_LINK_FLAP,
    FAULT_SWAPPED_CABLE, /* with that of the next GPU in the same plane. Both are slow, and neither has errors */
    FAULT_FIRMWARE,      /* these two keep GPUs out of their NVLink domain */
    FAULT_POWER_ORDER,
    FAULT_HANG, /* these three leave the parts as they are, and strike the job that holds them */
    FAULT_CRASH,
    FAULT_CORRUPTION,
    FAULT_STORAGE_SLOW,
    FAULT_CURTAILMENT, /* these two strike the utility */
    FAULT_VOLTAGE_SAG,
    FAULT_WATER_LOSS, /* from here on, of the cooling */
    FAULT_VALVE_STUCK,
    FAULT_PLATE_BLOCKED,
    FAULT_LEAK,
} FaultKind;

/* As a scenario names it, up to a NULL; and as a drill explains it. */
extern const char *const fault_kind_names[], *const fault_meanings[];

static inline bool fault_strikes_job(FaultKind kind) {
    return kind >= FAULT_HANG && kind <= FAULT_CORRUPTION;
}

static inline bool fault_is_of_grid(FaultKind kind) {
    return kind == FAULT_CURTAILMENT || kind == FAULT_VOLTAGE_SAG;
}

/* Whether a fault with no time of its own gets a repair. A slow part does only if it is evicted, which takes it down.
 */
static inline bool fault_is_repaired(FaultKind kind, bool repeats) {
    return fault_strikes_job(kind) ? repeats
                                   : kind != FAULT_GPU_SLOW && kind != FAULT_LINK_DEGRADED &&
                                         kind != FAULT_SWAPPED_CABLE && !fault_is_of_grid(kind);
}
