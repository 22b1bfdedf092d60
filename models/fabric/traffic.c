/* Groups, their routes, and their drains. */
#include "models/fabric/traffic_state.h"

#include <gsl/gsl_statistics.h>
#include <string.h>

Traffic *traffic_create(const Links *links, Solver *solver) {
    Traffic *traffic = NEW(Traffic, 1);
    const uint32_t count = links->first[LINK_KINDS];
    *traffic = (Traffic){.links = links,
                         .solver = solver,
                         .first_use = NEW(uint32_t, count),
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
    LIST_EACH (group, traffic->groups)
        free(group->gpus);
    free(traffic->tenants.items);
    free(traffic->groups.items);
    free(traffic->free_groups.items);
    free(traffic->unrouted.items);
    free(traffic->stale.items);
    free(traffic->uses.items);
    free(traffic->first_use);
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

static void mark_stale(Traffic *traffic, uint32_t index) {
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
    traffic->groups.items[index] =
        (Group){.spec = spec, .gpus = memory_copy(gpus, (size_t)spec.teams * spec.team_size, sizeof *gpus)};
    mark_unrouted(traffic, index);
    return (GroupId){index};
}

void traffic_move_group(Traffic *traffic, GroupId id, const GpuId *gpus) {
    Group *group = &traffic->groups.items[id.index];
    memcpy(group->gpus, gpus, sizeof *gpus * group->spec.teams * group->spec.team_size);
    mark_unrouted(traffic, id.index);
}

void traffic_note_link(Traffic *traffic, LinkId link) {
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

/* The uses stay in their links' chains until those links are next refreshed. */
static void withdraw(Traffic *traffic, Group *group) {
    const double cycles = traffic->tenants.items[group->spec.tenant.index].cycles[group->spec.phase];
    if (group->first_use && cycles > group->routed_at) {
        traffic->past = traffic->past ? traffic->past : NEW(LinkUsage, traffic->links->first[LINK_KINDS]);
        traffic_add_usage(traffic, group, traffic->past);
    }
    EACH_USE (use, traffic, group->first_use, next_in_group) {
        use->group = NO_INDEX;
        worklist_add(&traffic->dirty_links, use->link);
    }
    group->first_use = 0;
    group->routed_at = cycles;
}

void traffic_remove_group(Traffic *traffic, GroupId id) {
    if (traffic->abandoned)
        return;
    Group *group = &traffic->groups.items[id.index];
    withdraw(traffic, group);
    free(group->gpus);
    *group = (Group){0};
    LIST_PUSH(traffic->free_groups, id.index);
}

/* A group is routed in one go, so a use that it already has on a link is at the head of that link's chain. */
static void add_load(Traffic *traffic, uint32_t group_index, uint32_t link, double bytes) {
    Use *head = &traffic->uses.items[traffic->first_use[link]];
    if (head->group == group_index) {
        head->bytes += bytes;
        return;
    }
    if (!traffic->first_free_use) {
        traffic->first_free_use = (uint32_t)traffic->uses.count;
        LIST_PUSH(traffic->uses, (Use){0});
    }
    Group *group = &traffic->groups.items[group_index];
    const uint32_t slot = traffic->first_free_use;
    traffic->first_free_use = traffic->uses.items[slot].next_on_link;
    traffic->uses.items[slot] = (Use){link, group_index, traffic->first_use[link], group->first_use, bytes, 0, 0};
    traffic->first_use[link] = group->first_use = slot;
    worklist_add(&traffic->dirty_links, link);
}

Spread traffic_emit(Traffic *traffic, Group *group, bool every_flow) {
    const GroupSpec *spec = &group->spec;
    const uint32_t ways = traffic->links->damaged && !every_flow ? 2 * traffic->links->wiring->leaves : 0;
    const Router router = {traffic->links, &traffic->flows, spec->tag, every_flow, ways ? NEW(double, ways) : NULL};
    Spread farthest = {0};
    for (uint32_t team = 0; team < spec->teams; team++) {
        const Spread spread =
            patterns_emit(&router, &spec->transfer, group->gpus + (size_t)team * spec->team_size, spec->team_size);
        if (spread.islands > farthest.islands ||
            (spread.islands == farthest.islands && spread.rack_hops > farthest.rack_hops))
            farthest = spread;
    }
    group->crossing_s = every_flow ? group->crossing_s : ways ? gsl_stats_max(router.crossing_s, 1, ways) : 0;
    free(router.crossing_s);
    return farthest;
}

static void route(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    FlowSet *set = &traffic->flows;
    withdraw(traffic, group);
    flows_clear(set);
    group->drain.spread = traffic_emit(traffic, group, false);
    group->limited_s = group->crossing_s;
    LIST_EACH (flow, set->flows) {
        group->limited_s = fmax(group->limited_s, flow->bytes / flow->limit_Bps);
        for (uint32_t hop = 0; hop < flow->hops; hop++)
            add_load(traffic, index, flows_path(set, flow)[hop], flow->bytes * larger(1, flow->copies));
    }
    group->unrouted = false;
    mark_stale(traffic, index);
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
    EACH_USE (use, traffic, traffic->first_use[link], next_on_link) {
        const GroupSpec *spec = &traffic->groups.items[use->group].spec;
        const double drain_s = traffic->tenants.items[spec->tenant.index].phase_bytes[spec->phase] /
                               traffic_share_Bps(traffic, link, spec->tenant);
        if (drain_s != use->drain_s)
            mark_stale(traffic, use->group);
        use->drain_s = drain_s;
        use->capacity_Bps = capacity_Bps;
    }
}

void traffic_report(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    if (!group->unreported)
        LIST_PUSH(traffic->tenants.items[group->spec.tenant.index].changed, index);
    group->unreported = true;
}

static void refresh_group(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    group->drain.nvlink_s = 0;
    group->drain.network_s = group->limited_s;
    EACH_USE (use, traffic, group->first_use, next_in_group) {
        double *slowest =
            links_is_nvlink(traffic->links, (LinkId){use->link}) ? &group->drain.nvlink_s : &group->drain.network_s;
        *slowest = fmax(*slowest, use->drain_s);
    }
    traffic->tenants.items[group->spec.tenant.index].unsolved[group->spec.phase] = true;
    traffic_report(traffic, index);
    group->stale = false;
}

void traffic_settle(Traffic *traffic) {
    LIST_EACH (index, traffic->unrouted)
        if (traffic->groups.items[*index].unrouted)
            route(traffic, *index);
    traffic->unrouted.count = 0;
    LIST_EACH (link, traffic->dirty_links.pending)
        refresh_link(traffic, *link);
    worklist_clear(&traffic->dirty_links);
    LIST_EACH (index, traffic->stale)
        refresh_group(traffic, *index);
    traffic->stale.count = 0;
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
    double slowest_s = 0;
    EACH_USE (use, traffic, traffic->groups.items[id.index].first_use, next_in_group)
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
