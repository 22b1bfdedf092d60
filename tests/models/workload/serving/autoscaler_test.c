/* The autoscaler's rule, on counters that are made by hand. */
#include "models/workload/serving/autoscaler.h"
#include "tests/support/expect.h"

/* At this aim a replica takes 50 requests a second. */
static const AutoscaleSpec usual = {
    .least = 2, .most = 40, .load = 0.5, .tolerance = 0.1, .interval_s = 15, .window_s = 180, .down_delay_s = 300};

typedef struct {
    Autoscaler autoscaler;
    Counters counters;
    double late_share;
    uint32_t missing; /* of the replicas that it wants */
} Router;

static Router router_create(const AutoscaleSpec *spec, uint32_t replicas) {
    Router router = {.autoscaler = autoscaler_create(spec)};
    router.autoscaler.profile =
        (ReplicaProfile){.capacity_per_s = 100, .safe_alone = 0.4, .safe_in_group = 0.7, .group = 4};
    autoscaler_begin(&router.autoscaler, router.counters, replicas);
    return router;
}

/* Returns the replicas that it wants after that time. */
static uint32_t feed(Router *router, double per_s, double seconds) {
    const double interval_s = router->autoscaler.spec->interval_s;
    for (long left = lround(seconds / interval_s); left > 0; left--) {
        router->counters.at_s += interval_s;
        router->counters.work += per_s * interval_s;
        router->counters.ended += per_s * interval_s;
        router->counters.late += router->late_share * per_s * interval_s;
        autoscaler_decide(&router->autoscaler, router->counters, router->autoscaler.replicas - router->missing);
    }
    return router->autoscaler.replicas;
}

TEST(a_load_within_the_tolerance_changes_nothing) {
    Router router = router_create(&usual, 20);
    EXPECT_EQUAL(feed(&router, 1090, 3600), 20);
    EXPECT_EQUAL(feed(&router, 910, 3600), 20);
    EXPECT_EQUAL(feed(&router, 1110, 3600), 23);
    autoscaler_destroy(&router.autoscaler);
}

TEST(a_fall_is_followed_after_the_window_and_the_delay) {
    Router router = router_create(&usual, 10);
    feed(&router, 500, 600);
    /* The mean of the window is 450 after 30 s, which is the last time that it is within the tolerance. */
    EXPECT_EQUAL(feed(&router, 200, 30 + 300 - 15), 10);
    EXPECT(feed(&router, 200, 15) < 10);
    EXPECT_EQUAL(feed(&router, 200, 180), 4);
    autoscaler_destroy(&router.autoscaler);
}

TEST(a_lull_shorter_than_the_delay_gives_nothing_back) {
    Router router = router_create(&usual, 10);
    feed(&router, 500, 600);
    feed(&router, 0, 240);
    for (int interval = 0; interval < 40; interval++)
        EXPECT(feed(&router, 520, 15) >= 10);
    autoscaler_destroy(&router.autoscaler);
}

TEST(a_spike_is_followed_at_the_next_decision_and_chance_is_not) {
    Router busy = router_create(&usual, 10), quiet = router_create(&usual, 2);
    feed(&busy, 500, 600);
    EXPECT_EQUAL(feed(&busy, 1500, 15), 30); /* (22,500 - 4 x 150) / 15 s, at 50 each */
    quiet.autoscaler.profile.capacity_per_s = 1;
    feed(&quiet, 1, 600);
    EXPECT_EQUAL(feed(&quiet, 1.6, 15), 2); /* 24 requests where 15 are usual */
    autoscaler_destroy(&busy.autoscaler);
    autoscaler_destroy(&quiet.autoscaler);
}

TEST(the_size_keeps_between_the_least_and_the_most) {
    Router router = router_create(&usual, 10);
    EXPECT_EQUAL(feed(&router, 1e6, 600), 40);
    EXPECT_EQUAL(feed(&router, 0, 600), 2);
    autoscaler_destroy(&router.autoscaler);
}

TEST(an_auto_aim_is_lowered_only_while_replicas_that_are_up_miss_the_target) {
    AutoscaleSpec spec = usual;
    spec.load = 0;
    Router router = router_create(&spec, 10);
    const double per_s = 1000 * autoscaler_aim(&router.autoscaler, 10);
    EXPECT(autoscaler_aim(&router.autoscaler, 10) * 1.1 < 0.7);
    EXPECT(autoscaler_aim(&router.autoscaler, 1) * 1.1 < 0.4);
    router.late_share = 0.2;
    router.missing = 1;
    EXPECT_EQUAL(feed(&router, per_s, 1800), 10);
    router.missing = 0;
    EXPECT(feed(&router, per_s, 600) > 11);
    router.late_share = 0;
    EXPECT(feed(&router, per_s, 86400) <= 11);
    autoscaler_destroy(&router.autoscaler);
}
