/* What a GPU draws for what it does, and the clock that a limit on its power leaves it.
 *
 * Method:  busy power is a curve of the clock, fitted to measured caps. Caps and throttling both choose a level, which
 *          is a share of the GPU's limit. Within a step the GPU computes, transfers or waits, each at its own power.
 * Ignores: leakage that grows with temperature, and differences between kernels and between chips.
 * Checked: against measured caps by `make validate`, and in tests/models/facility/power_test.c. */
#pragma once

#include "models/catalog/equipment.h"
#include "models/catalog/platform.h"

typedef uint16_t PowerLevel;
enum { FULL_LEVEL = 400 };

typedef struct {
    const Envelope *envelope;
    double limit_w, cap_w, idle_w, floor_w;
    PowerLevel least_level;
    double *clocks; /* for each level; 0 until it is asked for */
} GpuPower;

typedef enum { DOING_NOTHING, DOING_WAIT, DOING_CHECKPOINT, DOING_STEPS, DOING_BURN } Doing;

static inline bool doing_is_work(Doing doing) {
    return doing == DOING_STEPS || doing == DOING_BURN;
}

/* What all the GPUs of a job do. A zeroed activity is idle. */
typedef struct {
    Doing doing;
    double compute_s;                   /* in a step, at the highest clock */
    double transfer_s, other_s, step_s; /* `other_s` is all but the compute of a nominal step */
    double load;                        /* of a burn: the share of the time for which it computes */
} Activity;

typedef struct {
    double mean_w, peak_w;
    double floor_w; /* the part of the mean that is burnt only to stay above the power floor */
} Draw;

GpuPower gpu_power_create(const Platform *platform, const Envelope *envelope, double cap_w, double floor_share);
void gpu_power_destroy(GpuPower *gpu);
/* Call this after the GPU's cap has changed. */
void gpu_power_forget_clocks(GpuPower *gpu);

/* The clock that a cap leaves, straight from the curve. The cap is a share of the GPU's limit. */
double gpu_power_clock_at(const Envelope *envelope, double cap_share);
double gpu_power_clock(const GpuPower *gpu, PowerLevel level);
double gpu_power_busy_w(const GpuPower *gpu, PowerLevel level);
/* The highest level whose busy power is within `busy_w`; FULL_LEVEL if the configured cap is within it. */
PowerLevel gpu_power_level(const GpuPower *gpu, double busy_w);

/* What a GPU draws over a stretch in which it computes and transfers for the given shares of the time. */
Draw gpu_power_mix(const GpuPower *gpu, PowerLevel level, Doing doing, double computing, double transferring);
Draw gpu_power_draw(const GpuPower *gpu, PowerLevel level, const Activity *activity);
/* The mean power of a GPU that never waits for another, such as the slowest GPU of a job. */
double gpu_power_unhindered_w(const GpuPower *gpu, PowerLevel level, const Activity *activity);
