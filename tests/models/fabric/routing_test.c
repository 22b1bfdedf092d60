#include "tests/support/expect.h"
#include "tests/support/network.h"

/* Two planes of 50 GB/s. A leaf serves one rail of two racks, and has 36 uplinks. */
#define ENTERPRISE                                                                                                \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'leaf_downlinks': 36}, 'catalog': {'roce': " \
    "{'congested_share': 1}}}"
#define AT_START(what) "{'at': '0 s', " what "}"
#define DOWN(target) AT_START("'kind': 'down', 'target': '" target "'")

/* A flow's throughput is its share of its uplink, and at most its share of its own port. The expected values are from
 * a Monte Carlo of balls in 36 bins; with one flow for each uplink the mean is 1 - (35/36)^36. */
TEST(ecmp_collides_as_balls_fall_into_bins) {
    enum { UPLINKS = 36, ROUNDS = 300 };
    const double table[][3] = {{1, 0.64, 0.29}, {4, 0.81, 0.47}, {16, 0.90, 0.64}, {64, 0.95, 0.79}};
    for (size_t row = 0; row < COUNT_OF(table); row++) {
        const double each = table[row][0];
        Trial trial =
            trial_create(ENTERPRISE, (WorldOptions){0},
                         "fabric.routing=ecmp; fabric.planes=1; fabric.radix=128; fabric.queue_pairs=%g", each);
        const Links *links = trial.world->fabrics[0]->links;
        double mean = 0, slowest = 0;
        for (uint32_t round = 0; round < ROUNDS; round++) {
            FlowSet set = {0};
            double flows[UPLINKS] = {0}, most = 0;
            for (uint32_t tray = 0; tray < UPLINKS; tray++)
                routing_send(&(Router){.links = links, .flows = &set, .salt = round, .every_flow = true},
                             (GpuId){.index = 4 * tray}, (GpuId){.index = 144 + 4 * tray}, 1);
            LIST_EACH (link, set.links)
                if (links_kind(links, (LinkId){.index = *link}) == LINK_UPLINK && *link % 2 == LINK_UP)
                    most = fmax(most, ++flows[links_number(links, (LinkId){.index = *link})]);
            for (size_t uplink = 0; uplink < UPLINKS; uplink++)
                mean += fmin(flows[uplink], each) / (each * UPLINKS * ROUNDS);
            slowest += each / most / ROUNDS;
            flows_destroy(&set);
        }
        EXPECT_NEAR(mean - table[row][1], 0, 0.012);
        EXPECT_NEAR(slowest - table[row][2], 0, 0.015);
        trial_destroy(&trial);
    }
}

/* From rack0/tray0/gpu0, at line rate. */
static double send_GBps(const char *overrides, const char *events, uint32_t to) {
    Trial trial = trial_create(ENTERPRISE, (WorldOptions){0}, "%s; faults.events=[%s]", overrides, events);
    REQUIRE(trial.world);
    world_step(trial.world);
    Traffic *traffic = trial.world->fabrics[0]->traffic;
    const GroupId id =
        network_add(traffic, traffic_add_tenant(traffic), (Transfer){.pattern = PATTERN_SEND, .bytes = 1e9},
                    (GpuRange){.first = 0, .count = 2}, to);
    traffic_settle(traffic);
    const TransferTime drain = traffic_transfer_time(traffic, id);
    trial_destroy(&trial);
    return 1 / fmax(drain.nvlink_s, drain.network_s);
}

TEST(a_lost_part_takes_its_share_of_bandwidth) {
    enum { SAME_RACK = 4, SAME_LEAF = 72, OTHER_LEAF = 144 };
    const struct {
        const char *events;
        uint32_t to;
        double GBps;
    } cases[] = {
        {DOWN("rack0/tray0/gpu0/nvlink7"), SAME_RACK, 900 * 17 / 18.0},
        {DOWN("rack0/nvswitch4"), SAME_RACK, 900 * 8 / 9.0},
        {DOWN("rack0/nvswitch4") "," DOWN("rack0/tray0/gpu0/nvlink[4-5]"), SAME_RACK, 900 * 15 / 18.0},
        {"", OTHER_LEAF, 100},
        {DOWN("plane1"), OTHER_LEAF, 50},
        {DOWN("rack0/tray0/gpu0/port0"), OTHER_LEAF, 50},
        {DOWN("plane0/leaf4"), OTHER_LEAF, 50},
        {DOWN("plane0/spine*"), OTHER_LEAF, 50},
        {DOWN("plane*/spine*"), SAME_LEAF, 100},
        {DOWN("plane*/spine*"), OTHER_LEAF, 0},
        {DOWN("plane0/leaf0/uplink[1-35]"), OTHER_LEAF, 100},
        {DOWN("rack0/tray0/gpu0/port0") "," DOWN("rack2/tray0/gpu0/port1"), OTHER_LEAF, 0},
        /* Each leaf keeps one uplink, to different spines. */
        {DOWN("plane1") "," DOWN("plane0/leaf0/uplink[1-35]") "," DOWN("plane0/leaf4/uplink[0,2-35]"), OTHER_LEAF, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_NEAR(send_GBps("", cases[i].events, cases[i].to), cases[i].GBps, 1e-12);
        EXPECT_NEAR(send_GBps("fabric.routing=ecmp; fabric.queue_pairs=1", cases[i].events, cases[i].to), cases[i].GBps,
                    1e-12);
    }
}

TEST(adaptive_routing_works_round_a_degraded_link_and_ecmp_waits_for_it) {
    const char *quarter =
        AT_START("'kind': 'link_degraded', 'target': 'rack0/tray0/gpu0/port0', 'bandwidth': '100 Gb/s'");
    EXPECT_NEAR(send_GBps("", quarter, 144), 50 + 12.5, 1e-12);
    EXPECT_NEAR(send_GBps("fabric.routing=ecmp; fabric.queue_pairs=1", quarter, 144), 2 * 12.5, 1e-12);
}

TEST(bit_errors_cost_what_go_back_n_costs) {
    const double loss = 1 - pow(1 - 1e-7, 8 * 4096), in_flight = 50e9 * 18e-6 / 4096;
    EXPECT_NEAR(
        send_GBps("catalog.roce.hop=9 us", AT_START("'kind': 'link_degraded', 'target': 'plane*', 'ber': 1e-7"), 144),
        100 * (1 - loss) / (1 + in_flight * loss), 1e-6);
    EXPECT_NEAR(send_GBps("", AT_START("'kind': 'link_degraded', 'target': 'plane*', 'ber': 1e-15"), 144), 100, 1e-6);
}

TEST(traffic_for_another_rail_takes_nvlink_or_the_spine) {
    EXPECT_EQUAL(send_GBps("", DOWN("plane*/spine*"), 73), 0);
    EXPECT_NEAR(send_GBps("fabric.cross_rail=nvlink", DOWN("plane*/spine*"), 73), 100, 1e-12);
}

TEST(three_tiers_need_a_core_only_between_pods) {
    for (int ecmp = 0; ecmp <= 1; ecmp++) {
        const Label tiers =
            label_format("fabric.pod_leaves=4; fabric.queue_pairs=1; fabric.routing=%s", ecmp ? "ecmp" : "adaptive");
        EXPECT_NEAR(send_GBps(tiers.text, DOWN("plane*/core*"), 144), 100, 1e-12);
        EXPECT_NEAR(send_GBps(tiers.text, DOWN("plane0/core*") "," DOWN("plane1/core0"), 145), 50, 1e-12);
        EXPECT_EQUAL(send_GBps(tiers.text, DOWN("plane*/core*"), 145), 0);
    }
}

TEST(congestion_control_holds_back_only_the_cables_between_switches) {
    const char *narrow = "catalog.roce.congested_share=0.9; fabric.oversubscription=36";
    EXPECT_NEAR(send_GBps(narrow, "", 144), 90, 1e-12);
    EXPECT_NEAR(send_GBps(narrow, "", 72), 100, 1e-12);
}
