/* What each cohort of GPUs draws at its level, and the sums of that for each hall and each job. */
#include "models/facility/facility_state.h"

/* From a job's waveform to what one of its GPUs adds at the utility meter. A GPU that is kept below the waveform's
 * peak, by a cap or by heat, swings that much less. */
static double swing_scale(const Facility *facility, const Zone *zone, const Waveform *waveform, double peak_w) {
    const HallState *hall = &facility->halls[zone->hall];
    const double height_w = waveform->peak_w - zone->gpu.idle_w;
    if (hall->source != SOURCE_UTILITY || height_w <= 0)
        return 0;
    return fmin(1, (peak_w - zone->gpu.idle_w) / height_w) * zone->conversion *
           design_meter_factor(facility->design, hall->design);
}

static void price_cohort(Facility *facility, const Zone *zone, Cohort *cohort, RackLoad *load) {
    static const JobLoad idle = {.activity = {0}};
    const JobLoad *job = cohort->key.holder == NO_INDEX ? &idle : &facility->jobs.items[cohort->key.holder];
    const PowerLevel level =
        (PowerLevel)smaller(cohort->throttle, cohort_cap(cohort, facility->halls[zone->hall].level));
    const Doing doing = job->activity.doing;
    Draw draw = gpu_power_draw(&zone->gpu, level, &job->activity);
    if (doing_is_work(doing)) {
        const double busy_w = gpu_power_busy_w(&zone->gpu, level), room_w = busy_w - draw.mean_w;
        draw.mean_w += room_w * job->waveform.ramp_share;
        if (job->waveform.delay_s > 0) {
            draw.mean_w = fmin(draw.mean_w, job->waveform.mean_share * busy_w);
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
}

static void bill_holder(Facility *facility, const Zone *zone, const Cohort *cohort) {
    const JobDraw draw = {.job = cohort->key.holder, .draw_w = cohort->count * cohort->slot_w};
    facility->jobs.items[draw.job].draw_w += draw.draw_w;
    LIST_PUSH(facility->halls[zone->hall].job_draws, draw);
}

bool draws_price(Facility *facility) {
    bool changed = false;
    for (size_t hall = 0; hall < facility->heat.halls; hall++) {
        facility->halls[hall].load = (RackLoad){0};
        facility->halls[hall].job_draws.count = 0;
    }
    EACH_ACTIVE_JOB (job, facility)
        job->draw_w = job->swing_scale = job->gpus = job->wanted_w = 0;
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
            if (cohort->key.holder != NO_INDEX)
                bill_holder(facility, class->zone, cohort);
            if (before_w_k == 0)
                cohort->plate_w_k = heat_plate_w_k(class->zone, class->hydraulics.flow_share * cohort->key.plate);
            changed = changed || fabs(cohort->gpu_w - before_w) > 0.01 * before_w || cohort->plate_w_k != before_w_k;
        }
        class->host_heat_w = load->host_water - host_water_w;
        load->pumps += class->loops * class->hydraulics.pump_w;
    }
    return changed;
}
