/* What each cohort of GPUs draws at its level, and the sums of that for each hall and each job. */
#include "models/facility/facility_state.h"

/* From a job's waveform to what one of its GPUs adds at the utility meter. A GPU that is kept below the waveform's
 * peak, by a cap or by heat, swings that much less. */
static double swing_scale(const Facility *facility, const Zone *zone, const Waveform *waveform, double peak_w) {
    const HallState *hall = &facility->halls[zone->hall];
    const double height_w = waveform->peak_w - zone->gpu.idle_w;
    if (hall->source != SOURCE_UTILITY || height_w <= 0)
        return 0;
    return least_of(1, (peak_w - zone->gpu.idle_w) / height_w) * zone->conversion *
           design_meter_factor(facility->design, hall->design);
}

static bool takes_turns(const JobLoad *job) {
    return job->roles.take_turns && job->activity.doing == DOING_STEPS && job->ramp.stair_w == 0;
}

static void bill_holder(Facility *facility, const Zone *zone, const Cohort *cohort, PowerLevel level, Draw draw) {
    JobLoad *job = &facility->jobs.items[cohort->key.holder];
    JobDraw bill = {.job = cohort->key.holder, .role = cohort->key.role, .draw_w = cohort->count * cohort->slot_w};
    if (takes_turns(job)) {
        const double waiting_w = gpu_power_mix(&zone->gpu, level, DOING_STEPS, 0, 0).mean_w;
        bill.rise_w = cohort->count * fmax(0, draw.peak_w - waiting_w) * zone->conversion;
        bill.excursion_w = cohort->count * caps_excursion_w(zone, draw.peak_w);
    }
    job->draw_w += bill.draw_w;
    LIST_PUSH(facility->halls[zone->hall].job_draws, bill);
}

static void price_cohort(Facility *facility, const Zone *zone, Cohort *cohort, RackLoad *load) {
    static const JobLoad idle = {.activity = {0}};
    const JobLoad *job = cohort->key.holder == NO_INDEX ? &idle : &facility->jobs.items[cohort->key.holder];
    const PowerLevel level =
        (PowerLevel)smaller(cohort->throttle, cohort_cap(cohort, facility->halls[zone->hall].level));
    const Doing doing = job->activity.doing;
    Draw draw = gpu_power_draw(&zone->gpu, level, job_load_activity(job, cohort->key.role, &job->activity));
    if (doing_is_work(doing)) {
        const double busy_w = gpu_power_busy_w(&zone->gpu, level), room_w = busy_w - draw.mean_w;
        const double above_job_w =
            job->has_roles ? draw.mean_w - gpu_power_draw(&zone->gpu, level, &job->activity).mean_w : 0;
        draw.mean_w += room_w * job->waveform.ramp_share;
        if (job->waveform.delay_s > 0) {
            draw.mean_w = fmin(draw.mean_w, job->waveform.mean_share * busy_w + above_job_w);
            draw.peak_w = fmin(draw.peak_w, job->waveform.top_share * busy_w);
        }
        draw.mean_w += room_w * job->waveform.storage_share;
        draw.peak_w = draw.peak_w > draw.mean_w ? draw.peak_w : draw.mean_w;
        load->ramp += cohort->count * room_w * job->waveform.ramp_share * zone->conversion;
        load->storage += cohort->count * room_w * job->waveform.storage_share * zone->conversion;
        load->excursion += cohort->count * caps_excursion_w(zone, draw.peak_w);
        /* Spikes are a waveform between two of them, too. */
        const double top_w = doing == DOING_BURN ? busy_w : draw.peak_w;
        facility->jobs.items[cohort->key.holder].swing_scale +=
            cohort->count * swing_scale(facility, zone, &job->waveform, top_w);
    }
    if (cohort->key.holder != NO_INDEX)
        draw = ramps_seat(&facility->jobs.items[cohort->key.holder], zone, cohort->count, draw);
    caps_add(load, zone, cohort->count, draw, doing != DOING_NOTHING);
    cohort->gpu_w = draw.mean_w;
    cohort->slot_w = zone_slot_w(zone, draw.mean_w, doing != DOING_NOTHING);
    if (cohort->key.holder != NO_INDEX)
        bill_holder(facility, zone, cohort, level, draw);
}

/* A hall peaks while the role that rises further in it computes, and the other waits. */
static void stagger_roles(Facility *facility, JobLoad *job, HallState *hall) {
    double rises_w[POWER_ROLES] = {0}, excursions_w[POWER_ROLES] = {0};
    LIST_EACH (draw, hall->job_draws)
        if (&facility->jobs.items[draw->job] == job) {
            rises_w[draw->role] += draw->rise_w;
            excursions_w[draw->role] += draw->excursion_w;
        }
    const uint32_t waiting = rises_w[1] < rises_w[0];
    const double saved_w = fmin(rises_w[waiting], hall->load.peak - hall->load.it);
    hall->load.peak -= saved_w;
    hall->load.excursion -= excursions_w[waiting];
    if (hall->source == SOURCE_UTILITY)
        job->staggered_w += saved_w * design_meter_factor(facility->design, hall->design);
}

bool draws_price(Facility *facility) {
    bool changed = false;
    for (size_t hall = 0; hall < facility->heat.halls; hall++) {
        facility->halls[hall].load = (RackLoad){0};
        facility->halls[hall].job_draws.count = 0;
    }
    EACH_ACTIVE_JOB (job, facility)
        job->draw_w = job->swing_scale = job->staggered_w = job->gpus = job->wanted_w = 0;
    LIST_EACH (entry, facility->heat.classes) {
        LoopClass *class = *entry;
        RackLoad *load = &facility->halls[class->zone->hall].load;
        const double host_water_w = load->host_water;
        LIST_EACH (cohort, class->cohorts) {
            const double before_w = cohort->gpu_w, before_w_k = cohort->plate_w_k;
            if (!cohort->count)
                continue;
            cohort->gpu_w = cohort->slot_w = 0;
            if (cohort->key.state == GPU_ON)
                price_cohort(facility, class->zone, cohort, load);
            if (before_w_k == 0)
                cohort->plate_w_k = heat_plate_w_k(class->zone, class->hydraulics.flow_share * cohort->key.plate);
            changed = changed || fabs(cohort->gpu_w - before_w) > 0.01 * before_w || cohort->plate_w_k != before_w_k;
        }
        class->host_heat_w = load->host_water - host_water_w;
        load->pumps += class->loops * class->hydraulics.pump_w;
    }
    EACH_ACTIVE_JOB (job, facility)
        for (size_t hall = 0; takes_turns(job) && hall < facility->heat.halls; hall++)
            stagger_roles(facility, job, &facility->halls[hall]);
    return changed;
}
