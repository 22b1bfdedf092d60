#include "sim/engine/recorder.h"
#include "tests/support/expect.h"

TEST(bins_hold_the_time_weighted_mean_of_steps_and_ramps) {
    const SeriesInfo info = {.key = "x", .units = "1", .help = ""};
    Recorder *recorder = recorder_create(clock_after(0, 25), clock_after(0, 10));
    const SeriesId id = recorder_add(recorder, &info, NULL);
    recorder_set(recorder, id, 0, (Signal){.since = clock_after(0, 4), .value = 10, .slope_per_s = 0});
    recorder_set(recorder, id, 0, (Signal){.since = clock_after(0, 15), .value = 0, .slope_per_s = 2});
    recorder_finish(recorder);
    const double *means = recorder->series.items[0].means;
    EXPECT_EQUAL(recorder->bins, 3);
    EXPECT_NEAR(means[0], 6, 1e-12);
    EXPECT_NEAR(means[1], (5 * 10 + 5 * 5) / 10.0, 1e-12);
    EXPECT_NEAR(means[2], 15, 1e-12); /* the last bin is 5 s long, and the ramp runs from 10 to 20 in it */
    recorder_destroy(recorder);
}

static void expect_bin(const Recorder *recorder, size_t bin, BinValues expected) {
    const Series *series = recorder->series.items;
    EXPECT_NEAR(series->means[bin], expected.mean, 1e-12);
    EXPECT_NEAR(series->lows[bin], expected.low, 1e-12);
    EXPECT_NEAR(series->highs[bin], expected.high, 1e-12);
}

static Signal from_s(double time_s, double value) {
    return (Signal){.since = clock_after(0, time_s), .value = value};
}

TEST(a_bin_keeps_a_peak_however_brief_but_not_one_that_lasts_no_time) {
    const SeriesInfo info = {.key = "x"};
    Recorder *recorder = recorder_create(clock_after(0, 30), clock_after(0, 10));
    const SeriesId id = recorder_add(recorder, &info, NULL);
    recorder_set(recorder, id, 0, from_s(0, 5));
    recorder_set(recorder, id, 0, from_s(3, 1005));
    recorder_set(recorder, id, 0, from_s(3.001, 5));
    recorder_set(recorder, id, 0, from_s(10, 99));
    recorder_set(recorder, id, 0, from_s(10, 7));
    recorder_touch(recorder, id, 0, clock_after(0, 20), 2);
    recorder_finish(recorder);
    expect_bin(recorder, 0, (BinValues){.mean = 5.1, .low = 5, .high = 1005});
    expect_bin(recorder, 1, (BinValues){.mean = 7, .low = 2, .high = 7});
    expect_bin(recorder, 2, (BinValues){.mean = 7, .low = 2, .high = 7});
    recorder_destroy(recorder);
}

TEST(a_ramp_has_its_extremes_at_the_borders_of_the_bins) {
    const SeriesInfo info = {.key = "x"};
    Recorder *recorder = recorder_create(clock_after(0, 30), clock_after(0, 10));
    const SeriesId id = recorder_add(recorder, &info, NULL);
    recorder_ramp_to(recorder, id, 0, 0, 100);
    recorder_ramp_to(recorder, id, 0, clock_after(0, 25), 0);
    recorder_finish(recorder);
    expect_bin(recorder, 0, (BinValues){.mean = 80, .low = 60, .high = 100});
    expect_bin(recorder, 1, (BinValues){.mean = 40, .low = 20, .high = 60});
    expect_bin(recorder, 2, (BinValues){.mean = 5, .low = 0, .high = 20});
    recorder_destroy(recorder);
}

TEST(a_bin_covers_only_the_time_that_had_a_value) {
    const SeriesInfo info = {.key = "x"};
    Recorder *recorder = recorder_create(clock_after(0, 20), clock_after(0, 10));
    const SeriesId id = recorder_add(recorder, &info, NULL);
    recorder_set(recorder, id, 0, from_s(0, NAN));
    recorder_set(recorder, id, 0, from_s(12, 8));
    recorder_set(recorder, id, 0, from_s(13, 4));
    recorder_set(recorder, id, 0, from_s(16, NAN));
    recorder_finish(recorder);
    const Series *series = recorder->series.items;
    EXPECT(isnan(series->means[0]) && isnan(series->lows[0]) && isnan(series->highs[0]));
    expect_bin(recorder, 1, (BinValues){.mean = 5, .low = 4, .high = 8});
    recorder_destroy(recorder);
}
