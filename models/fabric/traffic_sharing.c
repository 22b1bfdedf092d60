/* What tenants take from each other on the links that they share. */
#include "models/fabric/traffic_sharing.h"

#include "models/fabric/traffic_state.h"

#include <string.h>

void traffic_list_writers(Traffic *traffic) {
    size_t kept = 0;
    LIST_EACH (index, traffic->storers)
        if (traffic->tenants.items[*index].stores.first_use)
            traffic->storers.items[kept++] = *index;
    traffic->storers.count = kept;
    traffic->writers.count = 0;
    for (size_t at = kept; at-- > 0;) /* the newest first, as on any chain */
        if (traffic->tenants.items[traffic->storers.items[at]].stores.rate_Bps > 0)
            LIST_PUSH(traffic->writers, traffic->storers.items[at]);
    traffic->sharing_version++;
}

static int compare_places(const void *first, const void *second) {
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static void tidy(SharedLinks *shared) {
    if (shared->sorted == shared->places.count)
        return;
    uint32_t *places = shared->places.items;
    size_t kept = 1;
    qsort(places, shared->places.count, sizeof *places, compare_places);
    LIST_EACH (place, shared->places)
        if (*place != places[kept - 1])
            places[kept++] = *place;
    shared->sorted = shared->places.count = kept;
}

void traffic_set_pace(Traffic *traffic, TenantId tenant, uint32_t phase, double cycles_per_s) {
    Tenant *owner = &traffic->tenants.items[tenant.index];
    const Stores *stores = &owner->stores;
    if (owner->cycles_per_s[phase] == cycles_per_s)
        return;
    owner->cycles_per_s[phase] = cycles_per_s;
    tidy(&owner->shared[phase]);
    LIST_EACH (place, owner->shared[phase].places) {
        const uint32_t link = traffic->shared_links.pending.items[*place];
        worklist_add(links_is_cable(traffic->links, (LinkId){.index = link}) ? &traffic->cables->dirty
                                                                             : &traffic->dirty_links,
                     link);
    }
    if (stores->first_use && stores->phase == phase)
        worklist_add(&traffic->dirty_links, traffic->storage_link);
}

static void forget_weights(Traffic *traffic) {
    LIST_EACH (index, traffic->weighed)
        traffic->tenants.items[*index].weighed = false;
    traffic->weighed.count = 0;
}

static inline void add_weight(Traffic *traffic, TenantId id, uint32_t phase, double bytes, double cycle_bytes) {
    Tenant *tenant = &traffic->tenants.items[id.index];
    if (!tenant->weighed) {
        LIST_PUSH(traffic->weighed, id.index);
        memset(tenant->phase_bytes, 0, sizeof tenant->phase_bytes);
        tenant->cycle_bytes = tenant->rate_Bps = 0;
        tenant->weighed = true;
    }
    tenant->phase_bytes[phase] += bytes;
    tenant->cycle_bytes += cycle_bytes;
    tenant->rate_Bps += cycle_bytes * tenant->cycles_per_s[phase];
}

void traffic_weigh(Traffic *traffic, uint32_t first) {
    forget_weights(traffic);
    EACH_USE (use, traffic, first, next_on_link) {
        const GroupSpec *spec = &traffic->groups.items[use->group].spec;
        add_weight(traffic, spec->tenant, spec->phase, use->bytes, use->bytes * spec->calls);
    }
}

void traffic_weigh_link(Traffic *traffic, uint32_t link) {
    if (!links_is_cable(traffic->links, (LinkId){.index = link})) {
        traffic_weigh(traffic, traffic->first_use[link]);
        return;
    }
    forget_weights(traffic);
    EACH_LOAD (load, traffic->cables, link)
        add_weight(traffic, load->tenant, load->phase, load->bytes, load->cycle_bytes);
}

void traffic_list_shared(Traffic *traffic, uint32_t link) {
    if (!traffic->sharings)
        traffic->sharings = NEW(Sharing, traffic->links->first[LINK_KINDS]);
    traffic->sharings[link].place = (uint32_t)traffic->shared_links.pending.count;
    worklist_add(&traffic->shared_links, link);
}

void traffic_note_arrival(Traffic *traffic, uint32_t link, TenantId tenant, uint32_t phase) {
    if (!traffic->shared_links.listed[link])
        return;
    SharedLinks *shared = &traffic->tenants.items[tenant.index].shared[phase];
    const uint32_t place = traffic->sharings[link].place;
    if (!shared->places.count || shared->places.items[shared->places.count - 1] != place)
        LIST_PUSH(shared->places, place);
}

void traffic_note_sharing(Traffic *traffic, uint32_t link) {
    if (traffic->weighed.count > 1 && !traffic->shared_links.listed[link]) {
        traffic_list_shared(traffic, link);
        EACH_USE (use, traffic, traffic->first_use[link], next_on_link) {
            const GroupSpec *spec = &traffic->groups.items[use->group].spec;
            traffic_note_arrival(traffic, link, spec->tenant, spec->phase);
        }
    }
    if (!traffic->shared_links.listed[link])
        return;
    Sharing *sharing = &traffic->sharings[link];
    sharing->senders = 0;
    LIST_EACH (index, traffic->weighed) {
        sharing->senders += traffic->tenants.items[*index].rate_Bps > 0;
        traffic->tenants.items[*index].has_news = true;
    }
    traffic->sharing_version++;
}

void traffic_forget_sharing(Traffic *traffic) {
    LIST_EACH (tenant, traffic->tenants) {
        for (uint32_t phase = 0; phase < MOST_PHASES; phase++) {
            free(tenant->shared[phase].places.items);
            tenant->shared[phase] = (SharedLinks){0};
        }
        tenant->stores = (Stores){0};
    }
    traffic->storers.count = traffic->writers.count = 0;
    traffic->sharing_version++;
}

/* A link stays on a tenant's list after the tenant has left it, so one that would raise the count is weighed first. A
 * single cable counts no senders, since its pooled link has them all. */
static uint32_t count_crowd(Traffic *traffic, const Tenant *tenant) {
    uint32_t crowd = tenant->stores.first_use && tenant->stores.rate_Bps > 0 ? (uint32_t)traffic->writers.count : 1;
    for (uint32_t phase = 0; phase < MOST_PHASES; phase++)
        for (size_t i = 0; tenant->cycles_per_s[phase] > 0 && i < tenant->shared[phase].places.count; i++) {
            const uint32_t link = traffic->shared_links.pending.items[tenant->shared[phase].places.items[i]];
            if (traffic->sharings[link].senders <= crowd)
                continue;
            traffic_weigh(traffic, traffic->first_use[link]);
            if (tenant->weighed && tenant->rate_Bps > 0)
                crowd = traffic->sharings[link].senders;
        }
    return crowd;
}

uint32_t traffic_crowd(Traffic *traffic, TenantId tenant) {
    Tenant *owner = &traffic->tenants.items[tenant.index];
    if (!owner->crowd || owner->crowd_version != traffic->sharing_version) {
        owner->crowd = count_crowd(traffic, owner);
        owner->crowd_version = traffic->sharing_version;
    }
    return owner->crowd;
}

double traffic_share_Bps(const Traffic *traffic, uint32_t link, double capacity_Bps, TenantId tenant) {
    const double usable_Bps = capacity_Bps * links_usable_share(traffic->links, (LinkId){.index = link});
    double sharers = 1;
    LIST_EACH (other, traffic->weighed)
        if (*other != tenant.index && usable_Bps > 0)
            sharers += fmin(1, traffic->tenants.items[*other].rate_Bps / usable_Bps);
    return usable_Bps / sharers;
}

double traffic_storage_s(const Traffic *traffic, TenantId tenant) {
    const Stores *stores = &traffic->tenants.items[tenant.index].stores;
    if (!stores->first_use)
        return 0;
    const LinkId link = {.index = traffic->storage_link};
    const double usable_Bps = links_capacity_Bps(traffic->links, link) * links_usable_share(traffic->links, link);
    double sharers = 1;
    LIST_EACH (other, traffic->writers)
        if (*other != tenant.index)
            sharers += fmin(1, traffic->tenants.items[*other].stores.rate_Bps / usable_Bps);
    return stores->bytes / (usable_Bps / sharers);
}

double traffic_share_left(Traffic *traffic, LinkId link, TenantId tenant) {
    const double capacity_Bps = links_capacity_Bps(traffic->links, link);
    if (!traffic->shared_links.listed[link.index] || capacity_Bps == 0)
        return 1;
    traffic_weigh_link(traffic, link.index);
    return traffic_share_Bps(traffic, link.index, capacity_Bps, tenant) /
           (capacity_Bps * links_usable_share(traffic->links, link));
}
