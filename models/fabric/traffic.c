/* Groups, their routes, and their drains. */
#include "models/fabric/traffic_state.h"

#include <string.h>

enum { CHAINS_AT_ONCE = 32 };

Traffic *traffic_create(const Links *links, Solver *solver) {
    Traffic *traffic = NEW(Traffic, 1);
    const uint32_t count = links->first[LINK_KINDS];
    *traffic = (Traffic){.links = links,
                         .solver = solver,
                         .first_use = NEW(uint32_t, count),
                         .trunks = NEW(Trunk, links->first[LINK_TRAY_STORAGE] - links->first[LINK_LEAF]),
                         .crossings = {NEW(double, 2 * (size_t)links->wiring->leaves)},
                         .loads = NEW(double, count),
                         .loaded_links = worklist_create(count),
                         .dirty_links = worklist_create(count),
                         .shared_links = worklist_create(count)};
    LIST_PUSH(traffic->uses, (Use){.group = NO_INDEX});
    return traffic;
}

void traffic_destroy(Traffic *traffic) {
    if (!traffic)
        return;
    LIST_EACH (tenant, traffic->tenants)
        free(tenant->changed.items);
    LIST_EACH (group, traffic->groups) {
        free(group->gpus);
        free(group->arcs);
    }
    free(traffic->tenants.items);
    free(traffic->groups.items);
    free(traffic->free_groups.items);
    free(traffic->unrouted.items);
    free(traffic->stale.items);
    free(traffic->uses.items);
    free(traffic->first_use);
    free(traffic->loads);
    free(traffic->trunks);
    free(traffic->crossings.ways_s);
    worklist_destroy(&traffic->loaded_links);
    free(traffic->weighed.items);
    free(traffic->past);
    worklist_destroy(&traffic->shared_links);
    worklist_destroy(&traffic->dirty_links);
    flows_destroy(&traffic->flows);
    free(traffic);
}

void traffic_abandon(Traffic *traffic) {
    traffic->abandoned = true;
}

TenantId traffic_add_tenant(Traffic *traffic) {
    LIST_PUSH(traffic->tenants, (Tenant){0});
    return (TenantId){(uint32_t)traffic->tenants.count - 1};
}

uint32_t traffic_tenants(const Traffic *traffic) {
    return (uint32_t)traffic->tenants.count;
}

static void mark_unrouted(Traffic *traffic, uint32_t index) {
    if (!traffic->groups.items[index].unrouted)
        LIST_PUSH(traffic->unrouted, index);
    traffic->groups.items[index].unrouted = true;
}

void traffic_mark_stale(Traffic *traffic, uint32_t index) {
    if (!traffic->groups.items[index].stale)
        LIST_PUSH(traffic->stale, index);
    traffic->groups.items[index].stale = true;
}

GroupId traffic_add_group(Traffic *traffic, GroupSpec spec, const GpuId *gpus) {
    REQUIRE(spec.phase < MOST_PHASES);
    uint32_t index = (uint32_t)traffic->groups.count;
    if (traffic->free_groups.count)
        index = traffic->free_groups.items[--traffic->free_groups.count];
    else
        LIST_PUSH(traffic->groups, (Group){0});
    traffic->groups.items[index] = (Group){
        .spec = spec, .gpus = memory_copy(gpus, (size_t)spec.teams * spec.team_size, sizeof *gpus), .ring = NO_INDEX};
    if (arcs_suit(traffic, &spec))
        arcs_lay(traffic, index, gpus);
    else
        mark_unrouted(traffic, index);
    return (GroupId){index};
}

void traffic_move_group(Traffic *traffic, GroupId id, const GpuId *gpus) {
    Group *group = &traffic->groups.items[id.index];
    memcpy(group->gpus, gpus, sizeof *gpus * group->spec.teams * group->spec.team_size);
    group->laid = false;
    if (group->arcs)
        arcs_lay(traffic, id.index, gpus);
    else
        mark_unrouted(traffic, id.index);
}

/* NULL for other links. */
static Trunk *trunk_of(const Traffic *traffic, uint32_t link) {
    const uint32_t *first = traffic->links->first;
    return link >= first[LINK_LEAF] && link < first[LINK_TRAY_STORAGE] ? &traffic->trunks[link - first[LINK_LEAF]]
                                                                       : NULL;
}

static void narrow_slack(Trunk *trunk, const Use *use, double slowest_s) {
    const double safe_Bps = use->drain_s < slowest_s ? use->capacity_Bps * (use->drain_s / slowest_s) : INFINITY;
    trunk->safe_Bps = safe_Bps > trunk->safe_Bps ? safe_Bps : trunk->safe_Bps;
}

void traffic_note_capacity(Traffic *traffic, LinkId link) {
    Trunk *trunk = trunk_of(traffic, link.index);
    if (trunk && !traffic->solver && !traffic->shared_links.listed[link.index] &&
        links_capacity_Bps(traffic->links, link) > trunk->safe_Bps)
        trunk->lags = true;
    else
        worklist_add(&traffic->dirty_links, link.index);
}

void traffic_note_link(Traffic *traffic, LinkId link) {
    worklist_add(&traffic->dirty_links, link.index);
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link)
        if (use->group != NO_INDEX)
            mark_unrouted(traffic, use->group);
}

bool traffic_uses_link(const Traffic *traffic, TenantId tenant, LinkId link) {
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link)
        if (use->group != NO_INDEX && traffic->groups.items[use->group].spec.tenant.index == tenant.index)
            return true;
    return false;
}

/* The use stays in its link's chain until that link is next refreshed. */
static void withdraw(Traffic *traffic, Use *use) {
    traffic_count_use(traffic, use);
    use->group = NO_INDEX;
    worklist_add(&traffic->dirty_links, use->link);
}

/* Once all are withdrawn. New ones then lie in order in memory, which is several times as fast to walk. */
static void forget_uses(Traffic *traffic) {
    LIST_EACH (link, traffic->dirty_links.pending)
        traffic->first_use[*link] = 0;
    traffic->uses.count = 1;
    traffic->first_free_use = 0;
}

void traffic_remove_group(Traffic *traffic, GroupId id) {
    if (traffic->abandoned)
        return;
    Group *group = &traffic->groups.items[id.index];
    for (uint32_t arc = 0; arc < group->arc_count; arc++)
        if (group->arcs[arc] != NO_INDEX)
            traffic_remove_group(traffic, (GroupId){group->arcs[arc]});

    EACH_USE (use, traffic, group->first_use, next_in_group)
        withdraw(traffic, use);
    free(group->gpus);
    free(group->arcs);
    *group = (Group){0};
    LIST_PUSH(traffic->free_groups, id.index);
    if (traffic->free_groups.count == traffic->groups.count)
        forget_uses(traffic);
}

static void add_use(Traffic *traffic, uint32_t group_index, uint32_t link, double bytes) {
    if (!traffic->first_free_use) {
        traffic->first_free_use = (uint32_t)traffic->uses.count;
        LIST_PUSH(traffic->uses, (Use){0});
    }
    Group *group = &traffic->groups.items[group_index];
    const uint32_t slot = traffic->first_free_use;
    traffic->first_free_use = traffic->uses.items[slot].next_on_link;
    traffic->uses.items[slot] =
        (Use){link,
              group_index,
              traffic->first_use[link],
              group->first_use,
              bytes,
              .counted = traffic->tenants.items[group->spec.tenant.index].cycles[group->spec.phase]};
    traffic->first_use[link] = group->first_use = slot;
    worklist_add(&traffic->dirty_links, link);
}

Spread traffic_emit(Traffic *traffic, Group *group, bool every_flow) {
    const GroupSpec *spec = &group->spec;
    Crossings *crossings = &traffic->crossings;
    const Router router = {traffic->links, &traffic->flows, spec->tag, every_flow,
                           traffic->links->damaged && !every_flow ? crossings : NULL};
    Spread farthest = {0};
    for (uint32_t team = 0; team < spec->teams; team++) {
        const Spread spread =
            patterns_emit(&router, &spec->transfer, group->gpus + (size_t)team * spec->team_size, spec->team_size);
        if (spread.islands > farthest.islands ||
            (spread.islands == farthest.islands && spread.rack_hops > farthest.rack_hops))
            farthest = spread;
    }
    group->crossing_s = every_flow ? group->crossing_s : crossings->longest_s;
    if (crossings->longest_s > 0)
        memset(crossings->ways_s, 0, sizeof(double) * 2 * traffic->links->wiring->leaves);
    crossings->longest_s = 0;
    return farthest;
}

/* Makes the group's uses equal to `loads`, and clears those. A link whose load stays as it was is left alone. */
static void take_loads(Traffic *traffic, uint32_t index) {
    double *loads = traffic->loads;
    for (uint32_t *at = &traffic->groups.items[index].first_use; *at;) {
        Use *use = &traffic->uses.items[*at];
        if (loads[use->link] == 0) {
            withdraw(traffic, use);
            *at = use->next_in_group;
            continue;
        }
        if (loads[use->link] != use->bytes) {
            traffic_count_use(traffic, use);
            worklist_add(&traffic->dirty_links, use->link);
            use->bytes = loads[use->link];
        }
        loads[use->link] = 0;
        at = &use->next_in_group;
    }
    LIST_EACH (link, traffic->loaded_links.pending) {
        if (loads[*link] != 0)
            add_use(traffic, index, *link, loads[*link]);
        loads[*link] = 0;
    }
    worklist_clear(&traffic->loaded_links);
}

/* Adaptive routes do not depend on the cables' health; only the flows' own limits do. */
static void route(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    FlowSet *set = &traffic->flows;
    const bool lays = !group->laid || traffic->links->wiring->spec.routing != ROUTING_ADAPTIVE;
    const double before_s = group->limited_s;
    flows_clear(set);
    group->drain.spread = traffic_emit(traffic, group, false);
    group->limited_s = group->crossing_s;
    LIST_EACH (flow, set->flows) {
        const double limited_s = flow->bytes / flow->limit_Bps;
        group->limited_s = limited_s > group->limited_s ? limited_s : group->limited_s;
        for (uint32_t hop = 0; lays && hop < flow->hops; hop++) {
            worklist_add(&traffic->loaded_links, flows_path(set, flow)[hop]);
            traffic->loads[flows_path(set, flow)[hop]] += flow->bytes * larger(1, flow->copies);
        }
    }
    if (lays)
        take_loads(traffic, index);
    if (lays || traffic->solver || group->limited_s != before_s)
        traffic_mark_stale(traffic, index);
    group->unrouted = false;
    group->laid = true;
}

static void drop_withdrawn(Traffic *traffic, uint32_t link) {
    for (uint32_t *at = &traffic->first_use[link]; *at;) {
        const uint32_t slot = *at;
        Use *use = &traffic->uses.items[slot];
        if (use->group != NO_INDEX) {
            at = &use->next_on_link;
            continue;
        }
        *at = use->next_on_link;
        use->next_on_link = traffic->first_free_use;
        traffic->first_free_use = slot;
    }
}

static void refresh_link(Traffic *traffic, uint32_t link) {
    drop_withdrawn(traffic, link);
    traffic_weigh(traffic, link);
    const double capacity_Bps = links_capacity_Bps(traffic->links, (LinkId){link});
    Trunk *trunk = trunk_of(traffic, link);
    if (trunk)
        *trunk = (Trunk){0};
    const bool is_nvlink = links_is_nvlink(traffic->links, (LinkId){link});
    uint32_t tenant = NO_INDEX;
    double share_Bps = 0;
    EACH_USE (use, traffic, traffic->first_use[link], next_on_link) {
        const GroupSpec *spec = &traffic->groups.items[use->group].spec;
        share_Bps =
            spec->tenant.index == tenant ? share_Bps : traffic_share_Bps(traffic, link, capacity_Bps, spec->tenant);
        tenant = spec->tenant.index;
        const Drain *drain = &traffic->groups.items[use->group].drain;
        const double drain_s = traffic->tenants.items[tenant].phase_bytes[spec->phase] / share_Bps,
                     slowest_s = is_nvlink ? drain->nvlink_s : drain->network_s;
        if (drain_s != use->drain_s && (drain_s > slowest_s || use->drain_s >= slowest_s || traffic->solver))
            traffic_mark_stale(traffic, use->group);
        if (use->capacity_Bps != capacity_Bps)
            traffic_count_use(traffic, use);
        use->drain_s = drain_s;
        use->capacity_Bps = capacity_Bps;
        if (trunk && !traffic->groups.items[use->group].stale)
            narrow_slack(trunk, use, slowest_s);
    }
}

/* Each step along a chain waits for memory. Many chains walked side by side wait together, and are then in the cache.
 */
static void fetch_chains(const Traffic *traffic, const uint32_t *links, uint32_t count) {
    uint32_t slots[CHAINS_AT_ONCE];
    for (uint32_t i = 0; i < count; i++)
        slots[i] = traffic->first_use[links[i]];
    while (count) {
        uint32_t left = 0;
        for (uint32_t i = 0; i < count; i++) {
            const Use *use = &traffic->uses.items[slots[i]];
            __builtin_prefetch(&use->capacity_Bps);
            __builtin_prefetch(&traffic->uses.items[use->next_on_link]);
            slots[left] = use->next_on_link;
            left += slots[left] != 0;
        }
        count = left;
    }
}

static void refresh_links(Traffic *traffic) {
    const uint32_t *links = traffic->dirty_links.pending.items, count = (uint32_t)traffic->dirty_links.pending.count;
    for (uint32_t at = 0; at < count; at++) {
        if (at % CHAINS_AT_ONCE == 0)
            fetch_chains(traffic, links + at, smaller(CHAINS_AT_ONCE, count - at));
        refresh_link(traffic, links[at]);
    }
    worklist_clear(&traffic->dirty_links);
}

void traffic_report(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    if (!group->unreported)
        LIST_PUSH(traffic->tenants.items[group->spec.tenant.index].changed, index);
    group->unreported = true;
}

static void refresh_group(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    if (!group->stale)
        return; /* it has been removed */
    group->drain.nvlink_s = 0;
    group->drain.network_s = group->limited_s;
    EACH_USE (use, traffic, group->first_use, next_in_group) {
        double *slowest =
            links_is_nvlink(traffic->links, (LinkId){use->link}) ? &group->drain.nvlink_s : &group->drain.network_s;
        *slowest = use->drain_s > *slowest ? use->drain_s : *slowest;
    }
    EACH_USE (use, traffic, group->first_use, next_in_group) {
        Trunk *trunk = trunk_of(traffic, use->link);
        if (trunk)
            narrow_slack(trunk, use, group->drain.network_s);
        if (trunk && trunk->lags)
            traffic_note_capacity(traffic, (LinkId){use->link});
    }
    traffic->tenants.items[group->spec.tenant.index].unsolved[group->spec.phase] = true;
    group->stale = false;
    if (group->arcs)
        group->drain = arcs_drain(traffic, group);
    if (group->ring != NO_INDEX)
        traffic_mark_stale(traffic, group->ring);
    else
        traffic_report(traffic, index);
}

void traffic_settle(Traffic *traffic) {
    LIST_EACH (index, traffic->unrouted)
        if (traffic->groups.items[*index].unrouted)
            route(traffic, *index);
    traffic->unrouted.count = 0;
    do {
        refresh_links(traffic);
        for (size_t i = 0; i < traffic->stale.count; i++) /* an arc adds its ring */
            refresh_group(traffic, traffic->stale.items[i]);
        traffic->stale.count = 0;
    } while (traffic->dirty_links.pending.count);
    for (TenantId tenant = {0}; traffic->solver && tenant.index < traffic->tenants.count; tenant.index++)
        for (uint32_t phase = 0; phase < MOST_PHASES; phase++) {
            if (traffic->tenants.items[tenant.index].unsolved[phase])
                traffic_solve_phase(traffic, tenant, phase);
            traffic->tenants.items[tenant.index].unsolved[phase] = false;
        }
}

Drain traffic_drain(const Traffic *traffic, GroupId id) {
    return traffic->groups.items[id.index].drain;
}

bool traffic_slowest_link(const Traffic *traffic, GroupId id, LinkId *link) {
    const Group *group = &traffic->groups.items[id.index];
    double slowest_s = 0;
    for (uint32_t arc = 0; arc < larger(1, group->arc_count); arc++)
        EACH_USE (use, traffic,
                  !group->arcs                   ? group->first_use
                  : group->arcs[arc] == NO_INDEX ? 0
                                                 : traffic->groups.items[group->arcs[arc]].first_use,
                  next_in_group)
            if (use->drain_s > slowest_s || (use->drain_s == slowest_s && use->link < link->index)) {
                slowest_s = use->drain_s;
                link->index = use->link;
            }
    return slowest_s > 0;
}

bool traffic_next_change(Traffic *traffic, TenantId tenant, uint32_t *tag) {
    Tenant *owner = &traffic->tenants.items[tenant.index];
    while (owner->changed.count) {
        Group *group = &traffic->groups.items[owner->changed.items[--owner->changed.count]];
        if (group->unreported && group->spec.tenant.index == tenant.index) {
            group->unreported = false;
            *tag = group->spec.tag;
            return true;
        }
    }
    return false;
}
