/* Seeded random sites under random faults: energy adds up, and the fast integrator follows its twin. */
#include "tests/support/expect.h"
#include "tests/support/site.h"

#define SITE                                                                                                         \
    "{'duration': '2 h', 'halls': {'a': {}, 'b': {}}, 'cooling': {'racks_per_cdu': 1}, 'cluster': {'pools': {"       \
    "'wet': {'platform': 'gb300-nvl72', 'racks': {'a': 3, 'b': 1}}, 'dry': {'platform': 'hgx-h100', 'racks': {'b': " \
    "1}}}}, "                                                                                                        \
    "'jobs': {'j': {'pool': 'wet', 'model': 'llama3-8b', 'gpus': 192, 'segment': 64, 'tp': 4, 'pp': 2, "             \
    "'batch_per_replica': 4, 'sequence': 8192, "                                                                     \
    "'checkpoint': {'interval': '7 min', 'stall': '40 s'}}, "                                                        \
    "'k': {'pool': 'dry', 'kind': 'synthetic', 'gpus': 'all', 'load': 0.6, 'spikes': {'every': '9 min', 'for': '3 "  \
    "min'}}}, "                                                                                                      \
    "'operations': {'detect': '1 min', 'restart': '2 min'}, 'output': {'resolution': '5 s'}}"

static const char *random_overrides(Arena *arena, uint64_t seed, int faults) {
    static const char *const kinds[][2] = {{"'down'", "rack*/tray*"},
                                           {"'down'", "rack*"},
                                           {"'down'", "feed*"},
                                           {"'down'", "ups*"},
                                           {"'down'", "utility"},
                                           {"'down'", "generator*"},
                                           {"'down'", "rack*/shelf*"},
                                           {"'down'", "feed*/busway*"},
                                           {"'down'", "cdu*"},
                                           {"'down'", "cdu*/pump*"},
                                           {"'down'", "chiller*"},
                                           {"'down'", "cooler*"},
                                           {"'facility_water_loss'", "cdu*"},
                                           {"'valve_stuck', 'flow': 0.02", "cdu*"},
                                           {"'plate_blocked', 'flow': 0.3", "rack*/tray*"},
                                           {"'leak'", "wet/rack*/tray*"},
                                           {"'gpu_slow', 'speed': 0.6", "rack*/tray*/gpu*"}};
    static const char *const designs[] = {
        "power.redundancy=N",        "power.generator_start=8 min",
        "power.capacity=550 kW",     "power.smoothing={'floor': 0.6, 'ramp_down': '500 W/s'}",
        "cooling.chill_water=false", "power.shelves_per_rack=6",
        "power.feed_rating=300 kW"};
    RandomStream stream = random_stream(seed, "test", "facility");
    const char *events = "";
    for (int i = 0; i < faults; i++) {
        const uint32_t kind = trial_pick(&stream, COUNT_OF(kinds)), at_s = trial_pick(&stream, 3000),
                       for_s = 10 + trial_pick(&stream, 900);
        events =
            arena_format(arena, "%s{'at': '%u s', 'kind': %s, 'target': {'pick': '%s', 'count': 1}, 'for': '%u s'},",
                         events, at_s, kinds[kind][0], kinds[kind][1], for_s);
    }
    const uint32_t supply_c = 25 + trial_pick(&stream, 21), outside_c = trial_pick(&stream, 42);
    return arena_format(arena, "seed=%u; %s; cooling.supply=%u C; cooling.weather=%u C; faults.events=[%s]",
                        (unsigned)seed, designs[seed % COUNT_OF(designs)], supply_c, outside_c, events);
}

static void expect_balance(const cJSON *summary) {
    const double in_j = json_number(summary, "power.energy_j") + json_number(summary, "power.generator_j") +
                        json_number(summary, "power.battery_j");
    double used_j = 0;
    const cJSON *uses = json_find(summary, "power.used_j"), *use;
    cJSON_ArrayForEach (use, uses)
        used_j += use->valuedouble;
    EXPECT_NEAR(json_number(summary, "cooling.heat_rejected_j") + json_number(summary, "cooling.heat_stored_j"), in_j,
                1e-5);
    EXPECT_NEAR(used_j, in_j, 1e-6);
}

TEST(energy_in_is_heat_out_plus_heat_stored) {
    Arena arena = {0};
    int troubled = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        Trial trial = trial_create(SITE, (WorldOptions){0}, "%s; duration=%s", random_overrides(&arena, seed, 14),
                                   seed % 2 ? "51 min" : "5 h");
        const cJSON *summary = trial_run(&trial), *jobs = json_get(summary, "jobs"), *job, *loss;
        expect_balance(summary);
        troubled += cJSON_GetArraySize(json_get(summary, "findings")) > 2;
        cJSON_ArrayForEach (job, jobs) {
            double total_s = json_number(job, "credited_s");
            cJSON_ArrayForEach (loss, json_get(job, "lost_s")) {
                EXPECT(loss->valuedouble >= 0);
                total_s += loss->valuedouble;
            }
            EXPECT_NEAR(total_s, json_number(summary, "duration_s"), 1e-9);
        }
        const bool overloaded = trial.world->design->power.hall.feed_rating_w > 0;
        EXPECT(seed % 2 || overloaded || faults_gpus_down(trial.world->faults) == 0);
        trial_destroy(&trial);
    }
    EXPECT(troubled > 30);
    arena_clear(&arena);
}

static double worst_gap_k(const SiteRun *fast, const SiteRun *twin) {
    static const char *const keys[] = {"gpu_temperature", "supply_temperature", "water_temperature", "air_temperature"};
    double worst_k =
        fabs(json_number(fast->summary, "cooling.gpu_max_c") - json_number(twin->summary, "cooling.gpu_max_c"));
    for (int time_s = 0; time_s < 3600; time_s += 5) {
        for (size_t rack = 0; rack < 5; rack++)
            worst_k = fmax(worst_k, fabs(site_series(fast, "rack_gpu_temperature", rack, time_s) -
                                         site_series(twin, "rack_gpu_temperature", rack, time_s)));
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            worst_k =
                fmax(worst_k, fabs(site_series(fast, keys[i], 0, time_s) - site_series(twin, keys[i], 0, time_s)));
    }
    return worst_k;
}

TEST(the_fast_integrator_stays_within_half_a_kelvin_of_its_twin) {
    Arena arena = {0};
    for (uint64_t seed = 0; seed < 14; seed++) {
        const char *overrides = random_overrides(&arena, seed, 6);
        SiteRun fast = site_run(SITE, false, "%s; duration=1 h", overrides),
                twin = site_run(SITE, true, "%s; duration=1 h", overrides);
        expect_at(worst_gap_k(&fast, &twin) < 0.5, __FILE__, __LINE__,
                  label_format("seed %u: %g K", (unsigned)seed, worst_gap_k(&fast, &twin)).text);
        EXPECT_NEAR(json_number(fast.summary, "power.it_energy_j"), json_number(twin.summary, "power.it_energy_j"),
                    2e-3);
        expect_balance(twin.summary);
        site_run_destroy(&fast);
        site_run_destroy(&twin);
    }
    arena_clear(&arena);
}

/* The outage has no generators, and the batteries are full again long before the end. */
TEST(batteries_that_a_phase_adds_during_an_outage_come_charged) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "duration=2 d; power.generators=0; expansion={'p': {'date': '62 min', 'add_racks': 8}}; "
                           "faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'utility', 'for': '3 min'}]");
    EXPECT(site_found_s(&run, "on_battery") == 3600);
    EXPECT_EQUAL(json_number(run.summary, "power.battery_j"), 0);
    EXPECT_NEAR(site_series(&run, "battery_charge", 0, 47 * 3600), 1, 1e-12);
    expect_balance(run.summary);
    site_run_destroy(&run);
}

#define SERVICE(name, replicas)                                                                        \
    "jobs." name "={'kind': 'inference', 'model': 'llama3-8b', 'replicas': " #replicas ", 'traffic': " \
    "{'rate': '2 /s', 'input_tokens': 200, 'output_tokens': 50}};"
#define ONE_RACK "{'duration': '20 min', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}}"

TEST(jobs_that_hold_every_gpu_share_all_of_the_sites_energy) {
    Trial trial = trial_create(
        ONE_RACK, (WorldOptions){0}, "%s",
        SERVICE("a", 50) SERVICE("b", 22) "faults.events=[{'at': '5 min', 'kind': 'down', 'target': 'rack0/tray3'}, "
                                          "{'at': '15 min', 'kind': 'down', 'target': 'utility'}]");
    const cJSON *summary = trial_run(&trial);
    EXPECT(json_number(summary, "power.generator_j") > 0 && json_number(summary, "power.battery_j") >= 0);
    EXPECT_NEAR(json_number(summary, "jobs.a.energy_j") + json_number(summary, "jobs.b.energy_j"),
                json_number(summary, "power.energy_j") + json_number(summary, "power.generator_j") +
                    json_number(summary, "power.battery_j"),
                1e-6);
    trial_destroy(&trial);
}

TEST(a_jobs_energy_does_not_change_once_it_has_ended) {
    const double energy_j = trial_value(ONE_RACK, SERVICE("a", 8) "jobs.a.length=10 min", "jobs.a.energy_j");
    EXPECT(energy_j > 0);
    EXPECT_EQUAL(trial_value(ONE_RACK, SERVICE("a", 8) "jobs.a.length=10 min; duration=9 h", "jobs.a.energy_j"),
                 energy_j);
}

/* It draws only for its first minutes, so even a milliwatt that went on being rejected all day would show. */
TEST(the_heat_of_a_site_that_is_turned_off_adds_up) {
    Trial trial = trial_create(
        "{'duration': '1 d', 'cluster': {'platform': 'hgx-h200', 'racks': 1}, 'power': "
        "{'capacity': '28 kW'}, 'jobs': {'j': {'kind': 'inference', 'model': 'llama3-8b', 'tp': 1, 'replicas': 16, "
        "'traffic': {'input_tokens': 1000, 'output_tokens': 100, 'rate': '0.001/s'}}}}",
        (WorldOptions){0}, "%s", "");
    trial_run(&trial);
    const cJSON *summary = trial.summary;
    EXPECT_NEAR(json_number(summary, "cooling.heat_rejected_j") + json_number(summary, "cooling.heat_stored_j"),
                json_number(summary, "power.energy_j"), 1e-6);
    trial_destroy(&trial);
}
