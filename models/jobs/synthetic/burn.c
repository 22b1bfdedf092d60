#include "models/jobs/synthetic/burn.h"

#include "models/cluster/conditions.h"

#include <math.h>

#define ROUNDING 1e-12

Burn burn_create(uint32_t gpus) {
    return (Burn){.gpus = memory_new(gpus, sizeof(double[LOST_CAUSES])), .count = gpus};
}

void burn_destroy(Burn *burn) {
    free(burn->gpus);
}

void burn_note(Burn *burn, uint32_t rank, const Pool *pool, GpuId gpu, bool up) {
    const GpuClock clock = pool->clocks.gpus[gpu.index];
    const double health = up ? conditions_health(pool->conditions, PART_GPU, gpu.index) : 0;
    const double lost[LOST_CAUSES] = {[LOST_WAITING] = health == 0,
                                      [LOST_SLOW_GPU] = health > 0 ? 1 - health : 0,
                                      [LOST_POWER] = health * (clock.configured - clock.capped) / clock.configured,
                                      [LOST_THERMAL] = health * (clock.capped - clock.actual) / clock.configured};
    burn->cap_slowdown = fmax(burn->cap_slowdown, 1 - clock.configured);
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++) {
        burn->sum[cause] += lost[cause] - burn->gpus[rank][cause];
        burn->gpus[rank][cause] = lost[cause];
    }
}

Pace burn_pace(const Burn *burn) {
    Pace pace = {.actual_s = NAN, .gpus = burn->count, .credited = 1};
    for (LostCause cause = 0; cause < LOST_CAUSES; cause++) {
        pace.lost[cause] = burn->sum[cause] > ROUNDING * burn->count ? burn->sum[cause] / burn->count : 0;
        pace.credited -= pace.lost[cause];
    }
    pace.credited = fmax(0, pace.credited);
    return pace;
}
