/* Routes each group, and gives it a use of every link that its flows take. */
#include "models/fabric/traffic_state.h"

enum { GROUPS_AHEAD = 4, HAULS_AHEAD = 8 };

/* Where the chain begins that a group's use of a link belongs to. */
static uint32_t *chain_for(Traffic *traffic, const GroupSpec *spec, uint32_t link) {
    if (link != traffic->storage_link)
        return &traffic->first_use[link];
    Stores *stores = &traffic->tenants.items[spec->tenant.index].stores;
    REQUIRE(!stores->first_use || stores->phase == spec->phase);
    if (!stores->first_use)
        LIST_PUSH(traffic->storers, spec->tenant.index);
    stores->phase = spec->phase;
    return &stores->first_use;
}

static void add_use(Traffic *traffic, uint32_t group_index, uint32_t link, double bytes) {
    const uint32_t slot = free_slots_take(&traffic->free_uses, traffic->uses.count);
    if (slot == traffic->uses.count)
        LIST_PUSH(traffic->uses, (Use){0});
    Group *group = &traffic->groups.items[group_index];
    uint32_t *first = chain_for(traffic, &group->spec, link);
    traffic->uses.items[slot] =
        (Use){.link = link,
              .group = group_index,
              .next_on_link = *first,
              .next_in_group = group->first_use,
              .bytes = bytes,
              .counted = traffic->tenants.items[group->spec.tenant.index].cycles[group->spec.phase]};
    *first = group->first_use = slot;
    traffic_note_arrival(traffic, link, group->spec.tenant, group->spec.phase);
    traffic_mark_dirty(traffic, &traffic->uses.items[slot]);
}

static bool is_farther(Spread spread, Spread other) {
    if (spread.building_hops != other.building_hops)
        return spread.building_hops > other.building_hops;
    if (spread.islands != other.islands)
        return spread.islands > other.islands;
    if (spread.rack_hops != other.rack_hops)
        return spread.rack_hops > other.rack_hops;
    return spread.spine_hops + spread.core_hops > other.spine_hops + other.core_hops;
}

/* Whether each of a pattern's flows has no limit but that of its own haul. Many-to-one traffic and storage have others.
 */
static bool is_limited_by_hauls(const Traffic *traffic, Pattern pattern) {
    return !traffic->cables && pattern != PATTERN_ALL_TO_ALL && pattern != PATTERN_EXPERTS && pattern != PATTERN_STORE;
}

static Crossings *crossings_for(Traffic *traffic) {
    return traffic->links->damaged && !traffic->cables ? &traffic->crossings : NULL;
}

Spread traffic_emit(Traffic *traffic, Group *group, bool every_flow) {
    const GroupSpec *spec = &group->spec;
    Router router = {.links = traffic->links, .flows = &traffic->flows, .salt = spec->tag, .every_flow = every_flow};
    if (!every_flow) {
        router.crossings = crossings_for(traffic);
        router.hashed = &traffic->hashed;
        router.hauls = is_limited_by_hauls(traffic, spec->transfer.pattern) ? &traffic->hauls : NULL;
    }
    Spread farthest = {0};
    for (uint32_t communicator = 0; communicator < spec->communicators; communicator++) {
        const Spread spread =
            patterns_emit(&router, &spec->transfer, group->gpus + (size_t)communicator * spec->communicator_size,
                          spec->communicator_size);
        if (is_farther(spread, farthest))
            farthest = spread;
    }
    return farthest;
}

/* Gives the group a use for each of `loaded_links`, and no other, and clears `loads`. A link whose load stays as it
 * was is left alone. */
static void take_loads(Traffic *traffic, uint32_t index) {
    double *loads = traffic->loads;
    for (uint32_t *at = &traffic->groups.items[index].first_use; *at;) {
        Use *use = &traffic->uses.items[*at];
        if (!traffic->loaded_links.listed[use->link]) {
            traffic_withdraw(traffic, use);
            *at = use->next_in_group;
            continue;
        }
        if (loads[use->link] != use->bytes) {
            traffic_count_use(traffic, use);
            traffic_mark_dirty(traffic, use);
            use->bytes = loads[use->link];
        }
        loads[use->link] = NAN; /* it has been taken */
        at = &use->next_in_group;
    }
    LIST_EACH (link, traffic->loaded_links.pending) {
        if (!isnan(loads[*link]))
            add_use(traffic, index, *link, loads[*link]);
        loads[*link] = 0;
    }
    worklist_clear(&traffic->loaded_links);
}

/* The pins follow their cables by themselves. They know nothing of a flow's own limit, of the health that a scatter
 * was worked out from, or of a solver. */
static void pin(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    traffic->rigid_groups -= group->is_rigid;
    group->is_rigid = group->limited_s > 0 || traffic->solver;
    LIST_EACH (hashed, traffic->hashed.list)
        group->is_rigid = group->is_rigid || hashed->pairs > 0;
    traffic->rigid_groups += group->is_rigid;
    pins_set(traffic, index, &traffic->hashed);
}

static void keep_hauls(const Traffic *traffic, Group *group) {
    free(group->hauls);
    group->haul_count = (uint32_t)traffic->hauls.count;
    group->hauls = group->haul_count ? memory_copy(traffic->hauls.items, group->haul_count, sizeof(Haul)) : NULL;
}

/* Lists the group's flows, and returns what their own limits take. With `lays`, it also gathers their loads. */
static double list_flows_s(Traffic *traffic, Group *group, bool lays) {
    FlowSet *set = &traffic->flows;
    flows_clear(set);
    traffic->hashed.list.count = traffic->hauls.count = 0;
    group->transfer_time.spread = traffic_emit(traffic, group, false);
    keep_hauls(traffic, group);
    double most_s = 0;
    LIST_EACH (flow, set->flows) {
        most_s = greatest_of(most_s, flow->bytes / flow->limit_Bps);
        for (uint32_t hop = 0; lays && flow->bytes != 0 && hop < flow->hops; hop++) {
            worklist_add(&traffic->loaded_links, flows_path(set, flow)[hop]);
            traffic->loads[flows_path(set, flow)[hop]] += flow->bytes * larger(1, flow->copies);
        }
    }
    return most_s;
}

/* Adaptive routes do not depend on the cables' health; only the flows' own limits do. */
static void route(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    const bool lays = !group->laid || traffic->cables;
    const double before_s = group->limited_s;
    traffic->crossings.count = 0;
    const double flows_s = lays || !group->hauls ? list_flows_s(traffic, group, lays) : 0;
    const Router router = {.links = traffic->links, .crossings = crossings_for(traffic)};
    group->limited_s = greatest_of(flows_s, routing_limit_hauls_s(&router, group->hauls, group->haul_count));
    balance_set_crossings(traffic, index, &traffic->crossings);
    if (traffic->cables)
        pin(traffic, index);
    if (lays)
        take_loads(traffic, index);
    if (lays || traffic->solver)
        traffic_mark_stale(traffic, index);
    else
        traffic_note_time(traffic, index, before_s, group->limited_s);
    group->unrouted = false;
    group->laid = true;
}

static void fetch_hauls(const Group *group) {
    for (uint32_t at = 0; at < smaller(group->haul_count, HAULS_AHEAD); at += 2)
        fetch_soon(&group->hauls[at]);
}

static void mark_relimited(Traffic *traffic) {
    const uint32_t *links = traffic->relimited.pending.items;
    const size_t count = traffic->relimited.pending.count;
    for (size_t at = 0, fetched = 0; at < count; at++) {
        fetched += at == fetched ? fetch_chains(traffic, links + at, count - at) : 0;
        EACH_USE (use, traffic, traffic->first_use[links[at]], next_on_link)
            if (use->group != NO_INDEX)
                traffic_mark_unrouted(traffic, use->group);
    }
    worklist_clear(&traffic->relimited);
}

void traffic_route(Traffic *traffic) {
    mark_relimited(traffic);
    const uint32_t *indices = traffic->unrouted.items;
    for (size_t at = 0, fetched = 0; at < traffic->unrouted.count; at++) {
        fetched += at == fetched ? fetch_groups(traffic, indices + at, traffic->unrouted.count - at) : 0;
        if (at + GROUPS_AHEAD < traffic->unrouted.count)
            fetch_hauls(&traffic->groups.items[indices[at + GROUPS_AHEAD]]);
        if (traffic->groups.items[indices[at]].unrouted)
            route(traffic, indices[at]);
    }
    traffic->unrouted.count = 0;
    if (traffic->cables)
        pins_move(traffic);
}
