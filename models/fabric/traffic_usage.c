/* What the tenants have put on each link over time. */
#include "models/fabric/traffic_state.h"

void traffic_count_cycles(Traffic *traffic, TenantId tenant, uint32_t phase, double cycles) {
    traffic->tenants.items[tenant.index].cycles[phase] += cycles;
}

static double cycles_of(const Traffic *traffic, const Use *use) {
    const GroupSpec *spec = &traffic->groups.items[use->group].spec;
    return traffic->tenants.items[spec->tenant.index].cycles[spec->phase];
}

static void add_usage(const Traffic *traffic, const Use *use, LinkUsage *usage) {
    const double calls = traffic->groups.items[use->group].spec.calls * (cycles_of(traffic, use) - use->counted);
    if (calls <= 0 || use->bytes == 0)
        return;
    usage[use->link].bytes += calls * use->bytes;
    usage[use->link].busy_s += calls * use->bytes / use->capacity_Bps;
}

static LinkUsage *past_of(Traffic *traffic) {
    if (!traffic->past)
        traffic->past = NEW(LinkUsage, traffic->links->first[LINK_KINDS]);
    return traffic->past;
}

void traffic_count_use(Traffic *traffic, Use *use) {
    const double cycles = cycles_of(traffic, use);
    if (cycles > use->counted) {
        add_usage(traffic, use, past_of(traffic));
        use->counted = cycles;
    }
}

static double carried_bytes(const Traffic *traffic, const CableLoad *load) {
    return load->base_bytes + load->cycle_bytes * traffic->tenants.items[load->tenant.index].cycles[load->phase];
}

/* Rounding can leave a trace of bytes on a dead cable. */
static void add_cable_usage(const Traffic *traffic, uint32_t link, double bytes, LinkUsage *usage) {
    const double capacity_Bps = cables_at(traffic->cables, link)->capacity_Bps;
    usage[link].bytes += capacity_Bps > 0 ? bytes : 0;
    usage[link].busy_s += capacity_Bps > 0 ? bytes / capacity_Bps : 0;
}

void traffic_count_load(Traffic *traffic, CableLoad *load) {
    const double bytes = carried_bytes(traffic, load);
    if (bytes > 0)
        add_cable_usage(traffic, load->link, bytes, past_of(traffic));
    load->base_bytes -= bytes;
}

LinkUsage *traffic_usage(const Traffic *traffic) {
    const uint32_t count = traffic->links->first[LINK_KINDS];
    LinkUsage *usage = traffic->past ? memory_copy(traffic->past, count, sizeof *usage) : NEW(LinkUsage, count);
    LIST_EACH (group, traffic->groups)
        EACH_USE (use, traffic, group->first_use, next_in_group)
            add_usage(traffic, use, usage);
    if (!traffic->cables)
        return usage;
    LIST_EACH (load, traffic->cables->loads)
        if (load->link && carried_bytes(traffic, load) > 0)
            add_cable_usage(traffic, load->link, carried_bytes(traffic, load), usage);
    return usage;
}
