#include "models/fabric/link_load.h"

#include "models/fabric/incast.h"
#include "models/fabric/traffic_state.h"

#define AS_SLOW 0.999 /* links that agree this closely are equally slow */

static void add_share(const Traffic *traffic, const Group *group, double bytes, bool queues, LinkLoad *load) {
    const GroupSpec *spec = &group->spec;
    const Spread *spread = &group->transfer_time.spread;
    const double rate_Bps = bytes * spec->calls * traffic->tenants.items[spec->tenant.index].cycles_per_s[spec->phase];
    load->queued_Bps += queues ? rate_Bps : 0;
    if (incast_senders(spec->transfer.pattern, spread->islands, spread->ranks - spread->widest) > 1)
        load->converging_Bps += rate_Bps;
}

static LinkLoad load_of_cable(const Traffic *traffic, LinkId cable) {
    LinkLoad load = {0};
    EACH_LOAD (phase, traffic->cables, cable.index)
        EACH_PIN (pin, traffic->cables, phase->first_pin, next_on_load) {
            const Pinned *pinned = &traffic->cables->pinned.items[pin->pinned];
            add_share(traffic, &traffic->groups.items[pinned->group], pin->flows * pinned->flow_bytes, true, &load);
        }
    return load;
}

LinkLoad link_load(const Traffic *traffic, LinkId link) {
    if (links_is_cable(traffic->links, link))
        return load_of_cable(traffic, link);
    LinkLoad load = {0};
    const bool is_pinned = traffic->cables; /* flows collide on single cables */
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link) {
        if (use->group == NO_INDEX)
            continue;
        const Group *group = &traffic->groups.items[use->group];
        const bool queues = is_pinned || use->sending_s >= AS_SLOW * group->transfer_time.network_s;
        add_share(traffic, group, use->bytes, queues, &load);
    }
    return load;
}

bool link_is_used(const Traffic *traffic, LinkId link) {
    if (links_is_cable(traffic->links, link)) {
        EACH_LOAD (load, traffic->cables, link.index)
            if (load->bytes > 0)
                return true;
        return false;
    }
    EACH_USE (use, traffic, traffic->first_use[link.index], next_on_link)
        if (use->group != NO_INDEX && use->bytes > 0)
            return true;
    return false;
}
