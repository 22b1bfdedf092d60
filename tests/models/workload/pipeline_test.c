#include "models/workload/pipeline.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

enum { MOST_STAGES = 9, MOST_LEGS = 2 * MOST_STAGES * 5 };

static void walk(PipelineShape shape, const Leg *legs, StageEnd *ends) {
    Pipeline *pipeline = pipeline_create(shape);
    pipeline_walk(pipeline, legs, ends);
    pipeline_destroy(pipeline);
}

/* Narayanan et al.: the bubble is (p - 1) / (v m) of the ideal time. */
TEST(an_ideal_pipeline_has_the_textbook_bubble) {
    for (uint32_t p = 1; p <= 8; p++)
        for (uint32_t v = 1; v <= 4; v++)
            for (uint32_t m = v == 1 ? 1 : p; m <= 5 * p; m++) {
                const PipelineShape shape = {p, v, m};
                Leg legs[MOST_LEGS];
                StageEnd ends[MOST_STAGES];
                for (uint32_t leg = 0; leg < schedule_legs(shape); leg++)
                    legs[leg] = (Leg){.run_s = (schedule_pass(shape, leg) == PASS_BACKWARD ? 2.0 : 1.0) / v};
                walk(shape, legs, ends);
                EXPECT_NEAR(ends[0].finish_s, 3.0 * m * (1 + (p - 1.0) / (v * m)), 1e-12);
                EXPECT_NEAR(ends[0].idle_s, 3.0 * (p - 1) / v, 1e-9);
            }
}

TEST(a_slow_link_carries_one_transfer_at_a_time) {
    const PipelineShape shape = {2, 1, 50};
    const Leg legs[] = {{.run_s = 1e-9, .send_s = 1}, {.run_s = 1e-9}, {.run_s = 1e-9}, {.run_s = 1e-9}};
    StageEnd ends[2];
    walk(shape, legs, ends);
    EXPECT_NEAR(ends[0].finish_s, 50, 1e-6);
}

TEST(the_walk_agrees_with_the_event_driven_twin) {
    RandomStream stream = random_stream(1, "test", "pipeline");
    for (int i = 0; i < 1500; i++) {
        const PipelineShape shape = {1 + trial_pick(&stream, MOST_STAGES), 1 + trial_pick(&stream, 5),
                                     1 + trial_pick(&stream, 30)};
        Leg legs[MOST_LEGS];
        StageEnd fast[MOST_STAGES], exact[MOST_STAGES];
        for (uint32_t leg = 0; leg < schedule_legs(shape); leg++) {
            const double send_s = trial_pick(&stream, 4) ? random_uniform(&stream) : 0;
            legs[leg] = (Leg){leg && !trial_pick(&stream, 5) ? 0 : random_uniform(&stream), send_s, 0.3 * send_s};
        }
        walk(shape, legs, fast);
        pipeline_simulate(shape, legs, exact);
        for (uint32_t stage = 0; stage < shape.stages; stage++) {
            EXPECT_NEAR(fast[stage].finish_s, exact[stage].finish_s, 1e-12);
            EXPECT_NEAR(fast[stage].idle_s - exact[stage].idle_s, 0, 1e-9);
        }
    }
}
