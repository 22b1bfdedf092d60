#include "models/facility/facility_state.h"

#define LEAST_JUMP 0.01 /* of a GPU's limit */

enum { STAIRS = 4 };

static bool is_rising(const Ramp *ramp) {
    return ramp->stair_w > 0 && ramp->to_w > ramp->from_w;
}

static bool is_falling(const Ramp *ramp) {
    return ramp->stair_w > 0 && ramp->to_w < ramp->from_w;
}

static bool has_limits(const Facility *facility) {
    const SmoothingSpec *spec = &facility->design->power.smoothing;
    return spec->ramp_up_w_s + spec->ramp_down_w_s > 0;
}

static double line_w(const Ramp *ramp, TimeNs time) {
    if (time >= ramp->ends)
        return ramp->to_w;
    return ramp->from_w +
           (ramp->to_w - ramp->from_w) * clock_seconds(time - ramp->begins) / clock_seconds(ramp->ends - ramp->begins);
}

Draw ramps_seat(JobLoad *job, const Zone *zone, uint32_t gpus, Draw draw) {
    Ramp *ramp = &job->ramp;
    if (job->gpus == 0)
        ramp->seats.count = 0;
    if (!ramp->seats.count || ramp->seats.items[ramp->seats.count - 1].zone != zone)
        LIST_PUSH(ramp->seats, (RampSeat){.zone = zone});
    ramp->seats.items[ramp->seats.count - 1].gpus += gpus;
    job->gpus += gpus;
    job->wanted_w += gpus * draw.mean_w;
    return is_rising(ramp) ? (Draw){.mean_w = ramp->stair_w, .peak_w = ramp->stair_w} : draw;
}

static void set_level(Facility *facility, Ramp *ramp, PowerLevel level) {
    if (level == ramp->level)
        return;
    ramp->level = level;
    LIST_EACH (seat, ramp->seats)
        for (uint32_t rack = 0; rack < seat->zone->racks; rack++)
            worklist_add(&facility->dirty_racks, zone_site_rack(seat->zone) + rack);
    facility->settles_again = true;
}

static void on_stair(void *owner, uint32_t id) {
    (void)owner; /* the settling pass that follows takes the next stair */
    (void)id;
}

static void take_stair(Facility *facility, Ramp *ramp) {
    queue_cancel(facility->queue, ramp->timer);
    ramp->stair_w = 0;
    if (facility->now < ramp->ends) {
        const TimeNs width = (ramp->ends - ramp->begins) / STAIRS;
        const TimeNs first = ramp->begins + (facility->now - ramp->begins) / width * width;
        ramp->stair_w = line_w(ramp, first + width / 2);
        ramp->timer = queue_schedule(
            facility->queue,
            (Event){
                .time = first + width, .priority = PRIORITY_FACILITY, .id = 0, .handler = on_stair, .owner = facility});
    }
    const Zone *zone = ramp->seats.items[0].zone;
    const double busy_w = gpu_power_busy_w(&zone->gpu, facility->halls[zone->hall].level);
    set_level(facility, ramp,
              is_rising(ramp) ? gpu_power_level(&zone->gpu, busy_w * ramp->stair_w / ramp->to_w) : FULL_LEVEL);
}

static void begin(const Facility *facility, Ramp *ramp, double from_w, double to_w) {
    const SmoothingSpec *spec = &facility->design->power.smoothing;
    const double rate_w_s = to_w > from_w ? spec->ramp_up_w_s : spec->ramp_down_w_s;
    const TimeNs width = rate_w_s > 0 ? clock_after(0, fabs(to_w - from_w) / rate_w_s / STAIRS) : 0;
    ramp->from_w = from_w;
    ramp->to_w = to_w;
    ramp->begins = facility->now;
    ramp->ends = facility->now + STAIRS * width;
}

/* True if its stair has changed. */
static bool follow_job(Facility *facility, JobLoad *job) {
    Ramp *ramp = &job->ramp;
    const GpuPower *gpu = &ramp->seats.items[0].zone->gpu;
    const double wanted_w = job->gpus > 0 ? job->wanted_w / job->gpus : gpu->idle_w;
    const double stair_w = ramp->stair_w;
    const double settled_w = ramp->wanted_w > 0 ? ramp->wanted_w : gpu->idle_w;
    const double present_w = stair_w > 0 ? line_w(ramp, facility->now) : settled_w;
    const bool changes_work =
        job->activity.doing != job->before.doing || (job->activity.load != job->before.load && !job_load_spikes(job));
    if (facility->started && changes_work && (stair_w > 0 || fabs(wanted_w - present_w) > LEAST_JUMP * gpu->limit_w))
        begin(facility, ramp, present_w, wanted_w);
    ramp->wanted_w = wanted_w;
    if (stair_w > 0 || ramp->ends > facility->now)
        take_stair(facility, ramp);
    return ramp->stair_w != stair_w;
}

bool ramps_follow(Facility *facility) {
    bool changed = false;
    if (has_limits(facility))
        EACH_ACTIVE_JOB (job, facility)
            if (job->ramp.seats.count)
                changed |= follow_job(facility, job);
    return changed;
}

/* The part of a hall's load that is a job's GPUs above some power. */
static double above_w(const Ramp *ramp, uint32_t hall, double gpu_w) {
    double sum_w = 0;
    LIST_EACH (seat, ramp->seats)
        sum_w += seat->zone->hall == hall ? seat->gpus * gpu_w * seat->zone->conversion : 0;
    return sum_w;
}

/* Burning never takes a hall above what it drew before: GPUs that another job has taken over burn nothing. Nor do any
 * in a curtailment. */
static bool burn_in_hall(Facility *facility, uint32_t index) {
    HallState *hall = &facility->halls[index];
    double wanted_w = 0, water_w = 0;
    EACH_ACTIVE_JOB (job, facility) {
        const Ramp *ramp = &job->ramp;
        const double own_w = is_falling(ramp) ? above_w(ramp, index, ramp->stair_w - ramp->to_w) : 0;
        wanted_w += own_w;
        water_w += own_w > 0 && ramp->seats.items[0].zone->liquid ? own_w : 0;
    }
    const bool may_burn = hall->load.it > 0 && isinf(facility->grid.limit_w);
    const double burnt_w = may_burn ? fmin(wanted_w, fmax(0, hall->last_it_w - hall->load.it)) : 0;
    hall->burnt_share = wanted_w > 0 ? burnt_w / wanted_w : 0;
    water_w *= hall->burnt_share;
    RackLoad *load = &hall->load;
    load->it += burnt_w;
    load->peak += burnt_w;
    load->ramp += burnt_w;
    load->water += water_w;
    load->burnt_water = water_w;
    load->air += burnt_w - water_w;
    load->host_air += burnt_w - water_w;
    hall->last_it_w = load->it;
    return burnt_w > 0;
}

bool ramps_burn(Facility *facility) {
    bool burns = false;
    for (uint32_t hall = 0; has_limits(facility) && hall < facility->heat.halls; hall++)
        burns |= burn_in_hall(facility, hall);
    return burns;
}

double ramps_stored_j(const JobLoad *job) {
    double sum_j = 0;
    LIST_EACH (seat, job->ramp.seats)
        sum_j += seat->gpus * seat->zone->stored_j;
    return sum_j;
}

double ramps_offset_w(const Facility *facility) {
    double sum_w = 0;
    for (uint32_t index = 0; has_limits(facility) && index < facility->heat.halls; index++) {
        const HallState *hall = &facility->halls[index];
        EACH_ACTIVE_JOB (job, facility) {
            const Ramp *ramp = &job->ramp;
            if (ramp->stair_w > 0)
                sum_w += above_w(ramp, index, line_w(ramp, facility->now) - ramp->stair_w) *
                         (is_falling(ramp) ? hall->burnt_share : 1) *
                         design_meter_factor(facility->design, hall->design);
        }
    }
    return sum_w;
}
