/* Power caps. A rack shares what its shelves carry among the GPUs that jobs hold. A hall and the site each find the
 * highest level at which all those GPUs could compute at once, with the plant at rest under that heat. While
 * the plant draws more, as when it cools warmed water down again, the GPUs give that up too. */

#include "models/facility/facility_state.h"

#define OVERLOAD_SLACK 1e-4
#define RESERVE_STEP 0.03 /* of the plant's draw */

void caps_add(RackLoad *load, const Zone *zone, double count, Draw draw, bool working) {
    const double slot_w = count * zone_slot_w(zone, draw.mean_w, working), host_w = slot_w - count * draw.mean_w,
                 host_water_w = zone->liquid_share * host_w,
                 water_w = zone->liquid ? count * draw.mean_w + host_water_w : 0;
    load->it += slot_w;
    load->peak += count * zone_slot_w(zone, draw.peak_w, working);
    load->water += water_w;
    load->air += slot_w - water_w;
    load->host_water += host_water_w;
    load->host_air += host_w - host_water_w;
    load->floor += count * draw.floor_w * zone->conversion;
}

/* Stored energy covers the brief peaks first. */
double caps_excursion_w(const Zone *zone, double busy_w) {
    const Envelope *envelope = zone->gpu.envelope;
    const double excess_w = (envelope->excursion - 1) * busy_w - zone->stored_j / envelope->excursion_s;
    return excess_w > 0 ? excess_w * zone->conversion : 0;
}

/* From a job's waveform to what one of its GPUs adds at the utility meter. A GPU that is kept below the waveform's
 * peak, by a cap, by heat or by its load, swings that much less. */
static double swing_scale(const Facility *facility, const Zone *zone, const Waveform *waveform, double peak_w) {
    const HallState *hall = &facility->halls[zone->hall];
    const double height_w = waveform->peak_w - zone->gpu.idle_w;
    if (hall->source != SOURCE_UTILITY || height_w <= 0)
        return 0;
    return fmin(1, (peak_w - zone->gpu.idle_w) / height_w) * zone->conversion *
           design_meter_factor(facility->design, hall->design);
}

static void price_cohort(Facility *facility, const Zone *zone, Cohort *cohort, RackLoad *load) {
    static const JobLoad idle = {{0}};
    const JobLoad *job = cohort->key.holder == NO_INDEX ? &idle : &facility->jobs.items[cohort->key.holder];
    const PowerLevel level =
        (PowerLevel)smaller(cohort->throttle, cohort_cap(cohort, facility->halls[zone->hall].level));
    const Doing doing = job->activity.doing;
    Draw draw = gpu_power_draw(&zone->gpu, level, &job->activity);
    if (doing >= DOING_STEPS) {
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
        facility->jobs.items[cohort->key.holder].swing_scale +=
            cohort->count * swing_scale(facility, zone, &job->waveform, draw.peak_w);
    }
    caps_add(load, zone, cohort->count, draw, doing != DOING_NOTHING);
    cohort->gpu_w = draw.mean_w;
    cohort->slot_w = zone_slot_w(zone, draw.mean_w, doing != DOING_NOTHING);
}

static void bill_holder(Facility *facility, const Zone *zone, const Cohort *cohort) {
    const JobDraw draw = {.job = cohort->key.holder, .draw_w = cohort->count * cohort->slot_w};
    facility->jobs.items[draw.job].draw_w += draw.draw_w;
    LIST_PUSH(facility->halls[zone->hall].job_draws, draw);
}

bool caps_price(Facility *facility) {
    bool changed = false;
    for (size_t hall = 0; hall < facility->heat.halls; hall++) {
        facility->halls[hall].load = (RackLoad){0};
        facility->halls[hall].job_draws.count = 0;
    }
    LIST_EACH (job, facility->jobs)
        job->draw_w = job->swing_scale = 0;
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

PowerNeed caps_need_at(const Design *design, const HallDesign *hall, Plant *plant, double outside_c, double critical_w,
                       double water_w) {
    const double plant_w =
        plant_rest(plant, outside_c, water_w, critical_w * (1 + hall->power.busway_loss) - water_w).draw_w;
    return (PowerNeed){critical_w * design_meter_factor(design, hall) + plant_w / design->power.transformer_efficiency,
                       plant_w};
}

PowerNeed caps_need(const Facility *facility, size_t index, RackLoad load) {
    const HallState *hall = &facility->halls[index];
    if (!hall->lit)
        return (PowerNeed){0};
    Plant plant = facility->heat.plants[index];
    plant.powered = true;
    plant.chiller_w = hall->design->cooling.chillers * hall->design->cooling.chiller_rating_w;
    PowerNeed need = caps_need_at(facility->design, hall->design, &plant, facility->budget_outside_c,
                                  load.it + load.pumps + hall->fabric_w, load.water);
    need.meter_w += hall->reserve_w / facility->design->power.transformer_efficiency;
    return need;
}

static PowerNeed hall_need(const Facility *facility, size_t index, PowerLevel level) {
    RackLoad load = {0};
    LIST_EACH (entry, facility->heat.classes) {
        const Zone *zone = (*entry)->zone;
        if (zone->hall != index)
            continue;
        load.pumps += (*entry)->loops * (*entry)->hydraulics.pump_w;
        LIST_EACH (cohort, (*entry)->cohorts) {
            const bool held = cohort->key.holder != NO_INDEX;
            if (cohort->key.state == GPU_ON)
                caps_add(&load, zone, cohort->count,
                         (Draw){held ? gpu_power_busy_w(&zone->gpu, cohort_cap(cohort, level)) : zone->gpu.idle_w},
                         held);
        }
    }
    return caps_need(facility, index, load);
}

/* Of one hall, or with NO_INDEX of the site, whose halls keep within their own `levels`. */
static double budget_w(const Facility *facility, uint32_t hall, const PowerLevel *levels, PowerLevel level) {
    if (hall != NO_INDEX)
        return hall_need(facility, hall, level).meter_w;
    double sum_w = 0;
    for (size_t each = 0; each < facility->heat.halls; each++)
        if (facility->halls[each].source != SOURCE_GENERATOR)
            sum_w += hall_need(facility, each, (PowerLevel)smaller(level, levels[each])).meter_w;
    return sum_w;
}

static PowerLevel highest_level(const Facility *facility, uint32_t hall, const PowerLevel *levels, double limit_w) {
    uint32_t fitting = 0, failing = FULL_LEVEL;
    if (!facility->design->power.capping || isinf(limit_w) || budget_w(facility, hall, levels, FULL_LEVEL) <= limit_w)
        return FULL_LEVEL;
    while (failing - fitting > 1) {
        const uint32_t middle = (fitting + failing) / 2;
        *(budget_w(facility, hall, levels, (PowerLevel)middle) <= limit_w ? &fitting : &failing) = middle;
    }
    return (PowerLevel)fitting;
}

static Label describe_cap(const Zone *zone, PowerLevel level) {
    if (level == 0)
        return label_format("GPUs to their lowest, %.0f W, which may not be enough",
                            gpu_power_busy_w(&zone->gpu, level));
    return label_format("GPUs to %.0f W, or %s of their clock", gpu_power_busy_w(&zone->gpu, level),
                        units_format(gpu_power_clock(&zone->gpu, level), UNIT_SHARE).text);
}

static void set_hall_level(Facility *facility, uint32_t index, PowerLevel own, PowerLevel site) {
    HallState *hall = &facility->halls[index];
    const PowerLevel level = (PowerLevel)smaller(own, site);
    const Zone *sample = NULL;
    bool mixed = false;
    LIST_EACH (zone, facility->design->zones)
        for (uint32_t rack = 0; zone->hall == index && level != hall->level && rack < zone->racks; rack++) {
            worklist_add(&facility->dirty_racks, zone_site_rack(zone) + rack);
            mixed = mixed || (sample && sample->pool != zone->pool);
            sample = zone;
        }
    hall->level = level;
    if (sample && level == FULL_LEVEL)
        JOURNAL(facility->journal, facility->now, "uncapped", hall->design->name,
                "the hall's GPUs have their power back");
    else if (sample)
        facility_note(
            facility, own < site ? FINDING_HALL_CAP : FINDING_SITE_CAP, FULL_LEVEL - level, hall->design->name,
            label_format("%s of %s caps %s%s",
                         own >= site                                                  ? "the site's capacity"
                         : meter_hall_limit_w(hall) == hall->design->power.capacity_w ? "the hall's capacity"
                                                                                      : "the generators' output",
                         units_format(own < site ? meter_hall_limit_w(hall) : facility->design->power.hall.capacity_w,
                                      UNIT_POWER)
                             .text,
                         describe_cap(sample, level).text,
                         mixed ? label_format(" (in %s; the other pools in proportion)", sample->pool->name).text : "")
                .text);
}

static void budget(Facility *facility) {
    PowerLevel *levels = NEW(PowerLevel, facility->heat.halls);
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++)
        levels[hall] = highest_level(facility, hall, NULL, meter_hall_limit_w(&facility->halls[hall]));
    const PowerLevel site = highest_level(facility, NO_INDEX, levels, facility->design->power.hall.capacity_w);
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++)
        set_hall_level(facility, hall, levels[hall],
                       facility->halls[hall].source == SOURCE_GENERATOR ? FULL_LEVEL : site);
    free(levels);
}

bool caps_follow_plant(Facility *facility) {
    const SitePowerSpec *site = &facility->design->power;
    bool changed = false;
    for (size_t index = 0; site->capping && index < facility->heat.halls; index++) {
        HallState *hall = &facility->halls[index];
        const bool over =
            hall->meter_peak_w > (1 + OVERLOAD_SLACK) * meter_hall_limit_w(hall) ||
            (hall->source == SOURCE_UTILITY && facility->meter_peak_w > (1 + OVERLOAD_SLACK) * site->hall.capacity_w);
        if (!over && hall->reserve_w == 0)
            continue;
        const double draw_w = facility->heat.outputs[index].draw_w,
                     excess_w = draw_w - hall_need(facility, index, hall->level).plant_w,
                     wanted_w = excess_w > OVERLOAD_SLACK * draw_w ? excess_w + RESERVE_STEP * draw_w : 0;
        if (over ? wanted_w > hall->reserve_w + RESERVE_STEP * draw_w
                 : wanted_w == 0 || wanted_w < hall->reserve_w - 2 * RESERVE_STEP * draw_w) {
            hall->reserve_w = wanted_w;
            changed = facility->budget_changed = true;
        }
    }
    return changed;
}

static double rack_limit_w(const Facility *facility, const Rack *rack) {
    const double cap_w = facility->design->halls[rack->zone->hall].power.rack_cap_w;
    return fmin(cap_w > 0 ? cap_w : INFINITY, rack->shelves_up * rack->zone->pool->platform->shelf_power_w);
}

static PowerLevel rack_level(const Facility *facility, uint32_t index) {
    const Zone *zone = facility->racks[index].zone;
    const Slot *slots = rack_slots(facility, index);
    const double limit_w = rack_limit_w(facility, &facility->racks[index]);
    double held = 0, idle = 0;
    for (uint32_t gpu = 0; limit_w < zone->rack_w && gpu < zone_rack_gpus(zone); gpu++)
        if (conditions_health(zone->pool->conditions, PART_GPU, rack_first_gpu(zone, index) + gpu) > 0)
            ++*(slots[gpu].holder == NO_INDEX ? &idle : &held);
    if (held == 0)
        return FULL_LEVEL;
    const double busy_w =
        (limit_w - idle * zone_slot_w(zone, zone->gpu.idle_w, false)) / held / zone->conversion - zone->host_w;
    return gpu_power_level(&zone->gpu, busy_w);
}

static void sort_gpus(Facility *facility, uint32_t index) {
    const Rack *rack = &facility->racks[index];
    const Pool *pool = rack->zone->pool;
    Slot *slots = rack_slots(facility, index);
    for (uint32_t i = 0, gpu = rack_first_gpu(rack->zone, index); i < zone_rack_gpus(rack->zone); i++, gpu++) {
        const uint32_t number = pool->parts[PART_GPU].first_number + gpu;
        const GpuState state = slots[i].darkness & DARK_HEAT ? GPU_OVERHEATED
                               : !rack->dormant && conditions_health(pool->conditions, PART_GPU, gpu) > 0 ? GPU_ON
                                                                                                          : GPU_OFF;
        const uint32_t holder = state == GPU_ON ? slots[i].holder : NO_INDEX;
        loops_move(facility, rack->loop, &slots[i],
                   (CohortKey){holder, facility->heat.exact ? number + 1 : 0,
                               holder == NO_INDEX ? FULL_LEVEL : smaller(rack->limit, FULL_LEVEL - slots[i].withheld),
                               state, equipment_health(facility, PART_PLATE, number)});
    }
}

static void limit_racks(Facility *facility) {
    uint32_t changed = 0, worst = 0;
    LIST_EACH (index, facility->dirty_racks.pending) {
        Rack *rack = &facility->racks[*index];
        const PowerLevel level = rack_level(facility, *index), before = rack->limit;
        rack->limit = level;
        if (level != before && (!changed++ || level < facility->racks[worst].limit))
            worst = *index;
        sort_gpus(facility, *index);
    }
    const Rack *rack = &facility->racks[worst];
    if (changed && rack->limit == FULL_LEVEL)
        JOURNAL(facility->journal, facility->now, "uncapped", label_format("rack%u", worst).text,
                label_format("in %s", label_plural(changed, "rack").text).text);
    else if (changed)
        facility_note(
            facility, FINDING_RACK_CAP, FULL_LEVEL - rack->limit, label_format("rack%u", worst).text,
            label_format("%s of %s caps %s%s",
                         rack_limit_w(facility, rack) == facility->design->halls[rack->zone->hall].power.rack_cap_w
                             ? "the rack cap"
                             : "the live shelves' limit",
                         units_format(rack_limit_w(facility, rack), UNIT_POWER).text,
                         describe_cap(rack->zone, rack->limit).text,
                         changed > 1 ? label_format(" (%s in all)", label_plural(changed, "rack").text).text : "")
                .text);
}

static void set_clocks(const Facility *facility, uint32_t index) {
    const Zone *zone = facility->racks[index].zone;
    const Cohort *cohorts = facility->loops[facility->racks[index].loop].class->cohorts.items;
    const Slot *slots = rack_slots(facility, index);
    Clocks *clocks = &zone->pool->clocks;
    for (uint32_t i = 0, gpu = rack_first_gpu(zone, index); i < zone_rack_gpus(zone); i++, gpu++) {
        const Cohort *cohort = &cohorts[slots[i].cohort];
        const PowerLevel cap = cohort_cap(cohort, facility->halls[zone->hall].level);
        const GpuClock clock = {clocks->gpus[gpu].configured, gpu_power_clock(&zone->gpu, cap),
                                gpu_power_clock(&zone->gpu, (PowerLevel)smaller(cap, cohort->throttle))};
        if (clock.capped != clocks->gpus[gpu].capped || clock.actual != clocks->gpus[gpu].actual)
            worklist_add(&clocks->changed, gpu);
        clocks->gpus[gpu] = clock;
    }
}

void caps_settle(Facility *facility) {
    limit_racks(facility);
    if (facility->budget_changed) {
        loops_merge(facility);
        budget(facility);
    }
    facility->budget_changed = false;
    LIST_EACH (rack, facility->dirty_racks.pending)
        set_clocks(facility, *rack);
    worklist_clear(&facility->dirty_racks);
}
