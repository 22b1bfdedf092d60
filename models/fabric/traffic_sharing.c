/* What tenants take from each other, and what they have put on each link over time. */
#include "models/fabric/traffic_state.h"

#include <string.h>

void traffic_set_pace(Traffic *traffic, TenantId tenant, uint32_t phase, double cycles_per_s) {
    double *pace = &traffic->tenants.items[tenant.index].cycles_per_s[phase];
    if (*pace == cycles_per_s)
        return;
    *pace = cycles_per_s;
    LIST_EACH (link, traffic->shared_links.pending)
        worklist_add(&traffic->dirty_links, *link);
}

void traffic_weigh(Traffic *traffic, uint32_t link) {
    LIST_EACH (index, traffic->weighed)
        traffic->tenants.items[*index].weighed = false;
    traffic->weighed.count = 0;
    EACH_USE (use, traffic, traffic->first_use[link], next_on_link) {
        const GroupSpec *spec = &traffic->groups.items[use->group].spec;
        Tenant *tenant = &traffic->tenants.items[spec->tenant.index];
        if (!tenant->weighed) {
            LIST_PUSH(traffic->weighed, spec->tenant.index);
            memset(tenant->phase_bytes, 0, sizeof tenant->phase_bytes);
            tenant->rate_Bps = 0;
            tenant->weighed = true;
        }
        tenant->phase_bytes[spec->phase] += use->bytes;
        tenant->rate_Bps += use->bytes * spec->calls * tenant->cycles_per_s[spec->phase];
    }
    if (traffic->weighed.count > 1)
        worklist_add(&traffic->shared_links, link);
}

static void count_crowds(Traffic *traffic) {
    LIST_EACH (tenant, traffic->tenants)
        tenant->crowd = 0;
    LIST_EACH (link, traffic->shared_links.pending) {
        uint32_t senders = 0;
        traffic_weigh(traffic, *link);
        LIST_EACH (index, traffic->weighed)
            senders += traffic->tenants.items[*index].rate_Bps > 0;
        LIST_EACH (index, traffic->weighed) {
            Tenant *tenant = &traffic->tenants.items[*index];
            tenant->crowd = larger(tenant->crowd, tenant->rate_Bps > 0 ? senders : 0);
        }
    }
    traffic->crowds_stale = false;
}

uint32_t traffic_crowd(Traffic *traffic, TenantId tenant) {
    if (traffic->crowds_stale)
        count_crowds(traffic);
    return larger(1, traffic->tenants.items[tenant.index].crowd);
}

double traffic_share_Bps(const Traffic *traffic, uint32_t link, double capacity_Bps, TenantId tenant) {
    const double usable_Bps = capacity_Bps * links_usable_share(traffic->links, (LinkId){.index = link});
    double sharers = 1;
    LIST_EACH (other, traffic->weighed)
        if (*other != tenant.index && usable_Bps > 0)
            sharers += fmin(1, traffic->tenants.items[*other].rate_Bps / usable_Bps);
    return usable_Bps / sharers;
}

void traffic_count_cycles(Traffic *traffic, TenantId tenant, uint32_t phase, double cycles) {
    traffic->tenants.items[tenant.index].cycles[phase] += cycles;
}

static double cycles_of(const Traffic *traffic, const Use *use) {
    const GroupSpec *spec = &traffic->groups.items[use->group].spec;
    return traffic->tenants.items[spec->tenant.index].cycles[spec->phase];
}

static void add_usage(const Traffic *traffic, const Use *use, LinkUsage *usage) {
    const double calls = traffic->groups.items[use->group].spec.calls * (cycles_of(traffic, use) - use->counted);
    if (calls <= 0)
        return;
    usage[use->link].bytes += calls * use->bytes;
    usage[use->link].busy_s += calls * use->bytes / use->capacity_Bps;
}

void traffic_count_use(Traffic *traffic, Use *use) {
    const double cycles = cycles_of(traffic, use);
    if (cycles > use->counted) {
        traffic->past = traffic->past ? traffic->past : NEW(LinkUsage, traffic->links->first[LINK_KINDS]);
        add_usage(traffic, use, traffic->past);
        use->counted = cycles;
    }
}

LinkUsage *traffic_usage(const Traffic *traffic) {
    const uint32_t count = traffic->links->first[LINK_KINDS];
    LinkUsage *usage = traffic->past ? memory_copy(traffic->past, count, sizeof *usage) : NEW(LinkUsage, count);
    LIST_EACH (group, traffic->groups)
        EACH_USE (use, traffic, group->first_use, next_in_group)
            add_usage(traffic, use, usage);
    return usage;
}
