#include "models/world/phase_fabric.h"

#include "models/fabric/rewiring.h"

/* Assumed. Crews grow with the root of the work, as deliveries do: 600 links then take 7 h, and 130,000 take 5 days. */
#define CREWS_PER_ROOT_LINK 0.25

PhaseFabric phase_fabric_create(const Fabric *alone, const Pool *pool, const bool *stands) {
    PhaseFabric fabric = {.design = fabric_design(alone),
                          .slot_of_rack = NEW(uint32_t, pool_racks(pool)),
                          .rack_in_slot = NEW(uint32_t, pool_racks(pool))};
    Wiring *wiring = &fabric.design.wiring;
    wiring->racks = 0;
    for (uint32_t rack = 0; rack < pool_racks(pool); rack++)
        if (stands[rack]) {
            fabric.slot_of_rack[rack] = wiring->racks;
            fabric.rack_in_slot[wiring->racks++] = rack;
        }
    for (uint32_t rack = 0; rack < pool_racks(pool); rack++)
        if (!stands[rack])
            fabric.slot_of_rack[rack] = rack % larger(1, wiring->racks);
    if (wiring->racks < pool_racks(pool)) {
        wiring->slot_of_rack = fabric.slot_of_rack;
        wiring->rack_in_slot = fabric.rack_in_slot;
    }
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
    cJSON *section = growth->recabling ? growth->recabling : document_choose(document, growth->section, "recabling", "{}");
    RecablingSpec spec = {0};
    param_choose_count(document, section, "crews", usual_crews);
    if (!param_read(document, section, recabling_params, &spec))
        return false;
    now->recabling.duration_s = links * spec.link_s / spec.crews;
    now->sized_crews = spec.crews == usual_crews ? json_get(section, "crews") : NULL;
    return true;
}
