#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* Counts from NVIDIA's SuperPOD reference architectures and github.com/NVIDIA/enterprise-ras. */
TEST(reference_designs_have_their_published_switch_counts) {
    const struct {
        const char *overrides;
        double leaves, spines, cores, leaf_spine_links;
    } designs[] = {
        {"cluster={'platform': 'gb300-nvl72', 'racks': 8}; fabric.leaf_downlinks=36", 32, 12, 0, 1152},
        {"cluster={'platform': 'gb200-nvl72', 'racks': 8}", 32, 9, 0, 576},
        {"cluster={'platform': 'gb200-nvl72', 'racks': 64}; fabric={'pod_leaves': 8, 'spine_downlinks': 24}", 256, 192,
         72, 4608},
        {"cluster={'platform': 'hgx-h100', 'racks': 32}", 32, 16, 0, 1024},
        /* A two-tier plane of radix k has k leaves and k/2 spines. */
        {"cluster={'platform': 'vera-rubin-nvl72', 'racks': 1792}", 8 * 512, 8 * 256, 0, 8 * 512 * 256},
    };
    for (size_t i = 0; i < COUNT_OF(designs); i++) {
        Trial trial = trial_create("{}", (WorldOptions){0}, "%s", designs[i].overrides);
        const cJSON *summary = trial_run(&trial);
        EXPECT_EQUAL(json_number(summary, "fabric.leaves"), designs[i].leaves);
        EXPECT_EQUAL(json_number(summary, "fabric.spines"), designs[i].spines);
        EXPECT_EQUAL(json_number(summary, "fabric.cores"), designs[i].cores);
        EXPECT_EQUAL(json_number(summary, "fabric.leaf_spine_links"), designs[i].leaf_spine_links);
        trial_destroy(&trial);
    }
}

TEST(no_switch_of_a_sized_fabric_uses_more_ports_than_it_has) {
    const char *const platforms[] = {"hgx-a100",    "hgx-h100",         "gb200-nvl72",
                                     "gb300-nvl72", "vera-rubin-nvl72", "kyber-nvl144"};
    RandomStream stream = random_stream(1, "test", "wiring");
    for (int i = 0; i < 120; i++) {
        Trial trial = trial_create("{}", (WorldOptions){0},
                                   "cluster={'platform': '%s', 'racks': 1}; fabric={'built_for_racks': %u, "
                                   "'oversubscription': %g, 'kind': '%s'}",
                                   platforms[trial_pick(&stream, COUNT_OF(platforms))],
                                   1 + trial_pick(&stream, i % 2 ? 40 : 1792), 1 + trial_pick(&stream, 7) / 2.0,
                                   network_kind_names[trial_pick(&stream, 2)]);
        expect_at(trial.world != NULL, __FILE__, __LINE__, trial_error(&trial).text);
        if (trial.world) {
            const Wiring *wiring = &trial.world->fabrics[0]->wiring;
            const uint32_t radix = wiring->spec.radix;
            EXPECT(wiring->trays_per_leaf + wiring->leaf_uplinks <= radix);
            EXPECT(wiring->spec.pod_leaves * wiring->leaf_uplinks / wiring->pod_spines + wiring->spine_uplinks <=
                   radix);
            EXPECT(wiring->pods * wiring->pod_spines * wiring->spine_uplinks <= wiring->cores * radix);
            EXPECT(wiring->trays_per_leaf <= wiring->leaf_uplinks * wiring->spec.oversubscription);
        }
        trial_destroy(&trial);
    }
}

TEST(a_fabric_that_cannot_be_wired_names_the_ports_that_run_out) {
    const char *site = "{'cluster': {'platform': 'gb200-nvl72', 'racks': 17}, 'fabric': {'switch': 'quantum-2'}}";
    EXPECT_EQUAL(trial_value(site, "cluster.racks=16", "fabric.tiers"), 2);
    EXPECT_EQUAL(trial_value(site, "", "fabric.tiers"), 3);
    EXPECT_CONTAINS(trial_rejection(site, "fabric.tiers=2").text,
                    "spines run out of ports: each must reach 68 leaves, and has 64");
    EXPECT_CONTAINS(trial_rejection(site, "fabric.leaf_downlinks=36").text, "leaves run out of ports");
    EXPECT_CONTAINS(trial_rejection(site, "cluster.racks=513").text, "cores run out of ports");
    EXPECT_CONTAINS(trial_rejection(site, "fabric.built_for_racks=16").text, "cannot serve");
}

/* The dual-plane design for eight racks has 2,304 links, and so 2,304 twin-port modules at their two ends. */
TEST(co_packaged_optics_change_the_switch_ends_and_leave_nvlink_apart) {
    const char *design = "{'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'leaf_downlinks': 36}}";
    EXPECT_EQUAL(trial_value(design, "", "fabric.optics.pluggables"), 2304);
    EXPECT_EQUAL(trial_value(design, "", "fabric.optics.power_w"), 2304 * 16);
    EXPECT_EQUAL(trial_value(design, "fabric.optics=cpo", "fabric.optics.pluggables"), 576);
    EXPECT_EQUAL(trial_value(design, "fabric.optics=cpo", "fabric.optics.engines"), (32 + 12) * 16);
    EXPECT_NEAR(trial_value(design, "fabric.optics=cpo", "fabric.optics.failures_per_year"),
                8766 * (1152 / 0.55e6 + (2 * 2304 - 1152) / 2.6e6), 1e-9);
    EXPECT_EQUAL(trial_value(design, "fabric.optics=cpo", "fabric.nvlink_optics.engines"), 0);
    EXPECT_EQUAL(trial_value(design, "cluster.platform=rubin-ultra-nvl576", "fabric.optics.engines"), 0);
    EXPECT_NEAR(trial_value(design, "cluster.platform=rubin-ultra-nvl576", "fabric.nvlink_optics.power_w"), 576 * 155,
                0.01);
    EXPECT_CONTAINS(trial_rejection(design, "fabric.nvlink_oversubscription=2").text, "no NVLink layer");
}
