/* Leaks. Once one is detected its tray is turned off, and with enough such trays the whole rack. A leaking CDU has its
 * pumps stopped. All is undone when the leak is mended. The coolant that is lost is ignored. */
#include "models/facility/facility_state.h"

static void isolate_tray(Facility *facility, uint32_t number, bool leaking) {
    const Part tray = cluster_numbered_part(facility->design->cluster, PART_TRAY, number);
    const Pool *pool = &facility->design->cluster->pools.items[tray.pool];
    const uint32_t trays = pool->platform->trays_per_rack;
    const uint32_t each = pool->platform->gpus_per_tray;
    const uint32_t rack = pool->parts[PART_RACK].first_number + tray.index / trays;
    const Slot *slots = rack_slots(facility, rack);
    const bool was_whole = slots->off_reasons & OFF_FOR_RACK_LEAK;
    facility_turn_off(facility, rack, (GpuRange){.first = tray.index % trays * each, .count = each}, OFF_FOR_TRAY_LEAK,
                      leaking);
    uint32_t isolated = 0;
    for (size_t i = 0; i < trays; i++)
        isolated += (slots[i * each].off_reasons & OFF_FOR_TRAY_LEAK) != 0;
    const bool whole = isolated >= facility->design->halls[facility->racks[rack].zone->hall].cooling.leaks_per_rack;
    facility_turn_off(facility, rack, (GpuRange){.first = 0, .count = trays * each}, OFF_FOR_RACK_LEAK, whole);
    if (leaking && !was_whole)
        facility_note(facility, FINDING_LEAK, whole,
                      whole ? cluster_rack_name(facility->design->cluster, rack).text
                            : pool_part_name(pool, PART_TRAY, tray.index).text,
                      whole ? "the rack is isolated for its leaks, and turned off"
                            : "the tray is isolated for a leak, and turned off");
}

static void isolate_cdu(Facility *facility, EquipmentIndex cdu, bool leaking) {
    groups_isolate(facility, cdu, leaking);
    if (leaking)
        facility_note(facility, FINDING_LEAK, 2, facility_equipment_name(facility, cdu).text,
                      "the CDU is isolated for a leak, and its pumps stop");
}

static void on_tray_due(void *owner, uint32_t number) {
    isolate_tray(owner, number, true);
}

static void on_cdu_due(void *owner, uint32_t cdu) {
    isolate_cdu(owner, cdu, true);
}

void leaks_follow(Facility *facility, ConditionKind leak, uint32_t index) {
    const Cluster *cluster = facility->design->cluster;
    const bool leaking = condition_share(facility, leak, index) < 1;
    EventTicket *timer = &facility->leak_timers[leak == CONDITION_CDU_LEAK ? cluster->trays + index : index];
    queue_cancel(facility->queue, *timer);
    if (!leaking || !facility->started) {
        if (leak == CONDITION_TRAY_LEAK)
            isolate_tray(facility, index, leaking);
        else
            isolate_cdu(facility, index, leaking);
        return;
    }
    const uint32_t hall = leak == CONDITION_CDU_LEAK
                              ? cluster->equipment.items[index].hall
                              : cluster_hall_of(cluster, cluster_numbered_part(cluster, PART_TRAY, index));
    *timer =
        queue_schedule(facility->queue,
                       (Event){.time = clock_after(facility->now, facility->design->halls[hall].cooling.leak_detect_s),
                               .priority = PRIORITY_FACILITY,
                               .id = index,
                               .handler = leak == CONDITION_TRAY_LEAK ? on_tray_due : on_cdu_due,
                               .owner = facility});
}
