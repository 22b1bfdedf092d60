#include "models/workload/serving/excerpt.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

TEST(the_bands_of_a_spike_hold_its_requests_at_its_rate) {
    Surge surge = {.at_s = 100, .length_s = 50, .factor = 10};
    const Demand demand = {.rate = 2, .mean_calls = 3, .surges = {.items = &surge, .count = 1}};
    const LoadBands loads = load_bands_find(&demand, 20, 1020);
    EXPECT_NEAR(loads.requests, 6 * 950 + 60 * 50, 1e-9);
    EXPECT_NEAR(loads.bands[0].requests, 60 * 50, 1e-9);
    EXPECT_NEAR(loads.bands[0].per_s, 60, 1e-9);
    EXPECT_NEAR(loads.bands[LOAD_BANDS - 1].per_s, 6, 1e-9);
}

TEST(the_top_band_of_a_day_is_the_crest_of_its_cosine) {
    const Demand demand = {.rate = 10, .swing = 0.5, .peak_s = USUAL_PEAK_S, .mean_calls = 1};
    const LoadBands loads = load_bands_find(&demand, 0, 86400);
    const double angle = acos((0.97 * 1.5 - 1) / 0.5);
    EXPECT_NEAR(loads.requests, 864000, 1e-6);
    EXPECT_NEAR(loads.bands[0].requests / loads.requests, (angle + 0.5 * sin(angle)) / M_PI, 0.01);
}

TEST(a_long_trace_gives_its_busiest_stretch_within_the_run) {
    /* One request a second. Those from 400 s to 480 s are long, and those from 800 s on are longer. */
    Shell shell = shell_create();
    shell_run(&shell, "awk 'BEGIN { print \"timestamp,input_length,output_length\"; for (i = 0; i < 1000; i++) "
                      "print i \",\" (i >= 800 ? 900 : i >= 400 && i < 480 ? 500 : 100) \",10\" }' > trace.csv");
    RequestTrace trace;
    REQUIRE(request_trace_read(label_format("%s/trace.csv", shell.folder).text,
                               (TraceOptions){.unit_s = 1, .speedup = 1}, &shell.arena, &trace, &(Error){0}));
    const Excerpt busiest = excerpt_of_trace(&trace, 700, 80), all = excerpt_of_trace(&trace, 700, 5000);
    EXPECT_EQUAL(busiest.skipped, 400);
    EXPECT_EQUAL(busiest.from_s, 400);
    EXPECT_EQUAL(busiest.until_s, 480);
    EXPECT_EQUAL(excerpt_of_trace(&trace, 2000, 80).from_s, 800);
    EXPECT_EQUAL(all.skipped, 0);
    EXPECT_EQUAL(all.requests, 701);
    EXPECT_EQUAL(all.until_s, 700);
    shell_destroy(&shell);
}
