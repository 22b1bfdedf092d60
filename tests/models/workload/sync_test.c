/* The sync's exposed time, against timelines of its buckets. */
#include "models/workload/sync.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

enum { REPLICAS = 8 };
#define BUCKET 4e7 /* parameters, among so few ranks */

static Training job_with(uint32_t stages, uint32_t chunks_per_stage) {
    return (Training){.spec = {.tp = 1,
                               .cp = 1,
                               .pp = stages,
                               .vp = chunks_per_stage,
                               .batch_per_replica = 16,
                               .micro_batch = 1,
                               .overlap = true}};
}

static Chunk chunk_of(double buckets, double backward_s) {
    return (Chunk){.parameters.dense = buckets * BUCKET,
                   .work = {[PASS_FORWARD].matmul_s = backward_s / 2, [PASS_BACKWARD].matmul_s = backward_s}};
}

/* Ten buckets come ready 0.1 s apart, and the last of them as the pass ends. */
TEST(a_fast_link_leaves_the_last_bucket_exposed_and_a_slow_one_its_backlog) {
    const Training training = job_with(1, 1);
    const Chunk chunk = chunk_of(10, 1);
    SyncStage sync = {.training = &training, .chunks = &chunk, .replicas = REPLICAS};
    EXPECT_NEAR(sync_exposed_s(sync, PASS_BACKWARD, 0.5), 0.05, 1e-12);
    EXPECT_NEAR(sync_exposed_s(sync, PASS_BACKWARD, 2), 0.1 + 2 - 1, 1e-12);
    sync.exposed_share = 0.2;
    EXPECT_NEAR(sync_exposed_s(sync, PASS_BACKWARD, 0.5), 0.05 + 0.2 * 0.45, 1e-12);
}

TEST(a_model_that_fills_one_bucket_hides_nothing) {
    const Training training = job_with(1, 1);
    const Chunk chunk = chunk_of(1, 1);
    const SyncStage sync = {.training = &training, .chunks = &chunk, .replicas = REPLICAS};
    EXPECT_NEAR(sync_exposed_s(sync, PASS_BACKWARD, 0.5), 0.5, 1e-12);
}

TEST(weights_reach_a_later_stage_while_the_pipeline_fills) {
    const Training training = job_with(2, 1);
    const Chunk chunks[] = {chunk_of(1, 1), chunk_of(1, 1)};
    SyncStage sync = {.training = &training, .chunks = chunks, .replicas = REPLICAS};
    EXPECT_NEAR(sync_exposed_s(sync, PASS_FORWARD, 0.8), 0.8, 1e-12);
    sync.stage = 1;
    EXPECT_NEAR(sync_exposed_s(sync, PASS_FORWARD, 0.8), 0.8 - 0.5, 1e-12);
}

/* The first stage takes `stages` micro-batches through each of its chunks, last chunk first. The last of those frees
 * the chunk's buckets one by one, and the link sends them in turn. */
static double walked_exposed_s(const Chunk *chunks, uint32_t stages, uint32_t turns, double bucket_s) {
    double now_s = 0, link_free_s = 0;
    for (uint32_t turn = turns; turn-- > 0;) {
        const Chunk *chunk = &chunks[turn * stages];
        const double pass_s = chunk->work[PASS_BACKWARD].matmul_s;
        const uint32_t buckets = (uint32_t)(chunk->parameters.dense / BUCKET);
        now_s += (stages - 1) * pass_s;
        for (uint32_t bucket = 0; bucket < buckets; bucket++) {
            now_s += pass_s / buckets;
            link_free_s = fmax(link_free_s, now_s) + bucket_s;
        }
    }
    return link_free_s - now_s;
}

TEST(an_interleaved_stage_agrees_with_a_walk_through_every_bucket) {
    RandomStream stream = random_stream(1, "test", "buckets");
    for (int i = 0; i < 200; i++) {
        const uint32_t stages = 1 + trial_pick(&stream, 4), turns = 1 + trial_pick(&stream, 4);
        const Training training = job_with(stages, turns);
        const double bucket_s = 0.01 * (1 + trial_pick(&stream, 60));
        Chunk chunks[16];
        double transfer_s = 0;
        for (uint32_t chunk = 0; chunk < stages * turns; chunk++) {
            const double buckets = 1 + trial_pick(&stream, 12);
            chunks[chunk] = chunk_of(buckets, 0.1 * (1 + trial_pick(&stream, 10)));
            transfer_s += chunk % stages ? 0 : buckets * bucket_s;
        }
        const SyncStage sync = {.training = &training, .chunks = chunks, .replicas = REPLICAS};
        EXPECT_NEAR(sync_exposed_s(sync, PASS_BACKWARD, transfer_s), walked_exposed_s(chunks, stages, turns, bucket_s),
                    1e-9);
    }
}
