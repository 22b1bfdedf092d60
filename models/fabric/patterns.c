#include "models/fabric/team.h"
#include "sim/integers.h"

#include <gsl/gsl_sort_uint.h>

static Team team_create(const Router *router, const GpuId *gpus, uint32_t count) {
    const Links *links = router->links;
    Team team = {router, memory_copy(gpus, count, sizeof *gpus), NEW(GpuId, count), NEW(uint32_t, count + 1), 0, count};
    uint32_t rising = 1;
    while (rising < count && gpus[rising - 1].index < gpus[rising].index)
        rising++;
    if (rising < count)
        gsl_sort_uint(&team.by_index->index, 1, count);
    for (uint32_t i = 1; i <= count; i++)
        if (i == count || links_island_of(links, team.by_index[i]) != links_island_of(links, team.by_index[i - 1]))
            team.starts[++team.islands] = i;
    GpuId *next = team.by_rail;
    for (uint32_t island = 0; team.islands > 1 && island < team.islands; island++)
        for (uint32_t rail = 0; rail < links->wiring->rails; rail++)
            for (uint32_t i = team.starts[island]; i < team.starts[island + 1]; i++)
                if (pool_rail_of(links->pool, team.by_index[i]) == rail)
                    *next++ = team.by_index[i];
    return team;
}

static void team_destroy(Team *team) {
    free(team->by_index);
    free(team->by_rail);
    free(team->starts);
}

static bool starts_rack(const Team *team, uint32_t island, uint32_t member) {
    const Pool *pool = team->router->links->pool;
    return member == team->starts[island] ||
           pool_rack_of(pool, team->by_index[member]) != pool_rack_of(pool, team->by_index[member - 1]);
}

static uint32_t racks_in(const Team *team, uint32_t island) {
    uint32_t racks = 0;
    for (uint32_t member = team->starts[island]; member < team->starts[island + 1]; member++)
        racks += starts_rack(team, island, member);
    return racks;
}

/* Every member of an island sends `bytes` to the next over NVLink. */
static void circle(const Team *team, uint32_t island, double bytes) {
    const GpuId *members = team->by_index + team->starts[island];
    const uint32_t size = team_size(team, island);
    for (uint32_t i = 0; size > 1 && i < size; i++)
        routing_send(team->router, members[i], members[(i + 1) % size], bytes);
}

/* `bytes` in all from one island to another, spread evenly over the members of each. */
static void stripe(const Team *team, uint32_t from, uint32_t to, double bytes) {
    const uint32_t senders = team_size(team, from), receivers = team_size(team, to), slices = senders * receivers;
    for (uint32_t slice = 0, end; slice < slices; slice = end) {
        const uint32_t sender = slice / receivers, receiver = slice / senders;
        end = smaller((sender + 1) * receivers, (receiver + 1) * senders);
        routing_send(team->router, team->by_rail[team->starts[from] + sender],
                     team->by_rail[team->starts[to] + receiver], bytes * (end - slice) / slices);
    }
}

/* A chain through an island is a circle less one edge, and each channel leaves out another. */
static void chain(const Team *team, uint32_t island, double bytes) {
    circle(team, island, bytes * (1 - 1.0 / team_size(team, island)));
}

static bool is_in_arc(const Team *team, uint32_t island, GpuRange arc) {
    return !arc.count ||
           links_island_of(team->router->links, team->by_index[team->starts[island]]) - arc.first < arc.count;
}

static void ring(const Team *team, GpuRange arc, double bytes) {
    for (uint32_t island = 0; island < team->islands; island++) {
        if (!is_in_arc(team, island, arc))
            continue;
        (team->islands == 1 ? circle : chain)(team, island, bytes);
        if (team->islands > 1)
            stripe(team, island, (island + 1) % team->islands, bytes);
    }
}

/* In this binary tree under node 0, the odd nodes are the leaves. */
static uint32_t tree_parent(uint32_t node, uint32_t count) {
    const uint32_t bit = node & -node, uncle = (node - bit) | bit << 1;
    return uncle < count ? uncle : node - bit;
}

/* Each tree carries half of the buffer up and down. The second is the first mirrored or shifted, so that an island
 * inside one is a leaf of the other (Sanders, Speck and Traeff, Parallel Computing 35, 2009). */
static void double_tree(const Team *team, double bytes) {
    const uint32_t count = team->islands;
    for (uint32_t node = 1; node < count; node++) {
        const uint32_t parent = tree_parent(node, count);
        const uint32_t twin = count % 2 ? (node + 1) % count : count - 1 - node,
                       twin_parent = count % 2 ? (parent + 1) % count : count - 1 - parent;
        stripe(team, node, parent, bytes / 2);
        stripe(team, parent, node, bytes / 2);
        stripe(team, twin, twin_parent, bytes / 2);
        stripe(team, twin_parent, twin, bytes / 2);
    }
}

/* Each GPU sends the whole buffer to be summed and then its own shard of the sum, and receives as much. */
static void reduce_in_switches(const Team *team, uint32_t island, double bytes) {
    const uint32_t size = team_size(team, island);
    const bool spans_racks = racks_in(team, island) > 1;
    for (uint32_t member = team->starts[island]; size > 1 && member < team->starts[island + 1]; member++)
        for (LinkDirection direction = LINK_UP; direction <= LINK_DOWN; direction++) {
            const GpuId gpu = team->by_index[member];
            routing_load(team->router, LINK_NVLINK, gpu.index, direction, 1, bytes * (1 + 1.0 / size));
            if (spans_racks && starts_rack(team, island, member))
                routing_load(team->router, LINK_RACK, pool_rack_of(team->router->links->pool, gpu), direction, 1,
                             bytes);
        }
}

/* A token crosses the network once for each other island that holds one of its experts, and goes on from there over
 * NVLink, once for each GPU. Routing is balanced. */
static void experts(const Team *team, const Transfer *transfer) {
    const double gpus_reached = fmin(transfer->top_k, team->count);
    for (uint32_t island = 0; island < team->islands; island++) {
        const double size = team_size(team, island), share = size / team->count;
        double chance = 1 - pow(1 - share, transfer->top_k);
        if (transfer->expert_groups)
            chance = fmin(chance, transfer->top_k_groups * fmax(share, 1.0 / transfer->expert_groups));
        all_to_all_within(team, island, transfer->bytes * gpus_reached / size);
        for (uint32_t from = 0; from < team->islands; from++)
            if (from != island)
                stripe(team, from, island, transfer->bytes * team_size(team, from) * chance);
    }
}

static void emit(const Team *team, const Transfer *transfer, const GpuId *gpus) {
    const double bytes = transfer->bytes;
    switch (transfer->pattern) {
    case PATTERN_RING:
    case PATTERN_RING_TWICE:
        ring(team, transfer->arc, transfer->pattern == PATTERN_RING ? bytes : 2 * bytes);
        break;
    case PATTERN_TREE:
    case PATTERN_NVLS:
        for (uint32_t island = 0; island < team->islands; island++)
            if (transfer->pattern == PATTERN_TREE)
                chain(team, island, 2 * bytes);
            else
                reduce_in_switches(team, island, bytes);
        if (!transfer->within_islands)
            double_tree(team, bytes);
        break;
    case PATTERN_SEND:
        REQUIRE(!"a send has no team");
        break;
    case PATTERN_SHIFT:
        for (uint32_t i = 0; team->count > 1 && i < team->count; i++)
            routing_send(team->router, gpus[i], gpus[(i + 1) % team->count], bytes);
        break;
    case PATTERN_ALL_TO_ALL:
        all_to_all_emit(team, bytes);
        break;
    case PATTERN_EXPERTS:
        experts(team, transfer);
        break;
    case PATTERN_STORE:
        for (uint32_t i = 0; i < team->count; i++)
            routing_store(team->router, gpus[i], bytes);
    }
}

/* Most groups are sends, and building a team would be most of their cost. */
static Spread send(const Router *router, GpuId from, GpuId to, double bytes) {
    const Links *links = router->links;
    const bool near = links_island_of(links, from) == links_island_of(links, to);
    routing_send(router, from, to, bytes);
    return (Spread){.ranks = 2,
                    .islands = near ? 1 : 2,
                    .widest = near ? 2 : 1,
                    .rack_hops = near && pool_rack_of(links->pool, from) != pool_rack_of(links->pool, to)};
}

Spread patterns_emit(const Router *router, const Transfer *transfer, const GpuId *gpus, uint32_t count) {
    if (transfer->pattern == PATTERN_SEND)
        return send(router, gpus[0], gpus[1], transfer->bytes);
    Team team = team_create(router, gpus, count);
    Spread spread = {.ranks = count};
    for (uint32_t island = 0; island < team.islands; island++) {
        if (!is_in_arc(&team, island, transfer->arc))
            continue;
        spread.islands++;
        spread.widest = larger(spread.widest, team_size(&team, island));
        spread.rack_hops += racks_in(&team, island) - 1;
    }
    emit(&team, transfer, gpus);
    team_destroy(&team);
    return spread;
}

double patterns_least_flows(const Transfer *transfer, uint32_t count) {
    return transfer->pattern == PATTERN_ALL_TO_ALL ? count * (count - 1.0) : count - 1.0;
}
