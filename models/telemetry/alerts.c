/* Alerts about slow GPUs.
 *
 * A window's mean score is normal about the GPU's true speed, so the number of windows until one falls below the
 * threshold is geometric. It is drawn once for each change, and no event is spent on the windows in between. Only whole
 * windows count. */
#include "models/telemetry/telemetry_state.h"
#include "sim/engine/random.h"

#include <gsl/gsl_cdf.h>

#define CERTAIN_SIGMAS 8.0

static double window_noise(const Telemetry *telemetry) {
    return telemetry->noise / sqrt(floor(telemetry->window_s / telemetry->interval_s));
}

double alerts_thermal_share(const Telemetry *telemetry, Part gpu) {
    const GpuClock *clock = &telemetry->cluster->pools.items[gpu.pool].clocks.gpus[gpu.index];
    return clock->actual / clock->capped;
}

static double speed_of(const Telemetry *telemetry, Part gpu) {
    return conditions_health(telemetry->cluster->pools.items[gpu.pool].conditions, PART_GPU, gpu.index) *
           alerts_thermal_share(telemetry, gpu);
}

static double chance_below(const Telemetry *telemetry, double speed) {
    const double margin = speed - telemetry->threshold;
    const double noise = window_noise(telemetry);
    return fabs(margin) >= CERTAIN_SIGMAS * noise ? margin < 0 : gsl_cdf_ugaussian_Q(margin / noise);
}

static RandomStream stream_for(const Telemetry *telemetry, const char *purpose, Part gpu) {
    return random_stream(hash_mix(telemetry->seed, (uint64_t)queue_now(telemetry->queue)), purpose,
                         cluster_own_name(telemetry->cluster, gpu).text);
}

static void on_alert(void *owner, uint32_t number) {
    Telemetry *telemetry = owner;
    const Part gpu = cluster_numbered_part(telemetry->cluster, PART_GPU, number);
    RandomStream stream = stream_for(telemetry, "alert score", gpu);
    const double speed = speed_of(telemetry, gpu);
    const double level = fmax(0x1p-60, random_uniform(&stream) * chance_below(telemetry, speed));
    const SlowAlert alert = {.gpu = gpu,
                             .score = speed + window_noise(telemetry) * gsl_cdf_ugaussian_Pinv(level),
                             .mistaken = speed >= telemetry->threshold};
    LIST_PUSH(telemetry->alerts, alert);
    telemetry->result.slow_alerts++;
    telemetry->result.false_alerts += alert.mistaken;
    JOURNAL(telemetry->journal, queue_now(telemetry->queue), "alert", cluster_part_name(telemetry->cluster, gpu).text,
            label_format("slow: its score is %.3f", alert.score).text);
}

void alerts_rearm(Telemetry *telemetry, Part gpu) {
    Watch *watch = &telemetry->pools[gpu.pool].watches[gpu.index];
    queue_cancel(telemetry->queue, watch->alert);
    const double speed = speed_of(telemetry, gpu);
    const double chance = watch->working && speed > 0 ? chance_below(telemetry, speed) : 0;
    if (chance == 0)
        return;
    RandomStream stream = stream_for(telemetry, "alert", gpu);
    const double misses = chance < 1 ? floor(log1p(-random_uniform(&stream)) / log1p(-chance)) : 0;
    const double windows = ceil(clock_seconds(queue_now(telemetry->queue)) / telemetry->window_s) + misses + 1;
    const TimeNs time = clock_after(0, windows * telemetry->window_s + telemetry->delay_s);
    if (time != TIME_NEVER)
        watch->alert = queue_schedule(
            telemetry->queue,
            (Event){.time = time,
                    .priority = PRIORITY_REPAIR,
                    .id = telemetry->cluster->pools.items[gpu.pool].parts[PART_GPU].first_number + gpu.index,
                    .handler = on_alert,
                    .owner = telemetry});
}

void telemetry_watch(Telemetry *telemetry, Part gpu, bool working) {
    telemetry->pools[gpu.pool].watches[gpu.index].working = working;
    alerts_rearm(telemetry, gpu);
}

static void note_throttling(Telemetry *telemetry, Part gpu, bool throttled) {
    PoolView *view = &telemetry->pools[gpu.pool];
    Watch *watch = &view->watches[gpu.index];
    if (throttled || watch->throttled)
        alerts_rearm(telemetry, gpu);
    if (throttled)
        watch->lowest_share = fmin(watch->throttled ? watch->lowest_share : 1, alerts_thermal_share(telemetry, gpu));
    else if (watch->throttled)
        watch->eased = queue_now(telemetry->queue);
    view->throttled = view->throttled + throttled - watch->throttled;
    watch->throttled = throttled;
}

void telemetry_note_clocks(Telemetry *telemetry, const Pool *pool) {
    const PoolView *view = &telemetry->pools[pool->index];
    LIST_EACH (gpu, pool->clocks.changed.pending) {
        const bool throttled = pool->clocks.gpus[*gpu].actual < pool->clocks.gpus[*gpu].capped;
        if (throttled || view->throttled) /* a cap changes every GPU's clock, and need not visit their watches */
            note_throttling(telemetry, (Part){.pool = pool->index, .kind = PART_GPU, .index = *gpu}, throttled);
    }
}

bool telemetry_next_alert(Telemetry *telemetry, SlowAlert *alert) {
    if (!telemetry->alerts.count)
        return false;
    *alert = telemetry->alerts.items[--telemetry->alerts.count];
    return true;
}
