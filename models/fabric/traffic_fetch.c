/* Brings into the cache the chains that the traffic is about to walk. Nothing here changes a result.
 *
 * At full size each step along a chain waits for memory. Many chains that are walked side by side wait together. In
 * each walk, `slots` holds the next entry of every chain that has not ended. */
#include "models/fabric/traffic_state.h"

enum { CHAINS_AT_ONCE = 32, GROUPS_AT_ONCE = 16, CONNECTIONS_AT_ONCE = 16, CABLES_AT_ONCE = 64, MOST_LOADS = 256 };

static uint32_t at_most(size_t count, uint32_t most) {
    return count < most ? (uint32_t)count : most;
}

/* The uses of some pooled links, and their groups. */
size_t fetch_chains(const Traffic *traffic, const uint32_t *links, size_t count) {
    const uint32_t taken = at_most(count, CHAINS_AT_ONCE);
    uint32_t slots[CHAINS_AT_ONCE];
    for (uint32_t i = 0; i < taken; i++) {
        slots[i] = traffic->first_use[links[i]];
        fetch_soon(&traffic->uses.items[slots[i]]);
        if (traffic->past)
            fetch_soon(&traffic->past[links[i]]);
    }
    for (uint32_t going = taken; going;) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < going; i++) {
            const Use *use = &traffic->uses.items[slots[i]];
            fetch_soon(&use->counted);
            fetch_soon(&traffic->uses.items[use->next_on_link]);
            if (use->group != NO_INDEX) {
                fetch_soon(&traffic->groups.items[use->group].baseline);
                fetch_soon(&traffic->groups.items[use->group].spec.phase);
            }
            slots[left] = use->next_on_link;
            left += slots[left] != 0;
        }
        going = left;
    }
    return taken;
}

/* The uses of those groups that have to be laid or recounted. */
size_t fetch_groups(const Traffic *traffic, const uint32_t *groups, size_t count) {
    const uint32_t taken = at_most(count, GROUPS_AT_ONCE);
    uint32_t slots[GROUPS_AT_ONCE], going = 0;
    for (uint32_t i = 0; i < taken; i++) {
        const Group *group = &traffic->groups.items[groups[i]];
        slots[going] = group->first_use;
        going += group->first_use && (!group->laid || group_needs_recount(group));
    }
    while (going) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < going; i++) {
            slots[left] = traffic->uses.items[slots[i]].next_in_group;
            fetch_soon(&traffic->uses.items[slots[left]]);
            left += slots[left] != 0;
        }
        going = left;
    }
    return taken;
}

/* The pins of some loads, from their first, and with `with_connections` the connections that they belong to. */
static void fetch_pins_on_loads(const Cables *cables, uint32_t *slots, uint32_t going, bool with_connections) {
    while (going) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < going; i++) {
            const Pin *pin = &cables->pins.items[slots[i]];
            if (with_connections)
                fetch_soon(&cables->pinned.items[pin->pinned].is_stale);
            fetch_soon(&cables->pins.items[pin->next_on_load]);
            slots[left] = pin->next_on_load;
            left += slots[left] != 0;
        }
        going = left;
    }
}

/* Their pins and loads. A pin that will be removed has to be found among those of its load. */
size_t fetch_connections(const Cables *cables, const uint32_t *pinned, size_t count) {
    const uint32_t taken = at_most(count, CONNECTIONS_AT_ONCE);
    uint32_t slots[CONNECTIONS_AT_ONCE], leaving[MOST_LOADS], leaving_count = 0;
    for (uint32_t i = 0; i < taken; i++)
        slots[i] = cables->pinned.items[pinned[i]].first_pin;
    for (uint32_t going = taken; going;) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < going; i++) {
            const Pin *pin = &cables->pins.items[slots[i]];
            fetch_soon(&cables->loads.items[pin->load]);
            fetch_soon(&cables->pins.items[pin->next_in_pinned]);
            if (cables->pinned.items[pin->pinned].loose_planes >> pin->plane & 1 && leaving_count < MOST_LOADS)
                leaving[leaving_count++] = pin->load;
            slots[left] = pin->next_in_pinned;
            left += slots[left] != 0;
        }
        going = left;
    }
    for (uint32_t i = 0; i < leaving_count; i++) {
        leaving[i] = cables->loads.items[leaving[i]].first_pin;
        fetch_soon(&cables->pins.items[leaving[i]]);
    }
    fetch_pins_on_loads(cables, leaving, leaving_count, false);
    return taken;
}

/* Whether the load's connections are likely to be told of its next time. */
static bool may_matter(const Links *links, const CableLoad *load) {
    const double sending_s = load->bytes / cables_whole_Bps(links, load->link);
    return load->first_pin && sending_s != load->sending_s &&
           greatest_of(sending_s, load->sending_s) >= load->harmless_s;
}

/* Their loads, and the connections of those that may matter. */
size_t fetch_dirty_cables(const Traffic *traffic, const uint32_t *links, size_t count) {
    const Cables *cables = traffic->cables;
    const uint32_t taken = at_most(count, CABLES_AT_ONCE);
    uint32_t slots[CABLES_AT_ONCE], pins[MOST_LOADS], pin_count = 0, going = 0;
    for (uint32_t i = 0; i < taken; i++) {
        slots[going] = cables_at(cables, links[i])->first_load;
        fetch_soon(&cables->loads.items[slots[going]]);
        fetch_soon(&traffic->shared_links.listed[links[i]]);
        going += slots[going] != 0;
    }
    while (going) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < going; i++) {
            const CableLoad *load = &cables->loads.items[slots[i]];
            if (pin_count < MOST_LOADS && may_matter(traffic->links, load))
                fetch_soon(&cables->pins.items[pins[pin_count++] = load->first_pin]);
            if (!load->first_pin && traffic->past) /* it will be dropped, and its usage counted */
                fetch_soon(&traffic->past[load->link]);
            fetch_soon(&cables->loads.items[load->next_on_cable]);
            slots[left] = load->next_on_cable;
            left += slots[left] != 0;
        }
        going = left;
    }
    fetch_pins_on_loads(cables, pins, pin_count, true);
    return taken;
}

/* The first two loads on each cable that a connection has just been hashed to. */
void fetch_landings(const Cables *cables) {
    const CableLoad *loads = cables->loads.items;
    LIST_EACH (landing, cables->landings)
        fetch_soon(&loads[cables_at(cables, landing->cable.index)->first_load]);
    LIST_EACH (landing, cables->landings)
        fetch_soon(&loads[loads[cables_at(cables, landing->cable.index)->first_load].next_on_cable]);
}
