/* The slow twin of pricing by the most loaded link: every flow of a phase, run to completion by a solver. */
#include "models/fabric/traffic_state.h"

/* Solvers take whole bytes. Times are proportional to sizes, so the largest flow is scaled to about this. */
enum { SOLVED_BYTES_LOG2 = 40 };

static bool is_in(const Group *group, TenantId tenant, uint32_t phase) {
    return group->gpus && group->spec.tenant.index == tenant.index && group->spec.phase == phase;
}

static bool crosses_network(const Traffic *traffic, const Flow *flow) {
    for (uint32_t hop = 0; hop < flow->hops; hop++)
        if (!links_is_nvlink(traffic->links, (LinkId){.index = flows_path(&traffic->flows, flow)[hop]}))
            return true;
    return !flow->hops;
}

/* `ends` gets, for each group, where its flows end in the set. False if the solver refuses so many. */
static bool list_flows(Traffic *traffic, TenantId tenant, uint32_t phase, size_t *ends) {
    double least = 0;
    LIST_EACH (group, traffic->groups)
        least +=
            is_in(group, tenant, phase)
                ? group->spec.communicators * patterns_least_flows(&group->spec.transfer, group->spec.communicator_size)
                : 0;
    if (!solver_admits(traffic->solver, least))
        return false;
    flows_clear(&traffic->flows);
    double flows = 0;
    for (size_t index = 0, counted = 0; index < traffic->groups.count; index++) {
        if (is_in(&traffic->groups.items[index], tenant, phase))
            traffic_emit(traffic, &traffic->groups.items[index], true);
        for (ends[index] = traffic->flows.flows.count; counted < ends[index]; counted++)
            flows += traffic->flows.flows.items[counted].copies;
        if (!solver_admits(traffic->solver, flows))
            return false;
    }
    return true;
}

static bool solve(Traffic *traffic, TenantId tenant, double *finish_s) {
    FlowSet *set = &traffic->flows;
    double *capacity_Bps = NEW(double, traffic->links->first[LINK_KINDS]), largest = 0;
    LIST_EACH (link, set->links)
        if (capacity_Bps[*link] == 0) {
            traffic_weigh_link(traffic, *link);
            capacity_Bps[*link] =
                traffic_share_Bps(traffic, *link, links_capacity_Bps(traffic->links, (LinkId){.index = *link}), tenant);
        }
    LIST_EACH (flow, set->flows)
        largest = fmax(largest, flow->bytes);
    const int shift = largest > 0 ? SOLVED_BYTES_LOG2 - ilogb(largest) : 0;
    LIST_EACH (flow, set->flows)
        flow->bytes = ldexp(flow->bytes, shift);
    const bool solved = solver_run(traffic->solver, set, capacity_Bps, finish_s);
    for (size_t flow = 0; flow < set->flows.count; flow++)
        finish_s[flow] = ldexp(finish_s[flow], -shift);
    free(capacity_Bps);
    return solved;
}

static double fullest_cable_s(const Traffic *traffic, const Group *group) {
    const Balance *balance = traffic->tenants.items[group->spec.tenant.index].balances[group->spec.phase];
    double most_s = 0;
    EACH_USE (use, traffic, balance ? group->first_use : 0, next_in_group)
        most_s = fmax(most_s, cable_times_find_s(&balance->times, (LinkId){.index = use->link}));
    return most_s;
}

/* The solver does not see which uplinks a pooled link has lost. Under ECMP it sees only single cables, so NVLink relays
 * and storage keep the times of their own links. */
static void keep_unsolved_links(const Traffic *traffic, Group *group) {
    group->transfer_time.nvlink_s = 0;
    group->transfer_time.network_s = fullest_cable_s(traffic, group);
    EACH_USE (use, traffic, traffic->links->wiring->spec.routing == ROUTING_ECMP ? group->first_use : 0,
              next_in_group) {
        const LinkKind kind = links_kind(traffic->links, (LinkId){.index = use->link});
        if (kind == LINK_STORAGE)
            group->transfer_time.network_s = use->sending_s;
        else if (kind == LINK_NVLINK && wiring_relays(traffic->links->wiring))
            group->transfer_time.nvlink_s = fmax(group->transfer_time.nvlink_s, use->sending_s);
    }
}

void traffic_solve_phase(Traffic *traffic, TenantId tenant, uint32_t phase) {
    size_t *ends = NEW(size_t, traffic->groups.count);
    double *finish_s = list_flows(traffic, tenant, phase, ends) ? NEW(double, traffic->flows.flows.count) : NULL;
    const bool solved = finish_s && solve(traffic, tenant, finish_s);
    for (size_t index = 0, flow = 0; solved && index < traffic->groups.count; index++) {
        Group *group = &traffic->groups.items[index];
        if (!is_in(group, tenant, phase))
            continue;
        keep_unsolved_links(traffic, group);
        for (; flow < ends[index]; flow++) {
            double *latest = crosses_network(traffic, &traffic->flows.flows.items[flow])
                                 ? &group->transfer_time.network_s
                                 : &group->transfer_time.nvlink_s;
            *latest = fmax(*latest, finish_s[flow]);
        }
        traffic_report(traffic, (uint32_t)index);
    }
    free(ends);
    free(finish_s);
}
