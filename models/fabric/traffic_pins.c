/* Pins each connection to the cables that ECMP hashes it to, and moves only the flows that a change meets. */
#include "models/fabric/traffic_state.h"

#define ALL_PLANES UINT32_MAX
_Static_assert(MOST_PLANES <= 32, "a plane is one bit of a word");

static void mark_loose(Cables *cables, uint32_t index, uint32_t planes) {
    Pinned *pinned = &cables->pinned.items[index];
    if (!pinned->loose_planes)
        LIST_PUSH(cables->loose, index);
    pinned->loose_planes |= planes;
}

void pins_mark_loose(Cables *cables, uint32_t pinned, uint32_t plane) {
    mark_loose(cables, pinned, 1U << plane);
}

void pins_mark_stale(Cables *cables, uint32_t pinned) {
    if (!cables->pinned.items[pinned].is_stale)
        LIST_PUSH(cables->stale, pinned);
    cables->pinned.items[pinned].is_stale = true;
}

static const GroupSpec *spec_of(const Traffic *traffic, const Pinned *pinned) {
    return &traffic->groups.items[pinned->group].spec;
}

/* `at` is the place in its connection's chain that names the pin, and then names the next. */
static void remove_pin(Traffic *traffic, const Pinned *pinned, uint32_t *at) {
    Cables *cables = traffic->cables;
    const uint32_t slot = *at;
    Pin *pin = &cables->pins.items[slot];
    uint32_t *on_load = &cables->loads.items[pin->load].first_pin;
    while (*on_load != slot)
        on_load = &cables->pins.items[*on_load].next_on_load;
    *on_load = pin->next_on_load;
    cables_add_bytes(traffic, pin->load, -pinned->flow_bytes * pin->flows, spec_of(traffic, pinned)->calls);
    *at = pin->next_in_pinned;
    free_slots_add(&cables->free_pins, slot);
}

static void add_pin(Traffic *traffic, uint32_t index, Landing landing, uint32_t plane) {
    Cables *cables = traffic->cables;
    Pinned *pinned = &cables->pinned.items[index];
    const GroupSpec *spec = spec_of(traffic, pinned);
    const uint32_t load = cables_find_load(traffic, landing.cable.index, spec);
    uint32_t *first = &cables->loads.items[load].first_pin;
    if (!landing.flows && *first && cables->pins.items[*first].pinned == index)
        return; /* many hashes may have passed over one dead cable */
    const uint32_t slot = free_slots_take(&cables->free_pins, cables->pins.count);
    if (slot == cables->pins.count)
        LIST_PUSH(cables->pins, (Pin){0});
    cables->pins.items[slot] = (Pin){.load = load,
                                     .pinned = index,
                                     .next_on_load = *first,
                                     .next_in_pinned = pinned->first_pin,
                                     .flows = landing.flows,
                                     .plane = plane};
    *first = pinned->first_pin = slot;
    cables_add_bytes(traffic, load, pinned->flow_bytes * landing.flows, spec->calls);
}

/* Returns the flows that a connection had in those planes, which is what its own ports carried. */
static uint32_t remove_planes(Traffic *traffic, Pinned *pinned, uint32_t planes) {
    const Cables *cables = traffic->cables;
    const uint32_t first_uplink = traffic->links->first[LINK_UPLINK];
    uint32_t flows = 0;
    for (uint32_t *at = &pinned->first_pin; *at;) {
        Pin *pin = &cables->pins.items[*at];
        if (!(planes >> pin->plane & 1)) {
            at = &pin->next_in_pinned;
            continue;
        }
        const uint32_t link = cables->loads.items[pin->load].link;
        flows += link < first_uplink && link % 2 == LINK_UP ? pin->flows : 0;
        remove_pin(traffic, pinned, at);
    }
    return flows;
}

static void resize_flows(Traffic *traffic, Pinned *pinned, double flow_bytes) {
    const double gain = flow_bytes - pinned->flow_bytes, calls = spec_of(traffic, pinned)->calls;
    EACH_PIN (pin, traffic->cables, gain != 0 ? pinned->first_pin : 0, next_in_pinned)
        cables_add_bytes(traffic, pin->load, gain * pin->flows, calls);
    pinned->flow_bytes = flow_bytes;
}

/* A connection is split evenly among its flows, so those in other planes grow when a plane is lost. */
static void move_connection(Traffic *traffic, uint32_t index) {
    Cables *cables = traffic->cables;
    Pinned *pinned = &cables->pinned.items[index];
    const uint32_t planes = traffic->links->wiring->spec.planes;
    size_t ends[MOST_PLANES];
    pinned->flows -= remove_planes(traffic, pinned, pinned->loose_planes);
    cables->landings.count = 0;
    for (uint32_t plane = 0; plane < planes; plane++) {
        if (pinned->loose_planes >> plane & 1)
            pinned->flows += ecmp_land(traffic->links, spec_of(traffic, pinned)->tag, pinned->hashed.connection, plane,
                                       &cables->landings);
        ends[plane] = cables->landings.count;
    }
    fetch_landings(cables);
    resize_flows(traffic, pinned, pinned->flows ? pinned->hashed.bytes / pinned->flows : 0);
    for (uint32_t plane = 0, at = 0; plane < planes; plane++)
        for (; at < ends[plane]; at++)
            add_pin(traffic, index, cables->landings.items[at], plane);
}

/* One draw covers all its planes. */
static void move_scatter(Traffic *traffic, uint32_t index) {
    Cables *cables = traffic->cables;
    Pinned *pinned = &cables->pinned.items[index];
    remove_planes(traffic, pinned, ALL_PLANES);
    cables->landings.count = 0;
    pinned->flow_bytes =
        ecmp_land_scatter(traffic->links, spec_of(traffic, pinned)->tag, &pinned->hashed, &cables->landings);
    LIST_EACH (landing, cables->landings)
        add_pin(traffic, index, *landing, 0);
}

void pins_move(Traffic *traffic) {
    Cables *cables = traffic->cables;
    for (size_t at = 0, fetched = 0; at < cables->loose.count; at++) {
        const uint32_t *index = &cables->loose.items[at];
        Pinned *pinned = &cables->pinned.items[*index];
        fetched += at == fetched ? fetch_connections(cables, index, cables->loose.count - at) : 0;
        if (!pinned->loose_planes)
            continue; /* it has been removed */
        if (pinned->hashed.pairs > 0)
            move_scatter(traffic, *index);
        else
            move_connection(traffic, *index);
        pinned->loose_planes = 0;
        pins_mark_stale(cables, *index);
    }
    cables->loose.count = 0;
    worklist_clear(&cables->changed);
}

static bool are_equal(const Hashed *a, const Hashed *b) {
    return a->bytes == b->bytes && a->pairs == b->pairs && a->pooled.index == b->pooled.index &&
           a->connection.from.index == b->connection.from.index &&
           a->connection.exit.index == b->connection.exit.index && a->connection.to.index == b->connection.to.index &&
           a->connection.to_storage == b->connection.to_storage;
}

static uint32_t add_pinned(Cables *cables, uint32_t group, const Hashed *hashed) {
    if (!cables->first_free_pinned) {
        cables->first_free_pinned = (uint32_t)cables->pinned.count;
        LIST_PUSH(cables->pinned, (Pinned){0});
    }
    const uint32_t slot = cables->first_free_pinned;
    cables->first_free_pinned = cables->pinned.items[slot].next_in_group;
    cables->pinned.items[slot] = (Pinned){.hashed = *hashed, .group = group};
    mark_loose(cables, slot, ALL_PLANES);
    return slot;
}

/* Returns the next of its group. */
static uint32_t remove_pinned(Traffic *traffic, uint32_t slot) {
    Cables *cables = traffic->cables;
    Pinned *pinned = &cables->pinned.items[slot];
    const uint32_t next = pinned->next_in_group;
    pinned->loose_planes = ALL_PLANES;
    fetch_connections(cables, &slot, 1);
    remove_planes(traffic, pinned, ALL_PLANES);
    *pinned = (Pinned){.group = NO_INDEX, .next_in_group = cables->first_free_pinned};
    cables->first_free_pinned = slot;
    return next;
}

void pins_set(Traffic *traffic, uint32_t group, const HashedList *wanted) {
    Cables *cables = traffic->cables;
    uint32_t *first = &traffic->groups.items[group].first_pinned, old = *first, last = 0;
    *first = 0;
    LIST_EACH (hashed, wanted->list) {
        uint32_t slot = old;
        if (old && are_equal(&cables->pinned.items[old].hashed, hashed)) {
            old = cables->pinned.items[old].next_in_group;
            if (hashed->pairs > 0 && cables->changed.listed[hashed->pooled.index])
                mark_loose(cables, slot, ALL_PLANES);
        } else {
            old = old ? remove_pinned(traffic, old) : 0;
            slot = add_pinned(cables, group, hashed);
        }
        cables->pinned.items[slot].next_in_group = 0;
        *(last ? &cables->pinned.items[last].next_in_group : first) = slot;
        last = slot;
    }
    while (old)
        old = remove_pinned(traffic, old);
}

static void refresh_pinned(Traffic *traffic, Pinned *pinned) {
    const Cables *cables = traffic->cables;
    const bool is_cut_off = pinned->hashed.pairs == 0 && pinned->hashed.bytes > 0 && !pinned->flows;
    double sending_s = is_cut_off ? INFINITY : 0;
    EACH_PIN (pin, cables, pinned->first_pin, next_in_pinned) {
        const double load_s = pin->flows ? cables->loads.items[pin->load].sending_s : 0;
        sending_s = load_s > sending_s ? load_s : sending_s;
    }
    EACH_PIN (pin, cables, pinned->first_pin, next_in_pinned) {
        CableLoad *load = &cables->loads.items[pin->load];
        if (pin->flows && sending_s < load->harmless_s) /* most loads are only read, which is quicker */
            load->harmless_s = sending_s;
    }
    if (traffic->solver)
        traffic_mark_stale(traffic, pinned->group);
    traffic_note_time(traffic, pinned->group, pinned->sending_s, sending_s);
    pinned->sending_s = sending_s;
    pinned->is_stale = false;
}

void pins_refresh(Traffic *traffic) {
    Cables *cables = traffic->cables;
    for (size_t at = 0, fetched = 0; at < cables->stale.count; at++) {
        const uint32_t *index = &cables->stale.items[at];
        fetched += at == fetched ? fetch_connections(cables, index, cables->stale.count - at) : 0;
        if (cables->pinned.items[*index].is_stale)
            refresh_pinned(traffic, &cables->pinned.items[*index]);
    }
    cables->stale.count = 0;
}
