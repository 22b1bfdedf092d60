/* The loads on single cables, and their times. */
#include "models/fabric/traffic_state.h"

#define ROUNDING 1e-9 /* what is left of a load, as a share of the flow that has just left it, when nothing is */

Cables *cables_create(const Links *links) {
    Cables *cables = NEW(Cables, 1);
    *cables = (Cables){.first_link = links->first[LINK_PORT],
                       .all = NEW(Cable, links->first[LINK_KINDS] - links->first[LINK_PORT]),
                       .dirty = worklist_create(links->first[LINK_KINDS]),
                       .changed = worklist_create(links->first[LINK_PORT])};
    LIST_PUSH(cables->loads, (CableLoad){0});
    LIST_PUSH(cables->pins, (Pin){0});
    LIST_PUSH(cables->pinned, (Pinned){.group = NO_INDEX});
    return cables;
}

void cables_destroy(Cables *cables) {
    if (!cables)
        return;
    free(cables->all);
    free(cables->loads.items);
    free(cables->pins.items);
    free_slots_clear(&cables->free_loads);
    free_slots_clear(&cables->free_pins);
    free(cables->pinned.items);
    worklist_destroy(&cables->dirty);
    worklist_destroy(&cables->changed);
    free(cables->resized.items);
    free(cables->loose.items);
    free(cables->stale.items);
    free(cables->landings.items);
    free(cables);
}

static uint32_t add_load(Traffic *traffic, uint32_t link, const GroupSpec *spec) {
    Cables *cables = traffic->cables;
    Cable *cable = cables_at(cables, link);
    const uint32_t slot = free_slots_take(&cables->free_loads, cables->loads.count);
    if (slot == cables->loads.count)
        LIST_PUSH(cables->loads, (CableLoad){0});
    cables->loads.items[slot] = (CableLoad){.link = link,
                                            .next_on_cable = cable->first_load,
                                            .tenant = spec->tenant,
                                            .phase = spec->phase,
                                            .harmless_s = INFINITY};
    if (!cable->first_load)
        cable->capacity_Bps = links_capacity_Bps(traffic->links, (LinkId){.index = link});
    cable->first_load = slot;
    traffic_note_arrival(traffic, link, spec->tenant, spec->phase);
    return slot;
}

uint32_t cables_find_load(Traffic *traffic, uint32_t link, const GroupSpec *spec) {
    const Cables *cables = traffic->cables;
    bool meets_another = false;
    EACH_LOAD (load, cables, link) {
        if (load->tenant.index == spec->tenant.index && load->phase == spec->phase)
            return (uint32_t)(load - cables->loads.items);
        meets_another = meets_another || load->tenant.index != spec->tenant.index;
    }
    if (meets_another && !traffic->shared_links.listed[link]) {
        traffic_list_shared(traffic, link);
        EACH_LOAD (load, cables, link)
            traffic_note_arrival(traffic, link, load->tenant, load->phase);
    }
    return add_load(traffic, link, spec);
}

static bool stays_harmless(const CableLoad *load, double sending_s) {
    return sending_s < load->harmless_s && load->sending_s < load->harmless_s;
}

void cables_add_bytes(Traffic *traffic, uint32_t index, double bytes, double calls) {
    CableLoad *load = &traffic->cables->loads.items[index];
    const bool is_left = load->bytes + bytes > ROUNDING * fabs(bytes);
    const double gain = is_left ? bytes * calls : -load->cycle_bytes;
    load->bytes = is_left ? load->bytes + bytes : 0;
    load->cycle_bytes += gain;
    load->base_bytes -= gain * traffic->tenants.items[load->tenant.index].cycles[load->phase];
    const double sending_s = load->bytes / cables_whole_Bps(traffic->links, load->link);
    if (load->is_plain && load->first_pin && stays_harmless(load, sending_s))
        load->sending_s = sending_s;
    else
        worklist_add(&traffic->cables->dirty, load->link);
}

/* Flows stay on a cable that is only degraded. */
static void note_cable(Traffic *traffic, LinkId link, uint32_t plane) {
    Cables *cables = traffic->cables;
    const Cable *cable = cables_at(cables, link.index);
    if (!cable->first_load)
        return;
    const double now_Bps = links_capacity_Bps(traffic->links, link);
    /* A port is also told when its leaf has lost or regained its last uplink. */
    const bool moves = (now_Bps == 0) != (cable->capacity_Bps == 0) || links_kind(traffic->links, link) == LINK_PORT;
    if (now_Bps != cable->capacity_Bps)
        LIST_PUSH(cables->resized, link.index);
    if (!moves)
        return;
    EACH_LOAD (load, cables, link.index)
        EACH_PIN (pin, cables, load->first_pin, next_on_load)
            pins_mark_loose(cables, pin->pinned, plane);
}

/* Of a port, a plane, or a switch or uplink in a plane. */
static uint32_t plane_of(const Pool *pool, PartKind kind, uint32_t index) {
    const PartFamily *family = &pool->parts[kind];
    return kind == PART_PORT || kind == PART_PLANE ? index % family->per_parent
                                                   : plane_of(pool, family->parent, index / family->per_parent);
}

/* Every `step`th of a pooled link's cables in one plane, from `first` and below `end`. */
typedef struct {
    uint32_t first, step, end;
} Span;

/* Those that a change can have reached. */
static Span span_of(const Links *links, PlaneCables cables, const HealthChange *change) {
    const Wiring *wiring = links->wiring;
    const PartFamily *parts = links->pool->parts;
    const uint32_t number = change->index % parts[change->kind].per_parent;
    if (change->kind == PART_UPLINK && cables.kind == LINK_UPLINK)
        return (Span){.first = number, .step = 1, .end = number + 1};
    if (change->kind == PART_SPINE && cables.kind == LINK_UPLINK)
        return (Span){.first = number % wiring->pod_spines, .step = wiring->pod_spines, .end = cables.count};
    if (change->kind == PART_SPINE && cables.kind == LINK_SPINE_UPLINK) {
        const uint32_t first = number % wiring->pod_spines * cables.run;
        return (Span){.first = first, .step = 1, .end = first + cables.run};
    }
    if (change->kind == PART_SPINE_UPLINK && cables.kind == LINK_SPINE_UPLINK) {
        const uint32_t spine = change->index / parts[PART_SPINE_UPLINK].per_parent % parts[PART_SPINE].per_parent;
        const uint32_t first = spine % wiring->pod_spines * cables.run + number;
        return (Span){.first = first, .step = 1, .end = first + 1};
    }
    return (Span){.first = 0, .step = 1, .end = cables.count};
}

void traffic_note_cables(Traffic *traffic, LinkId pooled, const HealthChange *change) {
    const Links *links = traffic->links;
    const uint32_t plane = plane_of(links->pool, change->kind, change->index);
    const PlaneCables cables = ecmp_cables(links, pooled, plane);
    const Span span = span_of(links, cables, change);
    for (uint32_t cable = span.first; cable < span.end; cable += span.step)
        note_cable(traffic, ecmp_cable(links, cables, cable, pooled.index % 2), plane);
    worklist_add(&traffic->cables->changed, pooled.index);
    traffic_note_capacity(traffic, pooled);
    const bool may_limit = conditions_any_congestion(links->conditions);
    EACH_USE (use, traffic, may_limit || traffic->rigid_groups ? traffic->first_use[pooled.index] : 0, next_on_link)
        if (use->group != NO_INDEX && (may_limit || traffic->groups.items[use->group].is_rigid))
            traffic_mark_unrouted(traffic, use->group);
}

static void drop_empty_loads(Traffic *traffic, uint32_t link) {
    Cables *cables = traffic->cables;
    for (uint32_t *at = &cables_at(cables, link)->first_load; *at;) {
        const uint32_t slot = *at;
        CableLoad *load = &cables->loads.items[slot];
        if (load->first_pin) {
            at = &load->next_on_cable;
            continue;
        }
        traffic_count_load(traffic, load);
        *at = load->next_on_cable;
        *load = (CableLoad){0};
        free_slots_add(&cables->free_loads, slot);
    }
}

/* Tells the connections whose slowest cable this was, or now is. A stale one lowers `harmless_s` later, if need be. */
static void set_time(Traffic *traffic, CableLoad *load, double sending_s) {
    Cables *cables = traffic->cables;
    const double before_s = load->sending_s;
    const bool matters = sending_s != before_s && (traffic->solver || !stays_harmless(load, sending_s));
    load->sending_s = sending_s;
    if (!matters)
        return;
    load->harmless_s = INFINITY;
    EACH_PIN (pin, cables, load->first_pin, next_on_load) {
        Pinned *pinned = &cables->pinned.items[pin->pinned];
        if (!pin->flows || pinned->is_stale)
            continue;
        if (traffic->solver || (before_s >= pinned->sending_s && sending_s < before_s)) {
            pins_mark_stale(cables, pin->pinned);
            continue;
        }
        if (sending_s > pinned->sending_s) {
            traffic_note_time(traffic, pinned->group, pinned->sending_s, sending_s);
            pinned->sending_s = sending_s;
        }
        load->harmless_s = least_of(load->harmless_s, pinned->sending_s);
    }
}

static void refresh_cable(Traffic *traffic, uint32_t link) {
    Cables *cables = traffic->cables;
    drop_empty_loads(traffic, link);
    const double capacity_Bps = cables_at(cables, link)->capacity_Bps;
    const double usable_Bps = capacity_Bps * links_usable_share(traffic->links, (LinkId){.index = link});
    const bool is_shared = traffic->shared_links.listed[link];
    if (is_shared)
        traffic_weigh_link(traffic, link);
    EACH_LOAD (load, cables, link) {
        const double share_Bps = is_shared ? traffic_share_Bps(traffic, link, capacity_Bps, load->tenant) : usable_Bps;
        load->is_plain = !is_shared && !traffic->solver && usable_Bps == cables_whole_Bps(traffic->links, link);
        set_time(traffic, load, load->bytes > 0 ? load->bytes / share_Bps : 0);
    }
}

static void take_capacities(Traffic *traffic) {
    Cables *cables = traffic->cables;
    LIST_EACH (link, cables->resized) {
        EACH_LOAD (load, cables, *link)
            traffic_count_load(traffic, load);
        cables_at(cables, *link)->capacity_Bps = links_capacity_Bps(traffic->links, (LinkId){.index = *link});
        worklist_add(&cables->dirty, *link);
    }
    cables->resized.count = 0;
}

void cables_refresh(Traffic *traffic) {
    take_capacities(traffic);
    Cables *cables = traffic->cables;
    const uint32_t *links = cables->dirty.pending.items;
    const size_t count = cables->dirty.pending.count;
    for (size_t at = 0, fetched = 0; at < count; at++) {
        fetched += at == fetched ? fetch_dirty_cables(traffic, links + at, count - at) : 0;
        refresh_cable(traffic, links[at]);
    }
    worklist_clear(&cables->dirty);
}
