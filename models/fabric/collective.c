#include "models/fabric/collective.h"

static double pipelined_s(double latency_s, double transfer_s) {
    return latency_s + transfer_s + 2 * sqrt(latency_s * transfer_s);
}

static double transfer_s(const CollectiveTuning *tuning, TransferTime transfer_time, double nvlink_share,
                         double network_share) {
    return fmax(transfer_time.nvlink_s / nvlink_share,
                transfer_time.network_s / (tuning->network->efficiency * network_share));
}

static double tree_levels(Spread spread) {
    return ceil(log2(spread.islands));
}

static double protocol_s(const CollectiveTuning *tuning, const Protocol *protocol, Pattern pattern,
                         TransferTime transfer_time) {
    const Spread spread = transfer_time.spread;
    const double hop_s = protocol->latency_factor * tuning->nvlink->hop_s;
    const double wire_s = transfer_s(tuning, transfer_time, tuning->nvlink->ring_efficiency * protocol->nvlink_share,
                                     protocol->network_share);
    if (pattern == PATTERN_TREE) {
        const double chain_s =
            (spread.widest - 1) * hop_s + ceil((double)spread.rack_hops / spread.islands) * tuning->rack_hop_s;
        return pipelined_s(2 * (chain_s + tree_levels(spread) * tuning->network->hop_s), wire_s);
    }
    const double lap_s = (spread.ranks - spread.islands) * hop_s + spread.rack_hops * tuning->rack_hop_s +
                         (spread.islands - 1) * fmax(tuning->network->hop_s, hop_s);
    const double latency_s = pattern == PATTERN_RING_TWICE ? 2 * lap_s : lap_s;
    return latency_s + wire_s + tuning->library->ring_overlap * sqrt(latency_s * wire_s);
}

static double nvls_s(const CollectiveTuning *tuning, TransferTime transfer_time) {
    const CollectiveLibrary *library = tuning->library;
    const Spread spread = transfer_time.spread;
    const double switches_s =
        tuning->nvlink->hop_s * (library->nvls_hops + library->nvls_hops_per_gpu * spread.widest) +
        (spread.rack_hops ? 2 * tuning->rack_hop_s : 0);
    const double tree_s = 2 * tree_levels(spread) * library->nvls_tree_hops * tuning->network->hop_s;
    return pipelined_s(switches_s + tree_s,
                       transfer_s(tuning, transfer_time,
                                  tuning->nvlink->nvls_efficiency * (spread.islands > 1 ? library->nvls_tree_share : 1),
                                  1));
}

static double farthest_hop_s(const CollectiveTuning *tuning, Spread spread) {
    return fmax(spread.islands > 1 ? tuning->network->hop_s : 0, spread.rack_hops ? tuning->rack_hop_s : 0);
}

static double direct_s(const CollectiveTuning *tuning, TransferTime transfer_time, uint32_t peers) {
    const CollectiveLibrary *library = tuning->library;
    const double latency_s = library->direct_hops * tuning->nvlink->hop_s + peers * library->peer_s +
                             farthest_hop_s(tuning, transfer_time.spread);
    return pipelined_s(
        latency_s, transfer_s(tuning, transfer_time, tuning->nvlink->direct_efficiency, library->direct_network_share));
}

double collective_time_s(const CollectiveTuning *tuning, Pattern pattern, TransferTime transfer_time) {
    const CollectiveLibrary *library = tuning->library;
    const double launch_s = tuning->nvlink->launch_s;
    if (isinf(transfer_time.nvlink_s + transfer_time.network_s))
        return INFINITY;
    switch (pattern) {
    case PATTERN_NVLS:
        return launch_s + nvls_s(tuning, transfer_time);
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
