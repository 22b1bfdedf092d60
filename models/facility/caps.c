/* Power caps. A rack shares what its shelves carry among the GPUs that jobs hold. A hall and the site each find the
 * highest level at which all those GPUs could compute at once, with the plant at rest under that heat. While
 * the plant draws more, as when it cools warmed water down again, the GPUs give that up too. */

#include "models/facility/facility_state.h"
#include "models/facility/rack_list.h"

#define OVERLOAD_SLACK 1e-4
#define RESERVE_STEP 0.03 /* of the plant's draw */

void caps_add(RackLoad *load, const Zone *zone, double count, Draw draw, bool working) {
    const double slot_w = count * zone_slot_w(zone, draw.mean_w, working);
    const double host_w = slot_w - count * draw.mean_w;
    const double host_water_w = zone->liquid_share * host_w;
    const double water_w = zone->liquid ? count * draw.mean_w + host_water_w : 0;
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

PowerNeed caps_need_at(const Design *design, const HallDesign *hall, Plant *plant, double outside_c, double critical_w,
                       double water_w) {
    const double plant_w =
        plant_rest(plant, outside_c, water_w, critical_w * (1 + hall->power.busway_loss) - water_w).draw_w;
    return (PowerNeed){.meter_w = critical_w * design_meter_factor(design, hall) +
                                  plant_w / design->power.transformer_efficiency,
                       .plant_w = plant_w};
}

PowerNeed caps_need_at_rest(const Facility *facility, size_t index, RackLoad load, double outside_c) {
    const HallState *hall = &facility->halls[index];
    if (!hall->lit)
        return (PowerNeed){0};
    Plant plant = facility->heat.plants[index];
    plant.powered = true;
    plant.chiller_w = hall->design->cooling.chillers * hall->design->cooling.chiller_rating_w;
    return caps_need_at(facility->design, hall->design, &plant, outside_c, load.it + load.pumps + hall->fabric_w,
                        load.water);
}

PowerNeed caps_need(const Facility *facility, size_t index, RackLoad load) {
    const HallState *hall = &facility->halls[index];
    PowerNeed need = caps_need_at_rest(facility, index, load, facility->budget_outside_c);
    need.meter_w += hall->lit ? hall->reserve_w / facility->design->power.transformer_efficiency : 0;
    return need;
}

static bool is_at_work(const Facility *facility, const Cohort *cohort) {
    return cohort->key.holder != NO_INDEX && facility->jobs.items[cohort->key.holder].stance != STANCE_PAUSED;
}

static bool hall_is_at_work(const Facility *facility, uint32_t hall) {
    LIST_EACH (class, facility->heat.classes)
        LIST_EACH (cohort, (*class)->cohorts)
            if ((*class)->zone->hall == hall && cohort->count && is_at_work(facility, cohort))
                return true;
    return false;
}

static PowerNeed hall_need(const Facility *facility, size_t index, PowerLevel level) {
    RackLoad load = {0};
    LIST_EACH (entry, facility->heat.classes) {
        const Zone *zone = (*entry)->zone;
        if (zone->hall != index)
            continue;
        load.pumps += (*entry)->loops * (*entry)->hydraulics.pump_w;
        LIST_EACH (cohort, (*entry)->cohorts) {
            const bool held = is_at_work(facility, cohort);
            if (cohort->key.state == GPU_ON)
                caps_add(
                    &load, zone, cohort->count,
                    (Draw){.mean_w = held ? gpu_power_busy_w(&zone->gpu, cohort_cap(cohort, level)) : zone->gpu.idle_w},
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

double caps_hall_limit_w(const Facility *facility, uint32_t hall) {
    return facility->design->power.capping ? meter_hall_limit_w(&facility->halls[hall]) : INFINITY;
}

/* A curtailment is obeyed even where the site's own capacity is left to its breakers. */
double caps_site_limit_w(const Facility *facility) {
    const bool binds = facility->design->power.capping || !isinf(facility->grid.limit_w);
    return binds ? grid_budget_w(facility, facility->grid.limit_w) : INFINITY;
}

static bool is_curtailed(const Facility *facility) {
    return facility->grid.limit_w < facility->design->power.hall.capacity_w &&
           (facility->grid.running_out || caps_site_limit_w(facility) < facility->design->power.hall.capacity_w);
}

Label caps_name_limit(const Facility *facility, uint32_t hall) {
    const double capacity_w = facility->design->power.hall.capacity_w;
    if (hall == NO_INDEX && is_curtailed(facility))
        return label_format("the curtailment to %s", units_format(facility->grid.limit_w, UNIT_POWER).text);
    if (hall == NO_INDEX)
        return label_format("the site's capacity of %s", units_format(capacity_w, UNIT_POWER).text);
    const double limit_w = meter_hall_limit_w(&facility->halls[hall]);
    return label_format("%s of %s",
                        limit_w == facility->design->halls[hall].power.capacity_w ? "the hall's capacity"
                                                                                  : "the generators' output",
                        units_format(limit_w, UNIT_POWER).text);
}

static PowerLevel highest_level(const Facility *facility, uint32_t hall, const PowerLevel *levels, double limit_w) {
    uint32_t fitting = 0, failing = FULL_LEVEL;
    if (isinf(limit_w) || budget_w(facility, hall, levels, FULL_LEVEL) <= limit_w)
        return FULL_LEVEL;
    while (failing - fitting > 1) {
        const uint32_t middle = (fitting + failing) / 2;
        *(budget_w(facility, hall, levels, (PowerLevel)middle) <= limit_w ? &fitting : &failing) = middle;
    }
    return (PowerLevel)fitting;
}

static Label describe_cap(const Zone *zone, PowerLevel level) {
    if (level == 0)
        return label_format("GPUs to their lowest, %.0f W", gpu_power_busy_w(&zone->gpu, level));
    return label_format("GPUs to %.0f W, or %s of their clock", gpu_power_busy_w(&zone->gpu, level),
                        units_format(gpu_power_clock(&zone->gpu, level), UNIT_SHARE).text);
}

static void set_hall_level(Facility *facility, uint32_t index, PowerLevel own, PowerLevel site) {
    HallState *hall = &facility->halls[index];
    const PowerLevel level = (PowerLevel)smaller(own, site);
    const FindingKind site_finding = is_curtailed(facility) ? FINDING_GRID_CAP : FINDING_SITE_CAP;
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
    else if (sample && hall_is_at_work(facility, index))
        facility_note(
            facility, own < site ? FINDING_HALL_CAP : site_finding, FULL_LEVEL - level, hall->design->name,
            label_format("%s caps %s%s", caps_name_limit(facility, own < site ? index : NO_INDEX).text,
                         describe_cap(sample, level).text,
                         mixed ? label_format(" (in %s; the other pools in proportion)", sample->pool->name).text : "")
                .text);
}

static void budget(Facility *facility) {
    PowerLevel *levels = NEW(PowerLevel, facility->heat.halls);
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++)
        levels[hall] = highest_level(facility, hall, NULL, caps_hall_limit_w(facility, hall));
    const PowerLevel site = highest_level(facility, NO_INDEX, levels, caps_site_limit_w(facility));
    bool at_lowest = site == 0;
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++) {
        set_hall_level(facility, hall, levels[hall],
                       facility->halls[hall].source == SOURCE_GENERATOR ? FULL_LEVEL : site);
        at_lowest = at_lowest || levels[hall] == 0;
    }
    if (at_lowest && shedding_is_due(facility))
        facility->grid.sheds_more = facility->settles_again = true;
    free(levels);
}

bool caps_follow_plant(Facility *facility) {
    const SitePowerSpec *site = &facility->design->power;
    const double site_limit_w = fmin(site->hall.capacity_w, facility->grid.limit_w);
    bool changed = false;
    for (size_t index = 0; site->capping && index < facility->heat.halls; index++) {
        HallState *hall = &facility->halls[index];
        const bool over =
            hall->meter_peak_w > (1 + OVERLOAD_SLACK) * meter_hall_limit_w(hall) ||
            (hall->source == SOURCE_UTILITY && facility->meter_peak_w > (1 + OVERLOAD_SLACK) * site_limit_w);
        if (!over && hall->reserve_w == 0)
            continue;
        const double draw_w = facility->heat.outputs[index].draw_w;
        const double excess_w = draw_w - hall_need(facility, index, hall->level).plant_w;
        const double wanted_w = excess_w > OVERLOAD_SLACK * draw_w ? excess_w + RESERVE_STEP * draw_w : 0;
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
        GpuState state = GPU_OFF;
        if (slots[i].off_reasons & OFF_FOR_HEAT)
            state = GPU_OVERHEATED;
        else if (!rack->dormant && conditions_health(pool->conditions, PART_GPU, gpu) > 0)
            state = GPU_ON;
        const uint32_t holder = state == GPU_ON ? slots[i].holder : NO_INDEX;
        loops_move(
            facility, rack->loop, &slots[i],
            (CohortKey){.holder = holder,
                        .role = holder != NO_INDEX && facility->jobs.items[holder].has_roles ? slots[i].role : 0,
                        .unique = facility->heat.exact ? number + 1 : 0,
                        .limit = holder == NO_INDEX ? FULL_LEVEL : smaller(rack->limit, FULL_LEVEL - slots[i].withheld),
                        .state = state,
                        .plate = rack->valve * condition_share(facility, CONDITION_PLATE_BLOCKED, number)});
    }
}

/* The limit that is told is that of the rack which is capped hardest. */
static void tell_capped(Facility *facility, RackList *capped) {
    const Rack *rack = &facility->racks[capped->items[0]];
    LIST_EACH (index, *capped)
        rack = facility->racks[*index].limit < rack->limit ? &facility->racks[*index] : rack;
    const double limit_w = rack_limit_w(facility, rack);
    const bool is_set = limit_w == facility->design->halls[rack->zone->hall].power.rack_cap_w;
    const Label count = label_format(" (%s in all)", label_plural((double)capped->count, "rack").text);
    facility_note(facility, FINDING_RACK_CAP, FULL_LEVEL - rack->limit,
                  rack_list_name(facility->design->cluster, capped).text,
                  label_format("%s of %s caps %s%s", is_set ? "the rack cap" : "the live shelves' limit",
                               units_format(limit_w, UNIT_POWER).text, describe_cap(rack->zone, rack->limit).text,
                               capped->count > 1 ? count.text : "")
                      .text);
}

static void limit_racks(Facility *facility) {
    RackList capped = {0}, freed = {0};
    LIST_EACH (index, facility->dirty_racks.pending) {
        Rack *rack = &facility->racks[*index];
        const PowerLevel level = rack_level(facility, *index);
        RackList *changed = level == FULL_LEVEL ? &freed : &capped;
        if (level != rack->limit)
            LIST_PUSH(*changed, *index);
        rack->limit = level;
        controls_move_valve(facility, *index);
        sort_gpus(facility, *index);
    }
    if (freed.count)
        JOURNAL(facility->journal, facility->now, "uncapped", rack_list_name(facility->design->cluster, &freed).text,
                label_format("in %s", label_plural((double)freed.count, "rack").text).text);
    if (capped.count)
        tell_capped(facility, &capped);
    free(capped.items);
    free(freed.items);
}

/* It leaves `configured` 0. */
static GpuClock clock_of(const Facility *facility, const Zone *zone, const Cohort *cohort) {
    const uint32_t holder = cohort->key.holder;
    const PowerLevel cap =
        (PowerLevel)smaller(cohort_cap(cohort, facility->halls[zone->hall].level),
                            holder == NO_INDEX ? FULL_LEVEL : facility->jobs.items[holder].ramp.level);
    return (GpuClock){.capped = gpu_power_clock(&zone->gpu, cap),
                      .actual = gpu_power_clock(&zone->gpu, (PowerLevel)smaller(cap, cohort->throttle))};
}

static void set_clocks(const Facility *facility, uint32_t index) {
    const Zone *zone = facility->racks[index].zone;
    const Cohort *cohorts = facility->loops[facility->racks[index].loop].class->cohorts.items;
    const Slot *slots = rack_slots(facility, index);
    Clocks *clocks = &zone->pool->clocks;
    GpuClock clock = {0};
    for (uint32_t i = 0, gpu = rack_first_gpu(zone, index), count = zone_rack_gpus(zone); i < count; i++, gpu++) {
        if (i == 0 || slots[i].cohort != slots[i - 1].cohort)
            clock = clock_of(facility, zone, &cohorts[slots[i].cohort]);
        if (clock.capped != clocks->gpus[gpu].capped || clock.actual != clocks->gpus[gpu].actual)
            worklist_add(&clocks->changed, gpu);
        clocks->gpus[gpu].capped = clock.capped;
        clocks->gpus[gpu].actual = clock.actual;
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
