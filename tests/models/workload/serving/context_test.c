/* The cache, the state and the reading of each kind of mixer, against sums by hand. */
#include "models/jobs/serving/serving_job.h"
#include "models/workload/serving/context.h"
#include "tests/support/expect.h"
#include "tests/support/service.h"

/* Four layers in FP8, on two GPUs. A token's keys and values in one layer are 2 x 128 bytes on each. */
#define MODEL                                                                                                        \
    "jobs.j.tp=2;jobs.j.model={'layers': 4, 'hidden': 1024, 'ffn': 4096, 'heads': 8, 'kv_heads': 2, 'vocab': 1000, " \
    "'layer_kinds': {'A': {%s}}};"
#define SPARSE "'mixer': 'sparse', 'index_top_k': 100, 'index_heads': 2, 'index_dim': 64"

enum { TOKENS = 10000, STATE_BYTES = 4 * 8 * 128 * 16, CONVOLVED_BYTES = 2 * 3 * (1024 + 2 * 2 * 16) };

static ContextCosts costs_of(const char *kind) {
    Trial trial = trial_create(SERVICE, (WorldOptions){0}, MODEL, kind);
    REQUIRE(trial.world);
    const ContextCosts costs = context_costs(serving_job_serving(&trial.world->operations->jobs.all.items[0]->spec), 2);
    trial_destroy(&trial);
    return costs;
}

TEST(a_layer_holds_and_reads_what_its_mixer_needs) {
    static const struct {
        const char *kind;
        double held_bytes, read_bytes;
    } cases[] = {
        {.kind = "", .held_bytes = 256 * TOKENS, .read_bytes = 256 * TOKENS},
        {.kind = "'shares_cache': true", .held_bytes = 0, .read_bytes = 256 * TOKENS},
        {.kind = "'mixer': 'windowed', 'window': 100", .held_bytes = 256 * 100, .read_bytes = 256 * 100},
        {.kind = "'mixer': 'chunked', 'window': 100", .held_bytes = 256 * 100, .read_bytes = 256 * 50},
        {.kind = SPARSE, .held_bytes = (256 + 64) * TOKENS, .read_bytes = 256 * 100 + 64 * TOKENS},
        {.kind = "'mixer': 'compressed', 'window': 100, 'compression': 8, 'q_lora_rank': 64, 'o_lora_rank': 64, "
                 "'o_groups': 2",
         .held_bytes = 128 * (100 + TOKENS / 8.0),
         .read_bytes = 128 * (100 + TOKENS / 8.0)},
        {.kind = "'mixer': 'state_space', 'state_dim': 16, 'conv_kernel': 4",
         .held_bytes = (STATE_BYTES + CONVOLVED_BYTES) / 2.0,
         .read_bytes = STATE_BYTES + CONVOLVED_BYTES},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const ContextCosts costs = costs_of(cases[i].kind);
        EXPECT_EQUAL(context_cost_at(&costs.held_bytes, TOKENS), 4 * cases[i].held_bytes);
        EXPECT_EQUAL(context_cost_at(&costs.read_bytes, TOKENS), 4 * cases[i].read_bytes);
    }
}

TEST(a_prompt_of_four_chunks_takes_a_quarter_of_full_attention) {
    const ContextCosts full = costs_of(""), chunked = costs_of("'mixer': 'chunked', 'window': 1000");
    EXPECT_NEAR(context_cost_over(&chunked.prompt_s, 0, 1500) + context_cost_over(&chunked.prompt_s, 1500, 2500),
                context_cost_over(&full.prompt_s, 0, 4000) / 4, 1e-12);
}

TEST(stretches_of_passes_agree_with_every_pass) {
    static const char *const kinds[] = {SPARSE, "'mixer': 'linear'"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        double itl_s[2];
        for (int exact = 0; exact < 2; exact++) {
            Trial trial = trial_create(SERVICE, (WorldOptions){.exact = exact},
                                       MODEL "duration=5 s;" USERS(16) TRAFFIC "input_tokens=20000", kinds[i]);
            trial_run(&trial);
            itl_s[exact] = service_value(&trial, "itl_s.mean");
            trial_destroy(&trial);
        }
        EXPECT_NEAR(itl_s[0], itl_s[1], 1e-3);
    }
}
