#include "models/cluster/conditions.h"
#include "sim/base/integers.h"
#include "tests/support/expect.h"
#include "tests/support/network.h"

/* 900 GB/s of NVLink and 50 GB/s of network for each GPU; a leaf serves one rail of one rack. */
#define RACKS "{'cluster': {'platform': 'gb200-nvl72', 'racks': 4}}"
#define GB 1e9

static TransferTime drain_of(const char *overrides, Pattern pattern, GpuRange gpus, uint32_t stride) {
    Trial trial = trial_create(RACKS, (WorldOptions){0}, "%s", overrides);
    Traffic *traffic = trial.world->fabrics[0]->traffic;
    const GroupId id =
        network_add(traffic, traffic_add_tenant(traffic), (Transfer){.pattern = pattern, .bytes = GB}, gpus, stride);
    traffic_settle(traffic);
    const TransferTime drain = traffic_transfer_time(traffic, id);
    trial_destroy(&trial);
    return drain;
}

TEST(a_send_takes_nvlink_within_a_domain_and_the_network_between_domains) {
    EXPECT_NEAR(drain_of("", PATTERN_SEND, (GpuRange){.first = 0, .count = 2}, 71).nvlink_s, 1 / 900.0, 1e-12);
    EXPECT_EQUAL(drain_of("", PATTERN_SEND, (GpuRange){.first = 0, .count = 2}, 71).network_s, 0);
    EXPECT_NEAR(drain_of("", PATTERN_SEND, (GpuRange){.first = 0, .count = 2}, 72).network_s, 1 / 50.0, 1e-12);
}

TEST(a_ring_across_domains_stripes_over_every_port) {
    const TransferTime whole = drain_of("", PATTERN_RING, (GpuRange){.first = 0, .count = 288}, 1);
    EXPECT_NEAR(whole.network_s, 1 / (72 * 50.0), 1e-12);
    EXPECT_NEAR(whole.nvlink_s, 71.0 / 72 / 900, 1e-12);
    EXPECT_EQUAL(whole.spread.islands, 4);
    EXPECT_NEAR(drain_of("", PATTERN_RING, (GpuRange){.first = 0, .count = 72 + 5}, 1).network_s, 1 / (5 * 50.0),
                1e-12);
    EXPECT_NEAR(drain_of("fabric={'oversubscription': 3, 'leaf_downlinks': 18}", PATTERN_RING,
                         (GpuRange){.first = 0, .count = 288}, 1)
                    .network_s,
                3 / (72 * 50.0), 1e-12);
}

TEST(groups_of_one_phase_share_an_uplink) {
    Trial trial = trial_create(RACKS, (WorldOptions){0}, "fabric={'oversubscription': 18, 'leaf_downlinks': 18}");
    Traffic *traffic = trial.world->fabrics[0]->traffic;
    const TenantId tenant = traffic_add_tenant(traffic);
    const GroupId first = network_add(traffic, tenant, (Transfer){.pattern = PATTERN_SEND, .bytes = GB},
                                      (GpuRange){.first = 0, .count = 2}, 72);
    const GroupId second = network_add(traffic, tenant, (Transfer){.pattern = PATTERN_SEND, .bytes = GB},
                                       (GpuRange){.first = 4, .count = 2}, 144);
    const GroupId other_rail = network_add(traffic, tenant, (Transfer){.pattern = PATTERN_SEND, .bytes = GB},
                                           (GpuRange){.first = 1, .count = 2}, 72);
    traffic_settle(traffic);
    EXPECT_NEAR(traffic_transfer_time(traffic, first).network_s, 2 / 50.0, 1e-12);
    EXPECT_NEAR(traffic_transfer_time(traffic, other_rail).network_s, 1 / 50.0, 1e-12);
    traffic_remove_group(traffic, second);
    traffic_settle(traffic);
    EXPECT_NEAR(traffic_transfer_time(traffic, first).network_s, 1 / 50.0, 1e-12);
    trial_destroy(&trial);
}

TEST(moving_groups_about_gives_what_a_fresh_build_gives) {
    enum { GROUPS = 12, SIZE = 10 };
    Trial trial = trial_create(RACKS, (WorldOptions){0}, "fabric={'oversubscription': 6, 'tiers': 3, 'pod_leaves': 4}");
    Fabric *fresh = fabric_create_ideal(trial.world->fabrics[0]);
    Traffic *traffic = trial.world->fabrics[0]->traffic;
    RandomStream stream = random_stream(1, "test", "moves");
    const GroupSpec spec = {.tenant = traffic_add_tenant(traffic),
                            .transfer = {.pattern = PATTERN_RING, .bytes = GB},
                            .communicators = 1,
                            .communicator_size = SIZE};
    GpuId members[GROUPS][SIZE];
    for (uint32_t turn = 0; turn < 200; turn++) {
        const uint32_t group = turn < GROUPS ? turn : trial_pick(&stream, GROUPS);
        network_shuffle(&stream, members[group], SIZE, 288);
        if (turn < GROUPS)
            traffic_add_group(traffic, spec, members[group]);
        else
            traffic_move_group(traffic, (GroupId){.index = group}, members[group]);
        traffic_settle(traffic);
    }
    traffic_add_tenant(fresh->traffic);
    for (uint32_t group = 0; group < GROUPS; group++)
        traffic_add_group(fresh->traffic, spec, members[group]);
    traffic_settle(fresh->traffic);
    for (GroupId id = {0}; id.index < GROUPS; id.index++) {
        EXPECT_NEAR(traffic_transfer_time(traffic, id).network_s, traffic_transfer_time(fresh->traffic, id).network_s,
                    1e-12);
        EXPECT_NEAR(traffic_transfer_time(traffic, id).nvlink_s, traffic_transfer_time(fresh->traffic, id).nvlink_s,
                    1e-12);
    }
    fabric_destroy(fresh);
    trial_destroy(&trial);
}

/* One job keeps the storage busy half of the time, so the other meets it half of the time. */
TEST(writers_share_the_storage_as_the_solver_has_them_do) {
    for (int solves = 0; solves <= 1; solves++) {
        Trial trial = trial_create(RACKS, (WorldOptions){.solves = solves}, "fabric.storage.bandwidth=2 GB/s");
        Traffic *traffic = trial.world->fabrics[0]->traffic;
        const TenantId first = traffic_add_tenant(traffic), second = traffic_add_tenant(traffic);
        const Transfer write = {.pattern = PATTERN_STORE, .bytes = GB};
        const GroupId one = network_add(traffic, first, write, (GpuRange){.first = 0, .count = 4}, 4);
        const GroupId other = network_add(traffic, second, write, (GpuRange){.first = 72, .count = 2}, 4);
        const double paces[] = {0.5, 0, 0.25}, wanted_s[] = {2 * 1.5, 2, 2 * 1.25};
        for (size_t i = 0; i < COUNT_OF(paces); i++) {
            traffic_set_pace(traffic, second, 0, paces[i]);
            traffic_settle(traffic);
            EXPECT_NEAR(fmax(traffic_transfer_time(traffic, one).network_s, traffic_storage_s(traffic, first)),
                        wanted_s[i], 1e-9);
        }
        traffic_set_pace(traffic, first, 0, 0.1);
        traffic_settle(traffic);
        EXPECT_EQUAL(traffic_crowd(traffic, first), 2);
        traffic_remove_group(traffic, other);
        traffic_settle(traffic);
        EXPECT_EQUAL(traffic_crowd(traffic, first), 1);
        EXPECT_NEAR(fmax(traffic_transfer_time(traffic, one).network_s, traffic_storage_s(traffic, first)), 2, 1e-9);
        trial_destroy(&trial);
    }
}

TEST(two_jobs_that_fill_a_shared_uplink_each_get_half_of_it) {
    for (int solves = 0; solves <= 1; solves++) {
        Trial trial = trial_create(RACKS, (WorldOptions){.solves = solves},
                                   "fabric={'oversubscription': 18, 'leaf_downlinks': 18}");
        Traffic *traffic = trial.world->fabrics[0]->traffic;
        const TenantId first = traffic_add_tenant(traffic), second = traffic_add_tenant(traffic);
        const GroupId one = network_add(traffic, first, (Transfer){.pattern = PATTERN_SEND, .bytes = GB},
                                        (GpuRange){.first = 0, .count = 2}, 72);
        const GroupId other = network_add(traffic, second, (Transfer){.pattern = PATTERN_SEND, .bytes = 5 * GB},
                                          (GpuRange){.first = 4, .count = 2}, 144);
        traffic_set_pace(traffic, first, 0, 50);
        traffic_set_pace(traffic, second, 0, 10);
        traffic_settle(traffic);
        EXPECT_NEAR(GB / traffic_transfer_time(traffic, one).network_s, 25 * GB, 1e-9);
        EXPECT_NEAR(5 * GB / traffic_transfer_time(traffic, other).network_s, 25 * GB, 1e-9);
        traffic_set_pace(traffic, second, 0, 0);
        traffic_settle(traffic);
        EXPECT_NEAR(GB / traffic_transfer_time(traffic, one).network_s, 50 * GB, 1e-9);
        trial_destroy(&trial);
    }
}

/* The fresh traffic keeps its ring whole, by calling it one arc of every domain. */
static void add_ring_and_sends(Traffic *traffic, const GpuId *ring, uint32_t size, bool whole, GroupId *ids,
                               uint32_t count) {
    const TenantId tenant = traffic_add_tenant(traffic);
    ids[0] = traffic_add_group(
        traffic,
        (GroupSpec){.tenant = tenant,
                    .transfer = {.pattern = PATTERN_RING, .bytes = GB, .arc = {.first = 0, .count = whole ? 1000 : 0}},
                    .communicators = 1,
                    .communicator_size = size},
        ring);
    for (uint32_t i = 1; i < count; i++)
        ids[i] = traffic_add_group(traffic,
                                   (GroupSpec){.tenant = tenant,
                                               .phase = 1,
                                               .transfer = {.pattern = PATTERN_SEND, .bytes = GB},
                                               .communicators = 1,
                                               .communicator_size = 2},
                                   (GpuId[]){{4 * (i % 18) + 72 * (i / 18)}, {4 * (i % 18) + 72 * (i / 18 + 10)}});
    traffic_settle(traffic);
}

TEST(arcs_and_lagging_trunks_give_what_a_fresh_whole_build_gives) {
    enum { SIZE = 900, GROUPS = 34, GPUS = 24 * 72 };
    Trial trial = trial_create(
        RACKS, (WorldOptions){0},
        "cluster.racks=24; fabric={'kind': 'roce', 'planes': 2, 'leaf_downlinks': 36, 'oversubscription': 1.125}");
    Fabric *fabric = trial.world->fabrics[0];
    Pool *pool = trial.world->cluster->pools.items;
    RandomStream stream = random_stream(1, "test", "trunks");
    GpuId ring[SIZE];
    GroupId kept[GROUPS], made[GROUPS];
    ConditionId faults[6] = {{0}};
    network_shuffle(&stream, ring, SIZE, GPUS);
    add_ring_and_sends(fabric->traffic, ring, SIZE, false, kept, GROUPS);
    for (uint32_t turn = 0; turn < 300; turn++) {
        const PartKind kind =
            (const PartKind[]){PART_SPINE, PART_UPLINK, PART_UPLINK, PART_PORT, PART_LEAF}[trial_pick(&stream, 5)];
        if (faults[turn % 6].index)
            conditions_remove(pool, faults[turn % 6]);
        faults[turn % 6] = conditions_add(pool, kind, trial_pick(&stream, smaller(pool->parts[kind].count, 64)),
                                          0.5 * trial_pick(&stream, 2));
        fabric_settle(fabric);
        conditions_forget_changes(pool->conditions);
        if (turn % 10 == 0)
            network_shuffle(&stream, ring, SIZE, GPUS);
        if (turn % 10 == 0)
            traffic_move_group(fabric->traffic, kept[0], ring);
        traffic_settle(fabric->traffic);
        Traffic *fresh = traffic_create(fabric->links, NULL);
        add_ring_and_sends(fresh, ring, SIZE, true, made, GROUPS);
        for (uint32_t i = 0; i < GROUPS; i++)
            EXPECT_NEAR(1 / traffic_transfer_time(fabric->traffic, kept[i]).network_s,
                        1 / traffic_transfer_time(fresh, made[i]).network_s, 1e-9);
        traffic_destroy(fresh);
    }
    trial_destroy(&trial);
}
