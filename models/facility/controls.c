/* The cooling's controls: each rack's valve, and each hall's set points.
 *
 * A valve passes its share of the rack's full flow whatever the other valves do, and the CDUs pump the sum. Its
 * position is, in this order: where it is stuck; what a schedule or an order has set; what the hall's policy chooses.
 */
#include "models/facility/facility_state.h"

#define HALF_HOUR_S 1800.0
#define MISSED_K 1.0

/* The flow that keeps the coolant's rise in a rack at its design value. */
static double flow_for_load(const Facility *facility, uint32_t index) {
    const Rack *rack = &facility->racks[index];
    const Zone *zone = rack->zone;
    const Slot *slots = rack_slots(facility, index);
    const double least = facility->design->halls[zone->hall].cooling.least_flow;
    for (uint32_t gpu = 0; gpu < zone_rack_gpus(zone); gpu++)
        if (slots[gpu].holder != NO_INDEX)
            return fmax(least, zone_slot_w(zone, gpu_power_busy_w(&zone->gpu, rack->limit), true) /
                                   zone_slot_w(zone, zone->gpu.limit_w, true));
    return least;
}

void controls_move_valve(Facility *facility, uint32_t index) {
    Rack *rack = &facility->racks[index];
    const Zone *zone = rack->zone;
    if (!zone->liquid)
        return;
    const double stuck_at =
        equipment_health(facility, PART_RACK_VALVE, zone->first_valve + index - zone_site_rack(zone));
    double position = 1;
    if (stuck_at < 1)
        position = stuck_at;
    else if (!isnan(rack->ordered_valve))
        position = rack->ordered_valve;
    else if (facility->design->halls[zone->hall].cooling.valves == VALVES_FOLLOW_LOAD)
        position = flow_for_load(facility, index);
    if (position == rack->valve)
        return;
    rack->valve = position;
    groups_operate(facility, rack->loop);
    facility->heat.calm_steps = 0;
}

void facility_set_valve(Facility *facility, Part rack, double share) {
    const uint32_t index = facility->design->cluster->pools.items[rack.pool].parts[PART_RACK].first_number + rack.index;
    facility->racks[index].ordered_valve = share;
    worklist_add(&facility->dirty_racks, index);
    JOURNAL(facility->journal, facility->now, "valve", cluster_rack_name(facility->design->cluster, index).text,
            isnan(share) ? "its valve follows the policy again"
                         : label_format("its valve is set to %s", units_format(share, UNIT_SHARE).text).text);
}

static void on_set_point_due(void *owner, uint32_t hall) {
    Facility *facility = owner;
    const double wanted_c = plant_supply_c(&facility->heat.plants[hall]);
    double warmest_c = wanted_c;
    LIST_EACH (class, facility->heat.classes)
        if ((*class)->zone->hall == hall && (*class)->zone->liquid && !(*class)->impaired)
            warmest_c = fmax(warmest_c, (*class)->supply_c);
    if (warmest_c > wanted_c + MISSED_K)
        facility_note(
            facility, FINDING_SET_POINT, warmest_c - wanted_c, facility->design->halls[hall].name,
            label_format("the coolant is still at %.1f C, half an hour after it was set to %.1f C", warmest_c, wanted_c)
                .text);
}

void facility_set_temperatures(Facility *facility, uint32_t hall, double supply_c, double water_c) {
    Plant *plant = &facility->heat.plants[hall];
    if (plant->design->flow_w_k == 0 || (supply_c == plant_supply_c(plant) && isnan(water_c)))
        return;
    const double supply_move_k = isnan(supply_c) ? 0 : supply_c - plant_supply_c(plant);
    plant->supply_shift_k += supply_move_k;
    plant->water_shift_k +=
        (isnan(water_c) ? fmax(COLDEST_WATER_C, plant_water_c(plant) + supply_move_k) : water_c) - plant_water_c(plant);
    queue_cancel(facility->queue, facility->halls[hall].set_point_timer);
    facility->halls[hall].set_point_timer =
        queue_schedule(facility->queue, (Event){.time = clock_after(facility->now, HALF_HOUR_S),
                                                .priority = PRIORITY_FACILITY,
                                                .id = hall,
                                                .handler = on_set_point_due,
                                                .owner = facility});
    facility->budget_changed = true;
    facility->heat.calm_steps = 0;
    JOURNAL(facility->journal, facility->now, "set_point", facility->design->halls[hall].name,
            label_format("the coolant is to be at %.1f C, and the facility water at %.1f C", plant_supply_c(plant),
                         plant_water_c(plant))
                .text);
}

static void on_set_point(void *owner, uint32_t index) {
    Facility *facility = owner;
    const SetPoint *point = &facility->design->schedule.items[index];
    for (uint32_t hall = 0; hall < facility->heat.halls; hall++)
        if ((point->hall == NO_INDEX || point->hall == hall) &&
            !(isnan(point->supply_c) && isnan(point->facility_supply_c)))
            facility_set_temperatures(facility, hall, point->supply_c, point->facility_supply_c);
    LIST_EACH (rack, point->racks)
        facility_set_valve(facility, *rack, point->valve);
}

void controls_begin(Facility *facility) {
    const SetPointList *schedule = &facility->design->schedule;
    for (uint32_t index = 0; index < schedule->count; index++)
        queue_schedule(facility->queue, (Event){.time = clock_after(0, schedule->items[index].at_s),
                                                .priority = PRIORITY_FACILITY,
                                                .id = index,
                                                .handler = on_set_point,
                                                .owner = facility});
}
