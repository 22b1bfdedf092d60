/* The counters of RoCE: pause frames, ECN marks, congestion notifications (CNPs) and drops.
 *
 * Their rates are worked out from the traffic at each sample, and whenever a condition changes. Only a link that is
 * some group's slowest has a queue, and so marks packets. The shares of packets that are marked and dropped are
 * assumed. */
#include "models/fabric/link_load.h"
#include "models/telemetry/monitor/monitor_state.h"

#include <string.h>

#define USUAL_MARKS 0.01
#define MANY_MARKS 0.3
#define DROPPED 0.002
#define PAUSE_BYTES (65535 * 64.0) /* the longest pause that one frame can ask for: 65,535 quanta of 512 bits */
#define RETRIES_PER_S 10.0         /* packets that keep coming for a port that takes none */

static const PartKind counted_kinds[] = {PART_PORT, PART_LEAF, PART_SPINE, PART_CORE};

/* One plane of a pool, while its rates are worked out. */
typedef struct {
    const Monitor *monitor;
    const Fabric *fabric;
    const Pool *pool;
    RoceView *const *views;
    uint32_t plane;
    double *pausing[PART_KINDS]; /* for each switch, the share of the time for which it pauses each neighbour */
} Plane;

static double *rates_of(const Plane *plane, PartKind kind, uint32_t number) {
    const uint32_t index = kind == PART_PORT ? parts_child(plane->pool, kind, number, plane->plane)
                                             : parts_child(plane->pool, kind, plane->plane, number);
    return plane->views[kind][index].per_s;
}

/* A leaf's settings are found on its uplinks. */
static double switch_share(const Pool *pool, ConditionKind condition, PartKind kind, uint32_t index) {
    const bool on_uplinks = kind == PART_LEAF && condition != CONDITION_PAUSED && condition != CONDITION_INCAST;
    return on_uplinks ? conditions_congestion(pool->conditions, condition, PART_UPLINK,
                                              parts_child(pool, PART_UPLINK, index, 0))
                      : conditions_congestion(pool->conditions, condition, kind, index);
}

static double marked_share(const Pool *pool, PartKind kind, uint32_t index) {
    if (switch_share(pool, CONDITION_ECN_OFF, kind, index) < 1)
        return 0;
    return switch_share(pool, CONDITION_ECN_EARLY, kind, index) < 1 ? MANY_MARKS : USUAL_MARKS;
}

/* What queues on a pooled link in one plane, both ways. */
static double queued_Bps(const Plane *plane, LinkKind kind, uint32_t number) {
    const Fabric *fabric = plane->fabric;
    double sum_Bps = 0;
    for (LinkDirection direction = 0; direction < LINK_DIRECTIONS; direction++)
        sum_Bps += link_load(fabric->traffic, links_id(fabric->links, kind, number, direction)).queued_Bps;
    return sum_Bps / fabric->wiring.spec.planes;
}

/* `queued_Bps` waits at the switch, on `cables` that lead to other switches. */
static void rate_switch(const Plane *plane, PartKind kind, uint32_t number, double queued_Bps, double cables) {
    const uint32_t index = parts_child(plane->pool, kind, plane->plane, number);
    if (monitor_health(plane->monitor, (Part){.pool = plane->pool->index, .kind = kind, .index = index}) == 0)
        return;
    const double packets_per_s = queued_Bps / plane->fabric->tuning.network->packet_bytes;
    const double busy = fmin(1, queued_Bps / (LINK_DIRECTIONS * cables * plane->fabric->wiring.port_Bps));
    double *rates = rates_of(plane, kind, number);
    rates[ROCE_MARKS] = packets_per_s * marked_share(plane->pool, kind, index);
    rates[ROCE_DROPS] = switch_share(plane->pool, CONDITION_PFC_OFF, kind, index) < 1 ? packets_per_s * DROPPED : 0;
    plane->pausing[kind][number] = fmax(1 - switch_share(plane->pool, CONDITION_PAUSED, kind, index),
                                        busy * (1 - switch_share(plane->pool, CONDITION_ECN_OFF, kind, index)));
}

static void rate_switches(const Plane *plane) {
    const Wiring *wiring = &plane->fabric->wiring;
    double *pod_Bps = NEW(double, wiring->pods), cores_Bps = 0;
    for (uint32_t leaf = 0; leaf < wiring->leaves; leaf++) {
        const double leaf_Bps = queued_Bps(plane, LINK_LEAF, leaf);
        rate_switch(plane, PART_LEAF, leaf, leaf_Bps, wiring->leaf_uplinks);
        pod_Bps[wiring_pod_of(wiring, leaf)] += leaf_Bps;
    }
    for (uint32_t pod = 0; pod < wiring->pods; pod++) {
        const double up_Bps = queued_Bps(plane, LINK_POD, pod);
        for (uint32_t spine = pod * wiring->pod_spines; spine < (pod + 1) * wiring->pod_spines; spine++)
            rate_switch(plane, PART_SPINE, spine, (pod_Bps[pod] + up_Bps) / wiring->pod_spines, wiring->spec.radix);
        cores_Bps += up_Bps;
    }
    for (uint32_t core = 0; core < wiring->cores; core++)
        rate_switch(plane, PART_CORE, core, cores_Bps / wiring->cores, wiring->spec.radix);
    free(pod_Bps);
}

static void send_pauses(const Plane *plane, double *sender, double *receiver, double share_of_time) {
    const double frames_per_s = share_of_time * plane->fabric->wiring.port_Bps / PAUSE_BYTES;
    sender[ROCE_PAUSES_SENT] += frames_per_s;
    receiver[ROCE_PAUSES_RECEIVED] += frames_per_s;
}

static void rate_cable(const Plane *plane, PartKind lower_kind, uint32_t lower, PartKind upper_kind, uint32_t upper) {
    double *below = rates_of(plane, lower_kind, lower), *above = rates_of(plane, upper_kind, upper);
    send_pauses(plane, below, above, plane->pausing[lower_kind][lower]);
    send_pauses(plane, above, below, plane->pausing[upper_kind][upper]);
}

static void rate_cables(const Plane *plane) {
    const Wiring *wiring = &plane->fabric->wiring;
    for (uint32_t leaf = 0; leaf < wiring->leaves; leaf++)
        for (uint32_t uplink = 0; uplink < wiring->leaf_uplinks; uplink++)
            rate_cable(plane, PART_LEAF, leaf, PART_SPINE, wiring_spine_of(wiring, leaf, uplink));
    for (uint32_t spine = 0; wiring->cores && spine < wiring->pods * wiring->pod_spines; spine++)
        for (uint32_t uplink = 0; uplink < wiring->spine_uplinks; uplink++)
            rate_cable(plane, PART_SPINE, spine, PART_CORE, wiring_core_of(wiring, spine, uplink));
}

/* A NIC gets an equal part of what its leaf marks and drops on the way down, and all of its own incast. */
static void rate_port(const Plane *plane, GpuId gpu, const RoceView *on_uplinks) {
    const Fabric *fabric = plane->fabric;
    const Conditions *conditions = plane->pool->conditions;
    const uint32_t port = parts_child(plane->pool, PART_PORT, gpu.index, plane->plane);
    const uint32_t leaf = wiring_leaf_of(&fabric->wiring, gpu);
    const LinkId link = links_id(fabric->links, LINK_NIC, gpu.index, LINK_DOWN);
    double *nic = rates_of(plane, PART_PORT, gpu.index), *leaf_rates = rates_of(plane, PART_LEAF, leaf);
    send_pauses(plane, nic, leaf_rates, 1 - conditions_congestion(conditions, CONDITION_PAUSING, PART_PORT, port));
    send_pauses(plane, leaf_rates, nic, plane->pausing[PART_LEAF][leaf]);
    if (conditions_congestion(conditions, CONDITION_DISCARDING, PART_PORT, port) < 1)
        leaf_rates[ROCE_DROPS] += RETRIES_PER_S;
    if (!link_is_used(fabric->traffic, link))
        return;
    const double part = 1.0 / (LINK_DIRECTIONS * wiring_leaf_gpus(&fabric->wiring, leaf));
    const bool overflows = switch_share(plane->pool, CONDITION_INCAST, PART_LEAF,
                                        parts_child(plane->pool, PART_LEAF, plane->plane, leaf)) < 1;
    const double burst_per_s = overflows ? link_load(fabric->traffic, link).converging_Bps /
                                               (fabric->wiring.spec.planes * fabric->tuning.network->packet_bytes)
                                         : 0;
    nic[ROCE_CNPS] = nic[ROCE_MARKS] = part * on_uplinks[leaf].per_s[ROCE_MARKS] + burst_per_s * MANY_MARKS;
    nic[ROCE_DROPS] = part * on_uplinks[leaf].per_s[ROCE_DROPS] + burst_per_s * DROPPED;
    leaf_rates[ROCE_MARKS] += burst_per_s * MANY_MARKS;
    leaf_rates[ROCE_DROPS] += burst_per_s * DROPPED;
}

static void rate_plane(Plane *plane) {
    const Pool *pool = plane->pool;
    for (size_t i = 0; i < COUNT_OF(counted_kinds); i++)
        plane->pausing[counted_kinds[i]] = NEW(double, pool->parts[counted_kinds[i]].per_parent);
    rate_switches(plane);
    if (conditions_any_congestion(pool->conditions))
        rate_cables(plane);
    RoceView *on_uplinks = memory_copy(plane->views[PART_LEAF] + parts_child(pool, PART_LEAF, plane->plane, 0),
                                       plane->fabric->wiring.leaves, sizeof *on_uplinks);
    for (GpuId gpu = {0}; gpu.index < pool_gpus(pool); gpu.index++) {
        const Part port = {
            .pool = pool->index, .kind = PART_PORT, .index = parts_child(pool, PART_PORT, gpu.index, plane->plane)};
        if (wiring_serves(&plane->fabric->wiring, pool_rack_of(pool, gpu)) &&
            monitor_port_is_lit(plane->monitor, port) && conditions_health(pool->conditions, PART_GPU, gpu.index) > 0)
            rate_port(plane, gpu, on_uplinks);
    }
    free(on_uplinks);
    for (size_t i = 0; i < COUNT_OF(counted_kinds); i++)
        free(plane->pausing[counted_kinds[i]]);
}

static void count_until(RoceView *view, double seconds) {
    for (RoceCounter counter = 0; counter < ROCE_COUNTERS; counter++)
        view->counts[counter] += view->per_s[counter] * seconds;
}

static void follow_pool(Monitor *monitor, const Pool *pool) {
    PoolCongestion *congestion = &monitor->congestion[pool->index];
    const Fabric *fabric = monitor->fabrics[pool->index];
    for (size_t i = 0; i < COUNT_OF(counted_kinds); i++) {
        const uint32_t count = pool->parts[counted_kinds[i]].count;
        RoceView **views = &congestion->views[counted_kinds[i]];
        *views = *views ? *views : NEW(RoceView, count);
        for (uint32_t index = 0; index < count; index++) {
            count_until(*views + index, clock_seconds(monitor_now(monitor) - congestion->counted));
            memset((*views)[index].per_s, 0, sizeof(*views)->per_s);
        }
    }
    congestion->counted = monitor_now(monitor);
    for (uint32_t number = 0; fabric->wiring.racks && number < fabric->wiring.spec.planes; number++)
        rate_plane(
            &(Plane){.monitor = monitor, .fabric = fabric, .pool = pool, .views = congestion->views, .plane = number});
}

void congestion_follow(Monitor *monitor) {
    LIST_EACH (pool, monitor->cluster->pools) {
        size_t changes;
        conditions_changes(pool->conditions, &changes);
        if (monitor_has_roce(monitor, pool->index) && (changes || monitor->sample_due))
            follow_pool(monitor, pool);
    }
}

void congestion_destroy(Monitor *monitor) {
    for (size_t pool = 0; pool < monitor->cluster->pools.count; pool++)
        for (size_t i = 0; i < COUNT_OF(counted_kinds); i++)
            free(monitor->congestion[pool].views[counted_kinds[i]]);
    free(monitor->congestion);
}

bool congestion_marks_many(const Monitor *monitor, Part part) {
    return monitor_roce(monitor, part).per_s[ROCE_MARKS] > 0 &&
           marked_share(monitor_pool(monitor, part), part.kind, part.index) > USUAL_MARKS;
}

bool monitor_has_roce(const Monitor *monitor, uint32_t pool) {
    return monitor->fabrics[pool]->wiring.spec.kind == NETWORK_ROCE;
}

RoceView monitor_roce(const Monitor *monitor, Part part) {
    const PoolCongestion *congestion = &monitor->congestion[part.pool];
    RoceView view = congestion->views[part.kind] ? congestion->views[part.kind][part.index] : (RoceView){0};
    count_until(&view, clock_seconds(monitor_now(monitor) - congestion->counted));
    return view;
}
