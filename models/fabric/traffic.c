/* Tenants and their groups. */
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
    traffic->relimited = worklist_create(count);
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
    worklist_destroy(&traffic->relimited);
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
        free(group->hauls);
    }
    destroy_link_tables(traffic);
    free(traffic->tenants.items);
    free(traffic->storers.items);
    free(traffic->writers.items);
    free(traffic->groups.items);
    free(traffic->free_groups.items);
    free(traffic->unrouted.items);
    free(traffic->hashed.list.items);
    free(traffic->hauls.items);
    free(traffic->trunk_uses.items);
    free(traffic->stale.items);
    free(traffic->uses.items);
    free_slots_clear(&traffic->free_uses);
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

GroupId traffic_add_group(Traffic *traffic, GroupSpec spec, const GpuId *gpus) {
    REQUIRE(spec.phase < MOST_PHASES);
    uint32_t index = (uint32_t)traffic->groups.count;
    if (traffic->free_groups.count)
        index = traffic->free_groups.items[--traffic->free_groups.count];
    else
        LIST_PUSH(traffic->groups, (Group){0});
    Group *group = &traffic->groups.items[index];
    *group = (Group){.spec = spec, .ring = NO_INDEX};
    if (arcs_suit(traffic, &spec)) {
        arcs_lay(traffic, index, gpus, spec.communicator_size);
    } else {
        group->gpus = memory_copy(gpus, (size_t)spec.communicators * spec.communicator_size, sizeof *gpus);
        traffic_mark_unrouted(traffic, index);
    }
    return (GroupId){.index = index};
}

void traffic_move_group(Traffic *traffic, GroupId id, const GpuId *gpus) {
    Group *group = &traffic->groups.items[id.index];
    if (group->arcs) {
        arcs_lay(traffic, id.index, gpus, group->spec.communicator_size);
        return;
    }
    memcpy(group->gpus, gpus, sizeof *gpus * group->spec.communicators * group->spec.communicator_size);
    group->laid = false;
    traffic_mark_unrouted(traffic, id.index);
}

void traffic_note_link(Traffic *traffic, LinkId link) {
    balance_note_link(traffic, link);
    worklist_add(&traffic->dirty_links, link.index);
    worklist_add(&traffic->relimited, link.index);
}

bool traffic_uses_link(const Traffic *traffic, TenantId tenant, LinkId link) {
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link)
        if (use->group != NO_INDEX && traffic->groups.items[use->group].spec.tenant.index == tenant.index)
            return true;
    return false;
}

void traffic_mark_dirty(Traffic *traffic, const Use *use) {
    if (use->link == traffic->storage_link)
        traffic->tenants.items[traffic->groups.items[use->group].spec.tenant.index].stores.is_dirty = true;
    worklist_add(&traffic->dirty_links, use->link);
}

void traffic_withdraw(Traffic *traffic, Use *use) {
    traffic_count_use(traffic, use);
    traffic_mark_dirty(traffic, use);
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
    free_slots_clear(&traffic->free_uses);
}

void traffic_remove_group(Traffic *traffic, GroupId id) {
    if (traffic->abandoned)
        return;
    Group *group = &traffic->groups.items[id.index];
    for (uint32_t arc = 0; arc < group->arc_count; arc++)
        if (group->arcs[arc] != NO_INDEX)
            traffic_remove_group(traffic, (GroupId){.index = group->arcs[arc]});

    EACH_USE (use, traffic, group->first_use, next_in_group)
        traffic_withdraw(traffic, use);
    balance_set_crossings(traffic, id.index, &(Crossings){0});
    free(group->gpus);
    free(group->arcs);
    free(group->hauls);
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
    free_slots_clear(&traffic->free_uses);
    for (uint32_t index = 0; index < traffic->groups.count; index++) {
        Group *group = &traffic->groups.items[index];
        group->first_use = group->first_pinned = 0;
        group->laid = false;
        if (group->gpus && !group->arcs)
            traffic_mark_unrouted(traffic, index);
    }
}
