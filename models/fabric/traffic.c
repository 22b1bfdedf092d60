/* Groups, and the links that their routes use. */
#include "models/fabric/traffic_state.h"

#include <string.h>

/* All that has a place for each link. */
static void create_link_tables(Traffic *traffic) {
    const Links *links = traffic->links;
    const uint32_t count = links->first[LINK_PORT];
    traffic->first_use = NEW(uint32_t, count);
    traffic->trunks = NEW(Trunk, links->first[LINK_TRAY_STORAGE] - links->first[LINK_LEAF]);
    traffic->loads = NEW(double, count);
    traffic->loaded_links = worklist_create(count);
    traffic->dirty_links = worklist_create(count);
    traffic->shared_links = worklist_create(links->first[LINK_KINDS]);
    traffic->cables = links->wiring->spec.routing == ROUTING_ECMP ? cables_create(links) : NULL;
    traffic->sharings = NULL;
    traffic->storage_link = traffic->solver ? NO_INDEX : links_id(links, LINK_STORAGE, 0, LINK_UP).index;
}

static void destroy_link_tables(Traffic *traffic) {
    free(traffic->first_use);
    free(traffic->trunks);
    balance_forget(traffic);
    free(traffic->loads);
    worklist_destroy(&traffic->loaded_links);
    worklist_destroy(&traffic->dirty_links);
    worklist_destroy(&traffic->shared_links);
    free(traffic->sharings);
    cables_destroy(traffic->cables);
    traffic_forget_sharing(traffic);
}

Traffic *traffic_create(const Links *links, Solver *solver) {
    Traffic *traffic = NEW(Traffic, 1);
    *traffic = (Traffic){.links = links, .solver = solver};
    create_link_tables(traffic);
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
    destroy_link_tables(traffic);
    free(traffic->tenants.items);
    free(traffic->storers.items);
    free(traffic->writers.items);
    free(traffic->groups.items);
    free(traffic->free_groups.items);
    free(traffic->unrouted.items);
    free(traffic->hashed.list.items);
    free(traffic->stale.items);
    free(traffic->uses.items);
    free(traffic->weighed.items);
    free(traffic->crossings.items);
    free(traffic->balances.items);
    free(traffic->past);
    flows_destroy(&traffic->flows);
    free(traffic);
}

void traffic_abandon(Traffic *traffic) {
    traffic->abandoned = true;
}

TenantId traffic_add_tenant(Traffic *traffic) {
    LIST_PUSH(traffic->tenants, (Tenant){0});
    return (TenantId){.index = (uint32_t)traffic->tenants.count - 1};
}

uint32_t traffic_tenants(const Traffic *traffic) {
    return (uint32_t)traffic->tenants.count;
}

void traffic_mark_unrouted(Traffic *traffic, uint32_t index) {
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
    traffic->groups.items[index] =
        (Group){.spec = spec,
                .gpus = memory_copy(gpus, (size_t)spec.communicators * spec.communicator_size, sizeof *gpus),
                .ring = NO_INDEX};
    if (arcs_suit(traffic, &spec))
        arcs_lay(traffic, index, gpus);
    else
        traffic_mark_unrouted(traffic, index);
    return (GroupId){.index = index};
}

void traffic_move_group(Traffic *traffic, GroupId id, const GpuId *gpus) {
    Group *group = &traffic->groups.items[id.index];
    memcpy(group->gpus, gpus, sizeof *gpus * group->spec.communicators * group->spec.communicator_size);
    group->laid = false;
    if (group->arcs)
        arcs_lay(traffic, id.index, gpus);
    else
        traffic_mark_unrouted(traffic, id.index);
}

void traffic_note_link(Traffic *traffic, LinkId link) {
    balance_note_link(traffic, link);
    worklist_add(&traffic->dirty_links, link.index);
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link)
        if (use->group != NO_INDEX)
            traffic_mark_unrouted(traffic, use->group);
}

bool traffic_uses_link(const Traffic *traffic, TenantId tenant, LinkId link) {
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link)
        if (use->group != NO_INDEX && traffic->groups.items[use->group].spec.tenant.index == tenant.index)
            return true;
    return false;
}

static void mark_dirty(Traffic *traffic, const Use *use) {
    if (use->link == traffic->storage_link)
        traffic->tenants.items[traffic->groups.items[use->group].spec.tenant.index].stores.is_dirty = true;
    worklist_add(&traffic->dirty_links, use->link);
}

/* The use stays in its link's chain until that link is next refreshed. */
static void withdraw(Traffic *traffic, Use *use) {
    traffic_count_use(traffic, use);
    mark_dirty(traffic, use);
    use->group = NO_INDEX;
}

/* Once all are withdrawn. New ones then lie in order in memory, which is several times as fast to walk. */
static void forget_uses(Traffic *traffic) {
    LIST_EACH (link, traffic->dirty_links.pending)
        traffic->first_use[*link] = 0;
    LIST_EACH (index, traffic->storers)
        traffic->tenants.items[*index].stores.first_use = 0;
    traffic->storers.count = 0;
    traffic->uses.count = 1;
    traffic->first_free_use = 0;
}

void traffic_remove_group(Traffic *traffic, GroupId id) {
    if (traffic->abandoned)
        return;
    Group *group = &traffic->groups.items[id.index];
    for (uint32_t arc = 0; arc < group->arc_count; arc++)
        if (group->arcs[arc] != NO_INDEX)
            traffic_remove_group(traffic, (GroupId){.index = group->arcs[arc]});

    EACH_USE (use, traffic, group->first_use, next_in_group)
        withdraw(traffic, use);
    balance_set_crossings(traffic, id.index, &(Crossings){0});
    free(group->gpus);
    free(group->arcs);
    if (traffic->cables)
        pins_set(traffic, id.index, &(HashedList){0});
    traffic->rigid_groups -= group->is_rigid;
    *group = (Group){0};
    LIST_PUSH(traffic->free_groups, id.index);
    if (traffic->free_groups.count == traffic->groups.count)
        forget_uses(traffic);
}

/* What the links have carried, under their new ids. */
static LinkUsage *usage_so_far(const Traffic *traffic, const Links *before) {
    const Links *links = traffic->links;
    Traffic as_it_was = *traffic;
    as_it_was.links = before;
    LinkUsage *old = traffic_usage(&as_it_was), *usage = NEW(LinkUsage, links->first[LINK_KINDS]);
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
        memcpy(usage + links->first[kind], old + before->first[kind],
               (before->first[kind + 1] - before->first[kind]) * sizeof *usage);
    free(old);
    return usage;
}

void traffic_rewire(Traffic *traffic, const Links *before) {
    LinkUsage *past = usage_so_far(traffic, before);
    free(traffic->past);
    traffic->past = past;
    destroy_link_tables(traffic);
    create_link_tables(traffic);
    traffic->uses.count = 1;
    traffic->first_free_use = 0;
    for (uint32_t index = 0; index < traffic->groups.count; index++) {
        Group *group = &traffic->groups.items[index];
        group->first_use = group->first_pinned = 0;
        group->laid = false;
        if (group->gpus && !group->arcs)
            traffic_mark_unrouted(traffic, index);
    }
}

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
    if (!traffic->first_free_use) {
        traffic->first_free_use = (uint32_t)traffic->uses.count;
        LIST_PUSH(traffic->uses, (Use){0});
    }
    Group *group = &traffic->groups.items[group_index];
    uint32_t *first = chain_for(traffic, &group->spec, link);
    const uint32_t slot = traffic->first_free_use;
    traffic->first_free_use = traffic->uses.items[slot].next_on_link;
    traffic->uses.items[slot] =
        (Use){.link = link,
              .group = group_index,
              .next_on_link = *first,
              .next_in_group = group->first_use,
              .bytes = bytes,
              .counted = traffic->tenants.items[group->spec.tenant.index].cycles[group->spec.phase]};
    *first = group->first_use = slot;
    traffic_note_arrival(traffic, link, group->spec.tenant, group->spec.phase);
    mark_dirty(traffic, &traffic->uses.items[slot]);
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

Spread traffic_emit(Traffic *traffic, Group *group, bool every_flow) {
    const GroupSpec *spec = &group->spec;
    const Links *links = traffic->links;
    const bool meets_damage = links->damaged && !every_flow && links->wiring->spec.routing == ROUTING_ADAPTIVE;
    const Router router = {.links = links,
                           .flows = &traffic->flows,
                           .salt = spec->tag,
                           .every_flow = every_flow,
                           .crossings = meets_damage ? &traffic->crossings : NULL,
                           .hashed = every_flow ? NULL : &traffic->hashed};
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
            withdraw(traffic, use);
            *at = use->next_in_group;
            continue;
        }
        if (loads[use->link] != use->bytes) {
            traffic_count_use(traffic, use);
            mark_dirty(traffic, use);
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

/* Adaptive routes do not depend on the cables' health; only the flows' own limits do. */
static void route(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    FlowSet *set = &traffic->flows;
    const bool lays = !group->laid || traffic->links->wiring->spec.routing != ROUTING_ADAPTIVE;
    const double before_s = group->limited_s;
    flows_clear(set);
    traffic->crossings.count = 0;
    traffic->hashed.list.count = 0;
    group->transfer_time.spread = traffic_emit(traffic, group, false);
    balance_set_crossings(traffic, index, &traffic->crossings);
    group->limited_s = 0;
    LIST_EACH (flow, set->flows) {
        const double limited_s = flow->bytes / flow->limit_Bps;
        group->limited_s = limited_s > group->limited_s ? limited_s : group->limited_s;
        for (uint32_t hop = 0; lays && flow->bytes != 0 && hop < flow->hops; hop++) {
            worklist_add(&traffic->loaded_links, flows_path(set, flow)[hop]);
            traffic->loads[flows_path(set, flow)[hop]] += flow->bytes * larger(1, flow->copies);
        }
    }
    if (traffic->cables)
        pin(traffic, index);
    if (lays)
        take_loads(traffic, index);
    if (lays || traffic->solver || group->limited_s != before_s)
        traffic_mark_stale(traffic, index);
    group->unrouted = false;
    group->laid = true;
}

void traffic_route(Traffic *traffic) {
    LIST_EACH (index, traffic->unrouted)
        if (traffic->groups.items[*index].unrouted)
            route(traffic, *index);
    traffic->unrouted.count = 0;
    if (traffic->cables)
        pins_move(traffic);
}
