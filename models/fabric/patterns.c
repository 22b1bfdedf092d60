#include "models/fabric/building_rings.h"
#include "models/fabric/communicator.h"
#include "models/fabric/incast.h"
#include "sim/base/integers.h"

#include <gsl/gsl_sort_uint.h>

static Communicator communicator_create(const Router *router, const GpuId *gpus, uint32_t count) {
    const Links *links = router->links;
    Communicator communicator = {.router = router,
                                 .by_index = memory_copy(gpus, count, sizeof *gpus),
                                 .by_rail = NEW(GpuId, count),
                                 .starts = NEW(uint32_t, count + 1),
                                 .islands = 0,
                                 .count = count};
    uint32_t rising = 1;
    while (rising < count && gpus[rising - 1].index < gpus[rising].index)
        rising++;
    if (rising < count)
        gsl_sort_uint(&communicator.by_index->index, 1, count);
    for (uint32_t i = 1; i <= count; i++)
        if (i == count ||
            links_island_of(links, communicator.by_index[i]) != links_island_of(links, communicator.by_index[i - 1]))
            communicator.starts[++communicator.islands] = i;
    GpuId *next = communicator.by_rail;
    for (uint32_t island = 0; communicator.islands > 1 && island < communicator.islands; island++)
        for (uint32_t rail = 0; rail < links->wiring->rails; rail++)
            for (uint32_t i = communicator.starts[island]; i < communicator.starts[island + 1]; i++)
                if (pool_rail_of(links->pool, communicator.by_index[i]) == rail)
                    *next++ = communicator.by_index[i];
    return communicator;
}

static void communicator_destroy(Communicator *communicator) {
    free(communicator->by_index);
    free(communicator->by_rail);
    free(communicator->starts);
}

static bool starts_rack(const Communicator *communicator, uint32_t island, uint32_t member) {
    const Pool *pool = communicator->router->links->pool;
    return member == communicator->starts[island] ||
           pool_rack_of(pool, communicator->by_index[member]) != pool_rack_of(pool, communicator->by_index[member - 1]);
}

static uint32_t racks_in(const Communicator *communicator, uint32_t island) {
    uint32_t racks = 0;
    for (uint32_t member = communicator->starts[island]; member < communicator->starts[island + 1]; member++)
        racks += starts_rack(communicator, island, member);
    return racks;
}

/* Every member of an island sends `bytes` to the next over NVLink. */
static void circle(const Communicator *communicator, uint32_t island, double bytes) {
    const GpuId *members = communicator->by_index + communicator->starts[island];
    const uint32_t size = communicator_size(communicator, island);
    for (uint32_t i = 0; size > 1 && i < size; i++)
        routing_send(communicator->router, members[i], members[(i + 1) % size], bytes);
}

void communicator_stripe(const Communicator *communicator, uint32_t from, uint32_t to, double bytes) {
    const uint64_t senders = communicator_size(communicator, from), receivers = communicator_size(communicator, to);
    const uint64_t slices = senders * receivers;
    for (uint64_t slice = 0, end, sender = 0, receiver = 0; slice < slices; slice = end) {
        sender += slice == (sender + 1) * receivers;
        receiver += slice == (receiver + 1) * senders;
        const uint64_t sender_end = (sender + 1) * receivers, receiver_end = (receiver + 1) * senders;
        end = sender_end < receiver_end ? sender_end : receiver_end;
        routing_send(communicator->router, communicator->by_rail[communicator->starts[from] + sender],
                     communicator->by_rail[communicator->starts[to] + receiver],
                     bytes * (double)(end - slice) / (double)slices);
    }
}

/* A chain through an island is a circle less one edge, and each channel leaves out another. */
static void chain(const Communicator *communicator, uint32_t island, double bytes) {
    circle(communicator, island, bytes * (1 - 1.0 / communicator_size(communicator, island)));
}

static bool is_in_arc(const Communicator *communicator, uint32_t island, GpuRange arc) {
    return !arc.count ||
           links_island_of(communicator->router->links, communicator->by_index[communicator->starts[island]]) -
                   arc.first <
               arc.count;
}

static void ring(const Communicator *communicator, GpuRange arc, double bytes) {
    for (uint32_t island = 0; island < communicator->islands; island++) {
        if (!is_in_arc(communicator, island, arc))
            continue;
        if (communicator->islands == 1)
            circle(communicator, island, bytes);
        else
            chain(communicator, island, bytes);
        if (communicator->islands > 1)
            communicator_stripe(communicator, island, (island + 1) % communicator->islands, bytes);
    }
}

/* In this binary tree under node 0, the odd nodes are the leaves. */
static uint32_t tree_parent(uint32_t node, uint32_t count) {
    const uint32_t bit = node & -node;
    const uint32_t uncle = (node - bit) | bit << 1;
    return uncle < count ? uncle : node - bit;
}

/* Each tree carries half of the buffer up and down. The second is the first mirrored or shifted, so that an island
 * inside one is a leaf of the other (Sanders, Speck and Traeff, Parallel Computing 35, 2009). */
static void double_tree(const Communicator *communicator, double bytes) {
    const uint32_t count = communicator->islands;
    for (uint32_t node = 1; node < count; node++) {
        const uint32_t parent = tree_parent(node, count);
        const uint32_t twin = count % 2 ? (node + 1) % count : count - 1 - node;
        const uint32_t twin_parent = count % 2 ? (parent + 1) % count : count - 1 - parent;
        communicator_stripe(communicator, node, parent, bytes / 2);
        communicator_stripe(communicator, parent, node, bytes / 2);
        communicator_stripe(communicator, twin, twin_parent, bytes / 2);
        communicator_stripe(communicator, twin_parent, twin, bytes / 2);
    }
}

/* Each GPU sends the whole buffer to be summed and then its own shard of the sum, and receives as much. */
static void reduce_in_switches(const Communicator *communicator, uint32_t island, double bytes) {
    const uint32_t size = communicator_size(communicator, island);
    const bool spans_racks = racks_in(communicator, island) > 1;
    for (uint32_t member = communicator->starts[island]; size > 1 && member < communicator->starts[island + 1];
         member++)
        for (LinkDirection direction = 0; direction < LINK_DIRECTIONS; direction++) {
            const GpuId gpu = communicator->by_index[member];
            routing_load(communicator->router, LINK_NVLINK, gpu.index, direction, 1, bytes * (1 + 1.0 / size));
            if (spans_racks && starts_rack(communicator, island, member))
                routing_load(communicator->router, LINK_RACK, pool_rack_of(communicator->router->links->pool, gpu),
                             direction, 1, bytes);
        }
}

/* Each island sends the buffer up once and gets the sum back, and a switch passes on one sum for all below it. One lap
 * of a ring puts the same load on every port and uplink. */
static void reduce_in_network(const Communicator *communicator, double bytes) {
    for (uint32_t island = 0; communicator->islands > 1 && island < communicator->islands; island++)
        communicator_stripe(communicator, island, (island + 1) % communicator->islands, bytes);
}

/* A token crosses the network once for each other island that holds one of its experts, and goes on from there over
 * NVLink, once for each GPU. Routing is balanced. */
static void experts(const Communicator *communicator, const Transfer *transfer) {
    const double gpus_reached = fmin(transfer->top_k, communicator->count);
    for (uint32_t island = 0; island < communicator->islands; island++) {
        const double size = communicator_size(communicator, island);
        const double share = size / communicator->count;
        double chance = 1 - pow(1 - share, transfer->top_k);
        if (transfer->expert_groups)
            chance = fmin(chance, transfer->top_k_groups * fmax(share, 1.0 / transfer->expert_groups));
        all_to_all_within(communicator, island, transfer->bytes * gpus_reached / size);
        for (uint32_t from = 0; from < communicator->islands; from++)
            if (from != island)
                communicator_stripe(communicator, from, island,
                                    transfer->bytes * communicator_size(communicator, from) * chance);
    }
}

static void emit(const Communicator *communicator, const Transfer *transfer, const GpuId *gpus) {
    const double bytes = transfer->bytes;
    switch (transfer->pattern) {
    case PATTERN_RING:
    case PATTERN_RING_TWICE:
        ring(communicator, transfer->arc, transfer->pattern == PATTERN_RING ? bytes : 2 * bytes);
        break;
    case PATTERN_TREE:
    case PATTERN_NVLS:
        for (uint32_t island = 0; island < communicator->islands; island++)
            if (transfer->pattern == PATTERN_TREE)
                chain(communicator, island, 2 * bytes);
            else
                reduce_in_switches(communicator, island, bytes);
        if (!transfer->within_islands)
            double_tree(communicator, bytes);
        break;
    case PATTERN_COLLNET:
        for (uint32_t island = 0; island < communicator->islands; island++)
            reduce_in_switches(communicator, island, bytes);
        reduce_in_network(communicator, bytes);
        break;
    case PATTERN_SEND:
        REQUIRE(!"a send has no communicator");
        break;
    case PATTERN_SHIFT:
        for (uint32_t i = 0; communicator->count > 1 && i < communicator->count; i++)
            routing_send(communicator->router, gpus[i], gpus[(i + 1) % communicator->count], bytes);
        break;
    case PATTERN_ALL_TO_ALL:
        all_to_all_emit(communicator, bytes);
        break;
    case PATTERN_EXPERTS:
        experts(communicator, transfer);
        break;
    case PATTERN_STORE:
        for (uint32_t i = 0; i < communicator->count; i++)
            routing_store(communicator->router, gpus[i], bytes);
    }
}

/* Counts the tiers that a step between two islands climbs. */
static void add_step(Spread *spread, const Wiring *wiring, GpuId from, GpuId to) {
    const uint32_t from_leaf = wiring_leaf_of(wiring, from), to_leaf = wiring_leaf_of(wiring, to);
    if (from_leaf == to_leaf)
        return;
    spread->spine_hops++;
    spread->core_hops += wiring->pods > 1 && wiring_pod_of(wiring, from_leaf) != wiring_pod_of(wiring, to_leaf);
    spread->building_hops += wiring_building_of(wiring, from) != wiring_building_of(wiring, to);
}

/* Most groups are sends, and building a communicator would be most of their cost. */
static Spread send(const Router *router, GpuId from, GpuId to, double bytes) {
    const Links *links = router->links;
    const bool near = links_island_of(links, from) == links_island_of(links, to);
    routing_send(router, from, to, bytes);
    Spread spread = {.ranks = 2,
                     .islands = near ? 1 : 2,
                     .widest = near ? 2 : 1,
                     .rack_hops = near && pool_rack_of(links->pool, from) != pool_rack_of(links->pool, to)};
    if (!near)
        add_step(&spread, links->wiring, from, to);
    return spread;
}

Spread patterns_emit(const Router *router, const Transfer *transfer, const GpuId *gpus, uint32_t count) {
    if (transfer->pattern == PATTERN_SEND)
        return send(router, gpus[0], gpus[1], transfer->bytes);
    if (transfer->buildings != THROUGH_BUILDINGS)
        return building_rings_emit(router, transfer, gpus, count);
    Router saving = *router;
    saving.fibre_saving = transfer->fibre_saving;
    Communicator communicator = communicator_create(&saving, gpus, count);
    Spread spread = {.ranks = count};
    for (uint32_t island = 0; island < communicator.islands; island++) {
        if (!is_in_arc(&communicator, island, transfer->arc))
            continue;
        spread.islands++;
        spread.widest = larger(spread.widest, communicator_size(&communicator, island));
        spread.rack_hops += racks_in(&communicator, island) - 1;
        if (communicator.islands > 1)
            add_step(&spread, router->links->wiring, communicator.by_rail[communicator.starts[island]],
                     communicator.by_rail[communicator.starts[(island + 1) % communicator.islands]]);
    }
    const size_t first_flow = router->flows->flows.count;
    emit(&communicator, transfer, gpus);
    incast_limit(&communicator, transfer->pattern, first_flow);
    communicator_destroy(&communicator);
    return spread;
}

double patterns_least_flows(const Transfer *transfer, uint32_t count) {
    return transfer->pattern == PATTERN_ALL_TO_ALL ? count * (count - 1.0) : count - 1.0;
}
