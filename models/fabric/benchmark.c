#include "models/fabric/benchmark.h"

/* With no more GPUs than this in an island, NCCL leaves NVLS alone. */
enum { FEW_FOR_NVLS = 4 };

const char *const collective_op_names[] = {"all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast",
                                           "sendrecv",   NULL};
const char *const algorithm_names[] = {"ring", "tree", "nvls", NULL};

/* For a buffer of one byte. */
static Transfer transfer_of(CollectiveOp op, Algorithm algorithm, uint32_t ranks) {
    switch (op) {
    case OP_ALL_REDUCE:
        if (algorithm != ALGORITHM_RING)
            return (Transfer){.pattern = algorithm == ALGORITHM_TREE ? PATTERN_TREE : PATTERN_NVLS, .bytes = 1};
        return (Transfer){.pattern = PATTERN_RING_TWICE, .bytes = collective_ring_bytes(1, ranks)};
    case OP_ALL_TO_ALL:
        return (Transfer){.pattern = PATTERN_ALL_TO_ALL, .bytes = 1.0 / ranks};
    case OP_SEND_RECEIVE:
        return (Transfer){.pattern = PATTERN_SHIFT, .bytes = 1};
    default:
        return (Transfer){.pattern = PATTERN_RING, .bytes = op == OP_BROADCAST ? 1 : collective_ring_bytes(1, ranks)};
    }
}

Candidate benchmark_route(const Fabric *fabric, Transfer transfer, const GpuId *gpus, uint32_t count) {
    Candidate candidate = {.pattern = transfer.pattern};
    Traffic *traffic = fabric->traffic;
    if (fabric->solver && !solver_admits(fabric->solver, patterns_least_flows(&transfer, count)))
        return candidate;
    if (!traffic_tenants(traffic))
        traffic_add_tenant(traffic);
    const GroupId id = traffic_add_group(
        traffic, (GroupSpec){.transfer = transfer, .communicators = 1, .communicator_size = count}, gpus);
    traffic_settle(traffic);
    candidate.per_byte = traffic_transfer_time(traffic, id);
    candidate.has_links = traffic_slowest_link(traffic, id, &candidate.slowest_link);
    traffic_remove_group(traffic, id);
    traffic_settle(traffic);
    return candidate;
}

static bool check_algorithm(const Fabric *fabric, CollectiveOp op, Algorithm algorithm, Error *error) {
    const bool direct = op == OP_ALL_TO_ALL || op == OP_SEND_RECEIVE;
    if (algorithm == ALGORITHM_FASTEST)
        return true;
    if (op != OP_ALL_REDUCE && (direct || algorithm != ALGORITHM_RING))
        return error_set(error, "%s has no %s algorithm: it %s\nleave out --algorithm", collective_op_names[op],
                         algorithm_names[algorithm],
                         direct ? "sends directly from GPU to GPU" : "always runs as a ring");
    if (algorithm == ALGORITHM_NVLS &&
        (fabric->tuning.nvlink->nvls_efficiency == 0 || fabric->links->scope == NVLINK_OFF))
        return error_set(error, "NVLS needs NVLink switches that can reduce, and %s\nuse ring or tree",
                         fabric->links->scope == NVLINK_OFF ? "NVLink is off" : "this platform's cannot");
    return true;
}

Fabric benchmark_borrow(const Fabric *fabric) {
    Fabric idle = *fabric;
    idle.traffic = traffic_create(fabric->links, fabric->solver);
    return idle;
}

static void add_candidates(Benchmark *benchmark, const Fabric *fabric, Algorithm algorithm, const GpuId *gpus) {
    const CollectiveOp op = benchmark->op;
    const uint32_t count = benchmark->ranks;
    benchmark->candidates[benchmark->count++] = benchmark_route(
        fabric, transfer_of(op, algorithm == ALGORITHM_FASTEST ? ALGORITHM_RING : algorithm, count), gpus, count);
    if (algorithm != ALGORITHM_FASTEST || op != OP_ALL_REDUCE)
        return;
    const Spread spread = benchmark->candidates[0].per_byte.spread;
    if (spread.islands > 1)
        benchmark->candidates[benchmark->count++] =
            benchmark_route(fabric, transfer_of(op, ALGORITHM_TREE, count), gpus, count);
    if (spread.widest <= FEW_FOR_NVLS || fabric->tuning.nvlink->nvls_efficiency == 0)
        return;
    /* NVLS puts the same load on the network as the tree does, so that need not be routed again. */
    const Candidate *tree = &benchmark->candidates[benchmark->count - 1];
    Transfer transfer = transfer_of(op, ALGORITHM_NVLS, count);
    transfer.within_islands = !wiring_relays(&fabric->wiring);
    Candidate nvls = benchmark_route(fabric, transfer, gpus, count);
    nvls.per_byte.network_s = fmax(nvls.per_byte.network_s, tree->per_byte.network_s);
    if (nvls.per_byte.network_s > nvls.per_byte.nvlink_s && !links_is_nvlink(fabric->links, tree->slowest_link))
        nvls.slowest_link = tree->slowest_link;
    benchmark->candidates[benchmark->count++] = nvls;
}

bool benchmark_prepare(Benchmark *benchmark, const Fabric *fabric, CollectiveOp op, Algorithm algorithm,
                       const GpuId *gpus, uint32_t count, Error *error) {
    *benchmark = (Benchmark){.fabric = fabric, .op = op, .ranks = count};
    if (!check_algorithm(fabric, op, algorithm, error))
        return false;
    const Fabric idle = benchmark_borrow(fabric);
    add_candidates(benchmark, &idle, algorithm, gpus);
    traffic_destroy(idle.traffic);
    return true;
}

double benchmark_all_reduce_Bps(const Fabric *idle, const GpuId *gpus, uint32_t count, double bytes) {
    Benchmark benchmark = {.fabric = idle, .op = OP_ALL_REDUCE, .ranks = count};
    add_candidates(&benchmark, idle, ALGORITHM_FASTEST, gpus);
    return benchmark_row(&benchmark, bytes).busbw_Bps;
}

static const char *name_of(const Candidate *candidate) {
    switch (candidate->pattern) {
    case PATTERN_RING:
    case PATTERN_RING_TWICE:
        return algorithm_names[ALGORITHM_RING];
    case PATTERN_TREE:
        return algorithm_names[ALGORITHM_TREE];
    case PATTERN_NVLS:
        return candidate->per_byte.spread.islands > 1 ? "nvls_tree" : algorithm_names[ALGORITHM_NVLS];
    default:
        return "direct";
    }
}

/* NVIDIA/nccl-tests, doc/PERFORMANCE.md. */
static double bus_factor(CollectiveOp op, uint32_t ranks) {
    return op == OP_BROADCAST || op == OP_SEND_RECEIVE ? 1 : collective_ring_bytes(op == OP_ALL_REDUCE ? 2 : 1, ranks);
}

BenchmarkRow benchmark_row(const Benchmark *benchmark, double bytes) {
    BenchmarkRow best = {0};
    for (const Candidate *candidate = benchmark->candidates; candidate < benchmark->candidates + benchmark->count;
         candidate++) {
        const TransferTime transfer_time = {.nvlink_s = candidate->per_byte.nvlink_s * bytes,
                                            .network_s = candidate->per_byte.network_s * bytes,
                                            .spread = candidate->per_byte.spread};
        const double time_s = collective_time_s(&benchmark->fabric->tuning, candidate->pattern, transfer_time);
        if (!best.candidate || time_s < best.time_s)
            best = (BenchmarkRow){.time_s = time_s,
                                  .algbw_Bps = bytes / time_s,
                                  .busbw_Bps = bytes / time_s * bus_factor(benchmark->op, benchmark->ranks),
                                  .algorithm = name_of(candidate),
                                  .candidate = candidate};
    }
    return best;
}
