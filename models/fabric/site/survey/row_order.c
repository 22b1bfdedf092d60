/* Which row is which: by the names that the scenario knows, then by the pods and buildings that the cables make, and
 * last by the order of the names. */
#include "models/fabric/site/survey/layout.h"
#include "models/fabric/site/survey/row_match.h"
#include "models/fabric/site/survey/sets.h"
#include "sim/base/word_index.h"

#include <gsl/gsl_sort_uint.h>
#include <gsl/gsl_statistics_uint.h>

#define IN_PLACE_SHARE 0.75

void row_order_apply(Layout *layout, const uint32_t *numbers, uint32_t rows) {
    const uint32_t seats = layout->row_seats, columns = layout->columns;
    uint32_t *hosts = layout_blanks(layout, (size_t)rows * seats);
    for (uint32_t seat = 0; seat < layout->rows * seats; seat++)
        if (numbers[seat / seats] != NO_INDEX)
            hosts[numbers[seat / seats] * seats + seat % seats] = layout->seat_hosts[seat];
    for (Run *run = layout->runs; run < layout->runs + layout->cables; run++)
        if (run->seat != NO_INDEX)
            run->seat = numbers[run->seat / seats] * seats + run->seat % seats;
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        Place *place = &layout->places[*leaf];
        if (place->number != NO_INDEX)
            place->number = numbers[place->number / columns] * columns + place->number % columns;
    }
    layout->seat_hosts = hosts;
    layout->rows = rows;
}

/* Each named host's place in the order of its rack's name, and then of its own. */
static uint32_t *rank_hosts(Layout *layout) {
    const char **names = LAYOUT_NEW(layout, const char *, layout->devices);
    uint32_t *ranks = layout_blanks(layout, layout->devices);
    for (uint32_t host = 0; host < layout->devices; host++) {
        const Device *device = &layout->map->devices.items[host];
        names[host] = device->group ? arena_format(&layout->arena, "%s %s", device->group, device->name) : device->name;
    }
    const uint32_t *order = arena_adopt(&layout->arena, words_in_order(names, layout->devices));
    for (uint32_t rank = 0; rank < layout->devices; rank++)
        if (!layout_is_unnamed(layout, order[rank]))
            ranks[order[rank]] = rank;
    return ranks;
}

/* For each row the rank of its middle host, which a stray does not move. Rows without one come last. */
static uint32_t *key_by_hosts(Layout *layout) {
    const uint32_t *ranks = rank_hosts(layout);
    uint32_t *keys = LAYOUT_NEW(layout, uint32_t, layout->rows), *own = LAYOUT_NEW(layout, uint32_t, layout->row_seats);
    for (uint32_t row = 0; row < layout->rows; row++) {
        size_t count = 0;
        for (uint32_t seat = row * layout->row_seats; seat < (row + 1) * layout->row_seats; seat++)
            if (layout->seat_hosts[seat] != NO_INDEX && ranks[layout->seat_hosts[seat]] != NO_INDEX)
                own[count++] = ranks[layout->seat_hosts[seat]];
        keys[row] = count ? (uint32_t)gsl_stats_uint_select(own, 1, count, count / 2) : layout->devices + row;
    }
    return keys;
}

static uint32_t *key_by_leaves(Layout *layout) {
    uint32_t *keys = layout_blanks(layout, layout->rows);
    for (uint32_t rank = layout->devices; rank-- > 0;) {
        const Place *place = &layout->places[layout->in_order[rank]];
        if (place->tier == TIER_LEAF && place->number != NO_INDEX)
            keys[place->number / layout->columns] = rank;
    }
    return keys;
}

/* If the leaves' names put the rows in the same order as the hosts' do, they also place the rows without hosts. */
void row_order_by_names(Layout *layout) {
    const uint32_t *by_hosts = key_by_hosts(layout), *by_leaves = key_by_leaves(layout);
    size_t *order = LAYOUT_NEW(layout, size_t, layout->rows);
    uint32_t *numbers = LAYOUT_NEW(layout, uint32_t, layout->rows), agreeing = 1;
    gsl_sort_uint_index(order, by_hosts, 1, layout->rows);
    while (agreeing < layout->rows && by_hosts[order[agreeing]] < layout->devices &&
           by_leaves[order[agreeing - 1]] < by_leaves[order[agreeing]])
        agreeing++;
    if (agreeing > 1 && agreeing < layout->rows && by_hosts[order[agreeing]] >= layout->devices)
        gsl_sort_uint_index(order, by_leaves, 1, layout->rows);
    for (uint32_t number = 0; number < layout->rows; number++)
        numbers[order[number]] = number;
    row_order_apply(layout, numbers, layout->rows);
}

static RowSet describe_design(Layout *layout) {
    const Wiring *design = layout->design;
    const uint32_t count = design->leaves / design->rails;
    RowTraits *rows = LAYOUT_NEW(layout, RowTraits, count);
    for (uint32_t row = 0; row < count; row++) {
        const uint32_t leaf = row * design->rails, seats = wiring_leaf_gpus(design, leaf);
        rows[row] = (RowTraits){
            .hosts = seats, .seats = seats, .building = design->topology.building_of_pod[wiring_pod_of(design, leaf)]};
    }
    return (RowSet){.count = count,
                    .columns = design->rails,
                    .rows = rows,
                    .pods = design->topology.pod_of_leaf,
                    .pod_count = design->pods};
}

/* Rows are in one building if cables join them without passing from core to core. Returns how many there are. */
static uint32_t find_buildings(Layout *layout, RowTraits *rows) {
    uint32_t *sets = arena_adopt(&layout->arena, sets_create((size_t)layout->devices + layout->rows));
    uint32_t *numbers = layout_blanks(layout, (size_t)layout->devices + layout->rows), count = 0;
    for (uint32_t device = 0; device < layout->devices; device++) {
        const Place *place = &layout->places[device];
        if (place->tier == TIER_LEAF && place->number != NO_INDEX)
            sets_join(sets, device, layout->devices + place->number / layout->columns);
        if (place->tier == TIER_SPINE)
            EACH_CABLE (cable, layout, device)
                if (layout_far_place(layout, *cable, device)->tier != TIER_HOST)
                    sets_join(sets, device, layout_far_device(layout, *cable, device));
    }
    for (uint32_t row = 0; row < layout->rows; row++) {
        uint32_t *number = &numbers[sets_find(sets, layout->devices + row)];
        rows[row].building = *number = *number == NO_INDEX ? count++ : *number;
    }
    return count;
}

/* The planes are alike, so the pods are those of the plane that has the most leaves in one. */
static void find_pods(Layout *layout, RowSet *found) {
    uint32_t leaves[MOST_PLANES] = {0}, plane = 0, *numbers = layout_blanks(layout, layout->devices);
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        const Place *place = &layout->places[*leaf];
        if (place->number != NO_INDEX && place->pod != NO_INDEX && ++leaves[place->plane] > leaves[plane])
            plane = place->plane;
    }
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        const Place *place = &layout->places[*leaf];
        if (place->number == NO_INDEX || place->pod == NO_INDEX || place->plane != plane)
            continue;
        if (numbers[place->pod] == NO_INDEX)
            numbers[place->pod] = found->pod_count++;
        found->pods[place->number] = numbers[place->pod];
    }
}

static RowSet describe_map(Layout *layout) {
    RowSet found = {.count = layout->rows,
                    .columns = layout->columns,
                    .rows = LAYOUT_NEW(layout, RowTraits, layout->rows),
                    .pods = layout_blanks(layout, (size_t)layout->rows * layout->columns)};
    for (uint32_t seat = 0; seat < layout->rows * layout->row_seats; seat++)
        if (layout->seat_hosts[seat] != NO_INDEX) {
            found.rows[seat / layout->row_seats].hosts++;
            found.rows[seat / layout->row_seats].seats = seat % layout->row_seats + 1;
        }
    layout->map_buildings = find_buildings(layout, found.rows);
    find_pods(layout, &found);
    return found;
}

/* The design's row that a host's name, or its rack's, puts it in; or NO_INDEX. */
static uint32_t named_row(const Layout *layout, uint32_t host) {
    const Wiring *design = layout->design;
    if (host == NO_INDEX || layout->named_racks[host] == NO_INDEX ||
        (layout->named_trays[host] == NO_INDEX && design->trays_per_leaf < design->rack_trays))
        return NO_INDEX;
    const uint32_t tray = layout->named_trays[host] == NO_INDEX ? layout->named_racks[host] * design->rack_trays
                                                                : layout->named_trays[host];
    return design->topology.leaf_of_gpu[(size_t)tray * design->rails] / design->rails;
}

/* False if the names put many hosts into other rows than their neighbours. */
static bool pin_rows(Layout *layout, uint32_t *slots) {
    Vote *votes = LAYOUT_NEW(layout, Vote, layout->rows);
    double named = 0, in_place = 0;
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        const Known *known = &layout->known[*leaf];
        if (known->tier == TIER_LEAF && known->is_given && layout->places[*leaf].number != NO_INDEX)
            vote_for(&votes[layout->places[*leaf].number / layout->columns], known->number / layout->design->rails);
    }
    for (uint32_t seat = 0; seat < layout->rows * layout->row_seats; seat++)
        vote_for(&votes[seat / layout->row_seats], named_row(layout, layout->seat_hosts[seat]));
    for (uint32_t seat = 0; seat < layout->rows * layout->row_seats; seat++) {
        const uint32_t row = named_row(layout, layout->seat_hosts[seat]);
        named += row != NO_INDEX;
        in_place += row != NO_INDEX && row == votes[seat / layout->row_seats].value;
    }
    for (uint32_t row = 0; row < layout->rows; row++)
        slots[row] = vote_winner(votes[row]);
    return in_place >= IN_PLACE_SHARE * named;
}

uint32_t *row_order_in_design(Layout *layout) {
    const RowSet found = describe_map(layout), design = describe_design(layout);
    uint32_t *slots = LAYOUT_NEW(layout, uint32_t, layout->rows);
    bool is_pinned = false;
    if (!pin_rows(layout, slots))
        return NULL;
    for (uint32_t row = 0; row < layout->rows; row++)
        is_pinned |= slots[row] != NO_INDEX;
    if (row_match(&found, &design, slots))
        return slots;
    return is_pinned ? NULL : arena_adopt(&layout->arena, sets_create(layout->rows));
}

uint32_t *row_order_buildings(Layout *layout) {
    const RowSet found = describe_map(layout), design = describe_design(layout);
    uint32_t *buildings = LAYOUT_NEW(layout, uint32_t, layout->rows);
    return layout->design->buildings > 1 && row_match_buildings(&found, &design, buildings) ? buildings : NULL;
}
