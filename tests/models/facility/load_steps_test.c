/* Starts, stops and checkpoints against the utility's limits, and the swing that a slow part causes. */
#include "tests/support/expect.h"
#include "tests/support/site.h"

/* From idle to full at 10 min, and back at 30 min, with nothing stored. */
#define UP_AND_DOWN                                                                            \
    "jobs.j.load=0; jobs.j.steps=[{'at': '10 min', 'load': 1}, {'at': '30 min', 'load': 0}]; " \
    "power.smoothing.stored_energy=0 J; "
#define GPU_RANGE_W (1400 - 209.0)
#define TO_METER (576 / 0.975 * 1.005 / 0.965 / 0.99)
#define STEP_W (GPU_RANGE_W * TO_METER)

static double swing(const SiteRun *run, const char *key) {
    return json_number(json_find(run->summary, "power.swing"), key);
}

TEST(a_step_of_the_load_is_judged_as_a_swing_and_as_a_ramp) {
    SiteRun run = site_run(BURN_IN, false, "%s", UP_AND_DOWN "power.limits={'swing': '500 kW', 'ramp': '500 kW/s'}");
    EXPECT_NEAR(swing(&run, "step_w"), STEP_W, 1e-9);
    EXPECT_NEAR(swing(&run, "step_ramp_w_s"), STEP_W, 1e-9);
    EXPECT_EQUAL(swing(&run, "violations"), 2);
    site_run_destroy(&run);
}

/* Rubin's stores leave little of the swing within so short a step. */
#define SHORT_STEPS "cluster.platform=vera-rubin-nvl72; jobs.j.global_batch=128; "

TEST(checkpoints_crashes_and_late_starts_break_a_limit_that_the_steps_keep) {
    static const char *const cases[][2] = {
        {"", "Within"},
        {"jobs.j.checkpoint={'interval': '20 min', 'stall': '2 min'}", "in a checkpoint at 2"},
        {"jobs.j.arrival=5 min", "in a start at 5 min"},
        {"jobs.j.length=5 min", "in a stop at 5 min"},
        {"operations.detect=2 h; faults.events=[{'at': '5 min', 'kind': 'crash', 'target': 'rack0/tray0/gpu0'}]",
         "in a crash or a stall at 5 min"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SiteRun run =
            site_run(MLPERF_512, false, SHORT_STEPS "duration=30 min; power.limits.swing=300 kW; %s", cases[i][0]);
        EXPECT_CONTAINS(json_text(run.summary, "power.swing.verdict"), cases[i][1]);
        site_run_destroy(&run);
    }
}

TEST(ramp_limits_turn_a_step_into_a_line_and_burn_its_triangle) {
    SiteRun run =
        site_run(BURN_IN, false, "%s", UP_AND_DOWN "power.smoothing.ramp_up=10 W/s; power.smoothing.ramp_down=10 W/s");
    EXPECT_NEAR(swing(&run, "step_ramp_w_s"), 10 * TO_METER, 1e-6);
    EXPECT_NEAR(swing(&run, "step_w"), 600 * TO_METER, 1e-6);
    EXPECT_NEAR(json_number(run.summary, "power.smoothing_j.ramp"), 576 / 0.975 * GPU_RANGE_W * (GPU_RANGE_W / 10) / 2,
                1e-6);
    /* The clock follows the fitted curve as the power climbs for 119.1 s. */
    const Envelope *envelope = run.trial.world->design->zones.items[0].gpu.envelope;
    double lost_s = 0;
    for (int i = 0; i < 1000; i++)
        lost_s += 0.1191 * (1 - gpu_power_clock_at(envelope, fmax(0.3, (209 + 1.191 * (i + 0.5)) / 1400)));
    EXPECT_NEAR(json_number(run.summary, "jobs.j.lost_s.power"), lost_s, 0.05);
    EXPECT_NEAR(json_number(run.summary, "cooling.heat_rejected_j") + json_number(run.summary, "cooling.heat_stored_j"),
                json_number(run.summary, "power.energy_j"), 1e-5);
    site_run_destroy(&run);
}

TEST(a_job_that_ends_ramps_down_on_the_gpus_that_it_gave_up) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "jobs.j.length=10 min; power.smoothing={'stored_energy': '0 J', 'ramp_down': '10 W/s'}");
    EXPECT_NEAR(json_number(run.summary, "power.smoothing_j.ramp"), 576 / 0.975 * GPU_RANGE_W * (GPU_RANGE_W / 10) / 2,
                1e-6);
    site_run_destroy(&run);
}

TEST(stores_spread_a_step_as_far_as_their_energy_and_power_go) {
    /* A store of E spreads a step of P over 2 E / P. */
    EXPECT_NEAR(
        trial_value(BURN_IN, UP_AND_DOWN "power.battery={'energy': '100 kWh', 'power': '2 MW'}", "power.swing.step_w"),
        STEP_W * 60 / (2 * 3.6e8 / STEP_W), 1e-6);
    EXPECT_NEAR(trial_value(BURN_IN, UP_AND_DOWN "power.battery={'energy': '1000 MWh', 'power': '300 kW'}",
                            "power.swing.step_w"),
                STEP_W - 300e3, 1e-4);
    const char *const stored = "jobs.j.length=10 min; power.smoothing.stored_energy=5 kJ";
    const double step_w = trial_value(BURN_IN, stored, "power.swing.largest_step_w");
    EXPECT_NEAR(trial_value(BURN_IN, stored, "power.swing.step_ramp_w_s"), step_w / (2 * 576 * 5e3 / step_w), 1e-6);
}

TEST(a_battery_clips_a_square_wave_on_both_sides_and_loses_its_round_trip) {
    SiteRun run = site_run(BURN_IN, false, "%s",
                           "duration=10 min; jobs.j.load=0; jobs.j.spikes={'every': '4 s', 'for': '2 s'}; "
                           "power.smoothing.stored_energy=0 J; power.battery={'energy': '100 kWh', 'power': '100 kW'}");
    EXPECT_NEAR(swing(&run, "range_w"), STEP_W - 200e3, 1e-6);
    EXPECT_NEAR(json_number(run.summary, "power.smoothing_j.battery"), 100e3 * 300 * (1 / 0.88 - 1), 1e-6);
    site_run_destroy(&run);
}

TEST(what_the_utility_itself_causes_is_not_judged) {
    EXPECT(trial_value(BURN_IN,
                       "faults.events=[{'at': '10 min', 'kind': 'down', 'target': 'utility', 'for': '10 min'}]",
                       "power.swing.step_w") < 1e3);
}

#define SLOW(at, span) \
    "faults.events=[{'at': '" at "', 'kind': 'gpu_slow', 'target': 'rack3/tray2', 'speed': '50%', 'for': '" span "'}]"

TEST(the_swing_is_the_worst_that_occurs_and_says_how_long_it_lasts) {
    SiteRun late = site_run(MLPERF_512, false, "%s", SHORT_STEPS SLOW("10 min", "20 min"));
    EXPECT_NEAR(swing(&late, "range_w"), trial_value(MLPERF_512, SHORT_STEPS SLOW("0 s", "1 h"), "power.swing.range_w"),
                1e-9);
    EXPECT(swing(&late, "range_w") > 2 * trial_value(MLPERF_512, SHORT_STEPS, "power.swing.range_w"));
    EXPECT_NEAR(swing(&late, "at_s"), 600, 1e-9);
    EXPECT_NEAR(swing(&late, "lasts_s"), 1200, 1e-9);
    site_run_destroy(&late);
}
