/* The rate at which users come. */
#include "models/workload/serving/demand.h"
#include "tests/support/expect.h"
#include "tests/support/service.h"

TEST(as_many_users_come_as_the_rate_adds_up_to) {
    static const char slow[] = "duration=12 h;" TRAFFIC "rate=2 /s;" TRAFFIC "output_tokens=2;";
    /* From the trough to the peak the swing cancels; and the six hours each side of the peak have 2/pi of it. */
    EXPECT_NEAR(trial_value(SERVICE,
                            label_format("%s" TRAFFIC "daily_swing=50%%;" TRAFFIC "daily_peak=12 h", slow).text,
                            "jobs.j.requests.arrived"),
                86400, 0.01);
    EXPECT_NEAR(trial_value(SERVICE, label_format("%s" TRAFFIC "daily_swing=50%%;" TRAFFIC "daily_peak=6 h", slow).text,
                            "jobs.j.requests.arrived"),
                86400 * (1 + 1 / M_PI), 0.01);
    EXPECT_NEAR(
        trial_value(
            SERVICE,
            label_format("%s" TRAFFIC
                         "spikes=[{'at': '1 h', 'for': '2 h', 'factor': 4}, {'at': '6 h', 'for': '1 h', 'factor': 0}]",
                         slow)
                .text,
            "jobs.j.requests.arrived"),
        7200 * (12 + 2 * 3 - 1), 0.01);
}
