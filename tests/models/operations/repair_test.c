#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <math.h>

#define HOUR 3600.0
#define NODES                                                                                                          \
    "{'duration': '30 d', 'cluster': {'platform': 'hgx-h100', 'racks': 3}, 'operations': {'detect': '0 s', 'repair': " \
    "'10 h', 'retest': '1 h'}}"
#define DOWN(at, target) "faults.events=[{'at': '" at "', 'kind': 'down', 'target': '" target "'}];"

/* The machine-repair queue: p(n) is in proportion to N! / (N - n)! x load^n over the product of the busy crews. */
static double finite_source_share(int machines, int crews, double load) {
    double weight = 1, sum = 1, down = 0;
    for (int n = 1; n <= machines; n++) {
        weight *= (machines - n + 1) * load / (n < crews ? n : crews);
        sum += weight;
        down += n * weight;
    }
    return down / sum / machines;
}

LONG_TEST(a_repair_queue_matches_the_finite_source_closed_form) {
    for (int crews = 1; crews <= 3; crews++) {
        Trial trial = trial_create(
            NODES, (WorldOptions){0},
            "duration=10000 d; faults.random={'host_mtbf': '800 h'}; operations.crews=%d; operations.retest=0 s;"
            "operations.repair={'distribution': 'exponential', 'mean': '10 h'}; operations.work.tray.time=1000 h",
            crews);
        const double expected = finite_source_share(12, crews, 10.0 / 100);
        EXPECT_NEAR(json_number(trial_run(&trial), "faults.trays_down_mean"), expected, 0.04);
        EXPECT_NEAR(json_number(trial.summary, "repairs.crew_busy"), 12 * (1 - expected) * 0.1 / crews, 0.03);
        trial_destroy(&trial);
    }
}

TEST(waits_for_crews_shifts_and_parts_match_those_worked_out_by_hand) {
    /* Each repair is 7 h of diagnosis, 2 h of work and 1 h of retest. */
    const struct {
        const char *overrides;
        double mean_h;
    } cases[] = {
        {DOWN("1 h", "rack0/tray[0-2]"), 10},
        {DOWN("1 h", "rack0/tray[0-2]") "operations.crews=1", (10 + 12 + 14) / 3.0},
        /* Ready at 19:00 on Monday; the work begins at 08:00. */
        {DOWN("12 h", "rack0/tray0") "operations.shift={'from': '8 h', 'for': '8 h', 'days': 5}", 10 + 13},
        /* Ready at 15:00 on Friday; the second hour is on Monday. */
        {DOWN("104 h", "rack0/tray0") "operations.shift={'from': '8 h', 'for': '8 h', 'days': 5}", 10 + 64},
        {DOWN("1 h", "rack0/tray[0-1]") "operations.work.tray={'stock': 1, 'lead_time': '50 h'}", (10 + 60) / 2.0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_NEAR(trial_value(NODES, cases[i].overrides, "repairs.mean_s"), cases[i].mean_h * HOUR, 1e-9);
}

TEST(a_drain_takes_its_scope_out_for_the_work_and_the_retest) {
    EXPECT(trial_value(NODES, DOWN("1 h", "rack0/tray0"), "cluster.gpu_s.drained") == 0);
    EXPECT_NEAR(
        trial_value(NODES, DOWN("1 h", "rack0/tray0") "operations.work.tray.drain=rack", "cluster.gpu_s.drained"),
        32 * 3 * HOUR, 1e-9);
    EXPECT_NEAR(trial_value(NODES,
                            DOWN("1 h", "rack1/shelf0") "operations.work.facility={'drain': 'rack', 'time': '2 h'}",
                            "cluster.gpu_s.drained"),
                32 * 3 * HOUR, 1e-9);
    EXPECT_NEAR(trial_value(NODES, DOWN("1 h", "rack0/tray0/gpu0/port0") "operations.work.cable.drain=tray",
                            "cluster.gpu_s.drained"),
                8 * 1.5 * HOUR, 1e-9);
}

TEST(a_retest_turns_relapses_into_longer_repairs) {
    Trial trial = trial_create(
        NODES, (WorldOptions){0},
        "duration=3000 d; faults.random={'host_mtbf': '2000 h', 'relapse': 0.3}; operations.retest_catches=1");
    const cJSON *repairs = json_get(trial_run(&trial), "repairs");
    EXPECT(json_number(repairs, "relapses") == 0);
    EXPECT_NEAR(json_number(repairs, "mean_s"), 10 * HOUR / 0.7, 0.05);
    trial_destroy(&trial);
}
