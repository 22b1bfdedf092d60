#include "models/fabric/ecmp.h"

#include "sim/base/integers.h"
#include "sim/engine/random.h"

#include <gsl/gsl_randist.h>

/* With a tenth of the paths alive, the chance that this many hashes all miss is 1e-12. */
enum { MOST_HASHES = 256 };

typedef struct {
    LinkId links[6];
    uint32_t count;
} Path;

static bool take(const Links *links, Path *path, LinkKind kind, uint32_t number, LinkDirection direction) {
    const LinkId link = links_id(links, kind, number, direction);
    path->links[path->count++] = link;
    return links_capacity_Bps(links, link) > 0;
}

/* One of first, first + stride, ... below `end`. */
static uint32_t choose(RandomStream *hash, uint32_t first, uint32_t stride, uint32_t end) {
    return first + stride * (uint32_t)(random_uniform(hash) * divide_up(end - first, stride));
}

/* Each switch on the way hashes among its cables toward `to_leaf`, which is NO_INDEX to stop at the spine. */
static bool hash_path(const Links *links, RandomStream *hash, uint32_t plane, uint32_t from_leaf, uint32_t to_leaf,
                      Path *path) {
    const Wiring *wiring = links->wiring;
    const uint32_t up = choose(hash, 0, 1, wiring->leaf_uplinks);
    uint32_t spine = wiring_spine_of(wiring, from_leaf, up);
    bool alive = take(links, path, LINK_UPLINK, parts_uplink(links->pool, plane, from_leaf, up), LINK_UP);
    if (to_leaf == NO_INDEX)
        return alive;
    if (wiring_pod_of(wiring, from_leaf) != wiring_pod_of(wiring, to_leaf)) {
        const uint32_t each = wiring->spine_uplinks, higher = choose(hash, 0, 1, each);
        const uint32_t lower = choose(hash, wiring_core_of(wiring, spine, higher) % wiring->building_cores,
                                      wiring->building_cores, wiring->pod_spines * each);
        alive = take(links, path, LINK_SPINE_UPLINK, parts_spine_uplink(links->pool, plane, spine, higher), LINK_UP) &&
                alive;
        spine = wiring_pod_of(wiring, to_leaf) * wiring->pod_spines + lower / each;
        alive = take(links, path, LINK_SPINE_UPLINK, parts_spine_uplink(links->pool, plane, spine, lower % each),
                     LINK_DOWN) &&
                alive;
    }
    const uint32_t down = choose(hash, spine % wiring->pod_spines, wiring->pod_spines, wiring->leaf_uplinks);
    return take(links, path, LINK_UPLINK, parts_uplink(links->pool, plane, to_leaf, down), LINK_DOWN) && alive;
}

static bool find_path(const Router *router, Connection connection, uint32_t plane, uint32_t queue_pair, Path *path) {
    const Links *links = router->links;
    const Wiring *wiring = links->wiring;
    const uint32_t planes = links->pool->parts[PART_PORT].per_parent;
    const uint32_t from_leaf = wiring_leaf_of(wiring, connection.exit);
    const uint32_t to_leaf = connection.to_storage ? NO_INDEX : wiring_leaf_of(wiring, connection.to);
    const double *cables = links->leaf_cables + plane * wiring->leaves;
    path->count = 0;
    if (!take(links, path, LINK_PORT, connection.exit.index * planes + plane, LINK_UP) ||
        (!connection.to_storage && !take(links, path, LINK_PORT, connection.to.index * planes + plane, LINK_DOWN)))
        return false;
    if (from_leaf == to_leaf)
        return true;
    if (cables[from_leaf] == 0 || (to_leaf != NO_INDEX && cables[to_leaf] == 0))
        return false;
    const uint64_t ends = (uint64_t)wiring_gpu_position(wiring, connection.from) << 32 |
                          (connection.to_storage ? connection.to.index : wiring_gpu_position(wiring, connection.to));
    RandomStream hash = {
        .state = hash_mix(hash_mix(links->seed, ends), (uint64_t)router->salt << 32 | plane << 16 | queue_pair)};
    /* When few cables are left, enough hashes are taken that missing the last path is out of the question. */
    const uint32_t ports = path->count;
    const uint32_t tries = MOST_HASHES * (cables[from_leaf] < wiring->leaf_uplinks / 2.0 || to_leaf == NO_INDEX ||
                                                  cables[to_leaf] < wiring->leaf_uplinks / 2.0
                                              ? wiring->leaf_uplinks
                                              : 1);
    for (uint32_t attempt = 0; attempt < tries; attempt++) {
        path->count = ports;
        if (hash_path(links, &hash, plane, from_leaf, to_leaf, path))
            return true;
    }
    return false;
}

void ecmp_send(const Router *router, Connection connection, double bytes) {
    const Links *links = router->links;
    const FabricSpec *spec = &links->wiring->spec;
    const bool same_leaf = !connection.to_storage && wiring_leaf_of(links->wiring, connection.exit) ==
                                                         wiring_leaf_of(links->wiring, connection.to);
    const uint32_t copies = same_leaf ? spec->queue_pairs : 1;
    FlowSet *set = router->flows;
    const size_t first = set->flows.count;
    Path path;
    for (uint32_t plane = 0; plane < spec->planes; plane++)
        for (uint32_t pair = 0; pair < spec->queue_pairs && find_path(router, connection, plane, pair, &path);
             pair += copies) {
            flows_begin(set, 0)->copies = copies;
            for (uint32_t i = 0; i < path.count; i++)
                flows_add_hop(set, path.links[i].index);
        }
    if (set->flows.count == first)
        flows_begin(set, 0)->limit_Bps = 0;
    for (size_t flow = first; flow < set->flows.count; flow++)
        set->flows.items[flow].bytes = bytes / (double)(set->flows.count - first) / set->flows.items[flow].copies;
}

/* The cables of a pooled link in one plane: `count` links of `kind` from `first`, in runs of `run` that begin `stride`
 * apart. A pod has a run for each spine. */
typedef struct {
    LinkKind kind;
    uint32_t first, count, run, stride;
} Bundle;

static Bundle bundle_of(const Links *links, LinkId pooled, uint32_t plane) {
    const Wiring *wiring = links->wiring;
    const uint32_t number = links_number(links, pooled);
    switch (links_kind(links, pooled)) {
    case LINK_NIC:
        return (Bundle){
            .kind = LINK_PORT, .first = parts_child(links->pool, PART_PORT, number, plane), .count = 1, .run = 1};
    case LINK_LEAF:
        return (Bundle){.kind = LINK_UPLINK,
                        .first = parts_uplink(links->pool, plane, number, 0),
                        .count = wiring->leaf_uplinks,
                        .run = wiring->leaf_uplinks};
    default:
        return (Bundle){.kind = LINK_SPINE_UPLINK,
                        .first = parts_spine_uplink(links->pool, plane, number * wiring->pod_spines, 0),
                        .count = wiring->pod_spines * wiring->spine_uplinks,
                        .run = wiring->spine_uplinks,
                        .stride = links->pool->parts[PART_SPINE_UPLINK].per_parent};
    }
}

static LinkId cable_of(const Links *links, Bundle bundle, uint32_t cable, LinkDirection direction) {
    REQUIRE(bundle.run > 0);
    const uint32_t offset = cable < bundle.run ? cable : cable / bundle.run * bundle.stride + cable % bundle.run;
    return links_id(links, bundle.kind, bundle.first + offset, direction);
}

uint32_t ecmp_cable_count(const Links *links, LinkId pooled) {
    return links->wiring->spec.planes * bundle_of(links, pooled, 0).count;
}

LinkId ecmp_cable(const Links *links, LinkId pooled, uint32_t cable) {
    const uint32_t planes = links->wiring->spec.planes;
    return cable_of(links, bundle_of(links, pooled, cable % planes), cable / planes, pooled.index % 2);
}

static uint32_t live_cables(const Links *links, Bundle bundle) {
    uint32_t live = 0;
    for (uint32_t cable = 0; cable < bundle.count; cable++)
        live += links_capacity_Bps(links, cable_of(links, bundle, cable, LINK_UP)) > 0;
    return live;
}

void ecmp_scatter(const Router *router, LinkId pooled, double pairs, double bytes) {
    const Links *links = router->links;
    const FabricSpec *spec = &links->wiring->spec;
    uint32_t live[MOST_PLANES], planes = 0;
    for (uint32_t plane = 0; plane < spec->planes; plane++) {
        live[plane] = live_cables(links, bundle_of(links, pooled, plane));
        planes += live[plane] > 0;
    }
    /* Beyond this many flows the draw is even to a thousandth, so they are thrown in equal batches. */
    const double flows = fmin(pairs * spec->queue_pairs, 1e9);
    RandomStream stream = {.state = hash_mix(hash_mix(links->seed, links_key(links, pooled)), router->salt)};
    const gsl_rng generator = random_generator(&stream);
    for (uint32_t plane = 0; plane < spec->planes; plane++) {
        const Bundle bundle = bundle_of(links, pooled, plane);
        unsigned left = (unsigned)flows;
        for (uint32_t cable = 0; live[plane] > 0; cable++) {
            const LinkId link = cable_of(links, bundle, cable, pooled.index % 2);
            if (links_capacity_Bps(links, link) == 0)
                continue;
            const unsigned landed = live[plane] == 1 ? left : gsl_ran_binomial(&generator, 1.0 / live[plane], left);
            live[plane]--;
            left -= landed;
            if (landed) {
                flows_begin(router->flows, pairs * bytes / planes * (landed / flows));
                flows_add_hop(router->flows, link.index);
            }
        }
    }
}
