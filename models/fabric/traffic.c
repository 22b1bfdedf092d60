#include "models/fabric/traffic.h"

#include "sim/integers.h"
#include "sim/worklist.h"

#include <math.h>
#include <string.h>

/* One group's load on one link. Entry 0 ends every chain. */
typedef struct {
    uint32_t link, group; /* the group is NO_INDEX once it has left */
    uint32_t next_on_link, next_in_group;
    double bytes, drain_s;
} Use;

typedef struct {
    GroupSpec spec;
    GpuId *gpus; /* NULL in a free slot */
    uint32_t first_use;
    Drain drain;
    bool unrouted, stale, unreported;
} Group;

typedef struct {
    LIST(uint32_t) changed;
} Tenant;

struct Traffic {
    const Links *links;
    LIST(Tenant) tenants;
    LIST(Group) groups;
    LIST(uint32_t) free_groups, unrouted, stale;
    LIST(Use) uses;
    uint32_t first_free_use;
    uint32_t *first_use; /* for each link */
    Worklist dirty_links;
    FlowSet flows;
};

Traffic *traffic_create(const Links *links) {
    Traffic *traffic = NEW(Traffic, 1);
    const uint32_t count = links->first[LINK_KINDS];
    *traffic = (Traffic){.links = links, .first_use = NEW(uint32_t, count), .dirty_links = worklist_create(count)};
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
    worklist_destroy(&traffic->dirty_links);
    flows_destroy(&traffic->flows);
    free(traffic);
}

TenantId traffic_add_tenant(Traffic *traffic) {
    LIST_PUSH(traffic->tenants, (Tenant){0});
    return (TenantId){(uint32_t)traffic->tenants.count - 1};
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

/* The uses stay in their links' chains until those links are next refreshed. */
static void withdraw(Traffic *traffic, Group *group) {
    for (uint32_t at = group->first_use; at; at = traffic->uses.items[at].next_in_group) {
        traffic->uses.items[at].group = NO_INDEX;
        worklist_add(&traffic->dirty_links, traffic->uses.items[at].link);
    }
    group->first_use = 0;
}

void traffic_remove_group(Traffic *traffic, GroupId id) {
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
    traffic->uses.items[slot] = (Use){link, group_index, traffic->first_use[link], group->first_use, bytes, 0};
    traffic->first_use[link] = group->first_use = slot;
    worklist_add(&traffic->dirty_links, link);
}

static void route(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    const GroupSpec *spec = &group->spec;
    FlowSet *set = &traffic->flows;
    withdraw(traffic, group);
    flows_clear(set);
    Spread widest = {0};
    for (uint32_t team = 0; team < spec->teams; team++) {
        const Spread spread = patterns_emit(traffic->links, spec->pattern, group->gpus + (size_t)team * spec->team_size,
                                            spec->team_size, spec->bytes, set);
        widest = spread.domains > widest.domains ? spread : widest;
    }
    LIST_EACH (flow, set->flows)
        for (uint32_t hop = 0; hop < flow->hops; hop++)
            add_load(traffic, index, set->links.items[flow->first_hop + hop], flow->bytes);
    group->drain.spread = widest;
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

static void refresh_link(Traffic *traffic, uint32_t link, double (*phase_bytes)[MOST_PHASES]) {
    drop_withdrawn(traffic, link);
    Use *uses = traffic->uses.items;
    const Group *groups = traffic->groups.items;
    const double capacity_Bps = links_capacity_Bps(traffic->links, (LinkId){link});
    for (uint32_t at = traffic->first_use[link]; at; at = uses[at].next_on_link)
        phase_bytes[groups[uses[at].group].spec.tenant.index][groups[uses[at].group].spec.phase] = 0;
    for (uint32_t at = traffic->first_use[link]; at; at = uses[at].next_on_link)
        phase_bytes[groups[uses[at].group].spec.tenant.index][groups[uses[at].group].spec.phase] += uses[at].bytes;
    for (uint32_t at = traffic->first_use[link]; at; at = uses[at].next_on_link) {
        const GroupSpec *spec = &groups[uses[at].group].spec;
        const double drain_s = phase_bytes[spec->tenant.index][spec->phase] / capacity_Bps;
        if (drain_s != uses[at].drain_s)
            mark_stale(traffic, uses[at].group);
        uses[at].drain_s = drain_s;
    }
}

static void refresh_group(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    group->drain.nvlink_s = group->drain.network_s = 0;
    for (uint32_t at = group->first_use; at; at = traffic->uses.items[at].next_in_group) {
        const Use *use = &traffic->uses.items[at];
        double *slowest =
            links_is_nvlink(traffic->links, (LinkId){use->link}) ? &group->drain.nvlink_s : &group->drain.network_s;
        *slowest = fmax(*slowest, use->drain_s);
    }
    if (!group->unreported)
        LIST_PUSH(traffic->tenants.items[group->spec.tenant.index].changed, index);
    group->unreported = true;
    group->stale = false;
}

void traffic_settle(Traffic *traffic) {
    LIST_EACH (index, traffic->unrouted)
        if (traffic->groups.items[*index].unrouted)
            route(traffic, *index);
    traffic->unrouted.count = 0;
    double(*phase_bytes)[MOST_PHASES] = memory_new(traffic->tenants.count, sizeof *phase_bytes);
    LIST_EACH (link, traffic->dirty_links.pending)
        refresh_link(traffic, *link, phase_bytes);
    free(phase_bytes);
    worklist_clear(&traffic->dirty_links);
    LIST_EACH (index, traffic->stale)
        refresh_group(traffic, *index);
    traffic->stale.count = 0;
}

Drain traffic_drain(const Traffic *traffic, GroupId id) {
    return traffic->groups.items[id.index].drain;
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
