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
