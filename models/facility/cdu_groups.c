/* Which CDUs of a header run, and how they take over from one another.
 *
 * All CDUs of a group run together, the spare too, so that the flow never stops. When one is lost, its part of the flow
 * is missing until the others have sped up. One that pumps but cannot cool is taken off the header after the same time,
 * if the others are enough. A CDU that is taken out on purpose hands over first. */
#include "models/facility/facility_state.h"

#define TRICKLE 0.1 /* of a loop's full flow */

static bool is_member(CduSet set, uint32_t member) {
    return set >> member & 1;
}

static uint32_t members(CduSet set) {
    return (uint32_t)__builtin_popcount(set);
}

static CduState state_of(const Facility *facility, const Zone *zone, EquipmentIndex cdu) {
    const double valve = condition_share(facility, CONDITION_VALVE_STUCK, cdu);
    CduState state = {.water_share = valve * condition_share(facility, CONDITION_WATER_LOSS, cdu), .stuck = valve < 1};
    if (equipment_health(facility, PART_CDU, cdu) == 0)
        return state;
    for (uint32_t pump = cdu + 1; pump <= cdu + facility->design->halls[zone->hall].cooling.pumps; pump++)
        state.pumps_up +=
            equipment_health(facility, PART_PUMP, pump) > 0 && condition_share(facility, CONDITION_STANDBY, pump) > 0;
    return state;
}

static void on_failed_over(void *owner, uint32_t index) {
    Facility *facility = owner;
    Loop *loop = &facility->loops[index];
    const Zone *zone = loop->class->zone;
    loop->failover = (EventTicket){0};
    loop->hands_over = true;
    groups_operate(facility, index);
    facility->budget_changed = true;
    facility->heat.calm_steps = 0;
    if (loop->running) {
        const EquipmentIndex cdu =
            design_cdu(facility->design, zone, index - zone->first_loop, (uint32_t)__builtin_ctz(loop->running));
        JOURNAL(facility->journal, facility->now, "failed_over", facility_equipment_name(facility, cdu).text,
                label_format("its header is now served by %s", label_plural(members(loop->running), "CDU").text).text);
    }
}

/* `able` can pump, and `wanted` are those of them that should. */
static void fail_over(Facility *facility, uint32_t index, CduSet able, CduSet wanted) {
    Loop *loop = &facility->loops[index];
    const double delay_s = facility->design->halls[loop->class->zone->hall].cooling.cdu_failover_s;
    if (loop->hands_over || !facility->started || !able || !loop->running || delay_s == 0) {
        loop->running = wanted;
        loop->ready_share = 1;
    } else {
        loop->ready_share *= (double)members(loop->running & able) / members(loop->running);
        loop->running = (loop->running | wanted) & able;
    }
    loop->hands_over = false;
    facility_keep_timer(
        facility, &loop->failover, loop->ready_share < 1 || loop->running != wanted, delay_s,
        (Event){.priority = PRIORITY_FACILITY, .id = index, .handler = on_failed_over, .owner = facility});
}

/* With every rack off, a trickle that costs next to nothing carries away the heat that they leave. */
static Hydraulics circulate(const Facility *facility, const Loop *loop, const CduGroup *group) {
    const LoopDesign *design = &loop->class->zone->loop;
    double open = 0;
    bool all_off = true;
    for (const Rack *rack = &facility->racks[loop->first_rack];
         rack < &facility->racks[loop->first_rack + loop->class->racks]; rack++) {
        open += rack_is_off(rack) ? 0 : rack->valve;
        all_off = all_off && rack_is_off(rack);
    }
    Hydraulics hydraulics = cdu_operate(design, all_off ? TRICKLE * loop->class->racks : open, group);
    hydraulics.pump_w = all_off ? 0 : hydraulics.pump_w;
    return hydraulics;
}

void groups_operate(Facility *facility, uint32_t index) {
    Loop *loop = &facility->loops[index];
    const Zone *zone = loop->class->zone;
    if (!zone->liquid) {
        const bool is_built = loop->first_rack < zone_site_rack(zone) + zone->built_racks;
        loops_set_hydraulics(facility, loop, (Hydraulics){.flow_share = is_built}, false);
        return;
    }
    const uint32_t cdus = loop->class->cdus, duty = divide_up(loop->class->racks, zone->racks_per_cdu);
    CduState states[MOST_GROUP_CDUS + 1];
    CduSet able = 0, sound = 0;
    for (uint32_t member = 0; member < cdus; member++) {
        states[member] = state_of(facility, zone, design_cdu(facility->design, zone, index - zone->first_loop, member));
        if (!facility->halls[zone->hall].lit || !states[member].pumps_up || is_member(loop->isolated, member))
            continue;
        able |= 1U << member;
        sound |= states[member].water_share == 1 ? 1U << member : 0;
    }
    fail_over(facility, index, able, members(sound) >= duty ? sound : able);
    CduGroup group = {.ready_share = loop->ready_share};
    for (uint32_t member = 0; member < cdus; member++)
        if (is_member(loop->running, member))
            group.cdus[group.count++] = states[member];
    const bool impaired = loop->failover.sequence || members(sound) < duty;
    loops_set_hydraulics(facility, loop, circulate(facility, loop, &group), impaired);
}

void groups_begin(Facility *facility) {
    LIST_EACH (zone, facility->design->zones)
        for (uint32_t index = 0; index < zone->loops; index++) {
            Loop *loop = &facility->loops[zone->first_loop + index];
            for (uint32_t member = 0; zone->liquid && member < loop->class->cdus; member++)
                if (condition_share(facility, CONDITION_CDU_LEAK, design_cdu(facility->design, zone, index, member)) <
                    1)
                    loop->isolated |= 1U << member;
            groups_operate(facility, zone->first_loop + index);
        }
}

void groups_follow(Facility *facility, EquipmentIndex index) {
    const CduPlace place = design_cdu_place(facility->design, index);
    if (place.loop != NO_INDEX)
        groups_operate(facility, place.zone->first_loop + place.loop);
}

void groups_isolate(Facility *facility, EquipmentIndex cdu, bool isolated) {
    const CduPlace place = design_cdu_place(facility->design, cdu);
    if (place.loop == NO_INDEX)
        return;
    const uint32_t index = place.zone->first_loop + place.loop;
    Loop *loop = &facility->loops[index];
    loop->isolated = isolated ? loop->isolated | 1U << place.member : loop->isolated & ~(1U << place.member);
    groups_operate(facility, index);
}

void facility_expect_work(Facility *facility, Part part, size_t racks) {
    facility->totals.work_drained_racks |= racks > 0;
    if ((part.kind != PART_CDU && part.kind != PART_PUMP) || equipment_health(facility, part.kind, part.index) == 0)
        return;
    const CduPlace place = design_cdu_place(facility->design, part.index);
    if (place.loop != NO_INDEX)
        facility->loops[place.zone->first_loop + place.loop].hands_over = true;
}

CduReading facility_read_cdu(const Facility *facility, EquipmentIndex cdu) {
    const CduPlace place = design_cdu_place(facility->design, cdu);
    const Plant *plant = &facility->heat.plants[place.zone->hall];
    const CoolingSpec *spec = plant->design->spec;
    if (place.loop == NO_INDEX) /* it serves no rack, and lacks nothing */
        return (CduReading){.flow_share = 1, .water_share = 1, .pumps = spec->pumps, .spare_pumps = spec->spare_pumps};
    const Loop *loop = &facility->loops[place.zone->first_loop + place.loop];
    const LoopClass *class = loop->class;
    const bool runs = is_member(loop->running, place.member);
    const double flow_w_k = runs ? class->hydraulics.flow_w_k / members(loop->running) : 0;
    return (CduReading){.supply_c = class->supply_c,
                        .return_c = class->return_c,
                        .wanted_c = plant_supply_c(plant),
                        .water_c = plant->nodes_c[NODE_SUPPLY],
                        .flow_m3_s = flow_w_k / place.zone->loop.heat_j_m3_k,
                        .flow_share = runs ? class->hydraulics.flow_share : 0,
                        .water_share = state_of(facility, place.zone, cdu).water_share,
                        .heat_w = flow_w_k * (class->return_c - class->supply_c),
                        .first_rack = loop->first_rack,
                        .racks = class->racks,
                        .pumps = spec->pumps,
                        .spare_pumps = spec->spare_pumps};
}
