/* Which tray each seat is, and which spine or core each upper switch: in the design if the map has its shape, and
 * otherwise in a wiring made for the map. */
#include "models/fabric/site/survey/layout.h"

#define IN_PLACE_SHARE 0.9

/* The design's tray in a seat, or NO_INDEX if it has none there. */
static uint32_t design_tray(const Layout *layout, uint32_t seat) {
    const Wiring *design = layout->design;
    const uint32_t leaf = seat / layout->row_seats * design->rails, place = seat % layout->row_seats;
    if (leaf >= design->leaves || place >= wiring_leaf_gpus(design, leaf))
        return NO_INDEX;
    const uint32_t tray = design->topology.leaf_gpus[design->topology.leaf_starts[leaf] + place] / design->rails;
    return tray < design->racks * design->rack_trays ? tray : NO_INDEX;
}

/* Hosts may be left over after the design's last tray, but not in a row before it, where its leaves end at a wall. */
static bool has_design_rows(const Layout *layout) {
    const Wiring *design = layout->design;
    const uint32_t rows = design->leaves / design->rails;
    if (layout->columns != design->rails || !layout->is_orderly || layout->row_seats > design->trays_per_leaf)
        return false;
    if ((layout->rows > rows && layout->row_seats < design->trays_per_leaf) ||
        (layout->rows > 1 && 2 * layout->row_seats <= design->trays_per_leaf))
        return false;
    for (uint32_t seat = 0; seat < smaller(layout->rows, rows - 1) * layout->row_seats; seat++)
        if (layout->seat_hosts[seat] != NO_INDEX &&
            seat % layout->row_seats >= wiring_leaf_gpus(design, seat / layout->row_seats * design->rails))
            return false;
    return true;
}

uint32_t frame_parallel_cables(Layout *layout) {
    uint32_t *cables = LAYOUT_NEW(layout, uint32_t, layout->devices),
             *pairs = LAYOUT_NEW(layout, uint32_t, layout->cables + 1), usual = 0;
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        EACH_CABLE (cable, layout, *leaf)
            cables[layout_far_device(layout, *cable, *leaf)] +=
                layout_far_place(layout, *cable, *leaf)->tier == TIER_SPINE;
        EACH_CABLE (cable, layout, *leaf) {
            uint32_t *count = &cables[layout_far_device(layout, *cable, *leaf)];
            /* A pair counts by its cables, so that lost ones do not lower the usual number. */
            if (*count && (pairs[*count] += *count) > pairs[usual])
                usual = *count;
            *count = 0;
        }
    }
    return usual;
}

bool frame_has_design_uplinks(Layout *layout) {
    const Wiring *design = layout->design;
    double cables = 0, in_place = 0;
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        const uint32_t number = layout->places[*leaf].number;
        EACH_CABLE (cable, layout, *leaf) {
            const Place *spine = layout_far_place(layout, *cable, *leaf);
            if (spine->tier != TIER_SPINE || number >= design->leaves)
                continue;
            cables++;
            in_place +=
                spine->number != NO_INDEX && spine->number / design->pod_spines == wiring_pod_of(design, number);
        }
    }
    return !layout->has_uplinks || (in_place >= IN_PLACE_SHARE * cables &&
                                    frame_parallel_cables(layout) == design->leaf_uplinks / design->pod_spines);
}

/* The pod of a spine or the building of a core, by what hangs below it. */
static uint32_t group_of(const Layout *layout, uint32_t device) {
    const Wiring *wiring = &layout->wiring;
    const Tier tier = layout->places[device].tier;
    Vote group = {0};
    EACH_CABLE (cable, layout, device) {
        const Place *below = layout_far_place(layout, *cable, device);
        if (below->tier + 1 == tier && below->number < tier_switches(wiring, below->tier))
            vote_for(&group, tier == TIER_SPINE ? wiring_pod_of(wiring, below->number)
                                                : wiring->topology.building_of_pod[below->number / wiring->pod_spines]);
    }
    return vote_winner(group);
}

/* Numbers the spines or cores of each group by name, with `room` for that many in each, or for the most that any has if
 * it is 0. Returns that most. */
static uint32_t number_upper_tier(Layout *layout, Tier tier, uint32_t room) {
    const Wiring *wiring = &layout->wiring;
    const uint32_t groups = tier == TIER_SPINE ? wiring->pods : wiring->buildings;
    uint32_t *counts = LAYOUT_NEW(layout, uint32_t, (size_t)groups * wiring->spec.planes),
             *group = layout_blanks(layout, layout->devices), most = 0;
    EACH_OF_TIER (device, layout, tier) {
        Place *place = &layout->places[*device];
        group[*device] = group_of(layout, *device);
        place->number = group[*device] == NO_INDEX ? NO_INDEX : counts[place->plane * groups + group[*device]]++;
        most = place->number == NO_INDEX ? most : larger(most, place->number + 1);
    }
    room = room ? room : most;
    EACH_OF_TIER (device, layout, tier) {
        Place *place = &layout->places[*device];
        place->number = place->number < room ? group[*device] * room + place->number : NO_INDEX;
    }
    return most;
}

static bool fit_design(Layout *layout) {
    const Wiring *design = layout->design;
    if (!has_design_rows(layout) || number_upper_tier(layout, TIER_SPINE, design->pod_spines) > design->pod_spines ||
        !frame_has_design_uplinks(layout))
        return false;
    const uint32_t cores = number_upper_tier(layout, TIER_CORE, design->building_cores);
    return !layout->has_uplinks || (cores <= design->building_cores && 2 * cores >= design->building_cores);
}

static void take_trays(Layout *layout, const uint32_t *seat_trays) {
    for (uint32_t seat = 0; seat < layout->rows * layout->row_seats; seat++)
        if (seat_trays[seat] != NO_INDEX)
            layout->tray_hosts[seat_trays[seat]] = layout->seat_hosts[seat];
    for (uint32_t cable = 0; cable < layout->cables; cable++) {
        Run *run = &layout->runs[cable];
        run->tray = run->seat == NO_INDEX ? NO_INDEX : seat_trays[run->seat];
        if (run->tray != NO_INDEX)
            layout->places[layout->map->cables.items[cable].ends[0].device].number = run->tray;
    }
    EACH_OF_TIER (leaf, layout, TIER_LEAF)
        if (layout->places[*leaf].number >= layout->wiring.leaves)
            layout->places[*leaf].number = NO_INDEX;
}

void frame_fit(Layout *layout) {
    const uint32_t seats = layout->rows * layout->row_seats;
    uint32_t *seat_trays = layout_blanks(layout, seats);
    layout->is_design = !layout->rows || fit_design(layout);
    for (uint32_t seat = 0; layout->is_design && seat < seats; seat++)
        seat_trays[seat] = design_tray(layout, seat);
    if (!layout->is_design) {
        own_frame_lay_leaves(layout, seat_trays);
        layout->wiring.pod_spines = larger(1, number_upper_tier(layout, TIER_SPINE, 0));
        own_frame_size(layout, layout->wiring.pod_spines, number_upper_tier(layout, TIER_CORE, 0));
    }
    take_trays(layout, seat_trays);
}
