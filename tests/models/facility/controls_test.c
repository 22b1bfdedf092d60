/* Racks' valves, set points, and the time for which a loop could do without water. */
#include "tests/support/expect.h"
#include "tests/support/site.h"

/* The plate's measured fit, at a share of the flow for a rise from 35 C to 55 C. */
static double junction_rise_k(double flow_share) {
    const double litres_a_minute_for_each_kw = flow_share * 1000 / (1011.81 * 3974.6 * 20) * 6e4;
    return 12 + 1000 * (0.01617 + 0.00839 / litres_a_minute_for_each_kw);
}

TEST(a_valve_sets_the_flow_of_its_own_rack_alone) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "cooling.schedule=[{'at': '10 min', 'target': 'rack2', 'valve': '60%'}, {'at': '30 min', "
                           "'target': 'rack2', 'valve': 'auto'}]");
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 2, 1700), 35 + junction_rise_k(0.6), 1e-3);
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 3, 1700), 35 + junction_rise_k(1), 1e-3);
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 2, 3000), 35 + junction_rise_k(1), 1e-3);
    site_run_destroy(&run);
}

TEST(a_stuck_valve_ignores_its_orders_and_a_shut_one_overheats_its_rack) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "cooling.schedule=[{'at': '20 min', 'target': 'rack*', 'valve': 1}]; faults.events=["
                           "{'at': '10 min', 'kind': 'valve_stuck', 'target': 'rack2', 'flow': '60%', 'for': '1 h'},"
                           "{'at': '10 min', 'kind': 'valve_stuck', 'target': 'rack5/valve', 'for': '20 min'}]");
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 2, 1700), 35 + junction_rise_k(0.6), 1e-3);
    EXPECT_NEAR(json_number(run.summary, "cooling.first_throttle_s") - 600, (87 - 35 - junction_rise_k(1)) * 0.46,
                0.005);
    EXPECT_EQUAL(site_series(&run, "rack_gpus_up", 5, 1500), 0);
    EXPECT_EQUAL(site_series(&run, "rack_gpus_up", 4, 1500), 72);
    EXPECT_EQUAL(site_series(&run, "rack_gpus_up", 5, 3000), 72);
    site_run_destroy(&run);
}

TEST(valves_that_follow_the_load_pump_less_for_idle_racks) {
    SiteRun run = site_run(BURN_IN, false, "%s", "jobs.j.gpus=144; cooling.valves=follow_load");
    const World *world = run.trial.world;
    const double rack_m3_s = world->design->zones.items[0].loop.rack_flow_m3_s;
    EXPECT_NEAR(2 * facility_read_cdu(world->facility, world->design->zones.items[0].first_cdu).flow_m3_s,
                (2 + 6 * 0.3) * rack_m3_s, 1e-9);
    EXPECT(json_number(run.summary, "power.used_j.cdus") <
           0.5 * trial_value(BURN_IN, "jobs.j.gpus=144", "power.used_j.cdus"));
    EXPECT_NEAR(json_number(run.summary, "cooling.gpu_max_c"), 35 + junction_rise_k(1), 1e-3);
    site_run_destroy(&run);
}

TEST(a_set_point_acts_from_its_time_and_in_its_hall) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "duration=4 h; halls={'a': {}, 'b': {}}; cluster.racks={'a': 4, 'b': 4}; "
                           "cooling.schedule=[{'at': '1 h', 'hall': 'b', 'supply': '42 C'}]");
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 7, 3000), 35 + junction_rise_k(1), 1e-3);
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 7, 14000), 42 + junction_rise_k(1), 1e-3);
    EXPECT_NEAR(site_series(&run, "rack_gpu_temperature", 0, 14000), 35 + junction_rise_k(1), 1e-3);
    EXPECT_NEAR(site_series(&run, "water_temperature", 0, 14000), 37, 1e-3);
    site_run_destroy(&run);
}

TEST(a_set_point_that_the_plant_cannot_reach_is_a_finding) {
    SiteRun cold = site_run(BURN_IN, false, "%s", "cooling.schedule=[{'at': '1 min', 'supply': '15 C'}]"),
            warm = site_run(BURN_IN, false, "%s", "cooling.schedule=[{'at': '1 min', 'supply': '40 C'}]");
    EXPECT_EQUAL(site_found_s(&cold, "set_point_missed"), 1860);
    EXPECT(isnan(site_found_s(&warm, "set_point_missed")));
    site_run_destroy(&cold);
    site_run_destroy(&warm);
}

TEST(ride_through_is_that_of_the_heaviest_load_of_the_run) {
    const char *const late = "jobs.j.arrival=1 min; jobs.j.length=30 min; duration=2 h";
    const double until_s =
        trial_value(MLPERF_512, "faults.events=[{'at': '20 min', 'kind': 'facility_water_loss', 'target': 'cdu*'}]",
                    "cooling.first_throttle_s");
    EXPECT_NEAR(trial_value(MLPERF_512, late, "cooling.ride_through.water_loss_s"), until_s - 1200, 0.01);
    EXPECT_NEAR(trial_value(MLPERF_512, late, "cooling.ride_through.pump_loss_s"),
                trial_value(MLPERF_512, "", "cooling.ride_through.pump_loss_s"), 0.01);
}

TEST(bad_schedules_and_valves_are_refused) {
    static const char *const cases[][2] = {
        {"cooling.schedule=[{'at': '1 s'}]", "changes nothing"},
        {"cooling.schedule=[{'at': '1 s', 'valve': 0}]", "go together"},
        {"cooling.schedule=[{'at': '1 s', 'valve': 0, 'target': 'cdu0'}]", "has no valve"},
        {"cooling.schedule=[{'at': '1 s', 'supply': '40 C', 'hall': 'mian'}]", "did you mean \"main\""},
        {"cluster.platform=hgx-h100; faults.events=[{'at': '1 s', 'kind': 'valve_stuck', 'target': 'rack0'}]",
         "has no valve"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(BURN_IN, cases[i][0]).text, cases[i][1]);
}
