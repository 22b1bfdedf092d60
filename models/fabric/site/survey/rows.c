/* Which leaves serve the same hosts, and which seat each host has among them.
 *
 * A row of a rail-optimised fabric has one leaf for each rail in each plane. Where a host puts all its adapters on one
 * leaf, a row is that leaf. Rows are in the order of their racks' and hosts' names. A leaf's number is its row times
 * `columns`, plus its column. */
#include "models/fabric/site/survey/layout.h"
#include "models/fabric/site/survey/seats.h"

#include <string.h>

#define ORDERLY_SHARE 0.75

/* The number of leaves in one plane that most whole hosts reach. */
static uint32_t count_columns(Layout *layout) {
    uint32_t *met_by = layout_blanks(layout, layout->devices), *hosts = LAYOUT_NEW(layout, uint32_t, layout->lanes + 1);
    uint32_t usual = layout->lanes;
    EACH_OF_TIER (host, layout, TIER_HOST) {
        uint32_t adapters = 0, leaves = 0;
        EACH_CABLE (cable, layout, *host) {
            const uint32_t leaf = layout_far_device(layout, *cable, *host);
            if (layout->runs[*cable].plane != 0)
                continue;
            adapters++;
            leaves += met_by[leaf] != *host;
            met_by[leaf] = *host;
        }
        const uint32_t columns = leaves == adapters ? layout->lanes : leaves;
        if (adapters >= layout->adapters && ++hosts[columns] > hosts[usual])
            usual = columns;
    }
    return layout->lanes % usual ? 1 : usual;
}

/* The column that most of the leaf's cables are for. A tie, as between two hosts, goes to the one that its name
 * implies.
 */
static uint32_t column_of_leaf(const Layout *layout, uint32_t leaf, uint32_t by_name) {
    const uint32_t column_lanes = layout->lanes / layout->columns;
    Vote column = {0};
    EACH_CABLE (cable, layout, leaf)
        if (layout->runs[*cable].lane != NO_INDEX)
            vote_for(&column, layout->runs[*cable].lane / column_lanes);
    uint32_t for_winner = 0, for_name = 0;
    EACH_CABLE (cable, layout, leaf)
        if (layout->runs[*cable].lane != NO_INDEX) {
            for_winner += layout->runs[*cable].lane / column_lanes == column.value;
            for_name += layout->runs[*cable].lane / column_lanes == by_name;
        }
    return for_name && for_name >= for_winner ? by_name : vote_winner(column);
}

/* Each leaf's place by name among those of its group and plane; NO_INDEX unless there is one for each column. */
static uint32_t *columns_by_name(Layout *layout, const uint32_t *groups) {
    uint32_t *columns = layout_blanks(layout, layout->devices), *sizes = LAYOUT_NEW(layout, uint32_t, layout->devices);
    for (uint32_t plane = 0; plane < layout->design->spec.planes; plane++) {
        memset(sizes, 0, layout->devices * sizeof *sizes);
        EACH_OF_TIER (leaf, layout, TIER_LEAF)
            if (layout->places[*leaf].plane == plane)
                columns[*leaf] = sizes[groups[*leaf]]++;
        EACH_OF_TIER (leaf, layout, TIER_LEAF)
            if (layout->places[*leaf].plane == plane && sizes[groups[*leaf]] != layout->columns)
                columns[*leaf] = NO_INDEX;
    }
    return columns;
}

/* The leaves that have their numbers, plane by plane within each number. */
typedef LIST(uint32_t) Holders;

static void add_row(Layout *layout, Holders *holders) {
    for (uint32_t i = 0; i < layout->columns * layout->design->spec.planes; i++)
        LIST_PUSH(*holders, NO_INDEX);
    layout->rows++;
}

static uint32_t *holder_of(const Layout *layout, const Holders *holders, uint32_t number, uint32_t plane) {
    REQUIRE(holders->items);
    return &holders->items[number * layout->design->spec.planes + plane];
}

/* Of two leaves that claim one number, the one with more hosts gets it. */
static void claim(Layout *layout, const Holders *holders, uint32_t leaf, uint32_t number) {
    uint32_t *holder = holder_of(layout, holders, number, layout->places[leaf].plane);
    if (*holder != NO_INDEX &&
        layout_count_cables(layout, *holder, TIER_HOST) >= layout_count_cables(layout, leaf, TIER_HOST))
        return;
    if (*holder != NO_INDEX)
        layout->places[*holder].number = NO_INDEX;
    *holder = leaf;
    layout->places[leaf].number = number;
}

static void number_leaves_with_hosts(Layout *layout, const uint32_t *groups, Holders *holders) {
    uint32_t *row_of_group = layout_blanks(layout, layout->devices);
    EACH_OF_TIER (host, layout, TIER_HOST) {
        Vote group = {0};
        EACH_CABLE (cable, layout, *host)
            if (layout->runs[*cable].lane != NO_INDEX)
                vote_for(&group, groups[layout_far_device(layout, *cable, *host)]);
        if (seats_is_whole_enough(layout, *host) && row_of_group[group.value] == NO_INDEX) {
            row_of_group[group.value] = layout->rows;
            add_row(layout, holders);
        }
    }
    const uint32_t *by_name = columns_by_name(layout, groups);
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        const uint32_t row = row_of_group[groups[*leaf]], column = column_of_leaf(layout, *leaf, by_name[*leaf]);
        layout->places[*leaf].number = NO_INDEX;
        if (row != NO_INDEX && column != NO_INDEX)
            claim(layout, holders, *leaf, row * layout->columns + column);
    }
}

/* One that is joined to no spine and has no row is not part of the fabric. */
static bool needs_a_number(const Layout *layout, uint32_t leaf, uint32_t plane) {
    const Place *place = &layout->places[leaf];
    return place->number == NO_INDEX && place->plane == plane && (place->pod != NO_INDEX || !layout->has_uplinks);
}

/* Leaves whose hosts say nothing of them make whole rows, in the order of their names. Any left over fill the gaps. */
static void number_other_leaves(Layout *layout, Holders *holders, uint32_t plane, uint32_t known_rows) {
    uint32_t waiting = 0, gap = 0, next = known_rows * layout->columns;
    EACH_OF_TIER (leaf, layout, TIER_LEAF)
        waiting += needs_a_number(layout, *leaf, plane);
    uint32_t for_gaps = waiting % layout->columns;
    EACH_OF_TIER (leaf, layout, TIER_LEAF) {
        if (!needs_a_number(layout, *leaf, plane))
            continue;
        while (gap < known_rows * layout->columns && *holder_of(layout, holders, gap, plane) != NO_INDEX)
            gap++;
        const bool fills_gap = for_gaps && gap < known_rows * layout->columns;
        for_gaps -= fills_gap;
        if (!fills_gap && next == layout->rows * layout->columns)
            add_row(layout, holders);
        claim(layout, holders, *leaf, fills_gap ? gap : next++);
    }
}

static void number_leaves(Layout *layout, const uint32_t *groups) {
    Holders holders = {0};
    layout->rows = 0;
    number_leaves_with_hosts(layout, groups, &holders);
    const uint32_t known_rows = layout->rows;
    for (uint32_t plane = 0; plane < layout->design->spec.planes; plane++)
        number_other_leaves(layout, &holders, plane, known_rows);
    free(holders.items);
}

static bool is_orderly(const Layout *layout) {
    double cables = 0, in_place = 0;
    EACH_OF_TIER (host, layout, TIER_HOST) {
        const uint32_t row = seats_row_of(layout, *host);
        EACH_CABLE (cable, layout, *host) {
            const uint32_t lane = layout->runs[*cable].lane;
            cables += lane != NO_INDEX;
            in_place += lane != NO_INDEX && row != NO_INDEX &&
                        layout_far_place(layout, *cable, *host)->number ==
                            row * layout->columns + lane / (layout->lanes / layout->columns);
        }
    }
    return in_place >= ORDERLY_SHARE * cables;
}

void rows_find(Layout *layout) {
    layout->columns = count_columns(layout);
    uint32_t *groups = tiers_group(layout, TIER_LEAF, TIER_HOST);
    number_leaves(layout, groups);
    layout->is_orderly = is_orderly(layout);
    if (!layout->is_orderly) { /* each leaf is then a row, and the hosts' cables are right wherever they go */
        layout->columns = 1;
        for (uint32_t device = 0; device < layout->devices; device++)
            groups[device] = device;
        number_leaves(layout, groups);
    }
    seats_give(layout);
    if (layout->rows > 1)
        row_order_by_names(layout);
}
