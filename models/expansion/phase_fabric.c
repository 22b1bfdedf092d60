#include "models/expansion/phase_fabric.h"

#include "models/fabric/floors.h"
#include "models/fabric/rewiring.h"

/* Assumed. Crews grow with the root of the work, as deliveries do: 600 links then take 7 h, and 130,000 take 5 days. */
#define CREWS_PER_ROOT_LINK 0.25

/* The next rack from `*rack` on that the phase adds; NO_INDEX if there is none. */
static uint32_t next_added(const Wiring *before, const Pool *pool, const bool *stands, uint32_t *rack) {
    while (*rack < pool_racks(pool) && (!stands[*rack] || (before && wiring_serves(before, *rack))))
        ++*rack;
    return *rack < pool_racks(pool) ? (*rack)++ : NO_INDEX;
}

/* A rack keeps its leaves. New ones take the slots of those that retire, and then the next free ones; slots that stay
 * empty are closed up. Returns the number of racks. */
static uint32_t fill_slots(const Wiring *before, const Pool *pool, const bool *stands, uint32_t *rack_in_slot) {
    uint32_t count = 0, searched = 0, rack;
    for (uint32_t slot = 0; before && slot < before->racks; slot++) {
        rack = parts_index_of(pool, before, PART_RACK, slot);
        rack = stands[rack] ? rack : next_added(before, pool, stands, &searched);
        if (rack != NO_INDEX)
            rack_in_slot[count++] = rack;
    }
    for (rack = next_added(before, pool, stands, &searched); rack != NO_INDEX;
         rack = next_added(before, pool, stands, &searched))
        rack_in_slot[count++] = rack;
    return count;
}

PhaseFabric phase_fabric_create(Arena *arena, const Fabric *alone, const PhaseFabric *before, const Cluster *cluster,
                                const Pool *pool, const bool *stands) {
    PhaseFabric fabric = {.design = fabric_design(alone),
                          .slot_of_rack = NEW(uint32_t, pool_racks(pool)),
                          .rack_in_slot = NEW(uint32_t, pool_racks(pool))};
    Wiring *wiring = &fabric.design.wiring;
    wiring->racks = fill_slots(before ? &before->design.wiring : NULL, pool, stands, fabric.rack_in_slot);
    bool all_in_order = wiring->racks == pool_racks(pool);
    for (uint32_t rack = 0; rack < pool_racks(pool); rack++)
        fabric.slot_of_rack[rack] = rack % larger(1, wiring->racks);
    for (uint32_t slot = 0; slot < wiring->racks; slot++) {
        fabric.slot_of_rack[fabric.rack_in_slot[slot]] = slot;
        all_in_order = all_in_order && fabric.rack_in_slot[slot] == slot;
    }
    if (!all_in_order) {
        wiring->slot_of_rack = fabric.slot_of_rack;
        wiring->rack_in_slot = fabric.rack_in_slot;
    }
    if (!all_in_order && wiring->racks)
        floors_lay_out(arena, cluster, pool, wiring);
    return fabric;
}

void phase_fabric_destroy(const PhaseFabric *fabric) {
    free(fabric->slot_of_rack);
    free(fabric->rack_in_slot);
}

/* At the very start nothing is in service yet. */
bool phase_fabric_plan_recabling(Document *document, const Growth *growth, const PhaseFabric *before,
                                 PhaseFabric *now) {
    const Wiring *old = &before->design.wiring, *new = &now->design.wiring;
    const double links = growth->at_s > 0 ? rewiring_moved_links(old, new) : 0;
    now->recabling = (RecablingWork){.links = links, .turns = rewiring_turns(old, new)};
    if (links == 0)
        return true;
    const uint32_t usual_crews = (uint32_t)ceil(CREWS_PER_ROOT_LINK * sqrt(links));
    cJSON *section =
        growth->recabling ? growth->recabling : document_choose(document, growth->section, "recabling", "{}");
    RecablingSpec spec = {0};
    param_choose_count(document, section, "crews", usual_crews);
    if (!param_read(document, section, recabling_params, &spec))
        return false;
    now->recabling.duration_s = links * spec.link_s / spec.crews;
    now->sized_crews = spec.crews == usual_crews ? json_get(section, "crews") : NULL;
    return true;
}
