#include "analysis/calibration/fault_fit.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#include <gsl/gsl_randist.h>
#include <math.h>

#define HOUR 3600.0

/* 400 nodes, each failing every 2,000 h on average. */
static FaultFit fit_drawn_log(uint64_t seed, double lemons, double relapse) {
    Trial trial = trial_create("{'duration': '20000 h', 'cluster': {'platform': 'hgx-h100', 'racks': 100}}",
                               (WorldOptions){0}, " ");
    RandomStream stream = random_stream(seed, "fit", "");
    const gsl_rng generator = random_generator(&stream);
    for (uint32_t tray = 0; tray < 400; tray++) {
        const double mean_h =
            2000 / (1 - relapse) / (lemons > 0 ? gsl_ran_gamma(&generator, 1 / (lemons * lemons), lemons * lemons) : 1);
        double start_h = gsl_ran_exponential(&generator, mean_h);
        while (start_h < 20000) {
            const double end_h = start_h + gsl_ran_weibull(&generator, 10, 0.6);
            LIST_PUSH(trial.world->replay->outages, (Replayed){.tray = {.pool = 0, .kind = PART_TRAY, .index = tray},
                                                               .start_s = start_h * HOUR,
                                                               .end_s = end_h * HOUR,
                                                               .label = ""});
            start_h = end_h + gsl_ran_exponential(&generator, random_uniform(&stream) < relapse ? 3 : mean_h);
        }
    }
    const FaultFit fit = fault_fit(trial.world->replay);
    free(fit.labels.items);
    trial_destroy(&trial);
    return fit;
}

TEST(a_fit_recovers_the_laws_that_a_log_was_drawn_from) {
    for (int clustered = 0; clustered < 2; clustered++) {
        const FaultFit fit = fit_drawn_log(1, 0.8 * clustered, 0.2 * clustered);
        EXPECT_NEAR(fit.mtbf_s, 8 * 2000 * HOUR, clustered ? 0.12 : 0.05);
        if (!clustered)
            EXPECT_NEAR(fit.mtbf_high_s - fit.mtbf_low_s, 2 * 1.96 * fit.mtbf_s / sqrt(fit.outages), 0.1);
        EXPECT_NEAR(fit.shape, 0.6, 0.05);
        EXPECT_NEAR(fit.scale_s, 10 * HOUR, 0.08);
        EXPECT(fabs(fit.relapse - 0.2 * clustered) < 0.02 && fabs(fit.lemons - 0.8 * clustered) < 0.13);
    }
}

/* An interval that took the outages as independent would hold it in only about half of these logs. */
TEST(the_interval_of_the_rate_holds_the_true_rate_although_there_are_lemons) {
    enum { LOGS = 40 };
    int held = 0;
    for (uint64_t seed = 1; seed <= LOGS; seed++) {
        const FaultFit fit = fit_drawn_log(seed, 0.8, 0.2);
        held += fit.mtbf_low_s < 8 * 2000 * HOUR && 8 * 2000 * HOUR < fit.mtbf_high_s;
        EXPECT(fit.mtbf_high_s < 1.3 * fit.mtbf_low_s);
    }
    EXPECT_THAT(held >= 0.85 * LOGS, "%d of %d", held, LOGS);
}

/* Every repair that takes over 15 h is still open then, which is 28% of them. */
TEST(outages_that_are_still_open_do_not_shorten_the_fitted_repair) {
    Trial trial = trial_create("{'duration': '20000 h', 'cluster': {'platform': 'hgx-h100', 'racks': 100}}",
                               (WorldOptions){0}, " ");
    RandomStream stream = random_stream(1, "open", "");
    const gsl_rng generator = random_generator(&stream);
    for (uint32_t index = 0; index < 4000; index++) {
        const double start_s = index * 4 * HOUR, length_s = gsl_ran_weibull(&generator, 10, 0.6) * HOUR;
        LIST_PUSH(trial.world->replay->outages, (Replayed){.tray = {.kind = PART_TRAY, .index = index % 400},
                                                           .start_s = start_s,
                                                           .end_s = length_s > 15 * HOUR ? NAN : start_s + length_s,
                                                           .open_for_s = 15 * HOUR,
                                                           .label = ""});
    }
    LIST_PUSH(trial.world->replay->outages, (Replayed){.tray = {.kind = PART_TRAY},
                                                       .start_s = 19000 * HOUR,
                                                       .end_s = 19500 * HOUR,
                                                       .label = "",
                                                       .is_planned = true});
    const FaultFit fit = fault_fit(trial.world->replay);
    EXPECT_EQUAL(fit.outages, 4000);
    EXPECT_NEAR(fit.shape, 0.6, 0.05);
    EXPECT_NEAR(fit.scale_s, 10 * HOUR, 0.08);
    free(fit.labels.items);
    trial_destroy(&trial);
}

TEST(a_saved_fit_takes_the_place_of_the_log_and_replaces_no_other_file) {
    Shell shell = shell_create();
    shell_write(&shell, "log.csv", "host,start_h,end_h\na,0,10\nb,100,105\na,300,330\nc,500,505\n");
    shell_write(
        &shell, "site.json",
        "{'duration': '1000 h', 'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'faults': {'replay': 'log.csv'}}");
    shell_write(&shell, "next.json", "{'extends': ['site.json', 'fit.json']}");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast fit site.json --out fit.json").out,
                    "one in 7,900 GPU-hours"); /* 8 x 3,950 h / 4 */
    EXPECT(shell_run(&shell, "rackcast fit site.json --out fit.json").status == 0);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast check next.json").out, "0 faults and about 4 at random");
    EXPECT(shell_run(&shell, "rackcast fit site.json --out next.json").status == 2);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast fit next.json").err, "faults.replay");
    shell_destroy(&shell);
}
