/* Moves hosts into the trays that the scenario names for them, and into the racks that the files say they stand in.
 *
 * Their cables stay where they are, so a host that is plugged into another rack's leaves then shows as crossed. */
#include "models/fabric/site/survey/layout.h"
#include "sim/base/word_index.h"

typedef struct {
    Layout *layout;
    uint32_t seats, rack_trays;
    uint32_t *seat_trays, *seat_of_tray;
    uint32_t *wanted_racks; /* for each seat */
} Mover;

/* The hosts that the files put in one rack. */
typedef struct {
    uint32_t hosts, agreeing;
    Vote seated_rack, row;
    uint32_t rack;
} SiteRack;

static Mover create_mover(Layout *layout, uint32_t *seat_trays) {
    const Wiring *wiring = &layout->wiring;
    Mover mover = {.layout = layout,
                   .seats = layout->rows * layout->row_seats,
                   .rack_trays = wiring->rack_trays,
                   .seat_of_tray = layout_blanks(layout, (size_t)wiring->racks * wiring->rack_trays),
                   .wanted_racks = layout_blanks(layout, (size_t)layout->rows * layout->row_seats)};
    mover.seat_trays = seat_trays;
    for (uint32_t seat = 0; seat < mover.seats; seat++)
        if (seat_trays[seat] != NO_INDEX)
            mover.seat_of_tray[seat_trays[seat]] = seat;
    return mover;
}

/* The seat that had the tray gets this seat's. */
static void swap_into(const Mover *mover, uint32_t seat, uint32_t tray) {
    const uint32_t other = mover->seat_of_tray[tray], left = mover->seat_trays[seat];
    if (other != NO_INDEX)
        mover->seat_trays[other] = left;
    if (left != NO_INDEX)
        mover->seat_of_tray[left] = other;
    mover->seat_trays[seat] = tray;
    mover->seat_of_tray[tray] = seat;
}

/* How well a tray suits a seat's host; 0 if the host that has it should keep it. */
static int suitability(const Mover *mover, uint32_t seat, uint32_t tray) {
    enum { NEIGHBOURS = 1, VACANT, VACANT_IN_PLACE };
    const Layout *layout = mover->layout;
    const uint32_t other = mover->seat_of_tray[tray];
    if (other != NO_INDEX && mover->wanted_racks[other] == tray / mover->rack_trays)
        return 0;
    if (other != NO_INDEX && layout->seat_hosts[other] != NO_INDEX && mover->wanted_racks[other] == NO_INDEX)
        return other / layout->row_seats == seat / layout->row_seats ? NEIGHBOURS : 0;
    return tray % mover->rack_trays == seat % layout->row_seats % mover->rack_trays ? VACANT_IN_PLACE : VACANT;
}

static void move_to_racks(const Mover *mover) {
    for (uint32_t seat = 0; seat < mover->seats; seat++) {
        const uint32_t rack = mover->wanted_racks[seat];
        uint32_t best = NO_INDEX;
        if (rack == NO_INDEX || mover->seat_trays[seat] / mover->rack_trays == rack)
            continue;
        for (uint32_t tray = rack * mover->rack_trays; tray < (rack + 1) * mover->rack_trays; tray++)
            if (suitability(mover, seat, tray) > (best == NO_INDEX ? 0 : suitability(mover, seat, best)))
                best = tray;
        if (best != NO_INDEX)
            swap_into(mover, seat, best);
    }
}

static void want_named_racks(const Mover *mover) {
    for (uint32_t seat = 0; seat < mover->seats; seat++)
        if (mover->layout->seat_hosts[seat] != NO_INDEX)
            mover->wanted_racks[seat] = mover->layout->named_racks[mover->layout->seat_hosts[seat]];
}

void homes_follow_names(Layout *layout, uint32_t *seat_trays) {
    const Mover mover = create_mover(layout, seat_trays);
    want_named_racks(&mover);
    for (uint32_t seat = 0; seat < mover.seats; seat++)
        if (layout->seat_hosts[seat] != NO_INDEX && layout->named_trays[layout->seat_hosts[seat]] != NO_INDEX)
            swap_into(&mover, seat, layout->named_trays[layout->seat_hosts[seat]]);
    move_to_racks(&mover);
}

/* Fills `racks`, and returns the one of each seat's host or NO_INDEX. */
static uint32_t *list_site_racks(const Mover *mover, SiteRack *racks) {
    Layout *layout = mover->layout;
    uint32_t *rack_of = layout_blanks(layout, mover->seats);
    WordIndex names = {0};
    for (uint32_t seat = 0; seat < mover->seats; seat++) {
        const uint32_t host = layout->seat_hosts[seat];
        if (host == NO_INDEX || !layout->map->devices.items[host].group || mover->wanted_racks[seat] != NO_INDEX ||
            mover->seat_trays[seat] == NO_INDEX)
            continue;
        SiteRack *rack = &racks[rack_of[seat] = word_index_add(&names, layout->map->devices.items[host].group)];
        rack->hosts++;
        rack->rack = NO_INDEX;
        vote_for(&rack->seated_rack, mover->seat_trays[seat] / mover->rack_trays);
        vote_for(&rack->row, seat / layout->row_seats);
    }
    for (uint32_t seat = 0; seat < mover->seats; seat++)
        if (rack_of[seat] != NO_INDEX)
            racks[rack_of[seat]].agreeing +=
                racks[rack_of[seat]].seated_rack.value == mover->seat_trays[seat] / mover->rack_trays;
    word_index_destroy(&names);
    return rack_of;
}

/* The first rack of a row that none of the site's has claimed, or NO_INDEX. */
static uint32_t free_rack_in(const Mover *mover, uint32_t row, const bool *is_claimed) {
    for (uint32_t seat = row * mover->layout->row_seats; seat < (row + 1) * mover->layout->row_seats; seat++)
        if (mover->seat_trays[seat] != NO_INDEX && !is_claimed[mover->seat_trays[seat] / mover->rack_trays])
            return mover->seat_trays[seat] / mover->rack_trays;
    return NO_INDEX;
}

/* Each of the site's racks is the one that most of its hosts are seated in. An NVLink rack must be one of the pool's,
 * so if its hosts are spread over a row it takes any that is left there. */
static void claim_racks(const Mover *mover, SiteRack *racks) {
    Layout *layout = mover->layout;
    const bool are_domains = layout->pool->platform->domain_gpus > layout->wiring.rails;
    bool *is_claimed = LAYOUT_NEW(layout, bool, layout->wiring.racks);
    for (uint32_t seat = 0; seat < mover->seats; seat++)
        if (mover->wanted_racks[seat] != NO_INDEX)
            is_claimed[mover->wanted_racks[seat]] = true;
    for (int anywhere = 0; anywhere <= are_domains; anywhere++)
        for (SiteRack *rack = racks; rack->hosts; rack++) {
            if (rack->rack != NO_INDEX || rack->hosts > mover->rack_trays)
                continue;
            if (!anywhere && 2 * rack->agreeing > rack->hosts && !is_claimed[rack->seated_rack.value])
                rack->rack = rack->seated_rack.value;
            if (anywhere && 2 * rack->hosts > mover->rack_trays)
                rack->rack = free_rack_in(mover, rack->row.value, is_claimed);
            if (rack->rack != NO_INDEX)
                is_claimed[rack->rack] = true;
        }
}

void homes_follow_racks(Layout *layout, uint32_t *seat_trays) {
    const Mover mover = create_mover(layout, seat_trays);
    SiteRack *racks = LAYOUT_NEW(layout, SiteRack, (size_t)mover.seats + 1);
    want_named_racks(&mover);
    const uint32_t *rack_of = list_site_racks(&mover, racks);
    claim_racks(&mover, racks);
    for (uint32_t seat = 0; seat < mover.seats; seat++)
        if (rack_of[seat] != NO_INDEX)
            mover.wanted_racks[seat] = racks[rack_of[seat]].rack;
    if (layout->wiring.trays_per_leaf % mover.rack_trays == 0 || layout->is_design)
        move_to_racks(&mover);
    layout->seat_of_tray = mover.seat_of_tray;
}
