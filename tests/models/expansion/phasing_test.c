/* A run's phases against sites that are built so at once. */
#include "models/jobs/saves_state.h"
#include "tests/support/diary.h"
#include "tests/support/expect.h"

#define HOUR 3600.0
#define DAY 86400.0

#define MOE                                                                                                           \
    "'moe': {'model': 'deepseek-v3', 'gpus': 512, 'segment': 64, 'precision': 'mxfp8', 'pp': 4, 'vp': 4, 'ep': 128, " \
    "'global_batch': 8192, 'sequence': 4096, 'checkpoint': {'interval': '30 min'}}"
#define SITE                                                                                              \
    "{'duration': '2 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'kind': 'roce', " \
    "'planes': 2, 'gpu_bandwidth': '200 Gb/s', 'leaf_downlinks': 18}, 'jobs': {" MOE "}}"
#define AT_ONCE "'recabling': {'link_time': '0 s'}"

/* Of the first job: a step, and the writing of a checkpoint. */
typedef struct {
    double step_s, write_s, goodput_now;
} Prices;

/* Runs on until the first instant at or after that time in which the job is stepping. */
static Prices prices_at(World *world, double at_s) {
    const Job *job = world->operations->jobs.all.items[0];
    while ((clock_seconds(queue_now(world->queue)) < at_s || job->state != JOB_RUNNING) && world_step(world))
        continue;
    return (Prices){
        .step_s = job->pace.actual_s, .write_s = job->saves->own_write_s, .goodput_now = job->pace.credited};
}

static Prices prices_alone(const char *scenario, const char *overrides) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "%s", overrides);
    const Prices prices = prices_at(trial.world, HOUR);
    trial_destroy(&trial);
    return prices;
}

static void expect_prices(Prices actual, Prices expected, const char *change) {
    EXPECT_THAT(
        fabs(actual.step_s / expected.step_s - 1) < 1e-9 && fabs(actual.write_s / expected.write_s - 1) < 1e-9 &&
            fabs(actual.goodput_now - expected.goodput_now) < 1e-9,
        "with %s a step takes %.9g s for %.9g s, a write %.9g s for %.9g s, and %g is credited for %g", change,
        actual.step_s, expected.step_s, actual.write_s, expected.write_s, actual.goodput_now, expected.goodput_now);
}

TEST(each_key_of_the_fabric_acts_from_its_date) {
    static const struct {
        const char *first, *key, *value;
    } changes[] = {
        {"", "gpu_bandwidth", "'800 Gb/s'"},
        {"fabric.routing=ecmp", "planes", "4"},
        {"fabric.routing=ecmp; fabric.planes=4", "planes", "1"},
        {"", "oversubscription", "6"},
        {"fabric.oversubscription=6", "leaf_downlinks", "72"},
        {"fabric.routing=ecmp", "tiers", "3"},
        {"fabric.routing=ecmp; fabric.pod_leaves=4", "pod_leaves", "16"},
        {"", "kind", "'infiniband'"},
        {"", "routing", "'ecmp'"},
        {"fabric.routing=ecmp", "routing", "'adaptive'"},
        {"fabric.routing=ecmp", "queue_pairs", "1"},
        {"fabric.routing=ecmp; fabric.leaf_downlinks=null; fabric.gpu_bandwidth=1600 Gb/s", "switch", "'spectrum-6'"},
        {"", "storage", "{'bandwidth': '50 GB/s', 'network': 'converged'}"},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const Label first = label_format("seed=3%s%s", changes[i].first[0] ? "; " : "", changes[i].first);
        const Prices before = prices_alone(SITE, first.text),
                     after = prices_alone(SITE, label_format("%s; cluster.racks=16; fabric.%s=%s", first.text,
                                                             changes[i].key, changes[i].value)
                                                    .text);
        Trial trial = trial_create(SITE, (WorldOptions){0},
                                   "%s; expansion.b={'date': '1 d', 'add_racks': 8, 'fabric': {'%s': %s}, " AT_ONCE "}",
                                   first.text, changes[i].key, changes[i].value);
        EXPECT_THAT(before.step_s != after.step_s || before.write_s != after.write_s, "%s changes nothing",
                    changes[i].key);
        expect_prices(prices_at(trial.world, 23 * HOUR), before, changes[i].key);
        expect_prices(prices_at(trial.world, 25 * HOUR), after, changes[i].key);
        trial_destroy(&trial);
    }
}

TEST(a_faster_fabric_on_day_91_speeds_up_only_the_days_after_it) {
    const double slow = trial_value(SITE, "duration=91 d", "jobs.moe.tokens"),
                 fast = trial_value(SITE, "duration=9 d; cluster.racks=16; fabric.gpu_bandwidth=800 Gb/s",
                                    "jobs.moe.tokens");
    const char *phase = "duration=100 d; start=2027-01-04; expansion.b={'date': '2027-04-05', 'add_racks': 8, "
                        "'fabric': {'gpu_bandwidth': '800 Gb/s'}}";
    EXPECT(fast / 9 > 1.2 * slow / 91);
    EXPECT_NEAR(trial_value(SITE, phase, "jobs.moe.tokens"), slow + fast, 1e-3);
}

/* The racks that the phase adds to hall a are numbered before those of hall b, which were there first and keep their
 * leaves. */
TEST(a_pools_own_fabric_serves_only_the_racks_that_stand) {
    const char *site =
        "{'duration': '2 d', 'halls': {'a': {}, 'b': {}}, 'cluster': {'pools': {"
        "'other': {'platform': 'hgx-h100', 'racks': {'a': 2}}, "
        "'main': {'platform': 'gb300-nvl72', 'racks': {'a': 3, 'b': 5}, 'fabric': {'gpu_bandwidth': "
        "'200 Gb/s', 'leaf_downlinks': 36, 'oversubscription': 6, 'routing': 'ecmp'}}}}, 'jobs': {" MOE "}}";
    Trial trial = trial_create(site, (WorldOptions){0},
                               "jobs.moe.pool=main; expansion.b={'date': '1 d', 'pool': 'main', 'hall': 'a', "
                               "'add_racks': 3, 'fabric': {'oversubscription': 1}, " AT_ONCE "}");
    const Prices before = prices_alone(site, "jobs.moe.pool=main");
    expect_prices(prices_at(trial.world, 23 * HOUR), before, "two halls");
    EXPECT_NEAR(
        prices_at(trial.world, 47 * HOUR).step_s,
        prices_alone(site,
                     "jobs.moe.pool=main; cluster.pools.main.racks.b=8; cluster.pools.main.fabric.oversubscription=1")
            .step_s,
        1e-9);
    trial_destroy(&trial);
}

TEST(a_job_that_takes_all_keeps_its_spare_racks_in_each_phase) {
    const char *site =
        "{'duration': '30 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 4}, 'jobs': {'j': {'model': "
        "'llama3-8b', 'gpus': 'all', 'spare_racks': 1, 'batch_per_replica': 4, 'sequence': 4096, "
        "'checkpoint': true}}, 'expansion': {'b': {'date': '1 d', 'add_racks': 4}}}";
    Diary *run = diary_run(site, "");
    EXPECT_EQUAL(diary_value(run, "expansion.start.job_gpus"), 3 * 72);
    EXPECT_EQUAL(diary_value(run, "expansion.b.job_gpus"), 7 * 72);
    diary_destroy(run);
}

TEST(an_open_fault_stays_on_its_part_when_the_wiring_changes) {
    const char *faults = "faults.events=[{'at': '0 s', 'kind': 'link_degraded', 'target': 'plane1/leaf2/uplink*', "
                         "'bandwidth': '10%'}, {'at': '0 s', 'kind': 'link_degraded', 'target': "
                         "'rack3/tray1/gpu2/port1', 'bandwidth': '30%'}]";
    const Prices before = prices_alone(SITE, faults),
                 after = prices_alone(SITE, label_format("%s; cluster.racks=16; fabric.planes=4", faults).text);
    Trial trial =
        trial_create(SITE, (WorldOptions){0},
                     "%s; expansion.b={'date': '1 d', 'add_racks': 8, 'fabric': {'planes': 4}, " AT_ONCE "}", faults);
    EXPECT(before.goodput_now < 0.95 && after.goodput_now < 0.99);
    expect_prices(prices_at(trial.world, 23 * HOUR), before, "open faults");
    expect_prices(prices_at(trial.world, 25 * HOUR), after, "open faults");
    trial_destroy(&trial);
}

TEST(a_switch_that_is_not_built_yet_carries_nothing) {
    const char *phase = "expansion.b={'date': '1 d', 'fabric': {'planes': 4}, " AT_ONCE "}";
    Trial trial =
        trial_create(SITE, (WorldOptions){0},
                     "%s; faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'plane3', 'for': '9 d'}]", phase);
    expect_prices(prices_at(trial.world, 23 * HOUR), prices_alone(SITE, ""), "a later plane");
    EXPECT(prices_at(trial.world, 25 * HOUR).goodput_now < 0.99);
    trial_destroy(&trial);
}

TEST(random_faults_before_a_phase_are_those_of_a_site_without_it) {
    const char *faults = "duration=4 d; fabric.oversubscription=2; faults.random={'optic_mtbf': '3000 h', "
                         "'switch_mtbf': '500 h', 'flap_mtbf': '3000 h', 'gpu_mtbf': '5000 h'}";
    Diary *alone = diary_run(SITE, faults),
          *grown =
              diary_run(SITE, label_format("%s; expansion.b={'date': '3 d', 'add_racks': 8, 'fabric': {'planes': 4, "
                                           "'gpu_bandwidth': '800 Gb/s', 'optics': 'cpo', 'tiers': 3}}",
                                           faults)
                                  .text);
    size_t same = 0;
    for (const DiaryLine *a = alone->lines.items, *b = grown->lines.items;
         a->at_s == b->at_s && text_equal(a->subject, b->subject) && text_equal(a->detail, b->detail); a++, b++)
        same++;
    EXPECT(diary_count(alone, "fault", "plane", 0, 3 * DAY) > 10);
    EXPECT_THAT(alone->lines.items[same].at_s >= 3 * DAY && grown->lines.items[same].at_s >= 3 * DAY,
                "\"%s\" became \"%s\"", alone->lines.items[same].detail, grown->lines.items[same].detail);
    diary_destroy(alone);
    diary_destroy(grown);
}

/* Each switch is a Poisson process, so the counts lie within four standard deviations of their means. */
TEST(switches_fail_in_step_with_their_number_in_each_phase) {
    const char *site =
        "{'duration': '200 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'planes': 1}, "
        "'faults': {'random': {'switch_mtbf': '10 d'}}, 'operations': {'repair': '1 min'}}";
    Diary *run = diary_run(site, "expansion.b={'date': '100 d', 'fabric': {'planes': 4, 'leaf_downlinks': 18}}");
    const char *const builds[] = {"duration=1 s", "duration=1 s; fabric.planes=4; fabric.leaf_downlinks=18"};
    for (size_t phase = 0; phase < COUNT_OF(builds); phase++) {
        const double expected = 10 * (trial_value(site, builds[phase], "fabric.leaves") +
                                      trial_value(site, builds[phase], "fabric.spines"));
        EXPECT_NEAR(diary_count(run, "fault", "plane", 100 * DAY * (double)phase, 100 * DAY * (double)(phase + 1)),
                    expected, 4 / sqrt(expected));
    }
    EXPECT_EQUAL(diary_count(run, "fault", "plane3", 0, 100 * DAY), 0);
    diary_destroy(run);
}

TEST(the_links_keep_what_they_carried_in_earlier_phases) {
    const char *const paths[] = {"fabric.traffic.gpu_ports.bytes", "fabric.traffic.leaf_uplinks.bytes"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        EXPECT_NEAR(
            trial_value(SITE, "expansion.b={'date': '1 d', 'fabric': {'leaf_downlinks': 72}, " AT_ONCE "}", paths[i]),
            trial_value(SITE, "duration=1 d", paths[i]) +
                trial_value(SITE, "duration=1 d; fabric.leaf_downlinks=72", paths[i]),
            1e-3);
}

TEST(a_service_takes_on_the_fabric_of_each_phase) {
    const char *site =
        "{'duration': '2 h', 'cluster': {'platform': 'hgx-h200', 'racks': 2}, 'fabric': {'gpu_bandwidth': "
        "'25 Gb/s'}, 'jobs': {'s': {'kind': 'inference', 'model': 'llama3-70b', 'tp': 16, 'replicas': 2, "
        "'traffic': {'concurrency': 16, 'input_tokens': 2000, 'output_tokens': 100}}}}";
    const double slow = trial_value(site, "", "jobs.s.tokens_per_s"),
                 fast = trial_value(site, "fabric.gpu_bandwidth=400 Gb/s", "jobs.s.tokens_per_s");
    Diary *run = diary_run(site, "expansion.b={'date': '1 h', 'fabric': {'gpu_bandwidth': '400 Gb/s'}, " AT_ONCE "}");
    EXPECT(fast > 1.2 * slow);
    EXPECT_NEAR(diary_value(run, "jobs.s.tokens_per_s"), (slow + fast) / 2, 0.02);
    EXPECT_NEAR(diary_value(run, "jobs.s.goodput"), 1, 1e-6);
    diary_destroy(run);
}

/* With one cord each, feed A has the switches of planes 0 and 2. */
TEST(a_lost_feed_turns_off_the_switches_of_the_present_phase) {
    const char *loss = "power.switch_cords=by_plane; faults.events=[{'at': '0 s', 'kind': 'down', 'target': 'feedA', "
                       "'for': '9 d'}]";
    const Prices before = prices_alone(SITE, loss),
                 after = prices_alone(SITE, label_format("%s; fabric.planes=4; fabric.leaf_downlinks=9", loss).text);
    Trial trial = trial_create(
        SITE, (WorldOptions){0},
        "%s; expansion.b={'date': '1 d', 'fabric': {'planes': 4, 'leaf_downlinks': 9}, " AT_ONCE "}", loss);
    EXPECT(before.goodput_now < 0.95);
    expect_prices(prices_at(trial.world, 23 * HOUR), before, "a lost feed");
    expect_prices(prices_at(trial.world, 25 * HOUR), after, "a lost feed");
    trial_destroy(&trial);
}

TEST(the_slow_twin_lives_through_a_phase_alike) {
    const char *site =
        "{'duration': '12 h', 'cluster': {'platform': 'hgx-h100', 'racks': 2}, 'jobs': {'j': {'model': "
        "'llama3-8b', 'gpus': 'all', 'batch_per_replica': 1, 'sequence': 4096}}, 'fabric': {'planes': 2, "
        "'gpu_bandwidth': '100 Gb/s'}, 'expansion': {'b': {'date': '2 h', 'fabric': {'planes': 4}, "
        "'recabling': {'crews': 4}}, 'c': {'date': '10 h', 'retire_racks': 1}}}";
    Trial exact = trial_create(site, (WorldOptions){.exact = true}, "%s", "");
    const cJSON *summary = trial_run(&exact);
    EXPECT(json_number(summary, "jobs.j.lost_s.recabling") > 0);
    EXPECT_NEAR(trial_value(site, "", "jobs.j.tokens"), json_number(summary, "jobs.j.tokens"), 1e-6);
    trial_destroy(&exact);
}

TEST(a_phase_in_the_middle_must_have_ports_for_its_racks) {
    EXPECT_CONTAINS(trial_rejection(SITE, "fabric.built_for_racks=8; expansion={'b': {'date': '1 h', 'add_racks': 1}, "
                                          "'c': {'date': '1 d', 'fabric': {'built_for_racks': 16}}}")
                        .text,
                    "a fabric built for 8 racks cannot serve this pool");
}

/* The second rack comes 30 days after the first, which comes on the phase's date. */
TEST(the_time_before_a_phase_is_no_wait_for_delivery) {
    const char *site = "{'duration': '200 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'expansion': "
                       "{'more': {'date': '100 d', 'add_racks': 2, 'delivery': {'racks': 1, 'every': '30 d'}}}}";
    EXPECT_EQUAL(trial_value(site, "", "bringup.critical_s.before_phase"), 100 * DAY);
    EXPECT_EQUAL(trial_value(site, "", "bringup.critical_s.delivery"), 30 * DAY);
    EXPECT_EQUAL(trial_value(site, "expansion.more.delivery.racks=2", "bringup.critical_s.before_phase"), 100 * DAY);
    EXPECT_EQUAL(trial_value(site, "expansion.more.delivery.racks=2", "bringup.critical_s.delivery"), 0);
}
