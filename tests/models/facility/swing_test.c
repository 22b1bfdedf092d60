#include "models/jobs/training/training_job.h"
#include "tests/support/expect.h"
#include "tests/support/site.h"

/* From idle to full for half of every 4 s, with nothing stored. */
#define SQUARE                                                                                                       \
    "duration=10 min; jobs.j.load=0; jobs.j.spikes={'every': '4 s', 'for': '2 s'}; power.smoothing.stored_energy=0 " \
    "J; "
#define GPU_RANGE_W (1400 - 209.0)
#define TO_METER (576 / 0.975 * 1.005 / 0.965 / 0.99)

static double swing(const SiteRun *run, const char *key) {
    return json_number(json_find(run->summary, "power.swing"), key);
}

TEST(a_square_wave_has_its_textbook_range_ramp_and_spectrum) {
    SiteRun run = site_run(
        BURN_IN, false, "%s",
        SQUARE "power.limits={'swing': '500 kW', 'ramp': '5 MW/s', 'ramp_window': '0.5 s', 'oscillation': '100 kW'}");
    EXPECT_NEAR(swing(&run, "range_w"), GPU_RANGE_W * TO_METER, 1e-6);
    EXPECT_NEAR(swing(&run, "largest_step_w"), GPU_RANGE_W * TO_METER, 1e-6);
    EXPECT_NEAR(swing(&run, "ramp_w_s"), GPU_RANGE_W * TO_METER / 0.5, 1e-6);
    EXPECT_NEAR(swing(&run, "oscillation_w"), 2 / M_PI * GPU_RANGE_W * TO_METER, 1e-4);
    EXPECT_NEAR(swing(&run, "oscillation_hz"), 0.25, 1e-9);
    EXPECT_EQUAL(swing(&run, "violations"), 2);
    EXPECT_NEAR(json_number(run.summary, "power.peak_w") - json_number(run.summary, "power.mean_w"),
                GPU_RANGE_W * TO_METER / 2, 0.03);
    site_run_destroy(&run);
}

TEST(a_floor_cuts_the_swing_and_costs_energy) {
    SiteRun run = site_run(BURN_IN, false, "%s", SQUARE "power.smoothing.floor=70%");
    const double cost_j = 576 * (980 - 209) / 0.975 * 300;
    EXPECT_NEAR(swing(&run, "range_w"), 420 * TO_METER, 1e-6);
    EXPECT_NEAR(json_number(run.summary, "power.smoothing_j.floor"), cost_j, 1e-9);
    EXPECT_NEAR(json_number(run.summary, "power.it_energy_j") - trial_value(BURN_IN, SQUARE, "power.it_energy_j"),
                cost_j, 1e-9);
    site_run_destroy(&run);
    run = site_run(MLPERF_512, false, "%s", "power.smoothing.floor=90%");
    EXPECT(swing(&run, "range_w") < 0.2 * trial_value(MLPERF_512, "", "power.swing.range_w"));
    EXPECT(json_number(run.summary, "power.energy_j") > 1.02 * trial_value(MLPERF_512, "", "power.energy_j"));
    EXPECT_NEAR(json_number(run.summary, "jobs.j.goodput"), 1, 1e-12);
    site_run_destroy(&run);
}

TEST(ramp_limits_burn_a_triangle_and_hold_work_back) {
    SiteRun run = site_run(BURN_IN, false, "%s", SQUARE "power.smoothing.ramp_down=1191 W/s");
    EXPECT_NEAR(json_number(run.summary, "power.smoothing_j.ramp"), 150 * 576 * GPU_RANGE_W / 2 / 0.975, 0.01);
    site_run_destroy(&run);
    run = site_run(MLPERF_512, false, "%s", "power.smoothing={'ramp_up': '300 W/s', 'ramp_down': '300 W/s'}");
    EXPECT(swing(&run, "ramp_w_s") < 1.01 * 300 * TO_METER * 512 / 576 &&
           swing(&run, "ramp_w_s") < 0.7 * trial_value(MLPERF_512, "", "power.swing.ramp_w_s"));
    EXPECT(json_number(run.summary, "jobs.j.lost_s.power") > 1);
    site_run_destroy(&run);
}

TEST(stored_energy_filters_as_a_first_order_lag) {
    SiteRun run = site_run(BURN_IN, false, "%s", SQUARE "power.smoothing.stored_energy=2382 J");
    EXPECT_NEAR(swing(&run, "range_w"), tanh(4 / (4 * 2.0)) * GPU_RANGE_W * TO_METER, 1e-3);
    EXPECT_NEAR(json_number(run.summary, "power.smoothing_j.storage"),
                150 * 576 * 2382 * tanh(0.5) * (1 / 0.95 - 1) / 0.975, 0.01);
    site_run_destroy(&run);
}

static void expect_waveform_averages_to_draw(const char *overrides, double tolerance) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", overrides);
    trial_run(&trial);
    Job *job = trial.world->operations->jobs.all.items[0];
    const GpuPower *gpu = &trial.world->design->zones.items[0].gpu;
    const Activity activity = job_activity(job);
    Profile profile = step_profile(training_job_step(job));
    Waveform waveform = swing_create(&profile, gpu, FULL_LEVEL, &trial.world->design->power.smoothing, 0);
    double *spectrum_w = swing_spectrum_w(&waveform, WAVE_RAW);
    EXPECT_NEAR(spectrum_w[0], gpu_power_draw(gpu, FULL_LEVEL, &activity).mean_w, tolerance);
    free(spectrum_w);
    swing_destroy(&waveform);
    profile_destroy(&profile);
    trial_destroy(&trial);
}

TEST(a_steps_waveform_averages_to_the_power_that_the_job_draws_with_a_slow_tray_too) {
    expect_waveform_averages_to_draw("", 0.005);
    expect_waveform_averages_to_draw(
        "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack3/tray2', 'speed': '50%'}]", 0.02);
}

TEST(a_synthetic_job_follows_its_steps_and_misses_only_the_gpus_that_are_down) {
    SiteRun run =
        site_run(BURN_IN, false, "%s",
                 "jobs.j.load=0; jobs.j.steps=[{'at': '10 min', 'load': '50%'}, {'at': '20 min', 'load': 1}]; "
                 "faults.events=[{'at': '30 min', 'kind': 'down', 'target': 'rack7', 'for': '16 min'}]");
    EXPECT_NEAR(site_series(&run, "rack_power", 0, 900) - site_series(&run, "rack_power", 0, 300),
                72 * GPU_RANGE_W / 2 / 0.975, 1e-9);
    EXPECT_NEAR(site_series(&run, "rack_power", 0, 2000), 142e3, 1e-3);
    EXPECT_NEAR(json_number(run.summary, "jobs.j.lost_s.waiting"), 120, 1e-9);
    EXPECT_EQUAL(json_number(run.summary, "jobs.j.interruptions"), 0);
    site_run_destroy(&run);
}

TEST(a_limit_on_ramping_up_costs_work_and_the_mean_stays_within_the_waveform) {
    SiteRun run = site_run(
        BURN_IN, false,
        "jobs.j.load=0.2; jobs.j.spikes={'every': '10 s', 'for': '5 s', 'load': 1}; power.smoothing.ramp_up=50 W/s");
    EXPECT(json_number(run.summary, "jobs.j.goodput") < 0.9 && json_number(run.summary, "jobs.j.lost_s.power") > 360);
    EXPECT(json_number(run.summary, "power.mean_w") < json_number(run.summary, "power.swing.peak_w"));
    EXPECT(json_number(run.summary, "power.mean_w") > json_number(run.summary, "power.swing.trough_w"));
    site_run_destroy(&run);
}

/* A square wave on a quarter of the GPUs, for a minute. */
#define QUARTER(name, arrival)                                                                                      \
    "jobs." name                                                                                                    \
    "={'kind': 'synthetic', 'gpus': 144, 'load': 0, 'spikes': {'every': '4 s', 'for': '2 s'}, 'arrival': '" arrival \
    "', 'length': '1 min'};"

static void expect_swing_of_quarters(const char *overrides, double quarters) {
    SiteRun run =
        site_run(BURN_IN, false, "duration=10 min; power.smoothing.stored_energy=0 J; jobs={}; %s", overrides);
    const double range_w = quarters * GPU_RANGE_W * TO_METER / 4;
    EXPECT_NEAR(swing(&run, "range_w"), range_w, 1e-6);
    EXPECT_NEAR(swing(&run, "raw_range_w"), range_w, 1e-6);
    EXPECT_NEAR(swing(&run, "oscillation_w"), 2 / M_PI * range_w, 1e-4);
    EXPECT(swing(&run, "trough_w") >= 0 && swing(&run, "peak_w") <= json_number(run.summary, "power.peak_w"));
    site_run_destroy(&run);
}

TEST(only_jobs_that_run_at_the_same_time_add_their_swings) {
    expect_swing_of_quarters(QUARTER("a", "0 s") QUARTER("b", "2 min") QUARTER("c", "4 min"), 1);
    expect_swing_of_quarters(QUARTER("a", "0 s") QUARTER("b", "2 min") QUARTER("c", "150 s"), 2);
    expect_swing_of_quarters(QUARTER("a", "0 s") QUARTER("never", "1 d"), 1);
}

TEST(gpus_on_generators_do_not_swing_at_the_utility_meter) {
    expect_swing_of_quarters(QUARTER("a", "0 s") "faults.events=[{'at': '0 s', 'kind': 'down', 'target': 'utility'}]",
                             0);
}
