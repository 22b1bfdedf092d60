/* When racks were delivered and admitted, and the GPU time before each, for the accounts of other models. */
#include "models/bringup/bringup_result.h"
#include "models/bringup/bringup_state.h"

BringupTime bringup_time(const Bringup *bringup) {
    BringupTime time = {0};
    const double now_s = clock_seconds(bringup_now(bringup));
    for (const TrayState *tray = bringup->trays; tray < bringup->trays + bringup->setup->cluster->trays; tray++) {
        const Arrival *arrival = &bringup->arrivals[tray->rack];
        const double gpus = bringup->racks[tray->rack].pool->platform->gpus_per_tray;
        const double retired_s = fmin(now_s, clock_seconds(bringup_retired(bringup, tray->rack)));
        const double delivered_s = fmin(now_s, clock_seconds(arrival->from[NEEDS_RACK]));
        time.undelivered_gpu_s += gpus * (now_s - retired_s);
        if (arrival->in_service)
            continue;
        time.undelivered_gpu_s += gpus * delivered_s;
        time.withheld_gpu_s += gpus * (fmin(retired_s, clock_seconds(tray->admitted)) - delivered_s);
    }
    return time;
}

double bringup_installed_gpu_s(const Bringup *bringup, const Pool *pool, double until_s) {
    const uint32_t first = pool->parts[PART_RACK].first_number;
    double rack_s = 0;
    for (uint32_t rack = first; rack < first + pool_racks(pool); rack++) {
        const Arrival *arrival = &bringup->arrivals[rack];
        const double from_s = arrival->in_service ? 0 : clock_seconds(arrival->from[NEEDS_RACK]);
        rack_s += fmax(0, fmin(until_s, clock_seconds(bringup_retired(bringup, rack))) - from_s);
    }
    return rack_s * platform_rack_gpus(pool->platform);
}

double bringup_wave_delay_s(const Bringup *bringup, uint32_t wave) {
    TimeNs last = 0;
    for (uint32_t rack = 0; rack < bringup->setup->cluster->racks; rack++)
        if (plan_wave_of(bringup->plan, rack) == wave && !bringup->arrivals[rack].in_service &&
            bringup->racks[rack].admitted > last)
            last = bringup->racks[rack].admitted;
    return last == TIME_NEVER ? NAN : fmax(0, clock_seconds(last) - bringup->plan->waves.items[wave].at_s);
}

double bringup_admitted_s(const Bringup *bringup, uint32_t rack) {
    if (bringup->arrivals[rack].in_service)
        return 0;
    return bringup->racks[rack].admitted == TIME_NEVER ? INFINITY : clock_seconds(bringup->racks[rack].admitted);
}
