/* The scripted faults that mark a part, in a run with automatic recovery. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define RECOVERY "duration=3 h;operations={'detect': '2 min', 'restart': '5 min', 'repair': '1 h'};"

TEST(gpus_that_leave_their_domain_stop_the_job_until_they_are_repaired) {
    const char *const kinds[] = {"firmware_mismatch", "power_order"};
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        const Label event =
            label_format(RECOVERY "faults.events=[{'at': '10 min', 'kind': '%s', 'target': 'rack2'}]", kinds[at]);
        EXPECT_NEAR(trial_value(MLPERF_512, event.text, "jobs.j.lost_s.waiting"), 3600 - 120, 1e-9);
    }
}

TEST(a_gpu_that_keeps_hanging_stops_every_start_until_it_is_repaired) {
    /* It hangs at 10, 35 and 60 min, each time for the watchdog's 10 min, and is repaired at 70 min. */
    const char *event =
        RECOVERY "faults.events=[{'at': '10 min', 'kind': 'hang', 'target': 'rack0/tray0/gpu0', 'every': '25 min'}]";
    EXPECT_EQUAL(trial_value(MLPERF_512, event, "jobs.j.interruptions"), 3);
    EXPECT_EQUAL(trial_value(MLPERF_512, event, "faults.count"), 1);
}

TEST(a_swapped_cable_costs_what_two_half_links_do_and_logs_nothing) {
    const char *swapped = "faults.events=[{'at': '0 s', 'kind': 'swapped_cable', 'target': 'rack0/tray0/gpu1/port0'}]",
               *degraded = "faults.events=[{'at': '0 s', 'kind': 'link_degraded', 'bandwidth': '50%', "
                           "'target': 'rack0/tray0/gpu[0-1]/port0'}]";
    EXPECT_EQUAL(trial_value(MLPERF_512, swapped, "jobs.j.goodput"),
                 trial_value(MLPERF_512, degraded, "jobs.j.goodput"));
    EXPECT(trial_value(MLPERF_512, swapped, "jobs.j.goodput") < 1);
    EXPECT_EQUAL(trial_value(MLPERF_512, swapped, "telemetry.log_lines"), 0);
}
