/* Schedules against those worked out by hand. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define HOUR 3600.0
#define DAY 86400.0
#define SITE "'start': '2027-03-01', 'duration': '90 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}"
/* Two branches, of 2 + 5 + 1 and of 2 + 3 + 1 hours. */
#define DIAMOND                                                                                             \
    "{" SITE ", 'bringup': {'resources': 'unlimited', 'plan': 'none', 'defects': false, 'stages': {"        \
    "'a': {'scope': 'rack', 'duration': '2 h', 'crew': 'install', 'equipment': 'dock'},"                    \
    "'b': {'scope': 'rack', 'after': 'a', 'duration': '5 h', 'crew': 'cabling'},"                           \
    "'c': {'scope': 'tray', 'after': 'a', 'duration': '3 h'}, 'd': {'scope': 'rack', 'after': ['b', 'c'], " \
    "'duration': '1 h'}}}}"
#define BURN                                                                                                           \
    "{" SITE ", 'bringup': {'resources': 'unlimited', 'plan': 'none', 'defects': false, 'stages': {'burn': {'scope': " \
    "'rack', 'test': 'burn', "                                                                                         \
    "'duration': '10 h'}}}}"
#define USUAL "{" SITE ", 'bringup': {}}"
#define JOB                                                                                                          \
    "jobs.j={'model': 'llama3-8b', 'gpus': 'all', 'tp': 4, 'batch_per_replica': 4, 'sequence': 8192, 'checkpoint': " \
    "{'interval': '1 h', 'stall': '0 s'}}"

static double ready_h(const char *scenario, const char *overrides) {
    return trial_value(scenario, overrides, "bringup.ready_s") / HOUR;
}

static double sum_of(const cJSON *section) {
    double sum = 0;
    for (const cJSON *member = section->child; member; member = member->next)
        sum += member->valuedouble;
    return sum;
}

TEST(with_ample_crews_it_is_ready_at_the_end_of_the_critical_path) {
    Trial trial = trial_create(DIAMOND, (WorldOptions){0}, "%s", "");
    const cJSON *bringup = json_get(trial_run(&trial), "bringup");
    EXPECT_EQUAL(json_number(bringup, "ready_s"), 8 * HOUR);
    EXPECT(json_number(bringup, "stages.b.critical_s") == 5 * HOUR && json_number(bringup, "stages.c.critical_s") == 0);
    EXPECT_EQUAL(json_number(bringup, "crew_s"), 8 * 7 * HOUR);
    EXPECT_EQUAL(json_number(bringup, "idle_gpu_s"), 576 * 8 * HOUR);
    EXPECT_NEAR(json_number(bringup, "cost.total"),
                56 * 200 + 16 * 10 + 576 * 8 * 3 + json_number(bringup, "energy_j") / 3.6e7, 1e-12);
    trial_destroy(&trial);
}

TEST(the_default_plan_with_fixed_durations_takes_the_sum_of_its_longest_chain) {
    const double until_power_h = 48 + 4 + 8 + 8, until_nvlink_h = (10 + 15 + 10 + 20 + 30 + 90 + 35 + 60) / 60.0,
                 from_rails_h = 2 + 1 + 0.25 + 0.5 + 1 + 2 + 1 + 12 + 48 + 1;
    static const char fixed[] =
        "bringup={'resources': 'unlimited', 'defects': false, 'stages': {'facility_ready': {'duration': '2 d'}, "
        "'place': {'duration': '4 h'},"
        "'flush': {'duration': '8 h'}, 'cabling': {'duration': '9 h'}, 'fabric_ready': {'duration': '%s'}}}";
    EXPECT_NEAR(ready_h(USUAL, label_format(fixed, "1 h").text), until_power_h + until_nvlink_h + from_rails_h, 1e-12);
    EXPECT_NEAR(ready_h(USUAL, label_format(fixed, "3 d").text), 48 + 72 + from_rails_h, 1e-12);
}

TEST(one_crew_as_the_bottleneck_takes_the_racks_one_after_another) {
    Trial trial = trial_create(DIAMOND, (WorldOptions){0}, "bringup.crews.cabling=1");
    const cJSON *bringup = json_get(trial_run(&trial), "bringup");
    EXPECT_EQUAL(json_number(bringup, "ready_s"), (2 + 8 * 5 + 1) * HOUR);
    EXPECT_EQUAL(json_number(bringup, "ramp_s.to_50"), (2 + 4 * 5 + 1) * HOUR);
    EXPECT_EQUAL(json_number(bringup, "crews.cabling.critical_s"), 7 * 5 * HOUR);
    EXPECT_NEAR(json_number(bringup, "crews.cabling.utilisation"), 40.0 / 43, 1e-12);
    EXPECT(text_equal(json_text(bringup, "busiest"), "crews.cabling"));
    trial_destroy(&trial);
    EXPECT_EQUAL(ready_h(DIAMOND, "bringup.equipment.dock=3"), 3 * 2 + 5 + 1);
}

TEST(crews_keep_their_shifts_and_holidays) {
    /* From Monday: 42 hours of work in days of 8, five a week, end at 11:00 on the next Monday. */
    static const char shifts[] = "bringup.crews.cabling=1; bringup.shift={'from': '9 h', 'for': '8 h', 'days': 5}";
    EXPECT_EQUAL(ready_h(DIAMOND, shifts), 7 * 24 + 11 + 1);
    EXPECT_NEAR(trial_value(DIAMOND, shifts, "bringup.critical_s.off_shift"), (7 * 24 + 11 - 42) * HOUR, 1e-12);
    EXPECT_EQUAL(
        ready_h(DIAMOND,
                label_format("%s; bringup.holidays=['2027-03-08', '2027-03-03', '2027-03-06', '2 d']", shifts).text),
        9 * 24 + 11 + 1);
    EXPECT_EQUAL(ready_h(DIAMOND, "bringup.holidays=['2027-03-01']"), 24 + 8);
    EXPECT_EQUAL(ready_h(DIAMOND, "bringup.crews.cabling={'shift': {'from': '12 h', 'for': '4 h'}}"), 24 + 13 + 1);
}

TEST(racks_wait_for_delivery_and_for_their_power_and_cooling) {
    EXPECT_EQUAL(
        ready_h(DIAMOND, "bringup.delivery={'first': '2027-03-02', 'racks': 3, 'every': '2 d', 'slip': '5 h'}"),
        5 * 24 + 5 + 8);
    EXPECT_EQUAL(ready_h(DIAMOND, "bringup.power_on={'rack7': '3 d'}; bringup.stages.d.needs=power"), 3 * 24 + 1);
    EXPECT_EQUAL(ready_h(DIAMOND, "bringup.cooling_on=2027-03-05; bringup.stages.b.needs=cooling"), 4 * 24 + 6);
    EXPECT_EQUAL(trial_value(DIAMOND, "bringup.power_on=3 d", "bringup.critical_s.power_on"), 3 * DAY);
}

TEST(stages_can_be_added_between_others_and_skipped) {
    EXPECT_EQUAL(
        ready_h(DIAMOND, "bringup.stages.e={'scope': 'cluster', 'after': 'a', 'before': 'c', 'duration': '4 h'}"),
        2 + 4 + 3 + 1);
    EXPECT_EQUAL(ready_h(DIAMOND, "bringup.stages.b.skip=true; bringup.stages.c.skip=true"), 2 + 1);
    EXPECT_NEAR(ready_h(USUAL, "bringup.resources=unlimited; bringup.defects=false") -
                    ready_h(USUAL, "bringup.resources=unlimited; bringup.defects=false; bringup.stages.soak=null"),
                48, 1e-9);
}

TEST(the_facility_limits_how_many_tests_run_at_once) {
    /* A rack under load is the site's eighth, and an idle one about a quarter of that: 60% carries three or four. */
    const double full_w = trial_value(BURN, "", "power.peak_w");
    Trial trial = trial_create(BURN, (WorldOptions){0}, "power.capacity=%g W", 0.6 * full_w);
    const cJSON *summary = trial_run(&trial);
    EXPECT(ready_h(BURN, "") == 10 && json_number(summary, "bringup.ready_s") >= 20 * HOUR);
    EXPECT_EQUAL(json_number(summary, "bringup.critical_s.power"), json_number(summary, "bringup.ready_s") - 10 * HOUR);
    EXPECT(json_number(summary, "power.peak_w") <= 0.6 * full_w && !json_get(summary, "findings")->child);
    trial_destroy(&trial);
    /* A CDU of 1,350 kW cools ten of these racks. */
    EXPECT_EQUAL(trial_value(BURN,
                             "cluster.racks=16; cooling={'cdu': 'xdu1350', 'racks_per_cdu': 16, 'supply': '25 C'}",
                             "bringup.critical_s.cooling"),
                 10 * HOUR);
}

TEST(a_test_draws_what_a_synthetic_load_does_and_a_rack_that_is_off_draws_nothing) {
    const double load_j =
        trial_value("{" SITE "}", "duration=10 h; jobs.j={'kind': 'synthetic', 'gpus': 'all'}", "power.it_energy_j");
    EXPECT_NEAR(trial_value(BURN, "duration=5 d; bringup.delivery.first=110 h", "power.it_energy_j"), load_j, 1e-9);
    EXPECT_NEAR(trial_value(BURN, "", "bringup.energy_j"), trial_value(BURN, "duration=10 h", "power.energy_j"), 1e-9);
}

TEST(a_job_grows_onto_the_racks_as_they_are_admitted) {
    Trial trial =
        trial_create(DIAMOND, (WorldOptions){0},
                     JOB "; duration=48 h; operations.restart=0 s; bringup.delivery={'racks': 4, 'every': '24.5 h'}");
    const cJSON *summary = trial_run(&trial);
    EXPECT_EQUAL(json_number(summary, "jobs.j.started_s"), 8 * HOUR);
    /* The second four are admitted at 32.5 h, and taken at the next checkpoint. */
    EXPECT_NEAR(json_number(summary, "cluster.useful_gpu_s"), 288 * (25 + 2 * 15) * HOUR, 1e-6);
    EXPECT_NEAR(sum_of(json_find(summary, "cluster.gpu_s")), 288 * (48 + 23.5) * HOUR, 1e-9);
    trial_destroy(&trial);
}

TEST(an_nvl576_domain_needs_all_eight_of_its_racks) {
    static const char late[] = "cluster={'platform': '%s', 'racks': 16}; bringup.delivery={'racks': 7, 'every': '1 d'}";
    EXPECT_EQUAL(trial_value(DIAMOND, label_format(late, "rubin-ultra-nvl576").text, "bringup.first_s"), 32 * HOUR);
    EXPECT_EQUAL(trial_value(DIAMOND, label_format(late, "vera-rubin-nvl72").text, "bringup.first_s"), 8 * HOUR);
}

TEST(a_domain_that_two_phases_share_goes_into_service_in_two_parts) {
    static const char *const covers[] = {"added", "all"};
    for (size_t i = 0; i < COUNT_OF(covers); i++) {
        Trial trial = trial_create(DIAMOND, (WorldOptions){0},
                                   "cluster={'platform': 'rubin-ultra-nvl576', 'racks': 4}; bringup.racks=%s;"
                                   "expansion.more={'date': '2 d', 'add_racks': 12}",
                                   covers[i]);
        const cJSON *summary = trial_run(&trial), *bringup = json_get(summary, "bringup");
        EXPECT_EQUAL(json_number(summary, "expansion.start.ready_s"), i ? 8 * HOUR : 0);
        EXPECT_EQUAL(json_number(bringup, "admitted_racks"), i ? 16 : 12);
        EXPECT_EQUAL(json_number(bringup, "ready_s"), 2 * DAY + 8 * HOUR);
        EXPECT_EQUAL(json_number(bringup, "critical_s.before_phase"), 2 * DAY);
        EXPECT_EQUAL(sum_of(json_get(bringup, "critical_s")), 2 * DAY + 8 * HOUR);
        trial_destroy(&trial);
    }
}

TEST(a_pool_without_a_delivery_is_in_service_from_the_start) {
    Trial trial = trial_create(DIAMOND, (WorldOptions){0},
                               "cluster={'pools': {'old': {'platform': 'hgx-h100', 'racks': 2}, 'new': {'platform': "
                               "'gb300-nvl72', 'racks': 3}}};"
                               "bringup.delivery.pool=new; bringup.crews.cabling=1; " JOB "; jobs.j.pool=old");
    const cJSON *summary = trial_run(&trial);
    EXPECT(json_number(summary, "bringup.racks") == 3 && json_number(summary, "jobs.j.started_s") == 0);
    EXPECT_EQUAL(json_number(summary, "bringup.ready_s"), (2 + 3 * 5 + 1) * HOUR);
    trial_destroy(&trial);
}

TEST(the_ledgers_add_up_with_everything_going_wrong_at_once) {
    for (int seed = 1; seed <= 6; seed++) {
        Trial trial = trial_create(
            USUAL, (WorldOptions){0},
            "seed=%d; duration=%d d; " JOB
            "; jobs.j.gpus=256; faults.random=true; maintenance.m={'at': '3 d', 'for': '6 h'};"
            "bringup={'defects': {'scale': 8}, 'least_trays': 17, 'spares': {'trays': 9, 'lead_time': '2 d'},"
            "'delivery': {'racks': 3, 'every': '2 d'}, 'crews': {'install': 2, 'test': 1}, 'stages': {'collective_16': "
            "null}}",
            seed, 5 * seed);
        const cJSON *summary = trial_run(&trial), *bringup = json_get(summary, "bringup");
        double found = 0;
        for (const cJSON *stage = json_get(bringup, "stages")->child; stage; stage = stage->next)
            found += fmax(0, json_number(stage, "found"));
        EXPECT_EQUAL(found, json_number(bringup, "found_defects"));
        EXPECT_EQUAL(found + json_number(bringup, "escaped_defects") + json_number(bringup, "waiting_defects"),
                     trial.world->defects->all.count);
        EXPECT_NEAR(sum_of(json_get(bringup, "critical_s")), fmin(json_number(bringup, "ready_s"), 5 * seed * DAY),
                    1e-9);
        EXPECT_NEAR(sum_of(json_find(summary, "cluster.gpu_s")), 72 * (8 * 5 * seed - 3 * 2 - 2 * 4) * DAY, 1e-9);
        trial_destroy(&trial);
    }
}

static double mean_over_seeds(const char *overrides, const char *path) {
    enum { SEEDS = 12 };
    double sum = 0;
    for (int seed = 1; seed <= SEEDS; seed++)
        sum += trial_value(USUAL, label_format("seed=%d; cluster.racks=4; %s", seed, overrides).text, path);
    return sum / SEEDS;
}

TEST(over_many_runs_more_crews_are_not_later_and_a_longer_burn_in_lets_less_through) {
    double later_s = INFINITY;
    for (int crews = 1; crews <= 4; crews *= 2) {
        const double ready_s =
            mean_over_seeds(label_format("bringup.crews={'install': %d, 'plumbing': %d, 'cabling': %d, 'test': %d}",
                                         crews, crews, crews, crews)
                                .text,
                            "bringup.ready_s");
        EXPECT(ready_s < later_s);
        later_s = ready_s;
    }
    /* With lives that are exponential, and nothing else, each 48 hours of soak leave 1/e. */
    for (int days = 2; days <= 4; days += 2)
        EXPECT_NEAR(mean_over_seeds(label_format("bringup={'plan': 'none', 'stages': {'soak': {'scope': 'rack', "
                                                 "'test': 'burn', 'duration': '%d d', 'retest': '1 s'}},"
                                                 "'noise': 0, 'defects': {'early_failure': {'share': '5%%', 'after': "
                                                 "{'distribution': 'exponential', 'mean': '2 d'}}}}; telemetry.noise=0",
                                                 days)
                                        .text,
                                    "bringup.defects.early_failure.escaped"),
                    288 * 0.05 * exp(-days / 2.0) * pow(1 - 0.05 * (1 - exp(-days / 2.0)), 3), 0.3);
}

TEST(a_plan_that_cannot_finish_says_what_is_stuck_and_why) {
    const char *const cases[][2] = {
        {"bringup.delivery={'racks': 6, 'every': '100 d'}",
         "burn on rack6 and 1 more: waiting for delivery, due after 100 d"},
        {"bringup.equipment.dock=1; bringup.stages.burn.equipment=dock; duration=25 h",
         "burn on rack3 and 4 more: waiting for the equipment \"dock\""},
        {"bringup.defects={'scale': 0, 'dead': {'target': 'rack2/tray1'}}; bringup.spares={'trays': 0, 'lead_time': '1 "
         "y'}",
         "burn on rack2: waiting for spare parts"},
        {"duration=99 y; faults.events=[{'at': '0 s', 'kind': 'down', 'target': 'rack5/tray0', 'for': '100 y'}]",
         "burn on rack5: waiting for an outage to end (rack5/tray0/gpu0 is down)"},
        {"duration=99 y; faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack5', 'speed': 0.5}]",
         "burn on rack5: failing again and again with no defect found (rack5/tray0/gpu0 is slow)"},
        {"bringup.stages.burn.scope=cluster; power.capacity=300 kW",
         "burn on rack[0-7]: waiting for room in the power supply"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(BURN, (WorldOptions){0}, "%s", cases[i][0]);
        const cJSON *bringup = json_get(trial_run(&trial), "bringup");
        EXPECT(isnan(json_number(bringup, "ready_s")) && json_number(bringup, "failed_tests") < 150);
        EXPECT_CONTAINS(json_text(bringup, "stuck.0"), cases[i][1]);
        trial_destroy(&trial);
    }
}

TEST(a_bad_plan_is_refused_by_name) {
    const char *const cases[][2] = {
        {"bringup.stages.place.after=cabling", "cycle: cabling after place after cabling"},
        {"bringup.stages.soak.before=soak", "cycle: soak after soak"},
        {"bringup.stages.place.crew=instal", "there is no crew \"instal\""},
        {"bringup.crews.instal=3", "did you mean \"install\""},
        {"bringup.stages.place.equipment=crane", "there is no equipment \"crane\""},
        {"bringup.stages.sook.duration=1 d", "did you mean \"soak\""},
        {"bringup.stages.saok=null", "no stage \"saok\""},
        {"bringup.stages.soak.after=stres", "there is no stage \"stres\""},
        {"bringup.stages.nvlink.threshold=105%", "healthy hardware cannot pass the threshold of stage \"nvlink\""},
        {"bringup.stages.soak.threshold=99.5%", "healthy hardware cannot pass the threshold of stage \"soak\""},
        {"bringup.stages.nvlink.bandwidth=2 TB/s", "healthy hardware cannot pass the bandwidth of stage \"nvlink\""},
        {"bringup.stages.place.threshold=90%", "has no use for this"},
        {"bringup.least_trays=19", "only 18 trays"},
        {"start=null; bringup.power_on=2027-04-01", "add \"start\""},
        {"bringup.power_on={'cdu0': '1 d'}", "cdu0 is not a rack"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(USUAL, cases[i][0]).text, cases[i][1]);
}
