/* Wiring, inventory, random faults, power and the bill of materials all count the same optics. */
#include "analysis/plan/planner.h"
#include "models/fabric/inventory.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define NVL576 "{'duration': '1 min', 'cluster': {'platform': 'rubin-ultra-nvl576', 'racks': 8}}"
#define YEARS 10
#define YEAR_H (365.25 * 24)

static const struct {
    const char *overrides;
    double tray_uplinks, uplink_gbps, port_w, port_mtbf_h; /* the last two for each 400 Gb/s */
} designs[] = {
    {"", 36, 3200, 2.15, 2.6e6},
    {"fabric.nvlink_oversubscription=4", 9, 3200, 2.15, 2.6e6},
    {"catalog.rubin-ultra-nvl576.nvswitch_uplinks=4", 4, 28800, 2.15, 2.6e6},
    {"catalog.nvlink-cpo={'module_bandwidth': '6.4 Tb/s', 'power': '3 W', 'mtbf': '1000000 h'}", 18, 6400, 3, 1e6},
};

static double planned(const char *overrides, const char *path) {
    Trial trial = trial_create(NVL576, plan_world_options((WorldOptions){.idle = true}), "%s", overrides);
    Planner *planner = planner_create(trial.document, trial.world);
    trial.summary = planner_summary(planner, 0);
    const double value = json_number(json_get(trial.summary, "phases"), path);
    planner_destroy(planner);
    trial_destroy(&trial);
    return value;
}

static void count_nvlink_cable(void *count, const Cable *cable) {
    *(double *)count += cable->part_kind == PART_NVSWITCH_UPLINK;
}

TEST(nvlink_optics_are_wired_powered_and_bought_from_one_count) {
    for (size_t i = 0; i < COUNT_OF(designs); i++) {
        Trial trial = trial_create(NVL576, (WorldOptions){0}, "%s", designs[i].overrides);
        const cJSON *summary = trial_run(&trial), *fabric = json_get(summary, "fabric");
        const double uplinks = 8 * 9 * designs[i].tray_uplinks, ports = 2 * uplinks * designs[i].uplink_gbps / 400;
        double cables = 0;
        inventory_visit_cables(trial.world->fabrics[0], count_nvlink_cable, &cables);
        EXPECT_EQUAL(cables, uplinks);
        EXPECT_NEAR(fabric_cable_Bps(trial.world->fabrics[0], PART_NVSWITCH_UPLINK), designs[i].uplink_gbps * 1e9 / 8,
                    1e-12);
        EXPECT_EQUAL(json_number(fabric, "nvlink_optics.engines"), 2 * uplinks);
        EXPECT_NEAR(json_number(fabric, "nvlink_optics.power_w"), ports * designs[i].port_w, 1e-12);
        EXPECT_NEAR(json_number(fabric, "nvlink_optics.failures_per_year"), ports * YEAR_H / designs[i].port_mtbf_h,
                    1e-12);
        EXPECT_NEAR(json_number(summary, "power.used_j.fabric") / 60,
                    (json_number(fabric, "leaves") + json_number(fabric, "spines")) * 1260 +
                        json_number(fabric, "optics.power_w") + ports * designs[i].port_w,
                    1e-9);
        EXPECT_EQUAL(planned(designs[i].overrides, "start.materials.engines.cost"), 2 * uplinks * 1000);
        EXPECT_EQUAL(planned(designs[i].overrides, "start.materials.cables.count"),
                     json_number(fabric, "host_links") + json_number(fabric, "leaf_spine_links") + uplinks);
        trial_destroy(&trial);
    }
    EXPECT_CONTAINS(trial_rejection(NVL576, "catalog.nvlink-cpo.module_bandwidth=100 Gb/s").text,
                    "1,152 NVLink uplinks");
}

TEST(other_scale_out_switches_leave_the_nvlink_engines_in_place) {
    const char *phase = "duration=9 d; fabric.optics=cpo; expansion={'p': {'date': '1 d', 'add_racks': 8, 'fabric': "
                        "{'optics': 'pluggable'}}}";
    EXPECT_EQUAL(planned(phase, "p.materials.engines.added"), 8 * 648);
}

/* Every other cause is turned off, and repairs are quick, so that no fault finds its part down. */
static void expect_failures_as_listed(const char *overrides) {
    Arena arena = {0};
    const char *others = "";
    for (Cause cause = 0; cause < CAUSES; cause++)
        if (cause_is_random(cause))
            if (cause != CAUSE_OPTIC)
                others = arena_format(&arena, "%s, '%s_mtbf': 'never'", others, cause_names[cause]);
    Trial trial = trial_create(NVL576, (WorldOptions){0},
                               "duration=%g h; faults.random={'catalog': true%s}; "
                               "operations={'repair': '1 min', 'detect': '0 s'}; %s",
                               YEARS * YEAR_H, others, overrides);
    const cJSON *summary = trial_run(&trial);
    const double count = json_number(summary, "causes.optic.count"),
                 listed = YEARS * (json_number(summary, "fabric.optics.failures_per_year") +
                                   json_number(summary, "fabric.nvlink_optics.failures_per_year"));
    EXPECT_THAT(fabs(count - listed) < 4 * sqrt(listed), "%s: %g against %g", overrides, count, listed);
    trial_destroy(&trial);
    arena_clear(&arena);
}

TEST(random_faults_strike_the_optics_as_often_as_the_inventory_says) {
    for (size_t i = 0; i < COUNT_OF(designs); i++)
        expect_failures_as_listed(designs[i].overrides);
    expect_failures_as_listed("fabric.optics=cpo");
    expect_failures_as_listed("cluster.platform=gb200-nvl72; fabric={'optics': 'cpo', 'tiers': 3}");
    expect_failures_as_listed("cluster.platform=hgx-h100; cluster.racks=16; fabric.oversubscription=2");
    expect_failures_as_listed("cluster.platform=gb300-nvl72; cluster.racks=3; fabric.built_for_racks=16");
}

/* A failing module takes the ports of one GPU, so two GPUs of 400 Gb/s do not share one of 800. */
TEST(each_gpu_has_a_pluggable_of_its_own) {
    EXPECT_EQUAL(trial_value(NVL576, "cluster.platform=gb200-nvl72; fabric.optics=cpo", "fabric.optics.pluggables"),
                 576);
}
