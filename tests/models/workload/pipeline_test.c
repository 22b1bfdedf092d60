#include "models/workload/pipeline_batch.h"
#include "models/workload/schedule_cursor.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

enum { MOST_STAGES = 9, MOST_LEGS = 3 * MOST_STAGES * 5 };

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
                const PipelineShape shape = {.stages = p, .chunks_per_stage = v, .microbatches = m};
                Leg legs[MOST_LEGS];
                StageEnd ends[MOST_STAGES];
                for (uint32_t leg = 0; leg < schedule_legs(shape); leg++)
                    legs[leg] = (Leg){.run_s = (schedule_pass(shape, leg) == PASS_BACKWARD ? 2.0 : 1.0) / v};
                walk(shape, legs, ends);
                EXPECT_NEAR(ends[0].finish_s, 3.0 * m * (1 + (p - 1.0) / (v * m)), 1e-12);
                EXPECT_NEAR(ends[0].idle_s, 3.0 * (p - 1) / v, 1e-9);
            }
}

/* Qi et al., table 2: the bubble of ZB-H1 is (p - 1) (F + B - W). */
TEST(the_zero_bubble_schedule_has_its_published_bubble) {
    static const double pass_s[PASSES] = {1, 1.2, 0.8};
    for (uint32_t p = 1; p <= 8; p++)
        for (uint32_t m = 2 * p; m <= 5 * p; m++) {
            const PipelineShape shape = {
                .stages = p, .chunks_per_stage = 1, .microbatches = m, .splits_backward = true};
            Leg legs[MOST_LEGS];
            StageEnd ends[MOST_STAGES];
            for (uint32_t leg = 0; leg < schedule_legs(shape); leg++)
                legs[leg] = (Leg){.run_s = pass_s[schedule_pass(shape, leg)]};
            walk(shape, legs, ends);
            EXPECT_NEAR(ends[0].finish_s, 3.0 * m + (p - 1) * 1.4, 1e-12);
        }
}

TEST(a_slow_link_carries_one_transfer_at_a_time) {
    const PipelineShape shape = {.stages = 2, .chunks_per_stage = 1, .microbatches = 50};
    const Leg legs[] = {{.run_s = 1e-9, .send_s = 1}, {.run_s = 1e-9}, {.run_s = 1e-9}, {.run_s = 1e-9}};
    StageEnd ends[2];
    walk(shape, legs, ends);
    EXPECT_NEAR(ends[0].finish_s, 50, 1e-6);
}

TEST(the_walk_agrees_with_the_event_driven_twin) {
    RandomStream stream = random_stream(1, "test", "pipeline");
    for (int i = 0; i < 1500; i++) {
        const bool splits = i % 3 == 0;
        const PipelineShape shape = {.stages = 1 + trial_pick(&stream, MOST_STAGES),
                                     .chunks_per_stage = splits ? 1 : 1 + trial_pick(&stream, 5),
                                     .microbatches = 1 + trial_pick(&stream, 30),
                                     .splits_backward = splits};
        Leg legs[MOST_LEGS];
        StageEnd fast[MOST_STAGES], exact[MOST_STAGES];
        for (uint32_t leg = 0; leg < schedule_legs(shape); leg++) {
            const double send_s = leg < schedule_chain(shape) && trial_pick(&stream, 4) ? random_uniform(&stream) : 0;
            legs[leg] = (Leg){.run_s = leg && !trial_pick(&stream, 5) ? 0 : random_uniform(&stream),
                              .send_s = send_s,
                              .stall_s = 0.3 * send_s};
        }
        walk(shape, legs, fast);
        pipeline_simulate(shape, legs, exact);
        for (uint32_t stage = 0; stage < shape.stages; stage++) {
            EXPECT_NEAR(fast[stage].finish_s, exact[stage].finish_s, 1e-12);
            EXPECT_NEAR(fast[stage].idle_s - exact[stage].idle_s, 0, 1e-9);
        }
    }
}

/* Draws a replica, in brief and in full. One in `silent` of its sends takes no time. */
static void draw_replica(RandomStream *stream, PipelineShape shape, uint32_t silent, ReplicaLegs *brief, Leg *legs) {
    brief->stall_share = random_uniform(stream);
    for (uint32_t stage = 0; stage < shape.stages; stage++)
        for (uint32_t pass = 0; pass < DIRECTIONS; pass++)
            brief->send_s[stage][pass] = trial_pick(stream, silent) ? 2 * random_uniform(stream) : 0;
    for (uint32_t leg = 0; leg < schedule_legs(shape); leg++) {
        const double send_s =
            pipeline_sends(shape, leg) ? brief->send_s[schedule_stage(shape, leg)][schedule_pass(shape, leg)] : 0;
        brief->run_s[leg] = random_uniform(stream);
        legs[leg] = (Leg){.run_s = brief->run_s[leg], .send_s = send_s, .stall_s = brief->stall_share * send_s};
    }
}

TEST(replicas_walked_together_end_as_each_does_alone) {
    enum { MOST_REPLICAS = 40 };
    static const uint32_t silent[] = {1, 30, 100000};
    RandomStream stream = random_stream(1, "test", "batch");
    for (int i = 0; i < 300; i++) {
        const PipelineShape shape = {.stages = 1 + trial_pick(&stream, MOST_STAGES),
                                     .chunks_per_stage = i % 4 ? 1 + trial_pick(&stream, 5) : 1,
                                     .microbatches = 1 + trial_pick(&stream, 30),
                                     .splits_backward = i % 4 == 0};
        const uint32_t replicas = 1 + trial_pick(&stream, MOST_REPLICAS);
        Pipeline *pipeline = pipeline_create(shape);
        PipelineBatch *batch = pipeline_batch_create(pipeline);
        double run_s[MOST_LEGS], send_s[MOST_STAGES][DIRECTIONS], together_s[MOST_REPLICAS][MOST_STAGES];
        StageEnd alone[MOST_REPLICAS][MOST_STAGES];
        for (uint32_t replica = 0; replica < replicas; replica++) {
            ReplicaLegs brief = {.run_s = run_s, .send_s = send_s};
            Leg legs[MOST_LEGS];
            draw_replica(&stream, shape, silent[i % 3], &brief, legs);
            pipeline_walk(pipeline, legs, alone[replica]);
            pipeline_batch_add(batch, &brief, together_s[replica]);
        }
        pipeline_batch_finish(batch);
        for (uint32_t replica = 0; replica < replicas; replica++)
            for (uint32_t stage = 0; stage < shape.stages; stage++)
                EXPECT_EQUAL(together_s[replica][stage], alone[replica][stage].finish_s);
        pipeline_batch_destroy(batch);
        pipeline_destroy(pipeline);
    }
}

TEST(the_cursor_gives_the_tasks_of_the_closed_form) {
    RandomStream stream = random_stream(1, "test", "cursor");
    for (int i = 0; i < 2000; i++) {
        const PipelineShape shape = {.stages = 1 + trial_pick(&stream, MOST_STAGES),
                                     .chunks_per_stage = 1 + trial_pick(&stream, 5),
                                     .microbatches = 1 + trial_pick(&stream, 40),
                                     .splits_backward = i % 2};
        const uint32_t stage = trial_pick(&stream, shape.stages);
        ScheduleCursor cursor = schedule_cursor(shape, stage);
        uint32_t position = 0, wrong = 0;
        for (Task task; schedule_next(&cursor, &task); position++) {
            const Task twin = schedule_task(shape, stage, position);
            wrong += task.microbatch != twin.microbatch || task.leg != twin.leg || task.stage != twin.stage;
        }
        EXPECT_EQUAL(wrong, 0);
        EXPECT_EQUAL(position, schedule_stage_tasks(shape));
    }
}

/* Chunk c keeps 1 + c^2 bytes, so that the mix of chunks matters. */
static double peak_held(PipelineShape shape, uint32_t stage) {
    double held = 0, peak = 0, count = 0;
    for (uint32_t position = 0; position < schedule_stage_tasks(shape); position++) {
        const uint32_t leg = schedule_task(shape, stage, position).leg, chunk = schedule_chunk(shape, leg);
        const Pass pass = schedule_pass(shape, leg);
        const int change = (pass == PASS_FORWARD) - (pass == (shape.splits_backward ? PASS_WEIGHTS : PASS_BACKWARD));
        held += change * (1.0 + chunk * chunk);
        count += change;
        peak = held > peak ? held : peak;
        REQUIRE(count <= schedule_most_held(shape, stage));
    }
    return peak;
}

TEST(a_shortened_schedule_has_the_same_peak) {
    RandomStream stream = random_stream(1, "test", "shortened");
    for (int i = 0; i < 2000; i++) {
        const PipelineShape shape = {.stages = 1 + trial_pick(&stream, MOST_STAGES),
                                     .chunks_per_stage = 1 + trial_pick(&stream, 5),
                                     .microbatches = 1 + trial_pick(&stream, 200),
                                     .splits_backward = i % 2};
        const uint32_t stage = trial_pick(&stream, shape.stages);
        EXPECT_EQUAL(peak_held(schedule_shortened(shape), stage), peak_held(shape, stage));
    }
}
