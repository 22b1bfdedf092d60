#include "tests/support/expect.h"
#include "tests/support/site.h"

#define FAULT(kind, target, more) "{'at': '10 min', 'kind': '" kind "', 'target': '" target "'" more "}"
#define FOR(span) ", 'for': '" span "'"

/* PG25 at 45 C, from CoolProp. */
#define COOLANT_J_M3_K (1011.81 * 3974.6)
/* Those racks on one CDU, with no spare. */
#define ONE_CDU "cooling.cdu_redundancy=N; "
#define RACK_LIQUID_W (0.9 * 142e3)

static double junction_rise_k(double supply_c) {
    const double litres_a_minute_for_each_kw = 1000 / (COOLANT_J_M3_K * (55 - supply_c)) * 6e4;
    return 12 + 1000 * (0.01617 + 0.00839 / litres_a_minute_for_each_kw);
}

TEST(a_healthy_loop_rests_where_the_plate_and_the_plant_put_it) {
    SiteRun run =
        site_run(BURN_IN, false, "%s",
                 "jobs.j.load=0; jobs.j.steps=[{'at': '1 min', 'load': 1}]; duration=3 h; cooling.weather=30 C");
    EXPECT_NEAR(site_series(&run, "gpu_temperature", 0, 10000), 35 + junction_rise_k(35), 1e-3);
    EXPECT_NEAR(site_series(&run, "supply_temperature", 0, 10000), 35, 1e-6);
    /* The dry coolers leave 35.6 C, and the chillers take that to 30 C. */
    const Plant *plant = &(Plant){
        .design = &run.trial.world->design->halls[0].plant, .powered = true, .cooler_share = 1, .chiller_w = INFINITY};
    const PlantDuty duty = plant_duty(plant, (const double[]){50, 30 + 20 * 5.6 / 25.6, 30, 25}, 30, 0);
    EXPECT_NEAR(duty.cooled_w + duty.chilled_w, 8 * RACK_LIQUID_W, 1e-3);
    EXPECT_NEAR(duty.chiller_draw_w, duty.chilled_w * 16 / (0.5 * 303.15), 1e-9);
    site_run_destroy(&run);
}

TEST(the_exchanger_gives_its_rated_approach_and_nothing_without_water) {
    Trial trial = trial_create(BURN_IN, (WorldOptions){0}, "%s", "cooling={'cdu': 'deschutes', 'supply': '25 C'}");
    LoopDesign loop = trial.world->design->zones.items[0].loop;
    loop.rack_flow_m3_s = loop.setup.cdu->flow_m3_s;
    const Hydraulics rated = cdu_operate_healthy(&loop, 1, 1);
    EXPECT_NEAR(2e6 / rated.exchanger_w_k - 2e6 / rated.flow_w_k, 3, 1e-3);
    EXPECT_EQUAL(
        cdu_operate(&loop, 1, &(CduGroup){.cdus = {{.pumps_up = 2}}, .count = 1, .ready_share = 1}).exchanger_w_k, 0);
    trial_destroy(&trial);
}

TEST(stopped_pumps_heat_a_gpu_in_a_straight_line_until_it_throttles_and_shuts_down) {
    SiteRun run = site_run(BURN_IN, false, ONE_CDU "faults.events=[%s]", FAULT("down", "cdu0/pump*", FOR("20 min")));
    const double heating_s = (87 - 35 - junction_rise_k(35)) * 0.46;
    EXPECT_NEAR(json_number(run.summary, "cooling.first_throttle_s") - 600, heating_s, 0.005);
    EXPECT_NEAR(json_number(run.summary, "cooling.ride_through.pump_loss_s"), heating_s, 0.005);
    EXPECT_NEAR(site_found_s(&run, "overheated") - 600 - heating_s, 8 * 0.46 / 0.3, 0.005);
    EXPECT_NEAR(json_number(run.summary, "cooling.gpu_max_c"), 95, 1e-3);
    EXPECT_EQUAL(site_series(&run, "rack_power", 0, 1700), 0);
    EXPECT_NEAR(site_series(&run, "rack_power", 0, 2000), 142e3, 1e-3);
    site_run_destroy(&run);
}

TEST(without_water_the_loop_warms_as_one_mass) {
    SiteRun run = site_run(
        BURN_IN, false,
        ONE_CDU "cooling.supply=25 C; catalog.gb300-nvl72.coolant_volume=2000 L; duration=2 h; faults.events=[%s]",
        FAULT("facility_water_loss", "cdu0", ""));
    const double mass_j_k = (8 * 2 + 0.3) * 1014.47 * 3962.2 + 576 * 0.46 * 1400;
    const double before_s = json_number(run.summary, "cooling.first_throttle_s") - 20;
    EXPECT_NEAR(json_number(run.summary, "cooling.ride_through.water_loss_s"), before_s + 20 - 600, 1e-3);
    site_run_destroy(&run);
    run =
        site_run(BURN_IN, false,
                 ONE_CDU "cooling.supply=25 C; catalog.gb300-nvl72.coolant_volume=2000 L; jobs.j.load=0; duration=4 h; "
                         "faults.events=[%s]",
                 FAULT("facility_water_loss", "cdu0", ""));
    const double rise_k =
        site_series(&run, "supply_temperature", 0, 9000) - site_series(&run, "supply_temperature", 0, 6000);
    EXPECT_NEAR(rise_k / 3000,
                8 *
                    (72 * 209 +
                     (site_series(&run, "rack_power", 0, 0) - 72 * 209) * (RACK_LIQUID_W - 100800) / (142e3 - 100800)) /
                    mass_j_k,
                0.005);
    site_run_destroy(&run);
}

TEST(a_hot_loop_slows_the_whole_job_and_the_healthy_racks_draw_less) {
    SiteRun run = site_run(MLPERF_512, false, "cooling.racks_per_cdu=4; faults.events=[%s]",
                           FAULT("facility_water_loss", "cdu0", FOR("8 min")));
    const cJSON *job = json_find(run.summary, "jobs.j");
    EXPECT(site_series(&run, "rack_power", 7, 1070) < 0.8 * site_series(&run, "rack_power", 7, 300));
    EXPECT(site_series(&run, "rack_gpu_temperature", 7, 1070) < site_series(&run, "rack_gpu_temperature", 7, 300));
    EXPECT(site_series(&run, "rack_gpu_temperature", 0, 1070) > 85 &&
           json_number(run.summary, "cooling.gpu_max_c") < 88.1);
    EXPECT_NEAR(json_number(job, "lost_s.thermal") + json_number(job, "credited_s"), 3600, 1e-12);
    EXPECT_NEAR(site_series(&run, "job_step_time", 0, 3000), json_number(job, "nominal_step_time_s"), 1e-12);
    EXPECT_NEAR(site_series(&run, "time_to_throttle", 0, 700),
                json_number(run.summary, "cooling.first_throttle_s") - 700, 0.2);
    site_run_destroy(&run);
}

TEST(a_spare_pump_hides_a_failure_and_a_duty_pump_costs_flow) {
    const double healthy_c = trial_value(BURN_IN, "cooling.supply=45 C", "cooling.gpu_max_c");
    EXPECT_NEAR(trial_value(BURN_IN, "cooling.supply=45 C; faults.events=[" FAULT("down", "cdu0/pump1", "") "]",
                            "cooling.gpu_max_c"),
                healthy_c, 1e-9);
    EXPECT(trial_value(
               BURN_IN,
               "cooling={'supply': '45 C', 'cdu_redundancy': 'N', 'pumps': 3, 'spare_pumps': 0}; faults.events=[" FAULT(
                   "down", "cdu0/pump[0-1]", "") "]",
               "cooling.gpu_max_c") > healthy_c + 0.5);
}

TEST(valves_chillers_and_coolers_warm_the_water_until_gpus_throttle) {
    const char *const faults[] = {FAULT("valve_stuck", "cdu0", ", 'flow': '15%'"), FAULT("down", "chiller*", ""),
                                  FAULT("down", "cooler*", ""), FAULT("down", "cdu0", "")};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        SiteRun run = site_run(BURN_IN, false, ONE_CDU "duration=30 h; cooling.weather=%s C; faults.events=[%s]",
                               i == 1 ? "48" : "20", faults[i]);
        EXPECT(json_number(run.summary, "cooling.first_throttle_s") > 600 &&
               json_number(run.summary, "jobs.j.goodput") < 0.999);
        EXPECT_NEAR(site_series(&run, "rack_power", 0, 29 * 3600), 142e3, 1e-3);
        site_run_destroy(&run);
    }
}

TEST(a_blocked_plate_makes_one_straggler_that_telemetry_sees) {
    SiteRun run = site_run(MLPERF_512, false, "faults.events=[%s]",
                           FAULT("plate_blocked", "rack3/tray2/gpu1", ", 'flow': '20%'"));
    EXPECT(site_series(&run, "rack_gpu_temperature", 3, 3000) > 84 &&
           site_series(&run, "rack_gpu_temperature", 2, 3000) < 70);
    EXPECT(json_number(run.summary, "jobs.j.lost_s.thermal") > 300 &&
           json_number(run.summary, "jobs.j.interruptions") == 0);
    EXPECT_EQUAL(json_number(run.summary, "telemetry.slow_alerts"), 1);
    site_run_destroy(&run);
}

TEST(a_leak_isolates_its_tray_and_a_second_the_rack) {
    SiteRun run =
        site_run(BURN_IN, false,
                 "faults.events=[%s, {'at': '20 min', 'kind': 'leak', 'target': 'rack1/tray9', 'for': '10 min'}]",
                 FAULT("leak", "rack1/tray2", FOR("40 min")));
    const double times_s[] = {650, 670, 1270, 1810, 3010}, up[] = {72, 68, 0, 68, 72};
    for (size_t i = 0; i < COUNT_OF(up); i++)
        EXPECT_NEAR(site_series(&run, "rack_gpus_up", 1, times_s[i]), up[i], 1e-9);
    site_run_destroy(&run);
    run = site_run(BURN_IN, false, ONE_CDU "faults.events=[%s]", FAULT("leak", "cdu0", ""));
    EXPECT(site_found_s(&run, "isolated") == 660 && site_found_s(&run, "overheated") < 700);
    site_run_destroy(&run);
}

LONG_TEST(warmer_water_or_a_lower_cap_never_speeds_a_job_up) {
    const char *const settings[] = {
        "", "cooling.racks_per_cdu=4; faults.events=[" FAULT("facility_water_loss", "cdu0", FOR("5 min")) "]"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        double before = INFINITY;
        for (int supply_c = 20; supply_c <= 70; supply_c += 2) {
            const double tokens = trial_value(
                MLPERF_512, label_format("%s; cooling.supply=%d C", settings[i], supply_c).text, "jobs.j.tokens");
            EXPECT(tokens <= before * (1 + 1e-12));
            before = tokens;
        }
        EXPECT(before < 0.95 * trial_value(MLPERF_512, "", "jobs.j.tokens"));
    }
    double before = INFINITY; /* a throttled GPU's power is adjusted only when it is 1 K off, which is worth 0.1% */
    for (int cap_w = 1200; cap_w >= 600; cap_w -= 10) {
        const double tokens = trial_value(
            MLPERF_512, label_format("cooling.supply=62 C; power.gpu_cap=%d W", cap_w).text, "jobs.j.tokens");
        expect_at(tokens <= before * 1.001, __FILE__, __LINE__, label_format("%d W: %g", cap_w, tokens / before).text);
        before = tokens;
    }
}

TEST(air_cooled_racks_follow_the_air_and_turn_off_without_chillers) {
    SiteRun run = site_run(BURN_IN, false, "cluster.platform=hgx-h100; duration=3 h; faults.events=[%s]",
                           FAULT("down", "chiller*", FOR("1 h")));
    EXPECT_NEAR(site_series(&run, "gpu_temperature", 0, 300), 75, 1e-6);
    EXPECT(json_number(run.summary, "cooling.first_throttle_s") < site_found_s(&run, "overheated"));
    EXPECT_NEAR(site_series(&run, "gpu_temperature", 0, 10700), 75, 1e-4);
    EXPECT(json_number(run.summary, "cooling.cdus") == 0 && json_number(run.summary, "cooling.reusable_heat_j") == 0);
    site_run_destroy(&run);
}
