/* The loads of an all-to-all, summed link by link in time that grows with the GPUs and not with their pairs. */
#include "models/fabric/communicator.h"

#include <string.h>

void all_to_all_within(const Communicator *communicator, uint32_t island, double bytes) {
    const Router *router = communicator->router;
    const Pool *pool = router->links->pool;
    const GpuId *members = communicator->by_index + communicator->starts[island];
    const uint32_t size = communicator_size(communicator, island);
    for (uint32_t i = 0, in_rack = 1; i < size; i++, in_rack++) {
        const uint32_t rack = pool_rack_of(pool, members[i]);
        const bool ends_rack = i + 1 == size || pool_rack_of(pool, members[i + 1]) != rack;
        for (uint32_t other = 0; router->every_flow && other < size; other++)
            if (other != i)
                routing_send(router, members[i], members[other], bytes);
        for (LinkDirection direction = 0; !router->every_flow && direction < LINK_DIRECTIONS; direction++) {
            routing_load(router, LINK_NVLINK, members[i].index, direction, size - 1, bytes);
            if (ends_rack)
                routing_load(router, LINK_RACK, rack, direction, (double)in_rack * (size - in_rack), bytes);
        }
        in_rack = ends_rack ? 0 : in_rack;
    }
}

/* A port that sends or receives on behalf of `weight` members. Lists of them are in the order of their islands. */
typedef struct {
    GpuId gpu;
    uint32_t island, weight;
} End;

typedef LIST(End) Ends;

/* The link of `kind` that serves a GPU. */
static uint32_t serving(const Wiring *wiring, LinkKind kind, GpuId gpu) {
    if (kind == LINK_BUILDING)
        return wiring_building_of(wiring, gpu);
    return kind == LINK_LEAF ? wiring_leaf_of(wiring, gpu) : wiring_pod_of(wiring, wiring_leaf_of(wiring, gpu));
}

typedef struct {
    const Router *router;
    double bytes;
    LinkDirection direction;
    double *under, *in_island, *pairs; /* for each leaf, pod or building */
} Tally;

/* An end's partners are the far ends outside its island. Those outside its leaf or pod cross that one's uplinks. */
static void count_crossings(const Tally *tally, LinkKind kind, const Ends *near, const Ends *far) {
    const Wiring *wiring = tally->router->links->wiring;
    const uint32_t count = kind == LINK_LEAF ? wiring->leaves : kind == LINK_POD ? wiring->pods : wiring->buildings;
    double total = 0, own_island = 0;
    memset(tally->under, 0, 3 * sizeof(double) * wiring->leaves);
    LIST_EACH (end, *far) {
        tally->under[serving(wiring, kind, end->gpu)] += end->weight;
        total += end->weight;
    }
    size_t entered = 0, left = 0; /* the far ends between these are in the current island */
    LIST_EACH (end, *near) {
        for (; entered < far->count && far->items[entered].island <= end->island; entered++) {
            tally->in_island[serving(wiring, kind, far->items[entered].gpu)] += far->items[entered].weight;
            own_island += far->items[entered].weight;
        }
        for (; left < entered && far->items[left].island < end->island; left++) {
            tally->in_island[serving(wiring, kind, far->items[left].gpu)] -= far->items[left].weight;
            own_island -= far->items[left].weight;
        }
        const uint32_t link = serving(wiring, kind, end->gpu);
        const double partners = total - own_island;
        const double beyond = partners - (tally->under[link] - tally->in_island[link]);
        tally->pairs[link] += end->weight * beyond;
        if (kind != LINK_LEAF)
            continue;
        routing_load(tally->router, LINK_NIC, end->gpu.index, tally->direction, end->weight * partners, tally->bytes);
        if (beyond > 0 && tally->router->links->damaged)
            flows_begin(tally->router->flows, end->weight * beyond * tally->bytes)->limit_Bps =
                routing_far_limit_Bps(tally->router->links, end->gpu);
    }
    for (uint32_t link = 0; link < count; link++)
        routing_load(tally->router, kind, link, tally->direction, tally->pairs[link], tally->bytes);
}

/* The traffic of an all-to-all between leaves. */
typedef struct {
    const Router *router;
    const Ends *senders, *receivers;
    double bytes;
    double *sending, *receiving; /* for each leaf: how many members it does so for */
    bool lists;                  /* whether the pairs are listed, or only tried for a path */
} LeafPairs;

static void cross_from(const LeafPairs *pairs, uint32_t leaf) {
    const Links *links = pairs->router->links;
    const Wiring *wiring = links->wiring;
    const Ends *receivers = pairs->receivers;
    const bool is_damaged = links_is_damaged(links, LINK_LEAF, leaf);
    double *own_island = NEW(double, wiring->leaves);
    size_t first = 0;
    LIST_EACH (sender, *pairs->senders) {
        if (wiring_leaf_of(wiring, sender->gpu) != leaf)
            continue;
        while (first < receivers->count && receivers->items[first].island < sender->island)
            first++;
        for (size_t i = first; i < receivers->count && receivers->items[i].island == sender->island; i++)
            own_island[wiring_leaf_of(wiring, receivers->items[i].gpu)] += sender->weight;
    }
    for (uint32_t other = 0; other < wiring->leaves; other++) {
        const double flows = pairs->sending[leaf] * pairs->receiving[other] - own_island[other];
        if (other == leaf || flows == 0)
            continue;
        if (is_damaged && links_is_damaged(links, LINK_LEAF, other) && !routing_joins(links, leaf, other))
            flows_begin(pairs->router->flows, pairs->bytes)->limit_Bps = 0;
        else if (pairs->lists)
            routing_cross(
                pairs->router,
                (Crossing){.from = leaf, .to = other, .flows = (uint32_t)flows, .bytes = flows * pairs->bytes});
    }
    free(own_island);
}

/* A leaf with very many partners finds a use for each cable that it has left, so pooling is right for it. */
static void cross_damaged_leaves(const Router *router, const Ends *senders, const Ends *receivers, double bytes) {
    enum { MOST_PARTNERS = 128 };
    const Links *links = router->links;
    const Wiring *wiring = links->wiring;
    double *counts = NEW(double, 2 * (size_t)wiring->leaves);
    LeafPairs pairs = {.router = router,
                       .senders = senders,
                       .receivers = receivers,
                       .bytes = bytes,
                       .sending = counts,
                       .receiving = counts + wiring->leaves};
    uint32_t partners = 0;
    bool meets_damage = false;
    LIST_EACH (receiver, *receivers)
        partners += pairs.receiving[wiring_leaf_of(wiring, receiver->gpu)]++ == 0;
    LIST_EACH (sender, *senders)
        pairs.sending[wiring_leaf_of(wiring, sender->gpu)] += sender->weight;
    for (uint32_t leaf = 0; leaf < wiring->leaves && !meets_damage; leaf++)
        meets_damage = pairs.sending[leaf] > 0 &&
                       (links_is_damaged(links, LINK_LEAF, leaf) ||
                        (wiring->pods > 1 && links_is_damaged(links, LINK_POD, wiring_pod_of(wiring, leaf))));
    pairs.lists = partners <= MOST_PARTNERS;
    for (uint32_t leaf = 0; leaf < wiring->leaves && meets_damage; leaf++)
        if (pairs.sending[leaf] > 0 && (pairs.lists || links_is_damaged(links, LINK_LEAF, leaf)))
            cross_from(&pairs, leaf);
    free(counts);
}

static void load_network(const Communicator *communicator, const Ends *senders, const Ends *receivers, double bytes) {
    if (communicator->router->crossings)
        cross_damaged_leaves(communicator->router, senders, receivers, bytes);
    const Wiring *wiring = communicator->router->links->wiring;
    double *counts = NEW(double, 3 * (size_t)wiring->leaves);
    for (LinkDirection direction = 0; direction < LINK_DIRECTIONS; direction++) {
        const Tally tally = {.router = communicator->router,
                             .bytes = bytes,
                             .direction = direction,
                             .under = counts,
                             .in_island = counts + wiring->leaves,
                             .pairs = counts + 2 * (size_t)wiring->leaves};
        const Ends *near = direction == LINK_UP ? senders : receivers;
        const Ends *far = direction == LINK_UP ? receivers : senders;
        count_crossings(&tally, LINK_LEAF, near, far);
        if (wiring->pods > 1)
            count_crossings(&tally, LINK_POD, near, far);
        if (wiring->buildings > 1)
            count_crossings(&tally, LINK_BUILDING, near, far);
    }
    free(counts);
}

/* Traffic for one rail leaves each tray by that rail's port, after a hop over NVLink from the tray's other GPUs. */
static void relay_rail(const Communicator *communicator, const Ends *members, uint32_t rail, double bytes) {
    const uint32_t rails = communicator->router->links->wiring->rails;
    Ends senders = {0}, receivers = {0};
    double *in_island = NEW(double, communicator->islands);
    LIST_EACH (member, *members)
        if (member->gpu.index % rails == rail) {
            LIST_PUSH(receivers, *member);
            in_island[member->island]++;
        }
    LIST_EACH (member, *members) {
        const GpuId exit = {.index = member->gpu.index - member->gpu.index % rails + rail};
        const double relayed =
            exit.index == member->gpu.index ? 0 : (double)receivers.count - in_island[member->island];
        routing_load(communicator->router, LINK_NVLINK, member->gpu.index, LINK_UP, relayed, bytes);
        routing_load(communicator->router, LINK_NVLINK, exit.index, LINK_DOWN, relayed, bytes);
        if (!senders.count || senders.items[senders.count - 1].gpu.index != exit.index)
            LIST_PUSH(senders, (End){.gpu = exit, .island = member->island, .weight = 0});
        senders.items[senders.count - 1].weight++;
    }
    load_network(communicator, &senders, &receivers, bytes);
    free(in_island);
    free(senders.items);
    free(receivers.items);
}

static uint32_t live_planes(const Links *links, GpuId gpu) {
    uint32_t mask = 0;
    for (uint32_t plane = 0; plane < links->wiring->spec.planes; plane++)
        mask |= (uint32_t)(links_port_health(links, gpu, plane) > 0) << plane;
    return mask;
}

/* Sums cannot show that two GPUs have no plane in common, so the pairs of those that have lost one are tried. A few
 * stand for all with the same planes and rail. */
static void limit_damaged_pairs(const Communicator *communicator, const Ends *members, double bytes) {
    enum { MOST_SAMPLES = 128 };
    const Links *links = communicator->router->links;
    const uint32_t rails = links->wiring->rails;
    const uint32_t all_planes = (1U << links->wiring->spec.planes) - 1;
    REQUIRE(rails > 0);
    End samples[MOST_SAMPLES];
    size_t count = 0;
    LIST_EACH (member, *members) {
        const uint32_t mask = live_planes(links, member->gpu);
        uint32_t alike = 0;
        for (size_t i = 0; i < count && mask != all_planes; i++)
            if (samples[i].weight == mask && samples[i].gpu.index % rails == member->gpu.index % rails)
                alike += samples[i].island == member->island ? 2 : 1;
        if (mask != all_planes && alike < 2 && count < MOST_SAMPLES)
            samples[count++] = (End){.gpu = member->gpu, .island = member->island, .weight = mask};
    }
    for (const End *a = samples; a < samples + count; a++)
        for (const End *b = samples; b < a; b++)
            if (a->island != b->island &&
                (!wiring_relays(links->wiring) || a->gpu.index % rails == b->gpu.index % rails))
                flows_begin(communicator->router->flows, bytes)->limit_Bps =
                    routing_pair_limit_Bps(links, a->gpu, b->gpu);
}

void all_to_all_emit(const Communicator *communicator, double bytes) {
    const Router *router = communicator->router;
    Ends members = {0};
    for (uint32_t island = 0; island < communicator->islands; island++) {
        all_to_all_within(communicator, island, bytes);
        for (uint32_t i = communicator->starts[island]; i < communicator->starts[island + 1]; i++)
            LIST_PUSH(members, (End){.gpu = communicator->by_index[i], .island = island, .weight = 1});
    }
    if (router->every_flow) {
        LIST_EACH (from, members)
            LIST_EACH (to, members)
                if (from->island != to->island)
                    routing_send(router, from->gpu, to->gpu, bytes);
    } else if (wiring_relays(router->links->wiring) && router->links->scope != NVLINK_OFF) {
        for (uint32_t rail = 0; rail < router->links->wiring->rails; rail++)
            relay_rail(communicator, &members, rail, bytes);
    } else {
        load_network(communicator, &members, &members, bytes);
    }
    if (router->links->damaged && !router->every_flow)
        limit_damaged_pairs(communicator, &members, bytes);
    free(members.items);
}
