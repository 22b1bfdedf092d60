#include "sim/recorder.h"
#include "tests/support/expect.h"

TEST(bins_hold_the_time_weighted_mean_of_steps_and_ramps) {
    const SeriesInfo info = {"x", "1", ""};
    Recorder *recorder = recorder_create(clock_after(0, 25), clock_after(0, 10));
    const SeriesId id = recorder_add(recorder, &info, NULL);
    recorder_set(recorder, id, 0, (Signal){clock_after(0, 4), 10, 0});
    recorder_set(recorder, id, 0, (Signal){clock_after(0, 15), 0, 2});
    recorder_finish(recorder);
    const double *means = recorder->series.items[0].means;
    EXPECT_EQUAL(recorder->bins, 3);
    EXPECT_NEAR(means[0], 6, 1e-12);
    EXPECT_NEAR(means[1], (5 * 10 + 5 * 5) / 10.0, 1e-12);
    EXPECT_NEAR(means[2], 15, 1e-12); /* the last bin is 5 s long, and the ramp runs from 10 to 20 in it */
    recorder_destroy(recorder);
}
