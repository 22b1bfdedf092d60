/* What each algorithm and each tier must do to a collective's time, against closed forms. */
#include "tests/support/expect.h"
#include "tests/support/network.h"

#define GIB 0x1p30
#define H100 "cluster={'platform': 'hgx-h100', 'racks': 64}"
#define SHARP H100 "; fabric.in_network_reduction=true"
#define PORT_Bps 50e9

/* 0 if the algorithm is refused. */
static double time_at(const char *overrides, Collective collective, double bytes, SiteSpeed site) {
    Trial trial = trial_create("{}", (WorldOptions){0}, "%s", overrides);
    Benchmark benchmark;
    const double time_s =
        network_prepare(&trial, collective, &benchmark) ? benchmark_row_at(&benchmark, bytes, site).time_s : 0;
    trial_destroy(&trial);
    return time_s;
}

static double time_of(const char *overrides, CollectiveOp op, Algorithm algorithm, uint32_t hosts, uint32_t each,
                      double bytes) {
    return time_at(overrides, (Collective){.op = op, .algorithm = algorithm, .count = hosts * each, .per_domain = each},
                   bytes, SITE_USUAL);
}

/* The switches beyond the leaves that a ring of one GPU a host crosses, from what 1 us more in each adds to its lap. */
static double switches_crossed(const char *fabric, uint32_t hosts) {
    double times_s[2];
    for (int hop_us = 0; hop_us < 2; hop_us++)
        times_s[hop_us] =
            time_of(label_format(H100 "; fabric=%s; catalog.nccl.ring_overlap=0; catalog.infiniband.switch_hop='%d us'",
                                 fabric, hop_us)
                        .text,
                    OP_BROADCAST, ALGORITHM_RING, hosts, 1, 8);
    return (times_s[1] - times_s[0]) * 1e6 * hosts / (hosts - 1); /* a lap leaves out one step of the circle */
}

TEST(a_step_pays_for_each_tier_that_it_climbs) {
    const char *three_tiers = "{'tiers': 3, 'leaf_downlinks': 32, 'pod_leaves': 4}";
    EXPECT(fabs(switches_crossed(three_tiers, 32)) < 1e-9);
    EXPECT_NEAR(switches_crossed(three_tiers, 128), 4 * 2, 1e-6);
    EXPECT_NEAR(switches_crossed(three_tiers, 256), 8 * 2 + 2 * 2, 1e-6);
}

TEST(switches_that_sum_halve_what_a_port_carries_and_take_no_longer_for_more_hosts) {
    const char *lossless = SHARP "; catalog.nccl.collnet_share=1; catalog.infiniband.efficiency=1";
    EXPECT_NEAR(time_of(lossless, OP_ALL_REDUCE, ALGORITHM_COLLNET, 64, 1, 16 * GIB), 16 * GIB / PORT_Bps, 1e-3);
    EXPECT_NEAR(time_of(lossless, OP_ALL_REDUCE, ALGORITHM_RING, 64, 1, 16 * GIB), 2 * 63.0 / 64 * 16 * GIB / PORT_Bps,
                0.02);
    EXPECT_NEAR(time_of(lossless, OP_REDUCE_SCATTER, ALGORITHM_COLLNET, 64, 1, 16 * GIB), 16 * GIB / PORT_Bps, 1e-3);
    EXPECT_NEAR(time_of(SHARP, OP_ALL_GATHER, ALGORITHM_FASTEST, 256, 8, 8),
                time_of(SHARP, OP_ALL_GATHER, ALGORITHM_FASTEST, 64, 8, 8), 0.05);
    EXPECT(time_of(SHARP, OP_ALL_REDUCE, ALGORITHM_FASTEST, 64, 8, 8 * GIB) <
           0.9 * time_of(H100, OP_ALL_REDUCE, ALGORITHM_FASTEST, 64, 8, 8 * GIB));
}

TEST(an_algorithm_serves_only_where_nccl_offers_it) {
    EXPECT(time_of(H100, OP_ALL_REDUCE, ALGORITHM_COLLNET, 4, 8, GIB) == 0);
    EXPECT(time_of(SHARP, OP_ALL_REDUCE, ALGORITHM_COLLNET, 1, 8, GIB) == 0);
    EXPECT(time_of(H100, OP_ALL_REDUCE, ALGORITHM_PAT, 4, 1, GIB) == 0);
    EXPECT(time_of(H100, OP_ALL_GATHER, ALGORITHM_PAT, 4, 2, GIB) == 0);
    EXPECT(time_of(H100, OP_ALL_GATHER, ALGORITHM_NVLS, 2, 8, GIB) == 0);
    EXPECT(time_of(H100, OP_REDUCE, ALGORITHM_TREE, 2, 8, GIB) == 0);
}

TEST(a_gather_by_nvls_brings_each_gpu_the_whole_buffer) {
    EXPECT_NEAR(time_of(H100 "; catalog.nvlink4.nvls_efficiency=1", OP_ALL_GATHER, ALGORITHM_NVLS, 1, 8, 1024 * GIB),
                1024 * GIB / 450e9, 0.01);
}

TEST(pat_wins_small_gathers_on_many_hosts_and_loses_large_ones) {
    const char *roce = H100 "; fabric.kind=roce";
    const double pat_s = time_of(roce, OP_ALL_GATHER, ALGORITHM_PAT, 256, 1, 1024);
    EXPECT(pat_s < 0.5 * time_of(roce, OP_ALL_GATHER, ALGORITHM_RING, 256, 1, 1024));
    EXPECT(time_of(roce, OP_ALL_GATHER, ALGORITHM_FASTEST, 256, 1, 1024) == pat_s);
    EXPECT(time_of(roce, OP_ALL_GATHER, ALGORITHM_FASTEST, 256, 1, 8 * GIB) ==
           time_of(roce, OP_ALL_GATHER, ALGORITHM_RING, 256, 1, 8 * GIB));
}

TEST(a_reduce_passes_the_buffer_once_through_each_port) {
    EXPECT_NEAR(time_of(H100 "; catalog.infiniband.efficiency=1", OP_REDUCE, ALGORITHM_FASTEST, 4, 1, 16 * GIB),
                16 * GIB / PORT_Bps, 0.01);
}

TEST(sites_differ_only_across_the_network_and_the_usual_one_is_between_the_ends) {
    const char *racks = "cluster={'platform': 'gb200-nvl72', 'racks': 6}";
    for (CollectiveOp op = 0; op < OPS; op++)
        for (uint32_t count = 72; count <= 432; count += 360) {
            const Collective collective = {.op = op, .algorithm = ALGORITHM_FASTEST, .count = count, .per_domain = 72};
            const double fast_s = time_at(racks, collective, GIB, SITE_FAST),
                         usual_s = time_at(racks, collective, GIB, SITE_USUAL),
                         slow_s = time_at(racks, collective, GIB, SITE_SLOW);
            EXPECT(count == 72 ? fast_s == slow_s : fast_s <= usual_s && usual_s < slow_s);
        }
}
