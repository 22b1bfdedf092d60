/* The extremes of the recorded series, against the summary, finer bins and a reading of every GPU. */
#include "tests/support/chance_scenario.h"
#include "tests/support/expect.h"
#include "tests/support/service.h"
#include "tests/support/site.h"

enum { CHANCE_SEEDS = 25 };

/* Ninety days, in which one loop has no facility water for four minutes. */
#define HIDDEN_PEAK                                                                                                   \
    "{'duration': '90 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 64}, 'cooling': {'racks_per_cdu': 8}, "     \
    "'jobs': {'p': {'model': 'llama3.1-405b', 'gpus': 3840, 'segment': 64, 'precision': 'fp8', 'tp': 4, 'cp': 2, "    \
    "'pp': 8, 'vp': 8, 'batch_per_replica': 16, 'sequence': 8192, 'checkpoint': {'interval': '30 min'}}}, 'faults': " \
    "{'events': [{'at': '40.3 d', 'kind': 'facility_water_loss', 'target': 'cdu0', 'for': '4 min'}]}}"

static const Series *series_of(const SiteRun *run, const char *key) {
    const Series *series = run->recorder->series.items;
    while (!text_equal(series->info->key, key))
        series++;
    return series;
}

/* Over the whole run, in one column. The mean is the highest of the bins' means. */
static BinValues column_extremes(const SiteRun *run, const char *key, size_t column) {
    const Series *series = series_of(run, key);
    BinValues all = {.mean = NAN, .low = NAN, .high = NAN};
    for (size_t cell = column; cell < run->recorder->bins * series->columns; cell += series->columns)
        all = (BinValues){.mean = fmax(all.mean, series->means[cell]),
                          .low = fmin(all.low, series->lows[cell]),
                          .high = fmax(all.high, series->highs[cell])};
    return all;
}

static double highest(const SiteRun *run, const char *key) {
    double high = NAN;
    for (size_t column = 0; column < series_of(run, key)->columns; column++)
        high = fmax(high, column_extremes(run, key, column).high);
    return high;
}

static void expect_peaks_of_the_summary(const SiteRun *run) {
    EXPECT_NEAR(highest(run, "gpu_temperature"), json_number(run->summary, "cooling.gpu_max_c"), 1e-12);
    EXPECT_NEAR(highest(run, "rack_gpu_temperature"), json_number(run->summary, "cooling.gpu_max_c"), 1e-12);
    EXPECT_NEAR(highest(run, "peak_power"), json_number(run->summary, "power.peak_w"), 1e-12);
    if (!isnan(highest(run, "supply_temperature")))
        EXPECT_NEAR(highest(run, "supply_temperature"), json_number(run->summary, "cooling.supply_max_c"), 1e-12);
}

TEST(minutes_of_throttling_show_in_the_series_of_ninety_days) {
    SiteRun run = site_run(HIDDEN_PEAK, false, "seed=1");
    expect_peaks_of_the_summary(&run);
    const BinValues gpu_c = column_extremes(&run, "gpu_temperature", 0);
    EXPECT(gpu_c.high > 85 && gpu_c.mean < 75);
    EXPECT_EQUAL(column_extremes(&run, "time_to_throttle", 0).low, 0);
    EXPECT(column_extremes(&run, "rack_gpu_temperature", 0).high > 85);
    EXPECT(column_extremes(&run, "rack_gpu_temperature", 40).high < 75); /* on another loop */
    site_run_destroy(&run);
}

TEST(in_any_scenario_the_peaks_are_the_summarys_and_each_mean_lies_between_its_extremes) {
    for (uint64_t seed = 1; seed <= CHANCE_SEEDS; seed++) {
        Arena arena = {0};
        Chance chance = chance_create(&arena, seed);
        SiteRun run = site_run(chance_scenario(&chance), false, "output.resolution=%g s", chance.duration_s / 7);
        expect_peaks_of_the_summary(&run);
        EXPECT(!(column_extremes(&run, "time_to_throttle", 0).low < 0));
        LIST_EACH (series, run.recorder->series) {
            size_t astray = 0;
            for (size_t cell = 0; cell < run.recorder->bins * series->columns; cell++)
                astray += isnan(series->means[cell]) ? !isnan(series->lows[cell]) || !isnan(series->highs[cell])
                                                     : !(series->lows[cell] <= series->means[cell] &&
                                                         series->means[cell] <= series->highs[cell]);
            EXPECT_THAT(!astray, "seed %d: %s", (int)seed, series->info->key);
        }
        site_run_destroy(&run);
        arena_clear(&arena);
    }
}

/* A rack's power changes only at the world's instants, so reading its GPUs after each gives its exact series. */
static void expect_racks_as_read_plainly(const char *scenario, double duration_s) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "output.resolution=%g s", duration_s / 3);
    World *world = trial.world;
    const uint32_t racks = world->cluster->racks;
    world->probes = probes_create(world);
    BinValues *power_w = NEW(BinValues, racks);
    double *now_w = NEW(double, racks), *hottest_c = NEW(double, racks);
    for (uint32_t rack = 0; rack < racks; rack++)
        power_w[rack].low = INFINITY;
    for (bool goes_on = true; goes_on;) {
        const TimeNs from = queue_now(world->queue);
        goes_on = world_step(world);
        const double share = (double)(queue_now(world->queue) - from) / (double)world->duration;
        for (uint32_t rack = 0; rack < racks; rack++) {
            const RackReading reading = facility_read_rack(world->facility, rack);
            if (share > 0)
                power_w[rack] = (BinValues){.mean = power_w[rack].mean + now_w[rack] * share,
                                            .low = fmin(power_w[rack].low, now_w[rack]),
                                            .high = fmax(power_w[rack].high, now_w[rack])};
            now_w[rack] = reading.power_w;
            hottest_c[rack] = fmax(hottest_c[rack], goes_on ? reading.gpu_c : 0);
        }
    }
    SiteRun run = {.trial = trial, .recorder = probes_finish(world->probes)};
    for (uint32_t rack = 0; rack < racks; rack++) {
        const BinValues recorded = column_extremes(&run, "rack_power", rack);
        double mean_w = 0;
        for (int third = 0; third < 3; third++)
            mean_w += site_series(&run, "rack_power", rack, (third + 0.5) * duration_s / 3) / 3;
        EXPECT_NEAR(mean_w, power_w[rack].mean, 1e-4);
        EXPECT_NEAR(recorded.low, power_w[rack].low, 1e-9);
        EXPECT_NEAR(recorded.high, power_w[rack].high, 1e-9);
        EXPECT(column_extremes(&run, "rack_gpu_temperature", rack).high >= hottest_c[rack]);
    }
    free(power_w);
    free(now_w);
    free(hottest_c);
    site_run_destroy(&run);
}

TEST(racks_that_are_read_in_groups_agree_with_reading_every_gpu) {
    for (uint64_t seed = 1; seed <= CHANCE_SEEDS; seed++) {
        Arena arena = {0};
        Chance chance = chance_create(&arena, seed);
        expect_racks_as_read_plainly(chance_scenario(&chance), chance.duration_s);
        arena_clear(&arena);
    }
}

/* The utility fails ten days into a run of twenty, for so long. */
static double deepest_discharge(double outage_s) {
    SiteRun run = site_run(BURN_IN, false,
                           "duration=20 d; power.generators=0; power.ups_runtime=5 min; faults.events=[{'at': '10.01 "
                           "d', 'kind': 'down', 'target': 'utility', 'for': '%g s'}]",
                           outage_s);
    const double depth = 1 - column_extremes(&run, "battery_charge", 0).low;
    site_run_destroy(&run);
    return depth;
}

TEST(a_batterys_lowest_charge_falls_in_step_with_a_brief_outage) {
    const double depth = deepest_discharge(30);
    EXPECT_NEAR(depth, 30.0 / 300, 1e-3); /* a burn-in is the load for which it lasts 5 min */
    EXPECT_NEAR(deepest_discharge(60), 2 * depth, 1e-6);
}

TEST(a_service_has_no_latency_before_its_first_token_and_no_throughput_after_its_end) {
    SiteRun run = site_run(SERVICE, false, "jobs.j.arrival=1 min; jobs.j.length=4 min; output.resolution=1 min");
    EXPECT(isnan(site_series(&run, "job_ttft", 0, 30)));
    EXPECT(column_extremes(&run, "job_ttft", 0).low > 0);
    EXPECT_NEAR(site_series(&run, "job_tokens_per_s", 0, 200), 40 * 500, 0.1);
    EXPECT_EQUAL(site_series(&run, "job_tokens_per_s", 0, 500), 0);
    site_run_destroy(&run);
}
