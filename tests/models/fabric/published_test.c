/* The shipped constants against a few published results of nccl-tests. */
#include "tests/support/expect.h"
#include "tests/support/network.h"

#define GIB 0x1p30
#define COREWEAVE "github.com/coreweave/nccl-tests, README.md"
#define ORACLE "github.com/oracle-quickstart/oci-gpu-quickstarts, README-GB200.md"
#define TEN_HOSTS "github.com/xxrjun/nccl-tests-cluster"

typedef struct {
    const char *source, *platform;
    CollectiveOp op;
    uint32_t gpus, per_domain;
    double bytes, busbw_Bps;
    double tolerance; /* 0 where only the range between sites must hold it */
} Published;

static const Published published[] = {
    {.source = COREWEAVE,
     .platform = "gb200-nvl72",
     .op = OP_ALL_REDUCE,
     .gpus = 72,
     .per_domain = 72,
     .bytes = GIB,
     .busbw_Bps = 681e9,
     .tolerance = 0.1},
    {.source = ORACLE,
     .platform = "gb200-nvl72",
     .op = OP_ALL_REDUCE,
     .gpus = 192,
     .per_domain = 64,
     .bytes = 8 * GIB,
     .busbw_Bps = 749e9,
     .tolerance = 0.1},
    {.source = COREWEAVE,
     .platform = "gb200-nvl72",
     .op = OP_ALL_REDUCE,
     .gpus = 1440,
     .per_domain = 72,
     .bytes = GIB,
     .busbw_Bps = 219e9,
     .tolerance = 0.1},
    {.source = COREWEAVE,
     .platform = "gb200-nvl72",
     .op = OP_ALL_REDUCE,
     .gpus = 1440,
     .per_domain = 72,
     .bytes = 16 * GIB,
     .busbw_Bps = 406e9,
     .tolerance = 0.2},
    {.source = "NVIDIA/nccl-tests issue 283",
     .platform = "hgx-h200",
     .op = OP_ALL_REDUCE,
     .gpus = 1984,
     .per_domain = 8,
     .bytes = GIB / 2,
     .busbw_Bps = 350e9,
     .tolerance = 0.1},
    {.source = TEN_HOSTS,
     .platform = "hgx-h100",
     .op = OP_ALL_GATHER,
     .gpus = 10,
     .per_domain = 1,
     .bytes = GIB,
     .busbw_Bps = 46.9e9,
     .tolerance = 0.05},
    {.source = TEN_HOSTS,
     .platform = "hgx-h100",
     .op = OP_ALL_TO_ALL,
     .gpus = 80,
     .per_domain = 8,
     .bytes = 16 * GIB,
     .busbw_Bps = 50.4e9,
     .tolerance = 0.05},
    {.source = TEN_HOSTS,
     .platform = "hgx-h100",
     .op = OP_SEND_RECEIVE,
     .gpus = 80,
     .per_domain = 8,
     .bytes = 16 * GIB,
     .busbw_Bps = 15.2e9,
     .tolerance = 0.05},
    {.source = TEN_HOSTS,
     .platform = "hgx-h100",
     .op = OP_ALL_REDUCE,
     .gpus = 80,
     .per_domain = 8,
     .bytes = 16 * GIB,
     .busbw_Bps = 320.5e9},
};

TEST(published_bus_bandwidths_are_met) {
    for (const Published *row = published; row < published + COUNT_OF(published); row++) {
        Trial trial = trial_create("{}", (WorldOptions){0}, "cluster={'platform': '%s', 'racks': 62}", row->platform);
        Benchmark benchmark;
        REQUIRE(network_prepare(
            &trial,
            (Collective){
                .op = row->op, .algorithm = ALGORITHM_FASTEST, .count = row->gpus, .per_domain = row->per_domain},
            &benchmark));
        const double usual_Bps = benchmark_row(&benchmark, row->bytes).busbw_Bps;
        const bool in_range = benchmark_row_at(&benchmark, row->bytes, SITE_SLOW).busbw_Bps <= row->busbw_Bps &&
                              row->busbw_Bps <= benchmark_row_at(&benchmark, row->bytes, SITE_FAST).busbw_Bps;
        expect_at(
            row->tolerance > 0 ? fabs(usual_Bps / row->busbw_Bps - 1) <= row->tolerance : in_range, __FILE__, __LINE__,
            label_format("%g against %g on %u GPUs, from %s", usual_Bps, row->busbw_Bps, row->gpus, row->source).text);
        trial_destroy(&trial);
    }
}
