#include "models/workload/training.h"
#include "tests/support/expect.h"
#include "tests/support/network.h"

#define TWO_BUILDINGS "halls={'a': {'building': 'north'}, 'b': {'building': 'south'}};cluster.racks={'a': 4, 'b': 4};"
#define BETWEEN "fabric.between_buildings."
/* Nothing hides its gradients, and its 512 ranks are one ring. */
#define TRAINER                                                                                                   \
    "{'duration': '1 h', 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'kind': 'infiniband'}, "  \
    "'jobs': {'j': {'model': 'llama3-8b', 'gpus': 512, 'segment': 64, 'batch_per_replica': 4, 'sequence': 4096, " \
    "'overlap': false}}}"

static double step_s(const char *overrides) {
    return trial_value(TRAINER, overrides, "jobs.j.nominal_step_time_s");
}

TEST(no_leaf_or_pod_reaches_through_a_wall) {
    Trial trial = trial_create("{}", (WorldOptions){0},
                               "halls={'a': {}, 'b': {}, 'c': {'building': 'far'}};cluster={'platform': 'hgx-h100', "
                               "'racks': {'a': 3, 'b': 5, 'c': 1}}");
    const Wiring *wiring = &trial.world->fabrics[0]->wiring;
    const Pool *pool = trial.world->fabrics[0]->links->pool;
    for (GpuId a = {0}; a.index < pool_gpus(pool); a.index += 3)
        for (GpuId b = {0}; b.index < a.index; b.index++) {
            const uint32_t *halls = pool->rack_halls.items;
            const uint32_t hall_a = halls[pool_rack_of(pool, a)], hall_b = halls[pool_rack_of(pool, b)];
            EXPECT(hall_a == hall_b || wiring_pod_of(wiring, wiring_leaf_of(wiring, a)) !=
                                           wiring_pod_of(wiring, wiring_leaf_of(wiring, b)));
            EXPECT((wiring_building_of(wiring, a) == wiring_building_of(wiring, b)) ==
                   ((hall_a == 2) == (hall_b == 2)));
        }
    trial_destroy(&trial);
}

TEST(buildings_at_no_distance_and_full_bandwidth_equal_one) {
    const double halls_s = step_s("halls={'a': {}, 'b': {}};cluster.racks={'a': 4, 'b': 4}");
    EXPECT_NEAR(step_s(TWO_BUILDINGS BETWEEN "distance=0 m;" BETWEEN "oversubscription=1"), halls_s, 1e-4);
    EXPECT_NEAR(halls_s, step_s(""), 1e-3); /* a hall's wall adds a tier of switches */
}

static double all_reduce_s(const char *overrides, double bytes, double *efficiency) {
    Trial trial = trial_create(TRAINER, (WorldOptions){0}, "jobs=null;%s", overrides);
    Benchmark benchmark;
    EXPECT(network_prepare(&trial,
                           (Collective){.op = OP_ALL_REDUCE, .algorithm = ALGORITHM_RING, .count = 64, .per_domain = 8},
                           &benchmark));
    const double time_s = benchmark_row(&benchmark, bytes).time_s;
    *efficiency = trial.world->fabrics[0]->tuning.network->efficiency;
    trial_destroy(&trial);
    return time_s;
}

TEST(at_one_to_eight_a_large_all_reduce_is_bound_by_the_long_links) {
    /* A building has 32 GPUs of 50 GB/s, and an eighth of that leaves it: half as much as one host can send. */
    double efficiency;
    const double bytes = 1e12,
                 time_s = all_reduce_s(TWO_BUILDINGS BETWEEN
                                       "oversubscription=8;cluster={'platform': 'hgx-h100', 'racks': {'a': 1, 'b': 1}}",
                                       bytes, &efficiency);
    EXPECT_NEAR(time_s * efficiency, 2 * bytes * 63 / 64 / (32 * 50e9 / 8), 0.03);
}

TEST(gradients_are_reduced_in_each_building_first) {
    /* Two buildings then exchange half of the gradients, and half of the weights. A plain ring would send all. */
    Trial trial = trial_create(TRAINER, (WorldOptions){0}, TWO_BUILDINGS BETWEEN "bandwidth=8 Gb/s");
    const Training *training = trial.world->operations->jobs.all.items[0]->spec.work;
    const double bytes = 8.03e9 * (BF16_BYTES + training->framework->gradient_bytes) / 2,
                 efficiency = trial.world->fabrics[0]->tuning.network->efficiency;
    EXPECT_NEAR(json_number(trial_run(&trial), "jobs.j.step_s.dp"), bytes / 1e9 / efficiency, 0.05);
    trial_destroy(&trial);
}

TEST(a_cut_fibre_takes_its_share_and_the_last_one_stops_the_job) {
    const char *thin =
        TWO_BUILDINGS BETWEEN "bandwidth=8 Gb/s;faults.events=[{'at': '0 s', 'kind': 'down', 'for': '1 d', ";
    EXPECT_NEAR(trial_value(TRAINER, label_format("%s'target': 'fibre0'}]", thin).text, "jobs.j.tokens_per_s"),
                trial_value(TRAINER, TWO_BUILDINGS BETWEEN "bandwidth=4 Gb/s", "jobs.j.tokens_per_s"), 1e-6);
    EXPECT_EQUAL(trial_value(TRAINER, label_format("%s'target': 'fibre*'}]", thin).text, "jobs.j.tokens_per_s"), 0);
}

TEST(long_links_are_counted_and_fail_at_their_rates) {
    Trial trial =
        trial_create(TRAINER, (WorldOptions){0},
                     TWO_BUILDINGS "jobs=null;duration=1000 d;operations.repair=1 s;" BETWEEN "distance=5 km;" BETWEEN
                                   "oversubscription=8;faults.random={'fibre_cut_mtbf': '25 d'}");
    const cJSON *summary = trial_run(&trial);
    const double links = 288 * 100e9 / 8 / trial.world->fabrics[0]->wiring.port_Bps;
    EXPECT_EQUAL(json_number(summary, "fabric.long_links"), links);
    EXPECT_EQUAL(json_number(summary, "fabric.long_link_m"), links * 5000);
    EXPECT_EQUAL(json_number(summary, "fabric.long_optics.pluggables"), 2 * 288 / 8.0);
    EXPECT_NEAR(json_number(summary, "causes.fibre_cut.count"), 2 * 5 * 1000.0 / 25, 0.15); /* two routes of 5 km */
    trial_destroy(&trial);
}

TEST(llama_3_has_eight_pods_at_one_to_seven) {
    Trial trial =
        trial_create("{}", (WorldOptions){0},
                     "cluster={'platform': 'hgx-h100', 'racks': 768};fabric={'kind': 'roce', 'planes': 1, "
                     "'tiers': 3, 'leaf_downlinks': 16, 'pod_leaves': 192, 'pod_oversubscription': 7, 'radix': 256}");
    EXPECT_THAT(trial.world, "%s", trial_error(&trial).text);
    if (trial.world) {
        const Wiring *wiring = &trial.world->fabrics[0]->wiring;
        EXPECT_EQUAL(wiring->pods, 8);
        EXPECT_NEAR(wiring->pod_spines * wiring->spine_uplinks, 3072.0 / 7, 0.03);
    }
    trial_destroy(&trial);
}

/* arXiv:2412.01152. The bandwidths are derived from its all-reduce times, so this checks only the arithmetic. */
TEST(intellect_1_computes_for_the_published_share_of_its_time) {
    static const struct { double gbps, computing; } rows[] = {{1.5, 0.957}, {0.42, 0.856}, {0.34, 0.830}};
    Label halls = {.text = {0}}, racks = {.text = {0}};
    for (int node = 0; node < 14; node++) {
        label_list(&halls, label_format("'%c':{'building':'%c'}", 'a' + node, 'a' + node).text);
        label_list(&racks, label_format("'%c':1", 'a' + node).text);
    }
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Trial trial = trial_create(TRAINER, (WorldOptions){0},
                                   "halls={%s};cluster={'platform': 'hgx-h100', 'racks': {%s}};" BETWEEN
                                   "bandwidth=%g Gb/s;jobs.j={'model': "
                                   "'llama3-8b', 'gpus': 112, 'segment': null, 'fsdp': 8, 'sequence': 4096, "
                                   "'batch_per_replica': 1, 'sync_every': 100, 'sync_precision': 'int8'};"
                                   "catalog.hgx-h100.trays_per_rack=1;catalog.llama3-8b.layers=42",
                                   halls.text, racks.text, rows[i].gbps);
        EXPECT_THAT(trial.world, "%s", trial_error(&trial).text);
        if (trial.world) {
            const double exchange_s = 100 * json_number(trial_run(&trial), "jobs.j.step_s.dp");
            EXPECT_THAT(fabs(2280 / (2280 + exchange_s) - rows[i].computing) < 0.01, "%g s", exchange_s);
        }
        trial_destroy(&trial);
    }
}
