/* The flaws that show when a layout is held against its wiring: slots without a cable, and cables in the wrong place.
 *
 * With a plan, the layout is the plan's, so what it lacks is meant to be lacking. So are the gaps of a tier that is
 * irregular throughout. Those become part of the wiring, and no findings. */
#include "models/fabric/site/survey/surveying.h"

#define REGULAR_SHARE 0.75 /* of a tier's slots hold a cable, if its gaps are flaws */

static const char *device_name(const Layout *layout, uint32_t device) {
    return device == NO_INDEX || (layout->places[device].tier == TIER_HOST && layout_is_unnamed(layout, device))
               ? ""
               : layout->map->devices.items[device].name;
}

static const char *port_name(const Layout *layout, uint32_t port) {
    return port == NO_INDEX ? "" : layout->port_names[port];
}

static bool leaf_has_hosts(const Layout *layout, uint32_t leaf) {
    const Topology *topology = &layout->wiring.topology;
    for (uint32_t at = topology->leaf_starts[leaf]; at < topology->leaf_starts[leaf + 1]; at++)
        if (layout->tray_hosts[topology->leaf_gpus[at] / layout->wiring.rails] != NO_INDEX)
            return true;
    return false;
}

/* A wiring that was made for the map has room for more switches than a small pod has. */
static bool should_exist(const Surveying *surveying, Tier tier, uint32_t number) {
    const Layout *layout = surveying->layout;
    if (surveying->is_planned[tier - 1] || (tier > TIER_LEAF && !layout->has_uplinks))
        return false;
    return layout->is_design ? tier != TIER_CORE || layout->cores_match
                             : tier == TIER_LEAF && leaf_has_hosts(layout, number);
}

static void find_missing_switches(Surveying *surveying, Tier tier) {
    const Layout *layout = surveying->layout;
    const uint32_t each = tier_switches(&layout->wiring, tier);
    for (uint32_t number = 0; number < each * layout->wiring.spec.planes; number++) {
        if (layout->switches[tier][number] != NO_INDEX || !should_exist(surveying, tier, number % each))
            continue;
        Flaw flaw = surveying_flaw(FLAW_MISSING_SWITCH);
        flaw.part_kind = tier_parts[tier];
        flaw.number = number;
        flaw.share = 0;
        surveying->switch_flaws[tier][number] = surveying_add(surveying, flaw);
    }
}

const char *gaps_adapter_name(const Layout *layout, uint32_t slot) {
    enum { NEAR_TRAYS = 36 };
    const uint32_t each = layout->wiring.rails * layout->wiring.spec.planes,
                   trays = layout->wiring.racks * layout->wiring.rack_trays;
    const uint32_t rack = slot / each / layout->wiring.rack_trays * layout->wiring.rack_trays;
    for (uint32_t step = 0; step <= smaller(trays, NEAR_TRAYS); step++) {
        const uint32_t tray = step ? (rack + step - 1) % trays : slot / each;
        const uint32_t cable = layout->slot_cables[TIER_HOST][tray * each + slot % each];
        if (cable != NO_INDEX && !layout_is_unnamed(layout, layout->map->cables.items[cable].ends[0].device))
            return port_name(layout, layout->runs[cable].ports[0]);
    }
    return port_name(layout, layout->first_adapters[slot % each]);
}

/* Several rows show how many hosts a leaf is meant to have. A single one does not, and may have the design's. */
static bool has_room_for_all(const Layout *layout) {
    const Wiring *design = layout->design;
    return layout->rows == 1 &&
           design->racks * design->rack_trays * (layout->lanes / layout->columns) <= design->spec.leaf_downlinks;
}

/* Where a tray's cable should go on its leaf. A wiring that was made for the map may have no leaf for a tray without a
 * seat. */
static Plug wanted_socket(const Layout *layout, uint32_t position, uint32_t leaf) {
    const Topology *topology = &layout->wiring.topology;
    const uint32_t seat = layout->seat_of_tray ? layout->seat_of_tray[position / layout->wiring.rails] : NO_INDEX;
    if (seat == NO_INDEX && !layout->is_design)
        return (Plug){.device = has_room_for_all(layout) ? device_name(layout, layout->switches[TIER_LEAF][leaf])
                                                         : "a new leaf",
                      .port = ""};
    const bool is_in_row =
        seat != NO_INDEX && seat / layout->row_seats == topology->leaf_of_gpu[position] / layout->columns;
    const uint32_t place = is_in_row ? seat % layout->row_seats : topology->port_of_gpu[position];
    return (Plug){.device = device_name(layout, layout->switches[TIER_LEAF][leaf]),
                  .port = layout->seat_ports && place < layout->row_seats ? port_name(layout, layout->seat_ports[place])
                                                                          : ""};
}

static void check_port(const Surveying *surveying, uint32_t slot) {
    const Layout *layout = surveying->layout;
    const Wiring *wiring = &layout->wiring;
    const uint32_t position = slot / wiring->spec.planes, plane = slot % wiring->spec.planes,
                   cable = layout->slot_cables[TIER_HOST][slot];
    const uint32_t leaf = plane * wiring->leaves + wiring->topology.leaf_of_gpu[position];
    Flaw flaw = surveying_flaw(FLAW_MISSING_HOST_CABLE);
    flaw.part_kind = PART_PORT;
    flaw.number = slot;
    flaw.is_intended = surveying->is_planned[TIER_HOST];
    flaw.wanted[0].device = device_name(layout, layout->tray_hosts[position / wiring->rails]);
    flaw.wanted[1] = wanted_socket(layout, position, leaf);
    if (cable == NO_INDEX) {
        flaw.share = 0;
        flaw.within = surveying->switch_flaws[TIER_LEAF][leaf];
        flaw.wanted[0].port = gaps_adapter_name(layout, slot);
        surveying_add(surveying, flaw);
        return;
    }
    const uint32_t found = layout->map->cables.items[cable].ends[1].device;
    const Place *far = &layout->places[found];
    surveying_plugs(surveying, cable, flaw.found);
    flaw.wanted[0] = flaw.found[0];
    if (found != layout->switches[TIER_LEAF][leaf]) {
        flaw.kind = FLAW_CROSSED;
        flaw.share = 0;
        flaw.lands_on = far->tier == TIER_LEAF && far->plane == plane ? far->number : NO_INDEX;
        flaw.is_intended |= !layout->is_orderly;
        surveying_add(surveying, flaw);
    } else if (layout->runs[cable].usual_port != NO_INDEX && !flaw.is_intended) {
        flaw.kind = FLAW_WRONG_PORT;
        surveying_add(surveying, flaw);
    }
}

/* The switch at the top of an uplink, numbered through all planes. */
static uint32_t upper_switch(const Wiring *wiring, Tier tier, uint32_t slot) {
    const uint32_t lower = slot / tier_uplinks(wiring, tier), each = tier_switches(wiring, tier);
    return lower / each * tier_switches(wiring, tier + 1) +
           tier_above(wiring, tier, lower % each, slot % tier_uplinks(wiring, tier));
}

static bool joins_present_switches(const Layout *layout, Tier tier, uint32_t slot) {
    return layout->switches[tier][slot / tier_uplinks(&layout->wiring, tier)] != NO_INDEX &&
           ((tier == TIER_SPINE && !layout->cores_match) ||
            layout->switches[tier + 1][upper_switch(&layout->wiring, tier, slot)] != NO_INDEX);
}

static bool is_regular(const Layout *layout, Tier tier) {
    const Wiring *wiring = &layout->wiring;
    double slots = 0, filled = 0;
    for (uint32_t slot = 0; slot < wiring->spec.planes * tier_switches(wiring, tier) * tier_uplinks(wiring, tier);
         slot++) {
        slots += joins_present_switches(layout, tier, slot);
        filled += layout->slot_cables[tier][slot] != NO_INDEX;
    }
    return layout->is_design || filled >= REGULAR_SHARE * slots;
}

/* A cable of the switch that has no slot of its own, and is not yet spoken for; or NO_INDEX. */
static uint32_t take_extra(const Layout *layout, Tier tier, uint32_t device, bool *taken) {
    EACH_CABLE (cable, layout, device)
        if (layout->runs[*cable].tier == tier && layout->runs[*cable].is_extra && !taken[*cable]) {
            taken[*cable] = true;
            return *cable;
        }
    return NO_INDEX;
}

static void explain_empty_uplink(const Surveying *surveying, Tier tier, uint32_t slot, bool gaps_are_flaws,
                                 bool *taken) {
    const Layout *layout = surveying->layout;
    const uint32_t each = tier_uplinks(&layout->wiring, tier), lower = slot / each,
                   upper = upper_switch(&layout->wiring, tier, slot);
    Flaw flaw = surveying_flaw(FLAW_MISSING_UPLINK);
    flaw.part_kind = tier_cable_parts[tier];
    flaw.number = slot;
    flaw.share = 0;
    flaw.within = smaller(surveying->switch_flaws[tier][lower], surveying->switch_flaws[tier + 1][upper]);
    flaw.wanted[0] = (Plug){.device = device_name(layout, layout->switches[tier][lower]),
                            .port = port_name(layout, layout->slot_ports[tier][slot % each])};
    flaw.wanted[1].device =
        tier == TIER_LEAF || layout->cores_match ? device_name(layout, layout->switches[tier + 1][upper]) : "";
    if (flaw.within == NO_INDEX &&
        !(gaps_are_flaws && (layout->is_design || joins_present_switches(layout, tier, slot)))) {
        *surveying_share(surveying, tier, slot) = 0;
        return;
    }
    const uint32_t extra = flaw.within == NO_INDEX && layout->switches[tier][lower] != NO_INDEX
                               ? take_extra(layout, tier, layout->switches[tier][lower], taken)
                               : NO_INDEX;
    if (extra != NO_INDEX) {
        flaw.kind = FLAW_CROSSED;
        flaw.lands_on = layout->runs[extra].slot;
        surveying_plugs(surveying, extra, flaw.found);
    }
    surveying_add(surveying, flaw);
}

static void check_uplinks(const Surveying *surveying, Tier tier, bool *taken) {
    const Layout *layout = surveying->layout;
    const Wiring *wiring = &layout->wiring;
    const bool gaps_are_flaws = !surveying->is_planned[tier] && is_regular(layout, tier);
    for (uint32_t slot = 0; slot < wiring->spec.planes * tier_switches(wiring, tier) * tier_uplinks(wiring, tier);
         slot++)
        if (layout->slot_cables[tier][slot] == NO_INDEX)
            explain_empty_uplink(surveying, tier, slot, gaps_are_flaws, taken);
}

static void check_long_link(const Surveying *surveying, uint32_t slot) {
    const Layout *layout = surveying->layout;
    const Wiring *wiring = &layout->wiring;
    const uint32_t link = slot % wiring->fibre_links;
    Flaw flaw = surveying_flaw(FLAW_MISSING_UPLINK);
    flaw.part_kind = PART_LONG_LINK;
    flaw.number = slot;
    flaw.share = 0;
    flaw.is_intended = surveying->is_planned[TIER_CORE];
    for (uint32_t end = 0; end < 2; end++) {
        const uint32_t core = link % wiring->spec.planes * wiring->cores +
                              wiring_long_core_of(wiring, slot / wiring->fibre_links, link, end);
        flaw.within = smaller(flaw.within, surveying->switch_flaws[TIER_CORE][core]);
        flaw.wanted[end].device = device_name(layout, long_links_core(layout, slot, end));
    }
    surveying_add(surveying, flaw);
}

void gaps_find(Surveying *surveying) {
    Layout *layout = surveying->layout;
    const Wiring *wiring = &layout->wiring;
    const uint32_t planes = wiring->spec.planes;
    bool *taken = LAYOUT_NEW(layout, bool, layout->cables);
    for (Tier tier = TIER_LEAF; tier < TIER_NONE; tier++)
        find_missing_switches(surveying, tier);
    for (uint32_t slot = 0; slot < wiring->racks * wiring->rack_trays * wiring->rails * planes; slot++)
        if (slot / planes % layout_lane_gpus(layout) == 0)
            check_port(surveying, slot);
    for (Tier tier = TIER_LEAF; layout->has_uplinks && tier < TIER_CORE; tier++)
        check_uplinks(surveying, tier, taken);
    for (uint32_t slot = 0; layout->long_links_match && slot < wiring->fibres * wiring->fibre_links; slot++)
        if (long_links_has(wiring, slot) && layout->slot_cables[TIER_CORE][slot] == NO_INDEX)
            check_long_link(surveying, slot);
    for (uint32_t cable = 0; cable < layout->cables; cable++) {
        const Run *run = &layout->runs[cable];
        if (run->is_extra && !taken[cable] && run->slot != NO_INDEX)
            *surveying_share(surveying, run->tier, run->slot) += 1;
    }
}
