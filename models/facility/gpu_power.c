#include "models/facility/gpu_power.h"

#include "sim/base/extremes.h"
#include "sim/base/roots.h"

#include <math.h>

GpuPower gpu_power_create(const Platform *platform, const Envelope *envelope, double cap_w, double floor_share) {
    const double limit_w = platform->gpu_power_w;
    const double least_w = envelope->least_share * limit_w;
    cap_w = cap_w > 0 ? fmin(cap_w, limit_w) : limit_w;
    return (GpuPower){.envelope = envelope,
                      .limit_w = limit_w,
                      .cap_w = cap_w,
                      .idle_w = fmin(platform->gpu_idle_power_w, least_w),
                      .floor_w = floor_share * limit_w,
                      .least_level = (PowerLevel)ceil(FULL_LEVEL * envelope->least_share - 1e-9),
                      .clocks = NEW(double, FULL_LEVEL + 1)};
}

void gpu_power_destroy(GpuPower *gpu) {
    free(gpu->clocks);
}

void gpu_power_forget_clocks(GpuPower *gpu) {
    for (size_t level = 0; level <= FULL_LEVEL; level++)
        gpu->clocks[level] = 0;
}

typedef struct {
    const Envelope *envelope;
    double cap_share;
} Cap;

static double excess(double clock, void *context) {
    const Cap *cap = context;
    const Envelope *curve = cap->envelope;
    return curve->static_share + curve->linear_share * clock +
           (1 - curve->static_share - curve->linear_share) * pow(clock, curve->voltage_exponent) - cap->cap_share;
}

double gpu_power_clock_at(const Envelope *envelope, double cap_share) {
    return cap_share >= 1 - 1e-12 ? 1 : roots_find(excess, &(Cap){.envelope = envelope, .cap_share = cap_share}, 0, 1);
}

double gpu_power_busy_w(const GpuPower *gpu, PowerLevel level) {
    const double busy_w = gpu->limit_w * (level > gpu->least_level ? level : gpu->least_level) / FULL_LEVEL;
    return busy_w < gpu->cap_w ? busy_w : gpu->cap_w;
}

PowerLevel gpu_power_level(const GpuPower *gpu, double busy_w) {
    const double level = floor(busy_w / gpu->limit_w * FULL_LEVEL + 1e-6);
    return (PowerLevel)(busy_w >= gpu->cap_w * (1 - 1e-9) ? FULL_LEVEL : fmax(gpu->least_level, level));
}

double gpu_power_clock(const GpuPower *gpu, PowerLevel level) {
    if (gpu->clocks[level] == 0)
        gpu->clocks[level] = gpu_power_clock_at(gpu->envelope, gpu_power_busy_w(gpu, level) / gpu->limit_w);
    return gpu->clocks[level];
}

static double lift_w(double power_w, double floor_w) {
    return floor_w > power_w ? floor_w - power_w : 0;
}

Draw gpu_power_mix(const GpuPower *gpu, PowerLevel level, Doing doing, double computing, double transferring) {
    if (doing == DOING_NOTHING)
        return (Draw){.mean_w = gpu->idle_w, .peak_w = gpu->idle_w, .floor_w = 0};
    const Envelope *envelope = gpu->envelope;
    const double busy_w = gpu_power_busy_w(gpu, level);
    const double floor_w = least_of(gpu->floor_w, busy_w);
    const double range_w = gpu->limit_w - gpu->idle_w;
    if (doing == DOING_BURN) { /* its slices are too short, and too scattered, to show */
        const double mean_w = gpu->idle_w + computing * (busy_w - gpu->idle_w);
        const double lifted_w = lift_w(mean_w, floor_w);
        return (Draw){.mean_w = mean_w + lifted_w, .peak_w = mean_w + lifted_w, .floor_w = lifted_w};
    }
    const double resting = 1 - computing - transferring;
    const double transfer_w = least_of(busy_w, gpu->idle_w + envelope->communication_share * range_w);
    const double rest_w =
        least_of(busy_w, gpu->idle_w +
                             range_w * (doing == DOING_CHECKPOINT ? envelope->checkpoint_share : envelope->wait_share));
    const double lifted_w = transferring * lift_w(transfer_w, floor_w) + resting * lift_w(rest_w, floor_w);
    const double mean_w = computing * busy_w + transferring * transfer_w + resting * rest_w + lifted_w;
    return (Draw){.mean_w = mean_w, .peak_w = doing == DOING_STEPS ? busy_w : mean_w, .floor_w = lifted_w};
}

static Draw draw_in_step(const GpuPower *gpu, PowerLevel level, const Activity *activity, bool unhindered) {
    if (activity->doing != DOING_STEPS)
        return gpu_power_mix(gpu, level, activity->doing, activity->doing == DOING_BURN ? activity->load : 0, 0);
    const double compute_s = activity->compute_s / gpu_power_clock(gpu, level);
    const double step_s = unhindered ? compute_s + activity->other_s : activity->step_s;
    const double computing = least_of(1, compute_s / step_s);
    return gpu_power_mix(gpu, level, DOING_STEPS, computing, least_of(1 - computing, activity->transfer_s / step_s));
}

Draw gpu_power_draw(const GpuPower *gpu, PowerLevel level, const Activity *activity) {
    return draw_in_step(gpu, level, activity, false);
}

double gpu_power_unhindered_w(const GpuPower *gpu, PowerLevel level, const Activity *activity) {
    return draw_in_step(gpu, level, activity, true).mean_w;
}
