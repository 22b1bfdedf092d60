#include "tests/support/expect.h"
#include "tests/support/site.h"

#define DOWN(target, at, span) "{'at': '" at "', 'kind': 'down', 'target': '" target "', 'for': '" span "'}"

TEST(every_platform_runs_at_full_power_at_its_warmest_supply) {
    Trial lookup = trial_create(BURN_IN, (WorldOptions){0}, "%s", "");
    size_t count, platforms = 0;
    CatalogEntry *const *entries = catalog_entries(lookup.world->catalog, &count);
    for (size_t i = 0; i < count; i++) {
        if (entries[i]->kind != &platform_kind)
            continue;
        const Platform *platform = entries[i]->spec;
        const bool liquid = platform->liquid_share > 0;
        SiteRun run =
            site_run(BURN_IN, false, "cluster.platform=%s; cluster.racks=16; duration=3 d; cooling.weather=45 C; %s",
                     entries[i]->name, liquid ? label_format("cooling.supply=%g C", platform->max_supply_c).text : "");
        EXPECT_EQUAL(cJSON_GetArraySize(json_get(run.summary, "findings")), 0);
        EXPECT_NEAR(json_number(run.summary, "jobs.j.goodput"), 1, 1e-12);
        EXPECT(json_number(run.summary, "cooling.gpu_max_c") < 82);
        if (liquid && platform->rack_power_w > 0)
            EXPECT_NEAR(site_series(&run, "rack_power", 3, 0), platform->rack_power_w, 1e-3);
        site_run_destroy(&run);
        platforms++;
    }
    EXPECT(platforms >= 9);
    trial_destroy(&lookup);
}

TEST(the_meter_reads_the_load_with_its_losses_and_its_plant) {
    SiteRun run = site_run(BURN_IN, false, "%s", "cooling.weather=-20 C");
    const cJSON *power = json_get(run.summary, "power"), *fabric = json_get(run.summary, "fabric");
    const double fabric_w = 940 * (json_number(fabric, "leaves") + json_number(fabric, "spines")) +
                            json_number(fabric, "optics.power_w"),
                 it_w = 8 * 142e3 + fabric_w, pumps_w = json_number(power, "used_j.cdus") / 3600;
    const double air_w = (it_w + pumps_w) * 1.005 - 0.9 * 8 * 142e3, water_w = 0.9 * 8 * 142e3,
                 fan_speed = (20 + 5.6) / (50 + 20),
                 plant_w = air_w * (0.05 + 1.0 / 12) + water_w * (0.01 + 0.04 * pow(fan_speed, 3));
    EXPECT_NEAR(json_number(power, "it_energy_j") / 3600, it_w, 1e-4);
    EXPECT_NEAR(json_number(power, "mean_w"), ((it_w + pumps_w) * 1.005 / 0.965 + plant_w) / 0.99, 1e-4);
    EXPECT_NEAR(json_number(power, "pue"), json_number(power, "mean_w") / it_w, 1e-4);
    site_run_destroy(&run);
}

TEST(power_follows_the_work_and_its_peak_stays_apart) {
    SiteRun run = site_run(MLPERF_512, false, "%s",
                           "operations={'detect': '10 min', 'restart': '10 min'};"
                           "jobs.j.checkpoint={'interval': '10 min', 'stall': '1 min'}; faults.events=[" DOWN(
                               "rack7/tray0", "15 min", "1 h") "]");
    const double stepping_w = site_series(&run, "rack_power", 0, 300),
                 saving_w = site_series(&run, "rack_power", 0, 630), hung_w = site_series(&run, "rack_power", 0, 1000),
                 idle_w = site_series(&run, "rack_power", 0, 1600), host_w = 1850.0 / 4 + 9000.0 / 72;
    EXPECT_NEAR(idle_w, 72 * (165 + host_w / 2) / 0.975, 1e-9);
    EXPECT_NEAR(hung_w - idle_w, 64 * (0.09 * 1035 + host_w / 2) / 0.975, 1e-9);
    EXPECT(hung_w < saving_w && saving_w < 0.6 * stepping_w);
    const double busy_w = idle_w + 64 * (1035 + host_w / 2) / 0.975;
    EXPECT(stepping_w < 0.95 * busy_w && stepping_w > 0.85 * busy_w);
    EXPECT_NEAR(site_series(&run, "peak_power", 0, 300) - site_series(&run, "power", 0, 300),
                8 * (busy_w - stepping_w) * 1.005 / 0.965 / 0.99, 1e-6);
    site_run_destroy(&run);
}

TEST(a_gpu_cap_is_the_nominal_and_a_lower_one_is_never_faster) {
    double before_s = 0;
    for (int cap_w = 1200; cap_w >= 360; cap_w -= 120) {
        SiteRun run = site_run(MLPERF_512, false, "power.gpu_cap=%d W", cap_w);
        EXPECT(json_number(run.summary, "jobs.j.step_time_s") > before_s);
        EXPECT_NEAR(json_number(run.summary, "jobs.j.goodput"), 1, 1e-12);
        before_s = json_number(run.summary, "jobs.j.step_time_s");
        site_run_destroy(&run);
    }
    /* Meta measured 95% of the speed at 83% of the power on GB200 (arXiv:2605.24461). */
    EXPECT_NEAR(trial_value(MLPERF_512, "", "jobs.j.step_time_s") /
                    trial_value(MLPERF_512, "power.gpu_cap=1000 W", "jobs.j.step_time_s"),
                0.95, 0.025);
}

TEST(caps_hold_the_site_a_hall_and_a_rack_just_within_their_limits) {
    double before = 1;
    for (int capacity_kw = 1200; capacity_kw >= 800; capacity_kw -= 100) {
        SiteRun run = site_run(BURN_IN, false, "power.capacity=%d kW", capacity_kw);
        EXPECT(json_number(run.summary, "power.peak_w") <= 1e3 * capacity_kw * (1 + 1e-9));
        EXPECT_NEAR(json_number(run.summary, "power.mean_w"), 1e3 * capacity_kw, 0.004);
        EXPECT_NEAR(json_number(run.summary, "jobs.j.lost_s.power") + json_number(run.summary, "jobs.j.credited_s"),
                    3600, 1e-9);
        EXPECT(json_number(run.summary, "jobs.j.goodput") < before && site_found_s(&run, "capped") == 0);
        before = json_number(run.summary, "jobs.j.goodput");
        site_run_destroy(&run);
    }
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "cluster.racks={'a': 4, 'b': 2, 'c': 2}; halls={'a': {'power': {'capacity': '500 kW'}}, "
                           "'b': {'power': {'rack_cap': '100 kW'}}, 'c': {}}");
    EXPECT_NEAR(json_number(run.summary, "halls.a.mean_w"), 499e3, 0.002);
    EXPECT_NEAR(site_series(&run, "rack_power", 4, 0), 99.85e3, 0.0015);
    EXPECT_NEAR(site_series(&run, "rack_power", 7, 0), 142e3, 1e-3);
    site_run_destroy(&run);
}

TEST(a_lost_feed_leaves_what_each_redundancy_promises) {
    const struct {
        const char *keys;
        double rack_w;
    } cases[] = {{"'redundancy': 'N'", 0},
                 {"'redundancy': '2N', 'shelves_per_rack': 6", 99e3},
                 {"'redundancy': '2N'", 132e3},
                 {"'redundancy': '4-makes-3', 'shelves_per_rack': 4", 99e3},
                 {"'redundancy': '4-makes-3'", 142e3},
                 {"'redundancy': 'N+1', 'feeds': 5, 'shelves_per_rack': 5", 132e3},
                 {"'redundancy': 'N+1'", 142e3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SiteRun run = site_run(BURN_IN, false, "power={%s}; faults.events=[" DOWN("feedA", "10 min", "30 min") "]",
                               cases[i].keys);
        EXPECT_NEAR(site_series(&run, "rack_power", 5, 1200), cases[i].rack_w, 0.003);
        EXPECT_NEAR(site_series(&run, "rack_power", 5, 3000), site_series(&run, "rack_power", 5, 0), 1e-9);
        EXPECT(isnan(site_found_s(&run, "tripped")));
        site_run_destroy(&run);
    }
}

TEST(shelves_and_busways_take_out_only_what_they_feed) {
    SiteRun run =
        site_run(BURN_IN, false, "%s",
                 "power.racks_per_busway=2; faults.events=[" DOWN("rack1/shelf[0-4]", "1 min", "1 h") ", " DOWN(
                     "rack2/shelf[0-6]", "1 min", "1 h") ", " DOWN("feed*/busway3", "1 min", "1 h") "]");
    const double expected_w[] = {142e3, 99e3, 0, 142e3, 142e3, 142e3, 0, 0};
    for (size_t rack = 0; rack < COUNT_OF(expected_w); rack++)
        EXPECT_NEAR(site_series(&run, "rack_power", rack, 600), expected_w[rack], 0.003);
    site_run_destroy(&run);
}

TEST(a_breaker_trips_at_its_tables_time) {
    const double busway_w = 4 * trial_value(BURN_IN, "", "power.used_j.racks") / 3600 / 8,
                 site_w = trial_value(BURN_IN, "", "power.mean_w");
    const struct {
        const char *key;
        double rating_w, time_s;
    } cases[] = {{"busway_rating", busway_w / 1.1, 17 * 60},
                 {"busway_rating", busway_w / 1.4, 60},
                 {"busway_rating", busway_w / 1.2, sqrt(17 * 60 * 60)},
                 {"busway_rating", busway_w, NAN},
                 {"capacity", site_w / 1.15, 60}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SiteRun run =
            site_run(BURN_IN, false, "power.capping=false; power.%s=%.17g W", cases[i].key, cases[i].rating_w);
        if (isnan(cases[i].time_s))
            EXPECT(isnan(site_found_s(&run, "tripped")));
        else
            EXPECT_NEAR(site_found_s(&run, "tripped"), cases[i].time_s, 1e-6);
        site_run_destroy(&run);
    }
}

TEST(an_undersized_feed_trips_after_its_twin_is_lost_and_is_closed_again) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "power.feed_rating=700 kW; faults.events=[" DOWN("feedA", "10 min", "10 min") "]");
    EXPECT(site_found_s(&run, "tripped") > 600 && site_found_s(&run, "tripped") < 660);
    EXPECT_EQUAL(site_series(&run, "it_power", 0, 900), 0);
    EXPECT(site_series(&run, "rack_power", 0, site_found_s(&run, "tripped") + 1805) > 130e3);
    site_run_destroy(&run);
}

TEST(batteries_bridge_a_utility_loss_to_the_generators_or_run_out) {
    SiteRun run =
        site_run(MLPERF_512, false, "%s", "duration=3 h; faults.events=[" DOWN("utility", "10 min", "30 min") "]");
    EXPECT_NEAR(site_found_s(&run, "on_generator"), 615, 1e-9);
    EXPECT_NEAR(json_number(run.summary, "jobs.j.goodput"), 1, 1e-12);
    EXPECT_EQUAL(site_series(&run, "power", 0, 1200), 0);
    EXPECT_NEAR(json_number(run.summary, "power.generator_j"), 1785 * site_series(&run, "power", 0, 0), 0.02);
    EXPECT_EQUAL(json_number(run.summary, "power.battery_j"), 0);
    site_run_destroy(&run);
    run = site_run(BURN_IN, false, "%s",
                   "power.ups_runtime=1 min; faults.events=[" DOWN("utility", "10 min", "30 min") ", " DOWN(
                       "generator*", "5 min", "1 h") "]");
    EXPECT_NEAR(site_found_s(&run, "unpowered"), 660, 1e-4);
    site_run_destroy(&run);
    run = site_run(BURN_IN, false, "%s",
                   "faults.events=[" DOWN("utility", "10 min", "30 min") ", " DOWN("ups*", "5 min", "1 h") "]");
    EXPECT_NEAR(json_number(run.summary, "jobs.j.lost_s.waiting"), 15, 1e-9);
    site_run_destroy(&run);
    run = site_run(BURN_IN, false, "%s",
                   "power.generator_rating=500 kW; faults.events=[" DOWN("utility", "10 min", "40 min") ", " DOWN(
                       "generator[0-1]", "5 min", "1 h") "]");
    EXPECT_NEAR(site_series(&run, "generator_power", 0, 2900), 1e6, 0.004);
    EXPECT(isnan(site_found_s(&run, "tripped")));
    site_run_destroy(&run);
}

TEST(impossible_power_and_unknown_equipment_are_refused) {
    const char *const cases[][2] = {
        {"power.gpu_cap=100 W", "from 420 W to 1400 W"},
        {"power.gpu_cap=2 kW", "from 420 W to 1400 W"},
        {"power.capacity=-1 MW", "from 1 kW to 100 GW"},
        {"power.feeds=3", "does not go with the redundancy 2N"},
        {"power.main_curve=[{'load': 2, 'time': '1 s'}, {'load': 3, 'time': '2 s'}]", "out of order"},
        {"halls.a.power.smoothing={}", "the same for the whole site"},
        {"halls.a.cooling.suply=40 C", "did you mean \"supply\""},
        {"cooling.supply=95 C", "from 10 C to 70 C"},
        {"cooling.supply=318 K", "not a temperature"},
        {"cooling.spare_pumps=2", "from 0 to 1"},
        {"jobs.j.tp=2", "a synthetic job has no \"tp\""},
        {"faults.events=[" DOWN("feedC", "1 s", "1 s") "]", "from feedA to feedB"},
        {"faults.events=[" DOWN("cdu2", "1 s", "1 s") "]", "no cdu2"},
        {"faults.events=[" DOWN("cdu0/pump2", "1 s", "1 s") "]", "from pump0 to pump1"},
        {"faults.events=[" DOWN("pump0", "1 s", "1 s") "]", "such as cdu0/pump0"},
        {"faults.events=[" DOWN("cdu0/pumb0", "1 s", "1 s") "]", "did you mean \"pump\""},
        {"halls={'a': {}, 'b': {}}; faults.events=[" DOWN("feedA", "1 s", "1 s") "]", "as in a/feedA"},
        {"cluster.platform=hgx-h100; faults.events=[" DOWN("cdu0", "1 s", "1 s") "]", "air-cooled"},
        {"faults.events=[{'at': '1 s', 'kind': 'facility_water_loss', 'target': 'rack0'}]", "name a CDU"},
        {"faults.events=[{'at': '1 s', 'kind': 'gpu_slow', 'speed': 0.5, 'target': 'feedA'}]",
         "neither a GPU nor a link"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(BURN_IN, cases[i][0]).text, cases[i][1]);
}

TEST(caps_keep_a_site_within_its_limit_while_the_plant_draws_more_than_at_rest) {
    static const char *const cases[] = {
        "cooling.weather=[45, 44, 42, 40, 38]",
        "cooling.weather=38 C; faults.events=[{'at': '10 min', 'kind': 'down', 'target': 'utility', 'for': '10 s'}]",
        "cooling.weather=38 C; power.generator_rating=300 kW; faults.events=[{'at': '10 min', 'kind': 'down', "
        "'target': 'utility', 'for': '1 h'}]",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SiteRun run = site_run(BURN_IN, false, "duration=5 h; power.capacity=1.2 MW; %s", cases[i]);
        EXPECT(isnan(site_found_s(&run, "tripped")));
        EXPECT_NEAR(json_number(run.summary, "power.peak_w"), 1.2e6, 0.01);
        EXPECT_NEAR(site_series(&run, "power", 0, 17900), 1.2e6, 0.025); /* the caps allow for the hour before */
        site_run_destroy(&run);
    }
}

TEST(a_loss_of_power_with_no_fault_behind_it_is_blamed_on_the_limits) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", "duration=6 h;power.capacity=200 kW");
    const cJSON *summary = trial_run(&trial);
    EXPECT(json_number(summary, "causes.limits.interruptions") > 0);
    EXPECT_EQUAL(json_number(summary, "causes.limits.interruptions"), json_number(summary, "jobs.j.interruptions"));
    trial_destroy(&trial);
}
