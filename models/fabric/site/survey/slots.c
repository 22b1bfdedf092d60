/* Which of the wiring's cables each cable of the map is. Parallel cables are told apart by their ports. */
#include "models/fabric/site/survey/layout.h"

#define MATCHING_SHARE 0.8

static void list_switches(Layout *layout, Tier tier) {
    const uint32_t each = tier_switches(&layout->wiring, tier);
    layout->switches[tier] = layout_blanks(layout, (size_t)each * layout->wiring.spec.planes);
    EACH_OF_TIER (device, layout, tier)
        if (layout->places[*device].number != NO_INDEX)
            layout->switches[tier][layout->places[*device].plane * each + layout->places[*device].number] = *device;
}

static void fill_ports(Layout *layout) {
    const Wiring *wiring = &layout->wiring;
    uint32_t *cables = layout->slot_cables[TIER_HOST] =
        layout_blanks(layout, (size_t)wiring->racks * wiring->rack_trays * wiring->rails * wiring->spec.planes);
    for (uint32_t cable = 0; cable < layout->cables; cable++) {
        Run *run = &layout->runs[cable];
        if (run->tray == NO_INDEX)
            continue;
        const uint32_t slot =
            (run->tray * wiring->rails + run->lane * layout_lane_gpus(layout)) * wiring->spec.planes + run->plane;
        if (cables[slot] != NO_INDEX)
            continue;
        cables[slot] = cable;
        run->tier = TIER_HOST;
        run->slot = slot;
    }
}

/* The uplinks of one leaf or spine. */
typedef struct {
    Layout *layout;
    Tier tier;
    uint32_t device, first_slot;
} Uplinks;

/* How closely a cable must agree with a slot to take it. Each cable is tried in this order. */
typedef enum { BY_SWITCH_AND_PORT, BY_SWITCH, BY_NOTHING } Agreement;

static uint32_t port_of(Uplinks uplinks, uint32_t cable) {
    return uplinks.layout->runs[cable].ports[layout_end_at(uplinks.layout, cable, uplinks.device)];
}

static bool leads_to(Uplinks uplinks, uint32_t uplink, const Place *far) {
    const Place *near = &uplinks.layout->places[uplinks.device];
    return far->plane == near->plane &&
           tier_above(&uplinks.layout->wiring, uplinks.tier, near->number, uplink) == far->number;
}

static void take_slot(Uplinks uplinks, uint32_t cable, Agreement agreement) {
    Layout *layout = uplinks.layout;
    const Place *far = layout_far_place(layout, cable, uplinks.device);
    uint32_t *cables = layout->slot_cables[uplinks.tier] + uplinks.first_slot;
    Run *run = &layout->runs[cable];
    for (uint32_t uplink = 0; uplink < tier_uplinks(&layout->wiring, uplinks.tier); uplink++) {
        if (agreement == BY_SWITCH_AND_PORT && layout->slot_ports[uplinks.tier][uplink] != port_of(uplinks, cable))
            continue;
        if (agreement == BY_NOTHING ? cables[uplink] != NO_INDEX : !leads_to(uplinks, uplink, far))
            continue;
        run->slot = uplinks.first_slot + uplink;
        run->is_extra = cables[uplink] != NO_INDEX;
        if (!run->is_extra) {
            cables[uplink] = cable;
            return;
        }
    }
}

static void fill_switch(Uplinks uplinks, Agreement agreement) {
    Layout *layout = uplinks.layout;
    EACH_CABLE (cable, layout, uplinks.device) {
        Run *run = &layout->runs[*cable];
        if (layout_far_place(layout, *cable, uplinks.device)->tier != uplinks.tier + 1 ||
            (run->slot != NO_INDEX && !run->is_extra))
            continue;
        run->tier = uplinks.tier;
        run->is_extra = true;
        take_slot(uplinks, *cable, agreement);
    }
}

static void fill_tier(Layout *layout, Tier tier, Agreement agreement) {
    const Wiring *wiring = &layout->wiring;
    for (uint32_t number = 0; number < tier_switches(wiring, tier) * wiring->spec.planes; number++)
        if (layout->switches[tier][number] != NO_INDEX)
            fill_switch((Uplinks){.layout = layout,
                                  .tier = tier,
                                  .device = layout->switches[tier][number],
                                  .first_slot = number * tier_uplinks(wiring, tier)},
                        agreement);
}

/* Takes the port that most switches use for each uplink. Then it empties the slots, for them to be filled again. */
static void learn_ports(Layout *layout, Tier tier) {
    const uint32_t each = tier_uplinks(&layout->wiring, tier),
                   switches = tier_switches(&layout->wiring, tier) * layout->wiring.spec.planes;
    Vote *votes = LAYOUT_NEW(layout, Vote, each);
    for (uint32_t slot = 0; slot < switches * each; slot++) {
        const uint32_t cable = layout->slot_cables[tier][slot];
        if (cable == NO_INDEX)
            continue;
        vote_for(&votes[slot % each],
                 layout->runs[cable].ports[layout_end_at(layout, cable, layout->switches[tier][slot / each])]);
        layout->runs[cable].slot = layout->slot_cables[tier][slot] = NO_INDEX;
    }
    for (uint32_t uplink = 0; uplink < each; uplink++)
        layout->slot_ports[tier][uplink] = vote_winner(votes[uplink]);
}

static bool cores_match(const Layout *layout) {
    double cables = 0, extra = 0;
    for (const Run *run = layout->runs; run < layout->runs + layout->cables; run++) {
        cables += run->tier == TIER_SPINE;
        extra += run->tier == TIER_SPINE && run->is_extra;
    }
    return layout->is_design ? cables - extra >= MATCHING_SHARE * cables : extra == 0;
}

void slots_fill(Layout *layout) {
    const Wiring *wiring = &layout->wiring;
    for (Tier tier = TIER_LEAF; tier < TIER_NONE; tier++)
        list_switches(layout, tier);
    fill_ports(layout);
    for (Tier tier = TIER_LEAF; tier < TIER_CORE; tier++) {
        layout->slot_cables[tier] = layout_blanks(layout, (size_t)tier_switches(wiring, tier) * wiring->spec.planes *
                                                              tier_uplinks(wiring, tier));
        layout->slot_ports[tier] = layout_blanks(layout, tier_uplinks(wiring, tier));
        fill_tier(layout, tier, BY_SWITCH);
        learn_ports(layout, tier);
        fill_tier(layout, tier, BY_SWITCH_AND_PORT);
        fill_tier(layout, tier, BY_SWITCH);
    }
    layout->cores_match = cores_match(layout);
    if (!layout->cores_match) /* a pod's uplinks act as one link, so it matters little which core each goes to */
        fill_tier(layout, TIER_SPINE, BY_NOTHING);
}
