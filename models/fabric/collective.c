#include "models/fabric/collective.h"

/* A binary tree over fewer islands is a chain: no island has two children. */
enum { FEWEST_FORKED_ISLANDS = 4 };
enum { MOST_HOST_GPUS = 8 };
/* A step that climbs a tier crosses two more switches: that tier's, and one on the way down. */
enum { SWITCHES_PER_TIER = 2 };

static double pipelined_s(double latency_s, double transfer_s) {
    return latency_s + transfer_s + 2 * sqrt(latency_s * transfer_s);
}

/* The times of the NVLinks and of the network, once an algorithm keeps only a share of each rate. */
static TransferTime at_shares(const CollectiveTuning *tuning, TransferTime line, double nvlink_share,
                              double network_share) {
    const double site = tuning->site == SITE_SLOW && line.spread.islands > 1 ? tuning->network->slow_site_share : 1;
    line.nvlink_s /= nvlink_share * site;
    line.network_s /= tuning->network->efficiency * network_share * site;
    return line;
}

static double transfer_s(const CollectiveTuning *tuning, TransferTime line, double nvlink_share, double network_share) {
    const TransferTime time = at_shares(tuning, line, nvlink_share, network_share);
    return fmax(time.nvlink_s, time.network_s);
}

/* One step between islands under one leaf, in which the algorithm waits for `hops` messages in turn. */
static double network_step_s(const CollectiveTuning *tuning, double hops) {
    return hops * tuning->network->hop_s + (tuning->site == SITE_SLOW ? tuning->network->slow_site_hop_s : 0);
}

static double climbs_s(const CollectiveTuning *tuning, double tiers) {
    return tiers * SWITCHES_PER_TIER * tuning->network->switch_hop_s;
}

static double fibre_s(const CollectiveTuning *tuning, double pod_hops, double building_hops) {
    return pod_hops * tuning->pod_hop_s + building_hops * tuning->building_hop_s;
}

static double farthest_climb_s(const CollectiveTuning *tuning, Spread spread) {
    return climbs_s(tuning, (spread.spine_hops > 0) + (spread.core_hops > 0)) +
           fibre_s(tuning, spread.core_hops > 0, spread.building_hops > 0);
}

static double tree_levels(uint32_t nodes) {
    return nodes > 1 ? ceil(log2(nodes)) : 0;
}

/* From a tree's deepest island to its root. Only the upper levels join different leaves, or different pods. */
static double tree_height_s(const CollectiveTuning *tuning, Spread spread, double step_s) {
    return tree_levels(spread.islands) * step_s +
           climbs_s(tuning, tree_levels(spread.spine_hops) + tree_levels(spread.core_hops)) +
           fibre_s(tuning, tree_levels(spread.core_hops), tree_levels(spread.building_hops));
}

/* A few GPUs of each island head NCCL's trees, and pass on all of its data. In an island of one host every GPU is a
 * head, and its NIC is the limit. In a larger island the heads are taken to be the limit, once they have two children
 * to serve. docs/validation.md has the evidence. */
static double fork_share(const CollectiveTuning *tuning, Spread spread) {
    const bool heads_limit = spread.islands >= FEWEST_FORKED_ISLANDS && spread.widest > MOST_HOST_GPUS;
    return heads_limit && tuning->site != SITE_FAST ? tuning->nvlink->fork_share : 1;
}

static double tree_s(const CollectiveTuning *tuning, const Protocol *protocol, TransferTime line) {
    const Spread spread = line.spread;
    const double hop_s = protocol->latency_factor * tuning->nvlink->hop_s;
    const double chain_s =
        (spread.widest - 1) * hop_s + ceil((double)spread.rack_hops / spread.islands) * tuning->rack_hop_s;
    const double nvlink_share = tuning->nvlink->ring_efficiency * protocol->nvlink_share * fork_share(tuning, spread);
    return pipelined_s(2 * (chain_s + tree_height_s(tuning, spread, hop_s + network_step_s(tuning, 1))),
                       transfer_s(tuning, line, nvlink_share, protocol->network_share));
}

/* Every step pays the protocol's cost on the GPU, and one between islands pays the network's as well. At every step
 * some shard leaves each island, so the hosts' posting of messages paces them all. */
static double ring_s(const CollectiveTuning *tuning, const Protocol *protocol, TransferTime line, uint32_t laps) {
    const Spread spread = line.spread;
    const double step_s =
        fmax(protocol->latency_factor * tuning->nvlink->hop_s, spread.islands > 1 ? tuning->network->post_s : 0);
    const double crossing_s =
        network_step_s(tuning, 1) + climbs_s(tuning, spread.spine_hops + spread.core_hops) / spread.islands;
    const double latency_s =
        laps * ((spread.ranks - 1) * step_s + spread.rack_hops * tuning->rack_hop_s +
                (spread.islands - 1) * crossing_s + fibre_s(tuning, spread.core_hops, spread.building_hops));
    const double wire_s =
        transfer_s(tuning, line, tuning->nvlink->ring_efficiency * protocol->nvlink_share, protocol->network_share);
    return latency_s + wire_s + tuning->library->ring_overlap * sqrt(latency_s * wire_s);
}

static double protocol_s(const CollectiveTuning *tuning, const Protocol *protocol, Pattern pattern, TransferTime line) {
    return protocol->start_s + (pattern == PATTERN_TREE
                                    ? tree_s(tuning, protocol, line)
                                    : ring_s(tuning, protocol, line, pattern == PATTERN_RING_TWICE ? 2 : 1));
}

/* At every chunk the GPUs of an island wait for each other, and for an answer from the next island or switch. The NICs
 * have several chunks queued, and do not wait. `path_s` is the network's latency from end to end. */
static double through_switches_s(const CollectiveTuning *tuning, TransferTime time, double answer_s, double path_s) {
    const CollectiveLibrary *library = tuning->library;
    const double island_s =
        tuning->nvlink->hop_s * (library->nvls_hops + library->nvls_hops_per_gpu * time.spread.widest) +
        (time.spread.rack_hops ? 2 * tuning->rack_hop_s : 0);
    const double stalls_s = 2 * sqrt((island_s + answer_s) * time.nvlink_s);
    return island_s + path_s + fmax(time.nvlink_s + stalls_s, time.network_s);
}

static double nvls_s(const CollectiveTuning *tuning, TransferTime line) {
    const CollectiveLibrary *library = tuning->library;
    const Spread spread = line.spread;
    const double tree_share = spread.islands > 1 ? library->nvls_tree_share * fork_share(tuning, spread) : 1;
    const double step_s = spread.islands > 1 ? network_step_s(tuning, library->nvls_tree_hops) : 0;
    return through_switches_s(tuning, at_shares(tuning, line, tuning->nvlink->nvls_efficiency * tree_share, 1),
                              2 * step_s, 2 * tree_height_s(tuning, spread, step_s));
}

/* One trip up the switches and down again, however many islands there are. */
static double collnet_s(const CollectiveTuning *tuning, TransferTime line, double nvlink_share) {
    const CollectiveLibrary *library = tuning->library;
    const double trip_s = network_step_s(tuning, library->nvls_tree_hops) + farthest_climb_s(tuning, line.spread);
    return through_switches_s(tuning, at_shares(tuning, line, nvlink_share, library->collnet_share), trip_s, trip_s);
}

/* Without NVLS, each of an island's g GPUs sends 2 (g - 1) / g of the buffer, where NVLS sends (g + 1) / g. */
static double collnet_all_reduce_s(const CollectiveTuning *tuning, TransferTime line) {
    const NvlinkType *nvlink = tuning->nvlink;
    const double gpus = fmax(2, line.spread.widest);
    return collnet_s(tuning, line,
                     nvlink->nvls_efficiency > 0 ? nvlink->nvls_efficiency * tuning->library->nvls_tree_share
                                                 : nvlink->direct_efficiency * (gpus + 1) / (2 * (gpus - 1)));
}

static double farthest_hop_s(const CollectiveTuning *tuning, Spread spread) {
    return fmax(spread.islands > 1 ? network_step_s(tuning, 1) + farthest_climb_s(tuning, spread) : 0,
                spread.rack_hops ? tuning->rack_hop_s : 0);
}

static double direct_s(const CollectiveTuning *tuning, TransferTime line, uint32_t peers) {
    const CollectiveLibrary *library = tuning->library;
    const double latency_s =
        library->direct_hops * tuning->nvlink->hop_s + peers * library->peer_s + farthest_hop_s(tuning, line.spread);
    return pipelined_s(latency_s,
                       transfer_s(tuning, line, tuning->nvlink->direct_efficiency, library->direct_network_share));
}

double collective_time_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime transfer_time) {
    const CollectiveLibrary *library = tuning->library;
    const double launch_s = tuning->nvlink->launch_s;
    if (isinf(transfer_time.nvlink_s + transfer_time.network_s))
        return INFINITY;
    switch (pattern) {
    case PATTERN_NVLS:
        return launch_s + nvls_s(tuning, transfer_time);
    case PATTERN_COLLNET:
        return launch_s + collnet_all_reduce_s(tuning, transfer_time);
    case PATTERN_SEND:
    case PATTERN_SHIFT:
    case PATTERN_ALL_TO_ALL:
        return launch_s +
               direct_s(tuning, transfer_time, pattern == PATTERN_ALL_TO_ALL ? transfer_time.spread.ranks - 1 : 1);
    case PATTERN_EXPERTS:
        return tuning->expert_kernel->launch_s + farthest_hop_s(tuning, transfer_time.spread) +
               transfer_s(tuning, transfer_time, tuning->expert_kernel->efficiency, 1);
    case PATTERN_STORE:
        return transfer_time.network_s;
    default:
        return launch_s + fmin(protocol_s(tuning, &library->simple, pattern, transfer_time),
                               fmin(protocol_s(tuning, &library->ll, pattern, transfer_time),
                                    protocol_s(tuning, &library->ll128, pattern, transfer_time)));
    }
}

bool collective_can_gather(const CollectiveTuning *tuning, Algorithm algorithm, Spread spread) {
    switch (algorithm) {
    case ALGORITHM_NVLS:
        return tuning->nvlink->nvls_efficiency > 0 && spread.islands == 1 && spread.ranks > 1;
    case ALGORITHM_PAT:
        return spread.islands > 1 && spread.widest == 1;
    case ALGORITHM_COLLNET:
        return tuning->in_network_reduction && spread.islands > 1;
    default:
        return algorithm != ALGORITHM_TREE;
    }
}

/* The messages take a logarithm's worth of steps, but each GPU still handles every other's shard in turn. */
static double pat_s(const CollectiveTuning *tuning, TransferTime ring) {
    const CollectiveLibrary *library = tuning->library;
    const double step_s = library->simple.latency_factor * tuning->nvlink->hop_s + network_step_s(tuning, 1);
    return tree_height_s(tuning, ring.spread, step_s) + ring.spread.ranks * library->pat_rank_s +
           transfer_s(tuning, ring, tuning->nvlink->ring_efficiency, library->pat_share);
}

/* A switch that sums or copies also carries a GPU's own shard, which a ring leaves where it is. */
static TransferTime with_own_shard(TransferTime ring) {
    const double growth = ring.spread.ranks / (ring.spread.ranks - 1.0);
    ring.nvlink_s *= growth;
    ring.network_s *= growth;
    return ring;
}

static double gather_by_s(const CollectiveTuning *tuning, Algorithm algorithm, TransferTime ring) {
    const NvlinkType *nvlink = tuning->nvlink;
    switch (algorithm) {
    case ALGORITHM_NVLS:
        return nvlink->launch_s + nvls_s(tuning, with_own_shard(ring));
    case ALGORITHM_PAT:
        return nvlink->launch_s + pat_s(tuning, ring);
    case ALGORITHM_COLLNET:
        return nvlink->launch_s + collnet_s(tuning, with_own_shard(ring), nvlink->direct_efficiency);
    default:
        return collective_time_s(tuning, PATTERN_RING, ring);
    }
}

double collective_gather_s(const CollectiveTuning *tuning, Algorithm algorithm, TransferTime ring) {
    if (isinf(ring.nvlink_s + ring.network_s))
        return INFINITY;
    if (algorithm != ALGORITHM_FASTEST)
        return gather_by_s(tuning, algorithm, ring);
    double best_s = INFINITY;
    for (Algorithm each = 0; each < ALGORITHM_FASTEST; each++)
        if (collective_can_gather(tuning, each, ring.spread))
            best_s = fmin(best_s, gather_by_s(tuning, each, ring));
    return best_s;
}

double collective_connection_s(const CollectiveTuning *tuning, double bytes, bool changes_rail) {
    const CollectiveLibrary *library = tuning->library;
    const double rate_Bps = library->connection_Bps * (changes_rail ? library->cross_rail_share : 1) *
                            (tuning->site == SITE_SLOW ? tuning->network->slow_site_share : 1);
    return tuning->site == SITE_FAST ? 0 : tuning->nvlink->launch_s + bytes / rate_Bps;
}
