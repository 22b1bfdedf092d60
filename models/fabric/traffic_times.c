/* The time that each group's transfer takes, kept current as routes and capacities change. */
#include "models/fabric/traffic_state.h"

static void list_stale(Traffic *traffic, uint32_t index) {
    if (!traffic->groups.items[index].stale)
        LIST_PUSH(traffic->stale, index);
    traffic->groups.items[index].stale = true;
}

void traffic_mark_stale(Traffic *traffic, uint32_t index) {
    list_stale(traffic, index);
    traffic->groups.items[index].recount = true;
}

void traffic_note_time(Traffic *traffic, uint32_t index, double before_s, double now_s) {
    if (now_s == before_s)
        return;
    Group *group = &traffic->groups.items[index];
    Baseline *baseline = &group->baseline;
    baseline->equal = baseline->equal + (now_s == baseline->time_s) - (before_s == baseline->time_s);
    baseline->longer = baseline->longer + (now_s > baseline->time_s) - (before_s > baseline->time_s);
    if (traffic->solver) {
        traffic_mark_stale(traffic, index);
    } else if (now_s > group->transfer_time.network_s) {
        group->transfer_time.network_s = now_s;
        list_stale(traffic, index);
    } else if (before_s >= group->transfer_time.network_s) {
        group->eased = true;
        list_stale(traffic, index);
    }
}

static void note_nvlink_time(Traffic *traffic, uint32_t index, double before_s, double now_s) {
    const double slowest_s = traffic->groups.items[index].transfer_time.nvlink_s;
    if (now_s != before_s && (now_s > slowest_s || before_s >= slowest_s || traffic->solver))
        traffic_mark_stale(traffic, index);
}

/* NULL for other links. */
static Trunk *trunk_of(const Traffic *traffic, uint32_t link) {
    const uint32_t *first = traffic->links->first;
    return link >= first[LINK_LEAF] && link < first[LINK_TRAY_STORAGE] ? &traffic->trunks[link - first[LINK_LEAF]]
                                                                       : NULL;
}

static void narrow_slack(Trunk *trunk, const Use *use, double slowest_s) {
    const double safe_Bps = use->sending_s < slowest_s ? use->capacity_Bps * (use->sending_s / slowest_s) : INFINITY;
    trunk->safe_Bps = safe_Bps > trunk->safe_Bps ? safe_Bps : trunk->safe_Bps;
}

void traffic_note_capacity(Traffic *traffic, LinkId link) {
    Trunk *trunk = trunk_of(traffic, link.index);
    balance_note_link(traffic, link);
    if (link.index == traffic->storage_link)
        LIST_EACH (index, traffic->storers)
            traffic->tenants.items[*index].stores.is_dirty = true;
    if (trunk && !traffic->solver && !traffic->shared_links.listed[link.index] &&
        links_capacity_Bps(traffic->links, link) > trunk->safe_Bps)
        trunk->lags = true;
    else
        worklist_add(&traffic->dirty_links, link.index);
}

static void drop_withdrawn(Traffic *traffic, uint32_t *first) {
    for (uint32_t *at = first; *at;) {
        const uint32_t slot = *at;
        Use *use = &traffic->uses.items[slot];
        if (use->group != NO_INDEX) {
            at = &use->next_on_link;
            continue;
        }
        *at = use->next_on_link;
        free_slots_add(&traffic->free_uses, slot);
    }
}

/* What one phase of a tenant takes on the link that has just been weighed. */
static double phase_time_s(const Traffic *traffic, LinkId link, double capacity_Bps, const GroupSpec *spec) {
    const Tenant *owner = &traffic->tenants.items[spec->tenant.index];
    const Balance *balance = trunk_of(traffic, link.index) ? owner->balances[spec->phase] : NULL;
    const double bytes = owner->phase_bytes[spec->phase];
    return (balance ? greatest_of(bytes, balance_bytes(traffic, balance, link)) : bytes) /
           traffic_share_Bps(traffic, link.index, capacity_Bps, spec->tenant);
}

static void refresh_chain(Traffic *traffic, uint32_t index, uint32_t *first) {
    const LinkId link = {.index = index};
    drop_withdrawn(traffic, first);
    traffic_weigh(traffic, *first);
    const double capacity_Bps = links_capacity_Bps(traffic->links, link);
    Trunk *trunk = trunk_of(traffic, index);
    if (trunk)
        *trunk = (Trunk){0};
    const bool is_nvlink = links_is_nvlink(traffic->links, link);
    uint32_t tenant = NO_INDEX, known_phases = 0; /* a bit for each of that tenant's phases that is in `times_s` */
    double times_s[MOST_PHASES];
    EACH_USE (use, traffic, *first, next_on_link) {
        Group *group = &traffic->groups.items[use->group];
        const uint32_t phase = group->spec.phase;
        known_phases = group->spec.tenant.index == tenant ? known_phases : 0;
        tenant = group->spec.tenant.index;
        if (!(known_phases >> phase & 1))
            times_s[phase] = phase_time_s(traffic, link, capacity_Bps, &group->spec);
        known_phases |= 1U << phase;
        const double sending_s = use->bytes > 0 ? times_s[phase] : 0;
        if (is_nvlink)
            note_nvlink_time(traffic, use->group, use->sending_s, sending_s);
        else
            traffic_note_time(traffic, use->group, use->sending_s, sending_s);
        if (use->capacity_Bps != capacity_Bps)
            traffic_count_use(traffic, use);
        use->sending_s = sending_s;
        use->capacity_Bps = capacity_Bps;
        if (trunk && !group->recount)
            narrow_slack(trunk, use, group->baseline.time_s);
    }
}

static void refresh_storage(Traffic *traffic) {
    LIST_EACH (index, traffic->storers) {
        Tenant *tenant = &traffic->tenants.items[*index];
        if (tenant->stores.is_dirty) {
            refresh_chain(traffic, traffic->storage_link, &tenant->stores.first_use);
            tenant->stores.bytes = tenant->phase_bytes[tenant->stores.phase];
            tenant->stores.cycle_bytes = tenant->cycle_bytes;
            tenant->stores.is_dirty = false;
        }
        tenant->stores.rate_Bps = tenant->stores.cycle_bytes * tenant->cycles_per_s[tenant->stores.phase];
    }
    traffic_list_writers(traffic);
}

static void refresh_link(Traffic *traffic, uint32_t link) {
    if (link == traffic->storage_link) {
        refresh_storage(traffic);
        return;
    }
    refresh_chain(traffic, link, &traffic->first_use[link]);
    traffic_note_sharing(traffic, link);
}

static void refresh_links(Traffic *traffic) {
    const uint32_t *links = traffic->dirty_links.pending.items;
    const size_t count = traffic->dirty_links.pending.count;
    for (size_t at = 0, fetched = 0; at < count; at++) {
        fetched += at == fetched ? fetch_chains(traffic, links + at, count - at) : 0;
        refresh_link(traffic, links[at]);
    }
    worklist_clear(&traffic->dirty_links);
}

void traffic_report(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    if (!group->unreported)
        LIST_PUSH(traffic->tenants.items[group->spec.tenant.index].changed, index);
    group->unreported = true;
    traffic->tenants.items[group->spec.tenant.index].has_news = true;
}

static void count_time(Baseline *longest, double time_s) {
    if (time_s > longest->time_s)
        *longest = (Baseline){.time_s = time_s};
    longest->equal += time_s == longest->time_s;
}

static void recount(Traffic *traffic, Group *group) {
    double nvlink_s = 0;
    Baseline longest = {.time_s = group->limited_s, .equal = 1};
    EACH_PINNED (pinned, traffic->cables, group->first_pinned)
        count_time(&longest, pinned->sending_s);
    traffic->trunk_uses.count = 0;
    EACH_USE (use, traffic, group->first_use, next_in_group) {
        if (links_is_nvlink(traffic->links, (LinkId){.index = use->link}))
            nvlink_s = greatest_of(nvlink_s, use->sending_s);
        else
            count_time(&longest, use->sending_s);
        if (trunk_of(traffic, use->link))
            LIST_PUSH(traffic->trunk_uses, use);
    }
    LIST_EACH (use, traffic->trunk_uses) {
        Trunk *trunk = trunk_of(traffic, (*use)->link);
        narrow_slack(trunk, *use, longest.time_s);
        if (trunk->lags)
            traffic_note_capacity(traffic, (LinkId){.index = (*use)->link});
    }
    group->transfer_time.nvlink_s = nvlink_s;
    group->transfer_time.network_s = longest.time_s;
    group->baseline = longest;
}

static void refresh_group(Traffic *traffic, uint32_t index) {
    Group *group = &traffic->groups.items[index];
    if (!group->stale)
        return; /* it has been removed */
    if (group_needs_recount(group))
        recount(traffic, group);
    else if (group->eased)
        group->transfer_time.network_s = group->baseline.time_s;
    group->recount = group->eased = false;
    traffic->tenants.items[group->spec.tenant.index].unsolved[group->spec.phase] = true;
    group->stale = false;
    if (group->arcs)
        group->transfer_time = arcs_transfer_time(traffic, group);
    if (group->ring != NO_INDEX)
        traffic_mark_stale(traffic, group->ring);
    else
        traffic_report(traffic, index);
}

void traffic_settle(Traffic *traffic) {
    traffic_route(traffic);
    balance_settle(traffic);
    do {
        refresh_links(traffic);
        if (traffic->cables) {
            cables_refresh(traffic);
            pins_refresh(traffic);
        }
        for (size_t i = 0, fetched = 0; i < traffic->stale.count; i++) { /* an arc adds its ring */
            fetched += i == fetched ? fetch_groups(traffic, traffic->stale.items + i, traffic->stale.count - i) : 0;
            refresh_group(traffic, traffic->stale.items[i]);
        }
        traffic->stale.count = 0;
    } while (traffic->dirty_links.pending.count);
    for (TenantId tenant = {0}; traffic->solver && tenant.index < traffic->tenants.count; tenant.index++)
        for (uint32_t phase = 0; phase < MOST_PHASES; phase++) {
            if (traffic->tenants.items[tenant.index].unsolved[phase])
                traffic_solve_phase(traffic, tenant, phase);
            traffic->tenants.items[tenant.index].unsolved[phase] = false;
        }
}

TransferTime traffic_transfer_time(const Traffic *traffic, GroupId id) {
    return traffic->groups.items[id.index].transfer_time;
}

typedef struct {
    uint32_t link;
    double sending_s;
} Slowest;

/* Of links that take equally long, the lowest-numbered one wins. */
static void take_slower(Slowest *slowest, uint32_t link, double sending_s) {
    if (sending_s > slowest->sending_s || (sending_s == slowest->sending_s && link < slowest->link))
        *slowest = (Slowest){.link = link, .sending_s = sending_s};
}

static void find_slowest(const Traffic *traffic, const Group *group, Slowest *slowest) {
    EACH_USE (use, traffic, group->first_use, next_in_group)
        take_slower(slowest, use->link, use->sending_s);
    EACH_PINNED (pinned, traffic->cables, group->first_pinned)
        EACH_PIN (pin, traffic->cables, pinned->first_pin, next_in_pinned) {
            const CableLoad *load = &traffic->cables->loads.items[pin->load];
            if (pin->flows)
                take_slower(slowest, load->link, load->sending_s);
        }
}

bool traffic_slowest_link(const Traffic *traffic, GroupId id, LinkId *link) {
    const Group *group = &traffic->groups.items[id.index];
    Slowest slowest = {0};
    if (!group->arcs)
        find_slowest(traffic, group, &slowest);
    for (uint32_t arc = 0; group->arcs && arc < group->arc_count; arc++)
        if (group->arcs[arc] != NO_INDEX)
            find_slowest(traffic, &traffic->groups.items[group->arcs[arc]], &slowest);
    if (slowest.sending_s == 0)
        return false;
    link->index = slowest.link;
    return true;
}

bool traffic_has_news(Traffic *traffic, TenantId tenant) {
    const bool has_news = traffic->tenants.items[tenant.index].has_news;
    traffic->tenants.items[tenant.index].has_news = false;
    return has_news;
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
