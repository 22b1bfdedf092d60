/* The order of the facility's work: its settling, and the passing of time between instants. */
#include "models/facility/facility_state.h"

const char *const finding_events[FINDINGS] = {
    [FINDING_SITE_CAP] = "capped",
    [FINDING_HALL_CAP] = "capped",
    [FINDING_RACK_CAP] = "capped",
    [FINDING_TRIP] = "tripped",
    [FINDING_BATTERY] = "on_battery",
    [FINDING_GENERATOR] = "on_generator",
    [FINDING_UNPOWERED] = "unpowered",
    [FINDING_THROTTLE] = "throttled",
    [FINDING_SHUTDOWN] = "overheated",
    [FINDING_AIR] = "overheated",
    [FINDING_LEAK] = "isolated",
    [FINDING_CURTAILED] = "curtailed",
    [FINDING_STORE_EMPTY] = "battery_empty",
    [FINDING_PAUSED] = "paused",
    [FINDING_SHED] = "shed",
    [FINDING_SAG] = "sag",
    [FINDING_GRID_CAP] = "capped",
    [FINDING_SET_POINT] = "set_point_missed",
    [FINDING_SWITCHES] = "switches_off",
};

static void on_hour(void *owner, uint32_t hour) {
    Facility *facility = owner;
    const Weather *weather = &facility->design->weather;
    facility->heat.outside_c = weather_at_c(weather, hour);
    facility->budget_outside_c = fmax(facility->heat.outside_c, weather_at_c(weather, hour - (hour > 0)));
    facility->budget_changed = true;
    if (weather->hours_c.count > 1)
        queue_schedule(facility->queue, (Event){.time = clock_after(0, (hour + 1) * HOUR_S),
                                                .priority = PRIORITY_FACILITY,
                                                .id = hour + 1,
                                                .handler = on_hour,
                                                .owner = facility});
}

static void start_halls(Facility *facility) {
    for (size_t index = 0; index < facility->heat.halls; index++) {
        const HallDesign *design = &facility->design->halls[index];
        HallState *hall = &facility->halls[index];
        *hall = (HallState){.design = design,
                            .needs_wiring = true,
                            .level = FULL_LEVEL,
                            .gpu_max_c = -INFINITY,
                            .rated_racks = design->racks,
                            .fabric_w = design->fabric_w};
        facility->heat.plants[index].design = &design->plant;
        for (uint32_t feed = 0; feed < design->power.feeds; feed++)
            hall->feeds[feed].battery_j = design->battery_j;
    }
}

Facility *facility_create(const Design *design, Queue *queue, const Journal *journal, bool exact) {
    const Cluster *cluster = design->cluster;
    const size_t halls = design->hall_count;
    Facility *facility = NEW(Facility, 1);
    *facility = (Facility){
        .design = design,
        .queue = queue,
        .journal = journal,
        .heat = {.plants = NEW(Plant, halls), .outputs = NEW(PlantOutput, halls), .halls = halls, .exact = exact},
        .slots = NEW(Slot, cluster->gpus),
        .racks = NEW(Rack, cluster->racks),
        .loops = NEW(Loop, design->loops),
        .zone_uses = NEW(ZoneUse, design->zones.count),
        .halls = NEW(HallState, halls),
        .breakers = NEW(Breaker, cluster->equipment.count),
        .leak_timers = NEW(EventTicket, cluster->trays + cluster->equipment.count),
        .dirty_racks = worklist_create(cluster->racks),
        .totals = {.supply_max_c = NAN},
        .without_water = {.least_s = NAN, .at_s = NAN, .estimate_s = INFINITY},
        .without_pumps = {.least_s = NAN, .at_s = NAN, .estimate_s = INFINITY},
        .grid = {.limit_w = INFINITY, .expected_w = INFINITY, .store_j = design->power.battery.energy_j}};
    start_halls(facility);
    LIST_EACH (zone, design->zones)
        for (uint32_t rack = zone_site_rack(zone); rack < zone_site_rack(zone) + zone->racks; rack++)
            facility->racks[rack] = (Rack){
                .zone = zone, .shelves_up = zone->shelves, .limit = FULL_LEVEL, .valve = 1, .ordered_valve = NAN};
    loops_create(facility);
    for (uint32_t rack = 0; rack < cluster->racks; rack++) {
        const Zone *zone = facility->racks[rack].zone;
        const double clock = gpu_power_clock(&zone->gpu, FULL_LEVEL);
        for (uint32_t gpu = 0; gpu < zone_rack_gpus(zone); gpu++) {
            rack_slots(facility, rack)[gpu].holder = NO_INDEX;
            zone->pool->clocks.gpus[rack_first_gpu(zone, rack) + gpu] =
                (GpuClock){.configured = clock, .capped = clock, .actual = clock};
        }
        if (exact || design->halls[zone->hall].cooling.valves != VALVES_OPEN)
            worklist_add(&facility->dirty_racks, rack);
    }
    on_hour(facility, 0);
    controls_begin(facility);
    return facility;
}

void facility_destroy(Facility *facility) {
    if (!facility)
        return;
    loops_destroy(facility);
    LIST_EACH (job, facility->jobs) {
        facility_forget_shapes(facility, (uint32_t)(job - facility->jobs.items));
        free(job->shapes.items);
        free(job->ramp.seats.items);
    }
    for (size_t hall = 0; hall < facility->heat.halls; hall++) {
        free(facility->halls[hall].strained.items);
        free(facility->halls[hall].job_draws.items);
    }
    site_swing_destroy(&facility->swing);
    load_steps_destroy(&facility->steps);
    switch_power_destroy(&facility->switches);
    worklist_destroy(&facility->dirty_racks);
    free(facility->jobs.items);
    free(facility->active_jobs.items);
    free(facility->heat.plants);
    free(facility->heat.outputs);
    heat_system_destroy(&facility->heat.system);
    free(facility->slots);
    free(facility->racks);
    free(facility->loops);
    free(facility->zone_uses);
    free(facility->halls);
    free(facility->breakers);
    free(facility->leak_timers);
    free(facility);
}

void facility_note(Facility *facility, FindingKind kind, double severity, const char *subject, const char *detail) {
    Finding *finding = &facility->findings[kind];
    JOURNAL(facility->journal, facility->now, finding_events[kind], subject, detail);
    if (!finding->found || severity > finding->severity)
        *finding = (Finding){.found = true,
                             .time_s = finding->found ? finding->time_s : clock_seconds(facility->now),
                             .worst_s = clock_seconds(facility->now),
                             .severity = severity,
                             .subject = label_format("%s", subject),
                             .detail = label_format("%s", detail)};
}

Label facility_equipment_name(const Facility *facility, EquipmentIndex index) {
    const Cluster *cluster = facility->design->cluster;
    return cluster_equipment_name(cluster, &cluster->equipment.items[index]);
}

const Design *facility_design(const Facility *facility) {
    return facility->design;
}

void facility_keep_timer(Facility *facility, EventTicket *timer, bool wanted, double delay_s, Event event) {
    if (!wanted) {
        queue_cancel(facility->queue, *timer);
        *timer = (EventTicket){0};
    } else if (!timer->sequence) {
        event.time = clock_after(facility->now, delay_s);
        *timer = queue_schedule(facility->queue, event);
    }
}

void facility_rewire(Facility *facility) {
    for (size_t hall = 0; hall < facility->heat.halls; hall++)
        facility->halls[hall].needs_wiring = true;
}

void facility_turn_off(Facility *facility, uint32_t rack, GpuRange gpus, OffReason reason, bool dark) {
    const Zone *zone = facility->racks[rack].zone;
    for (uint32_t gpu = gpus.first; gpu < gpus.first + gpus.count; gpu++) {
        Slot *slot = &rack_slots(facility, rack)[gpu];
        const unsigned before = slot->off_reasons;
        slot->off_reasons = (uint16_t)(dark ? before | reason : before & ~(unsigned)reason);
        if (slot->off_reasons && !before)
            slot->off = conditions_add(zone->pool, PART_GPU, rack_first_gpu(zone, rack) + gpu, 0);
        else if (before && !slot->off_reasons)
            conditions_remove(zone->pool, slot->off);
    }
    worklist_add(&facility->dirty_racks, rack);
}

static void mark_gpu(Facility *facility, const Pool *pool, GpuId gpu) {
    worklist_add(&facility->dirty_racks, pool->parts[PART_RACK].first_number + pool_rack_of(pool, gpu));
}

static void follow_hall_equipment(Facility *facility, const HealthChange *change) {
    const uint32_t hall = facility->design->cluster->equipment.items[change->index].hall;
    if (hall == NO_INDEX)
        facility_rewire(facility);
    else
        facility->halls[hall].needs_wiring = true;
    if (change->after > change->before)
        trips_retry(facility);
}

static void note_disturbance(Facility *facility) {
    facility->budget_changed = true;
    facility->heat.calm_steps = 0;
}

static void follow_equipment(Facility *facility, const HealthChange *change) {
    if (change->kind == PART_STORAGE || change->kind == PART_MANAGER)
        return;
    note_disturbance(facility);
    if (change->kind == PART_RACK_VALVE)
        worklist_add(&facility->dirty_racks, facility->design->cluster->equipment.items[change->index].rack);
    else if (change->kind == PART_CDU || change->kind == PART_PUMP)
        groups_follow(facility, change->index);
    else
        follow_hall_equipment(facility, change);
}

static void follow_site_change(Facility *facility, const HealthChange *change) {
    const Cluster *cluster = facility->design->cluster;
    switch (change->condition) {
    case CONDITION_IMPAIRED:
        follow_equipment(facility, change);
        break;
    case CONDITION_PLATE_BLOCKED: {
        const Part gpu = cluster_numbered_part(cluster, PART_GPU, change->index);
        note_disturbance(facility);
        mark_gpu(facility, &cluster->pools.items[gpu.pool], (GpuId){.index = gpu.index});
        break;
    }
    case CONDITION_TRAY_LEAK:
    case CONDITION_CDU_LEAK:
        note_disturbance(facility);
        leaks_follow(facility, change->condition, change->index);
        break;
    case CONDITION_WATER_LOSS:
    case CONDITION_VALVE_STUCK:
    case CONDITION_STANDBY:
        note_disturbance(facility);
        groups_follow(facility, change->index);
        break;
    case CONDITION_CURTAILED:
    case CONDITION_VOLTAGE_SAG:
        note_disturbance(facility);
        grid_follow(facility);
        break;
    default: /* the others touch neither power nor cooling */
        break;
    }
}

void facility_settle_supply(Facility *facility) {
    size_t count;
    const HealthChange *changes = conditions_changes(facility->design->cluster->site.conditions, &count);
    for (size_t i = 0; i < count; i++)
        follow_site_change(facility, &changes[i]);
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++)
        if (facility->halls[hall].needs_wiring) {
            circuits_settle(facility, hall);
            facility->switches.needs_wiring = true;
        }
    switch_power_settle(facility);
    shedding_settle(facility);
    LIST_EACH (pool, facility->design->cluster->pools) {
        changes = conditions_changes(pool->conditions, &count);
        for (size_t i = 0; i < count; i++)
            if (changes[i].kind == PART_GPU && (changes[i].before == 0 || changes[i].after == 0))
                mark_gpu(facility, pool, (GpuId){.index = changes[i].index});
    }
}

uint32_t facility_add_job(Facility *facility, bool is_test) {
    LIST_PUSH(facility->jobs, (JobLoad){.is_test = is_test, .ramp.level = FULL_LEVEL});
    return (uint32_t)facility->jobs.count - 1;
}

/* The list stays in the order of the jobs' numbers, so that sums over it do not depend on who came first. */
static void activate(Facility *facility, uint32_t index) {
    if (facility->jobs.items[index].is_active)
        return;
    facility->jobs.items[index].is_active = true;
    LIST_PUSH(facility->active_jobs, index);
    uint32_t *active = facility->active_jobs.items;
    size_t at = facility->active_jobs.count - 1;
    for (; at && active[at - 1] > index; at--)
        active[at] = active[at - 1];
    active[at] = index;
}

/* A job stays active until it has no GPUs, does nothing, and has ramped down. */
static void end_instant(Facility *facility) {
    size_t kept = 0;
    LIST_EACH (index, facility->active_jobs) {
        JobLoad *job = &facility->jobs.items[*index];
        job->before = job->activity;
        job->is_active = job->held_gpus || job->activity.doing != DOING_NOTHING || job->ramp.stair_w > 0 ||
                         job->ramp.ends > facility->now;
        if (job->is_active)
            facility->active_jobs.items[kept++] = *index;
    }
    facility->active_jobs.count = kept;
}

void facility_assign(Facility *facility, const Pool *pool, GpuId gpu, uint32_t job) {
    Slot *slot = &facility->slots[pool->parts[PART_GPU].first_number + gpu.index];
    if (slot->holder != NO_INDEX) {
        room_count_held(facility, pool, gpu, slot->holder, false);
        facility->jobs.items[slot->holder].held_gpus--;
    }
    if (job != NO_INDEX) {
        room_count_held(facility, pool, gpu, job, true);
        facility->jobs.items[job].held_gpus++;
        activate(facility, job);
    }
    slot->holder = job;
    facility->grid.load_grew |= job != NO_INDEX;
    mark_gpu(facility, pool, gpu);
}

uint32_t facility_holder(const Facility *facility, const Pool *pool, GpuId gpu) {
    return facility->slots[pool->parts[PART_GPU].first_number + gpu.index].holder;
}

void facility_cap_gpu(Facility *facility, Part gpu, double busy_w) {
    const Pool *pool = &facility->design->cluster->pools.items[gpu.pool];
    const Rack *rack =
        &facility->racks[pool->parts[PART_RACK].first_number + pool_rack_of(pool, (GpuId){.index = gpu.index})];
    facility->slots[pool->parts[PART_GPU].first_number + gpu.index].withheld =
        (PowerLevel)(FULL_LEVEL - gpu_power_level(&rack->zone->gpu, busy_w));
    mark_gpu(facility, pool, (GpuId){.index = gpu.index});
}

void facility_set_activity(Facility *facility, uint32_t index, Activity activity) {
    JobLoad *job = &facility->jobs.items[index];
    job->activity = activity;
    if (activity.doing != DOING_NOTHING)
        activate(facility, index);
    job->work = doing_is_work(activity.doing) ? activity : job->work;
}

void facility_set_role(Facility *facility, uint32_t job, const Pool *pool, GpuId gpu, uint32_t role) {
    REQUIRE(role < POWER_ROLES);
    facility->jobs.items[job].has_roles = true;
    facility->slots[pool->parts[PART_GPU].first_number + gpu.index].role = (uint8_t)role;
    mark_gpu(facility, pool, gpu);
}

void facility_set_role_work(Facility *facility, uint32_t job, RoleWork work) {
    facility->jobs.items[job].roles = work;
}

void facility_settle_clocks(Facility *facility) {
    if (facility->dirty_racks.pending.count || facility->budget_changed)
        caps_settle(facility);
}

static void warm_class(const Facility *facility, LoopClass *class) {
    const Zone *zone = class->zone;
    if (zone->liquid && !class->cdus) /* its racks come in a later phase */
        return;
    const double flow_share = zone->liquid ? cdu_operate_healthy(&zone->loop, class->racks, class->cdus).flow_share : 1;
    if (zone->liquid)
        class->supply_c = plant_supply_c(&facility->heat.plants[zone->hall]);
    double heat_w = class->host_heat_w;
    LIST_EACH (cohort, class->cohorts) {
        cohort->junction_c = fmin(zone->gpu.envelope->throttle_c, heat_inlet_c(&facility->heat, class) +
                                                                      cohort->gpu_w / heat_plate_w_k(zone, flow_share));
        heat_w += cohort->count * cohort->gpu_w;
    }
    if (zone->liquid)
        class->return_c = class->supply_c + heat_w / (class->loops * class->racks * flow_share *
                                                      zone->loop.rack_flow_m3_s * zone->loop.heat_j_m3_k);
}

static void start_warm(Facility *facility) {
    Heat *heat = &facility->heat;
    for (size_t index = 0; index < heat->halls; index++) {
        const RackLoad *load = &facility->halls[index].load;
        plant_rest(&heat->plants[index], heat->outside_c, load->water,
                   heat->plants[index].air_load_w + load->air - load->host_air);
    }
    LIST_EACH (class, heat->classes)
        warm_class(facility, *class);
    facility->totals.first_stored_j = heat_stored_j(heat);
    ride_through_note(facility);
    facility->started = true;
}

void facility_settle_heat(Facility *facility) {
    load_steps_prepare(facility);
    bool changed = draws_price(facility);
    if (ramps_follow(facility))
        changed = draws_price(facility) || changed;
    changed = ramps_burn(facility) || changed;
    if (changed)
        facility->heat.calm_steps = 0;
    meter_load(facility);
    site_swing_follow(facility);
    load_steps_follow(facility);
    grid_settle(facility);
    end_instant(facility);
    if (!facility->started)
        start_warm(facility);
}

/* True if heat has throttled, stopped or released any GPUs. */
static bool act_between_steps(Facility *facility, FacilityWatch watch) {
    if (watch.watcher)
        watch.see_step_end(watch.watcher, facility->now);
    return throttle_act(facility);
}

TimeNs facility_advance(Facility *facility, TimeNs until, FacilityWatch watch) {
    const TimeNs start = facility->now;
    const bool has_battery = facility->design->power.battery.energy_j > 0;
    if (facility->settles_again) {
        facility->settles_again = false;
        return start;
    }
    heat_arrange(&facility->heat);
    while (!act_between_steps(facility, watch) && facility->now < until) {
        const double longest_s = heat_look(&facility->heat);
        if (has_battery) /* what it can smooth changes with its charge */
            site_swing_follow(facility);
        meter_look(facility);
        if (caps_follow_plant(facility))
            break;
        const double wait_s =
            least_of(facility->heat.resting ? INFINITY : throttle_wait_s(facility, longest_s), meter_wait_s(facility));
        const TimeNs from = facility->now;
        const TimeNs reach = clock_after(from + 1, wait_s);
        facility->now = reach < until ? reach : until;

        heat_step(&facility->heat, clock_seconds(facility->now - from));
        if (watch.watcher)
            watch_step(facility, from, watch);
        facility->heat.calm_steps += facility->now == reach;
        site_swing_note(facility, clock_seconds(facility->now - from));
        if (meter_accrue(facility, clock_seconds(facility->now - from)))
            break;
        if (loops_merge(facility))
            heat_arrange(&facility->heat);
    }
    if (facility->now > start)
        ride_through_note(facility);
    return facility->now;
}
