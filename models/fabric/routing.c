#include "models/fabric/routing.h"

#include "models/fabric/ecmp.h"
#include "sim/base/extremes.h"

#include <float.h>

static void hop(const Router *router, LinkKind kind, uint32_t index, LinkDirection direction) {
    flows_add_hop(router->flows, links_id(router->links, kind, index, direction).index);
}

/* Up from one part and down to another, unless they are the same. */
static void cross(const Router *router, LinkKind kind, uint32_t from, uint32_t to) {
    if (from == to)
        return;
    hop(router, kind, from, LINK_UP);
    hop(router, kind, to, LINK_DOWN);
}

/* Cables' worth of paths between two leaves of a plane. The count stops at `enough`. */
static double leaf_to_leaf_cables(const Links *links, uint32_t plane, uint32_t from, uint32_t to, double enough) {
    const Wiring *wiring = links->wiring;
    const double *leaves = links->leaf_cables + plane * wiring->leaves;
    const double *pods = links->pod_cables + plane * wiring->pods;
    const uint32_t from_pod = wiring_pod_of(wiring, from), to_pod = wiring_pod_of(wiring, to);
    if (from_pod != to_pod)
        return least_of(least_of(leaves[from], leaves[to]), least_of(pods[from_pod], pods[to_pod]));
    if (leaves[from] == 0 || leaves[to] == 0)
        return 0;
    if (leaves[from] + leaves[to] - wiring->leaf_uplinks >= enough)
        return enough;
    double cables = 0;
    for (uint32_t spine = 0; spine < wiring->pod_spines && cables < enough; spine++) {
        double up = 0, down = 0;
        for (uint32_t uplink = spine; uplink < wiring->leaf_uplinks; uplink += wiring->pod_spines) {
            up += links_uplink_health(links, plane, from, uplink);
            down += links_uplink_health(links, plane, to, uplink);
        }
        cables += least_of(up, down);
    }
    return cables;
}

/* Balancing between pods visits all their uplinks. Where those are very many, one damaged leaf is not worth it: the
 * pods and the other leaf have every path that it has. */
static bool meets_damage(const Links *links, uint32_t from_leaf, uint32_t to_leaf) {
    const Wiring *wiring = links->wiring;
    const uint32_t from_pod = wiring_pod_of(wiring, from_leaf), to_pod = wiring_pod_of(wiring, to_leaf);
    const int leaves = links_is_damaged(links, LINK_LEAF, from_leaf) + links_is_damaged(links, LINK_LEAF, to_leaf);
    if (from_pod == to_pod)
        return leaves > 0;
    return leaves > spray_pods_are_large(wiring) || links_is_damaged(links, LINK_POD, from_pod) ||
           links_is_damaged(links, LINK_POD, to_pod);
}

void routing_cross(const Router *router, Crossing crossing) {
    if (router->crossings && crossing.from != crossing.to && crossing.bytes > 0 &&
        meets_damage(router->links, crossing.from, crossing.to))
        LIST_PUSH(*router->crossings, crossing);
}

bool routing_joins(const Links *links, uint32_t from_leaf, uint32_t to_leaf) {
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        if (leaf_to_leaf_cables(links, plane, from_leaf, to_leaf, DBL_MIN) > 0)
            return true;
    return false;
}

/* Whether its ports are whole, and each plane has more than a port's worth of paths beyond them. */
enum { FEWEST_AMPLE_UPLINKS = 4 };
static inline bool is_sound(const Links *links, GpuId gpu, uint32_t leaf) {
    const Wiring *wiring = links->wiring;
    return wiring->leaf_uplinks >= FEWEST_AMPLE_UPLINKS && !links_is_damaged(links, LINK_NIC, gpu.index) &&
           !links_is_damaged(links, LINK_LEAF, leaf) &&
           (wiring->pods == 1 || !links_is_damaged(links, LINK_POD, wiring_pod_of(wiring, leaf)));
}

/* `ports` is the health of the weaker of the two. */
static double plane_share(const Links *links, uint32_t plane, uint32_t from_leaf, uint32_t to_leaf, double ports) {
    return from_leaf == to_leaf || ports == 0
               ? ports
               : least_of(ports, leaf_to_leaf_cables(links, plane, from_leaf, to_leaf, ports));
}

double routing_plane_share(const Links *links, GpuId from, GpuId to, uint32_t plane) {
    return plane_share(links, plane, wiring_leaf_of(links->wiring, from), wiring_leaf_of(links->wiring, to),
                       least_of(links_port_health(links, from, plane), links_port_health(links, to, plane)));
}

static inline bool is_unlimited(const Links *links, const Haul *haul) {
    return !links->damaged ||
           (is_sound(links, haul->from, haul->from_leaf) && is_sound(links, haul->to, haul->to_leaf));
}

static double haul_limit_Bps(const Links *links, Haul haul) {
    if (is_unlimited(links, &haul))
        return INFINITY;
    double from_ports[MOST_PLANES], to_ports[MOST_PLANES], cables = 0;
    links_port_healths(links, haul.from, from_ports);
    links_port_healths(links, haul.to, to_ports);
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        cables += plane_share(links, plane, haul.from_leaf, haul.to_leaf, least_of(from_ports[plane], to_ports[plane]));
    return cables * links->wiring->port_Bps;
}

/* Returns the most that a haul can go at, and lists it if it meets damage. */
static double limit_haul(const Router *router, Haul haul) {
    const double limit_Bps = haul_limit_Bps(router->links, haul);
    if (isfinite(limit_Bps)) /* or both ends are sound */
        routing_cross(router, (Crossing){.from = haul.from_leaf, .to = haul.to_leaf, .flows = 1, .bytes = haul.bytes});
    return limit_Bps;
}

double routing_limit_hauls_s(const Router *router, const Haul *hauls, uint32_t count) {
    double most_s = 0;
    for (uint32_t at = 0; at < count; at++)
        if (!is_unlimited(router->links, &hauls[at]))
            most_s = greatest_of(most_s, hauls[at].bytes / limit_haul(router, hauls[at]));
    return most_s;
}

double routing_pair_limit_Bps(const Links *links, GpuId from, GpuId to) {
    const Wiring *wiring = links->wiring;
    return haul_limit_Bps(links, (Haul){.from = from,
                                        .to = to,
                                        .from_leaf = wiring_leaf_of(wiring, from),
                                        .to_leaf = wiring_leaf_of(wiring, to)});
}

double routing_far_limit_Bps(const Links *links, GpuId gpu) {
    if (!links->damaged)
        return INFINITY;
    const Wiring *wiring = links->wiring;
    const double *uplinks = links->leaf_cables + wiring_leaf_of(wiring, gpu);
    double ports[MOST_PLANES], cables = 0;
    links_port_healths(links, gpu, ports);
    for (uint32_t plane = 0; plane < wiring->spec.planes; plane++)
        cables += least_of(ports[plane], uplinks[plane * wiring->leaves]);
    return cables * wiring->port_Bps;
}

static bool pins_flows(const Router *router) {
    return router->links->wiring->spec.routing == ROUTING_ECMP;
}

void routing_send(const Router *router, GpuId from, GpuId to, double bytes) {
    const Links *links = router->links;
    const Wiring *wiring = links->wiring;
    Flow *flow = flows_begin(router->flows, bytes);
    if (links_island_of(links, from) == links_island_of(links, to)) {
        cross(router, LINK_NVLINK, from.index, to.index);
        cross(router, LINK_RACK, pool_rack_of(links->pool, from), pool_rack_of(links->pool, to));
        return;
    }
    const GpuId exit = wiring_relays(wiring) && links->scope != NVLINK_OFF
                           ? (GpuId){.index = from.index - from.index % wiring->rails + to.index % wiring->rails}
                           : from;
    const uint32_t from_leaf = wiring_leaf_of(wiring, exit), to_leaf = wiring_leaf_of(wiring, to);
    const uint32_t from_building = wiring_building_of(wiring, exit), to_building = wiring_building_of(wiring, to);
    cross(router, LINK_NVLINK, from.index, exit.index);
    cross(router, LINK_NIC, exit.index, to.index);
    cross(router, LINK_LEAF, from_leaf, to_leaf);
    cross(router, LINK_POD, wiring_pod_of(wiring, from_leaf), wiring_pod_of(wiring, to_leaf));
    if (pins_flows(router)) {
        flow->copies = 0; /* the pooled links only keep the sums, and tell the group when a cable under them changes */
        ecmp_send(router, (Connection){.from = from, .exit = exit, .to = to, .to_storage = false}, bytes);
    } else {
        const Haul haul = {.from = exit, .to = to, .from_leaf = from_leaf, .to_leaf = to_leaf, .bytes = bytes};
        if (router->hauls)
            LIST_PUSH(*router->hauls, haul);
        else
            flow->limit_Bps = limit_haul(router, haul);
    }
    if (from_building != to_building) { /* the long links are never pinned */
        flows_begin(router->flows, bytes * (1 - router->fibre_saving));
        cross(router, LINK_BUILDING, from_building, to_building);
    }
}

void routing_store(const Router *router, GpuId from, double bytes) {
    const Wiring *wiring = router->links->wiring;
    Flow *flow = flows_begin(router->flows, bytes);
    hop(router, LINK_STORAGE, 0, LINK_UP);
    if (wiring->spec.storage.network == STORAGE_SEPARATE) {
        hop(router, LINK_TRAY_STORAGE, pool_tray_of(router->links->pool, from), LINK_UP);
        return;
    }
    hop(router, LINK_NIC, from.index, LINK_UP);
    hop(router, LINK_LEAF, wiring_leaf_of(wiring, from), LINK_UP);
    if (!pins_flows(router)) {
        flow->limit_Bps = routing_far_limit_Bps(router->links, from);
        return;
    }
    flow->copies = 0;
    ecmp_send(router, (Connection){.from = from, .exit = from, .to = from, .to_storage = true}, bytes);
}

void routing_load(const Router *router, LinkKind kind, uint32_t index, LinkDirection direction, double pairs,
                  double bytes) {
    if (pairs == 0)
        return;
    flows_begin(router->flows, pairs * bytes);
    hop(router, kind, index, direction);
    if (pins_flows(router) && link_traits[kind].has_cables)
        ecmp_scatter(router, links_id(router->links, kind, index, direction), pairs, bytes);
}
