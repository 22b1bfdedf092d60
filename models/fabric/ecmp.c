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

/* One queue pair of a connection, in one plane. */
typedef struct {
    Connection connection;
    uint32_t salt, plane, pair;
} QueuePair;

static void take(const Links *links, Path *path, LinkKind kind, uint32_t number, LinkDirection direction) {
    path->links[path->count++] = links_id(links, kind, number, direction);
}

/* One of first, first + stride, ... below `end`. */
static uint32_t choose(RandomStream *hash, uint32_t first, uint32_t stride, uint32_t end) {
    return first + stride * (uint32_t)(random_uniform(hash) * divide_up(end - first, stride));
}

static uint32_t from_leaf_of(const Wiring *wiring, Connection connection) {
    return wiring_leaf_of(wiring, connection.exit);
}

/* NO_INDEX for the storage, which hangs off the spines. */
static uint32_t to_leaf_of(const Wiring *wiring, Connection connection) {
    return connection.to_storage ? NO_INDEX : wiring_leaf_of(wiring, connection.to);
}

static bool stays_in_leaf(const Wiring *wiring, Connection connection) {
    return from_leaf_of(wiring, connection) == to_leaf_of(wiring, connection);
}

static Path path_of_ports(const Links *links, Connection connection, uint32_t plane) {
    Path path = {.count = 0};
    take(links, &path, LINK_PORT, parts_child(links->pool, PART_PORT, connection.exit.index, plane), LINK_UP);
    if (!connection.to_storage)
        take(links, &path, LINK_PORT, parts_child(links->pool, PART_PORT, connection.to.index, plane), LINK_DOWN);
    return path;
}

static RandomStream hash_of(const Links *links, QueuePair flow) {
    const Wiring *wiring = links->wiring;
    const Connection connection = flow.connection;
    const uint64_t ends = (uint64_t)wiring_gpu_position(wiring, connection.from) << 32 |
                          (connection.to_storage ? connection.to.index : wiring_gpu_position(wiring, connection.to));
    return (RandomStream){
        .state = hash_mix(hash_mix(links->seed, ends), (uint64_t)flow.salt << 32 | flow.plane << 16 | flow.pair)};
}

/* Each switch on the way hashes among its cables toward the far leaf. Adds the cables that the next hash gives. */
static void take_uplinks(const Links *links, RandomStream *hash, QueuePair flow, Path *path) {
    const Wiring *wiring = links->wiring;
    const uint32_t from_leaf = from_leaf_of(wiring, flow.connection), to_leaf = to_leaf_of(wiring, flow.connection);
    const uint32_t up = choose(hash, 0, 1, wiring->leaf_uplinks);
    uint32_t spine = wiring_spine_of(wiring, from_leaf, up);
    take(links, path, LINK_UPLINK, parts_uplink(links->pool, flow.plane, from_leaf, up), LINK_UP);
    if (to_leaf == NO_INDEX)
        return;
    if (wiring_pod_of(wiring, from_leaf) != wiring_pod_of(wiring, to_leaf)) {
        const uint32_t each = wiring->spine_uplinks, higher = choose(hash, 0, 1, each);
        const uint32_t lower = choose(hash, wiring_core_of(wiring, spine, higher) % wiring->building_cores,
                                      wiring->building_cores, wiring->pod_spines * each);
        take(links, path, LINK_SPINE_UPLINK, parts_spine_uplink(links->pool, flow.plane, spine, higher), LINK_UP);
        spine = wiring_pod_of(wiring, to_leaf) * wiring->pod_spines + lower / each;
        take(links, path, LINK_SPINE_UPLINK, parts_spine_uplink(links->pool, flow.plane, spine, lower % each),
             LINK_DOWN);
    }
    const uint32_t down = choose(hash, spine % wiring->pod_spines, wiring->pod_spines, wiring->leaf_uplinks);
    take(links, path, LINK_UPLINK, parts_uplink(links->pool, flow.plane, to_leaf, down), LINK_DOWN);
}

/* Whether the path's cables from `first` on are all alive. The first dead one is noted in `passed`, if that is given.
 */
static bool is_alive(const Links *links, const Path *path, uint32_t first, Landings *passed) {
    for (uint32_t i = first; links->damaged && i < path->count; i++)
        if (links_capacity_Bps(links, path->links[i]) == 0) {
            if (passed)
                LIST_PUSH(*passed, (Landing){.cable = path->links[i]});
            return false;
        }
    return true;
}

/* Completes a path that has its two live ports. False if there is none. */
static bool find_path(const Links *links, QueuePair flow, Path *path, Landings *passed) {
    const Wiring *wiring = links->wiring;
    const uint32_t from_leaf = from_leaf_of(wiring, flow.connection), to_leaf = to_leaf_of(wiring, flow.connection);
    const double *cables = links->leaf_cables + flow.plane * wiring->leaves;
    if (from_leaf == to_leaf)
        return true;
    if (cables[from_leaf] == 0 || (to_leaf != NO_INDEX && cables[to_leaf] == 0))
        return false;
    /* When few cables are left, enough hashes are taken that missing the last path is out of the question. */
    const bool are_few = cables[from_leaf] < wiring->leaf_uplinks / 2.0 || to_leaf == NO_INDEX ||
                         cables[to_leaf] < wiring->leaf_uplinks / 2.0;
    const uint32_t ports = path->count, tries = MOST_HASHES * (are_few ? wiring->leaf_uplinks : 1);
    const bool is_whole = wiring->pods == 1 && cables[from_leaf] == wiring->leaf_uplinks &&
                          (to_leaf == NO_INDEX || cables[to_leaf] == wiring->leaf_uplinks);
    RandomStream hash = hash_of(links, flow);
    for (uint32_t misses = 0; misses < tries; misses++) {
        path->count = ports;
        take_uplinks(links, &hash, flow, path);
        if (is_whole || is_alive(links, path, ports, passed))
            return true;
    }
    return false;
}

/* Within a leaf, all the queue pairs of a plane have one path, and count as copies of one flow. */
static uint32_t copies_of(const Wiring *wiring, Connection connection) {
    return stays_in_leaf(wiring, connection) ? wiring->spec.queue_pairs : 1;
}

/* With no bytes yet. */
static void add_flows(const Router *router, Connection connection, uint32_t plane) {
    const Links *links = router->links;
    const uint32_t copies = copies_of(links->wiring, connection);
    const Path ports = path_of_ports(links, connection, plane);
    if (!is_alive(links, &ports, 0, NULL))
        return;
    QueuePair flow = {.connection = connection, .salt = router->salt, .plane = plane};
    for (Path path = ports; flow.pair < links->wiring->spec.queue_pairs && find_path(links, flow, &path, NULL);
         path = ports, flow.pair += copies) {
        flows_begin(router->flows, 0)->copies = copies;
        for (uint32_t i = 0; i < path.count; i++)
            flows_add_hop(router->flows, path.links[i].index);
    }
}

void ecmp_send(const Router *router, Connection connection, double bytes) {
    if (router->hashed) {
        LIST_PUSH(router->hashed->list, (Hashed){.connection = connection, .bytes = bytes});
        return;
    }
    FlowSet *set = router->flows;
    const size_t first = set->flows.count;
    for (uint32_t plane = 0; plane < router->links->wiring->spec.planes; plane++)
        add_flows(router, connection, plane);
    if (set->flows.count == first)
        flows_begin(set, 0)->limit_Bps = 0;
    for (size_t flow = first; flow < set->flows.count; flow++)
        set->flows.items[flow].bytes = bytes / (double)(set->flows.count - first) / set->flows.items[flow].copies;
}

/* The ports are listed even if they carry nothing, for a leaf that regains its uplinks tells only its ports. */
uint32_t ecmp_land(const Links *links, uint32_t salt, Connection connection, uint32_t plane, Landings *landings) {
    const uint32_t copies = copies_of(links->wiring, connection);
    const Path ports = path_of_ports(links, connection, plane);
    const uint32_t pairs = is_alive(links, &ports, 0, NULL) ? links->wiring->spec.queue_pairs : 0;
    uint32_t flows = 0;
    QueuePair flow = {.connection = connection, .salt = salt, .plane = plane};
    for (Path path = ports; flow.pair < pairs && find_path(links, flow, &path, landings);
         path = ports, flow.pair += copies, flows++)
        for (uint32_t i = ports.count; i < path.count; i++)
            LIST_PUSH(*landings, (Landing){.cable = path.links[i], .flows = 1});
    for (uint32_t i = 0; i < ports.count; i++)
        LIST_PUSH(*landings, (Landing){.cable = ports.links[i], .flows = flows});
    return flows;
}

PlaneCables ecmp_cables(const Links *links, LinkId pooled, uint32_t plane) {
    const Wiring *wiring = links->wiring;
    const uint32_t number = links_number(links, pooled);
    switch (links_kind(links, pooled)) {
    case LINK_NIC:
        return (PlaneCables){
            .kind = LINK_PORT, .first = parts_child(links->pool, PART_PORT, number, plane), .count = 1, .run = 1};
    case LINK_LEAF:
        return (PlaneCables){.kind = LINK_UPLINK,
                             .first = parts_uplink(links->pool, plane, number, 0),
                             .count = wiring->leaf_uplinks,
                             .run = wiring->leaf_uplinks};
    default:
        return (PlaneCables){.kind = LINK_SPINE_UPLINK,
                             .first = parts_spine_uplink(links->pool, plane, number * wiring->pod_spines, 0),
                             .count = wiring->pod_spines * wiring->spine_uplinks,
                             .run = wiring->spine_uplinks,
                             .stride = links->pool->parts[PART_SPINE_UPLINK].per_parent};
    }
}

LinkId ecmp_cable(const Links *links, PlaneCables cables, uint32_t cable, LinkDirection direction) {
    REQUIRE(cables.run > 0);
    const uint32_t offset = cable < cables.run ? cable : cable / cables.run * cables.stride + cable % cables.run;
    return links_id(links, cables.kind, cables.first + offset, direction);
}

static uint32_t live_cables(const Links *links, PlaneCables cables) {
    uint32_t live = 0;
    for (uint32_t cable = 0; cable < cables.count; cable++)
        live += links_capacity_Bps(links, ecmp_cable(links, cables, cable, LINK_UP)) > 0;
    return live;
}

double ecmp_land_scatter(const Links *links, uint32_t salt, const Hashed *scatter, Landings *landings) {
    const FabricSpec *spec = &links->wiring->spec;
    const LinkId pooled = scatter->pooled;
    uint32_t live[MOST_PLANES], planes = 0;
    for (uint32_t plane = 0; plane < spec->planes; plane++) {
        live[plane] = live_cables(links, ecmp_cables(links, pooled, plane));
        planes += live[plane] > 0;
    }
    /* Beyond this many flows the draw is even to a thousandth, so they are thrown in equal batches. */
    const double flows = fmin(scatter->pairs * spec->queue_pairs, 1e9);
    RandomStream stream = {.state = hash_mix(hash_mix(links->seed, links_key(links, pooled)), salt)};
    const gsl_rng generator = random_generator(&stream);
    for (uint32_t plane = 0; plane < spec->planes; plane++) {
        const PlaneCables cables = ecmp_cables(links, pooled, plane);
        unsigned left = (unsigned)flows;
        for (uint32_t cable = 0; live[plane] > 0; cable++) {
            const LinkId link = ecmp_cable(links, cables, cable, pooled.index % 2);
            if (links_capacity_Bps(links, link) == 0)
                continue;
            const unsigned landed = live[plane] == 1 ? left : gsl_ran_binomial(&generator, 1.0 / live[plane], left);
            live[plane]--;
            left -= landed;
            if (landed)
                LIST_PUSH(*landings, (Landing){.cable = link, .flows = landed});
        }
    }
    return planes ? scatter->pairs * scatter->bytes / planes / flows : 0;
}

void ecmp_scatter(const Router *router, LinkId pooled, double pairs, double bytes) {
    const Hashed scatter = {.pooled = pooled, .pairs = pairs, .bytes = bytes};
    if (router->hashed) {
        LIST_PUSH(router->hashed->list, scatter);
        return;
    }
    Landings landings = {0};
    const double flow_bytes = ecmp_land_scatter(router->links, router->salt, &scatter, &landings);
    LIST_EACH (landing, landings) {
        flows_begin(router->flows, flow_bytes * landing->flows);
        flows_add_hop(router->flows, landing->cable.index);
    }
    free(landings.items);
}
