/* The request level, against queueing theory and sums by hand. */
#include "models/jobs/serving/deployment.h"
#include "models/jobs/serving/serving_job.h"
#include "models/workload/serving/balance.h"
#include "tests/support/expect.h"
#include "tests/support/service.h"

#define NO_FRONT_END "catalog.serving={'frontend_time': '0 s', 'tokenising_time': '0 s', 'launch_time': '0 s'};"

static void expect_every_request_counted(const Trial *trial) {
    EXPECT_EQUAL(service_value(trial, "requests.served") + service_value(trial, "requests.refused") +
                     service_value(trial, "requests.in_flight"),
                 service_value(trial, "requests.arrived"));
}

TEST(littles_law_holds_and_every_request_is_served_refused_or_in_flight) {
    static const char *const cases[] = {"",
                                        VARIED,
                                        USERS(100),
                                        WIDE_EXPERTS VARIED,
                                        "jobs.j.tp=2;jobs.j.pp=2;jobs.j.routing=round_robin;" VARIED,
                                        TRAFFIC "calls=3;" TRAFFIC "think=2 s;" TRAFFIC "rate=10 /s"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(SERVICE, (WorldOptions){0}, NO_FRONT_END "duration=30 min;%s", cases[i]);
        trial_run(&trial);
        EXPECT_NEAR(service_value(&trial, "present_mean"),
                    service_value(&trial, "requests_per_s") * service_value(&trial, "latency_s.mean"), 0.01);
        expect_every_request_counted(&trial);
        trial_destroy(&trial);
    }
}

TEST(a_server_of_one_request_at_a_time_matches_the_md1_queue) {
    static const char one[] = NO_FRONT_END "jobs.j.replicas=1;jobs.j.max_batch=1;" TRAFFIC "output_tokens=20;";
    const double service_s = trial_value(SERVICE, label_format("%s" USERS(1), one).text, "jobs.j.latency_s.mean");
    for (int tenths = 3; tenths < 9; tenths += 5) {
        const double load = tenths / 10.0, wait_s = load * service_s / (2 * (1 - load));
        Trial trial =
            trial_create(SERVICE, (WorldOptions){0}, "%sduration=20 h;" TRAFFIC "rate=%.9f /s", one, load / service_s);
        trial_run(&trial);
        EXPECT_NEAR(service_value(&trial, "latency_s.mean") - service_s, wait_s, 0.04);
        EXPECT_NEAR(service_value(&trial, "queue.mean"), load / service_s * wait_s, 0.04);
        EXPECT_NEAR(service_value(&trial, "load"), load, 0.01);
        trial_destroy(&trial);
    }
}

/* Each request has 30,000 tokens in all, on GPUs of which the driver reports 80 GB x 1.069. */
static void expect_fit(const char *job, double weight_bytes, double request_bytes, double ranks) {
    const double fit = ranks * floor(0.9 * (85.52e9 - 6e9 - weight_bytes) / request_bytes);
    Trial trial = trial_create(SERVICE, (WorldOptions){0},
                               NO_FRONT_END "cluster.platform=hgx-h100;jobs.j.replicas=1;" USERS(2000) TRAFFIC
                               "input_tokens=29000;" TRAFFIC "output_tokens=1000;%s",
                               job);
    trial_run(&trial);
    EXPECT(fit > 5 && fit < 2000);
    EXPECT_NEAR(service_value(&trial, "cache.weight_bytes"), weight_bytes, 1e-12);
    EXPECT_EQUAL(service_value(&trial, "cache.requests_that_fit"), fit);
    EXPECT_EQUAL(service_value(&trial, "batch_most"), fit);
    EXPECT_NEAR(service_value(&trial, "queue.mean"), 2000 - fit, 0.01);
    trial_destroy(&trial);
}

#define SMALL "'layers': 40, 'hidden': 4096, 'ffn': 8192, 'heads': 32, 'vocab': 100000, "

TEST(as_many_requests_run_as_fit_by_hand_and_the_rest_queue) {
    const double mlp = 3 * 4096.0 * 8192, embeddings = 2 * 2 * 100000.0 * 4096,
                 grouped = 4096.0 * (2 * 4096 + 2 * 8 * 128);
    expect_fit("", (80 * (8192.0 * (2 * 8192 + 2 * 1024) + 3 * 8192.0 * 28672) + 2 * 2 * 128256.0 * 8192) / 4,
               30000.0 * 80 * 2 * 128 * 8 / 4, 1);
    expect_fit("jobs.j.model={" SMALL "'kv_heads': 8};jobs.j.precision=bf16;jobs.j.tp=1;jobs.j.attention_dp=2",
               2 * 40 * (grouped + mlp) + embeddings, 30000.0 * 40 * 2 * 128 * 8 * 2, 2);
    expect_fit("jobs.j.model={" SMALL "'kv_heads': 8, 'sliding_window': 1024, 'full_attention_every': 4};jobs.j.tp=1",
               40 * (grouped + mlp) + embeddings, (10 * 30000.0 + 30 * 1024) * 2 * 128 * 8, 1);
    /* Both GPUs of the rank hold the whole latent vector, and the matrix that makes it. */
    expect_fit("jobs.j.model={" SMALL
               "'kv_lora_rank': 512, 'qk_nope_dim': 128, 'qk_rope_dim': 64, 'v_head_dim': 128};jobs.j.tp=2",
               40 * (4096.0 * 576 + (4096.0 * 4096 + 512.0 * 32 * 256 + 4096.0 * 32 * 192 + mlp) / 2) + embeddings / 2,
               30000.0 * 40 * 576, 1);
}

TEST(stretches_of_passes_give_what_an_event_for_each_pass_does) {
    for (int wide = 0; wide < 2; wide++) {
        Trial quick = trial_create(SERVICE, (WorldOptions){0}, "duration=3 min;" VARIED "%s", wide ? WIDE_EXPERTS : ""),
              exact = trial_create(SERVICE, (WorldOptions){.exact = true}, "duration=3 min;" VARIED "%s",
                                   wide ? WIDE_EXPERTS : "");
        trial_run(&quick);
        trial_run(&exact);
        EXPECT_NEAR(service_value(&quick, "itl_s.mean"), service_value(&exact, "itl_s.mean"), 0.005);
        EXPECT_NEAR(service_value(&quick, "ttft_s.mean"), service_value(&exact, "ttft_s.mean"), 0.02);
        EXPECT_NEAR(service_value(&quick, "tokens"), service_value(&exact, "tokens"), 0.005);
        trial_destroy(&quick);
        trial_destroy(&exact);
    }
}

TEST(the_closed_form_agrees_with_the_requests) {
    static const char *const cases[] = {USERS(1), USERS(64), USERS(1500), WIDE_EXPERTS USERS(500),
                                        WIDE_EXPERTS USERS(4000) TRAFFIC "input_tokens=8000"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(SERVICE, (WorldOptions){0}, "duration=30 min;%s", cases[i]);
        trial_run(&trial);
        const Job *job = trial.world->operations->jobs.all.items[0];
        const Balance balance = balance_find(serving_job_serving(&job->spec), deployment_nominal(job).speeds,
                                             serving_job_serving(&job->spec)->demand.concurrency);
        EXPECT_NEAR(service_value(&trial, "itl_s.mean"), balance.itl_s, 0.04);
        EXPECT_NEAR(service_value(&trial, "output_tokens_per_s"), 500 * balance.requests_per_s, 0.04);
        trial_destroy(&trial);
    }
}

TEST(admitting_by_the_prompt_runs_more_at_once_and_preempts_without_losing_a_token) {
    static const char tight[] =
        "duration=1 h;jobs.j.replicas=1;jobs.j.tp=1;" USERS(400) TRAFFIC "output_tokens=6000;jobs.j.admission=";
    Trial whole = service_run(label_format("%swhole", tight).text),
          prompt = service_run(label_format("%sprompt", tight).text);
    EXPECT_EQUAL(service_value(&whole, "requests.preempted"), 0);
    EXPECT(service_value(&prompt, "requests.preempted") > 10);
    EXPECT(service_value(&prompt, "batch_most") > 1.3 * service_value(&whole, "batch_most"));
    EXPECT(service_value(&prompt, "cache.use") > 0.9 && service_value(&prompt, "cache.use") <= 1);
    EXPECT_NEAR(service_value(&prompt, "tokens"), 6000 * service_value(&prompt, "requests.served"), 0.1);
    expect_every_request_counted(&prompt);
    trial_destroy(&whole);
    trial_destroy(&prompt);
}

TEST(a_long_prompt_goes_in_chunks_which_cost_a_pass_each) {
    static const char one[] = NO_FRONT_END USERS(1) TRAFFIC "input_tokens=16000;jobs.j.chunk=";
    const double whole_s = trial_value(SERVICE, label_format("%s16000", one).text, "jobs.j.ttft_s.p50"),
                 pass_s = trial_value(SERVICE, USERS(1) TRAFFIC "input_tokens=1;" TRAFFIC "output_tokens=2",
                                      "jobs.j.itl_s.p50");
    EXPECT_NEAR(trial_value(SERVICE, label_format("%s1000", one).text, "jobs.j.ttft_s.p50") - whole_s, 15 * pass_s,
                0.02);
}

TEST(prefixes_are_reused_as_worked_out_by_hand) {
    EXPECT_NEAR(trial_value(SERVICE, TRAFFIC "shared_prefix=600", "jobs.j.cache.prefix_hits"), 0.6, 0.01);
    /* Prompts of 1,000, 2,500 and 4,000 tokens, of which 0, 1,500 and 3,000 are known. */
    EXPECT_NEAR(trial_value(SERVICE, TRAFFIC "calls=3;" TRAFFIC "rate=10 /s", "jobs.j.cache.prefix_hits"),
                4500.0 / 7500, 0.02);
    EXPECT_EQUAL(trial_value(SERVICE, TRAFFIC "calls=3;" TRAFFIC "rate=10 /s;jobs.j.prefix_cache=false",
                             "jobs.j.cache.prefix_hits"),
                 0);
    /* After a long pause, others have pushed a user's context out. */
    EXPECT(trial_value(SERVICE,
                       "duration=20 min;jobs.j.tp=1;" TRAFFIC "calls=2;" TRAFFIC "rate=10 /s;" TRAFFIC "think=10 min",
                       "jobs.j.cache.prefix_hits") < 0.01);
}

TEST(overload_is_named_and_its_queue_is_bounded_by_the_timeout) {
    Trial trial = service_run(TRAFFIC "rate=400 /s;" TRAFFIC "timeout=20 s");
    EXPECT_CONTAINS(json_text(trial.summary, "jobs.j.bottleneck_detail"), "Overload: demand is");
    EXPECT_NEAR(service_value(&trial, "queue.most"), 400 * 20, 0.06);
    EXPECT(service_value(&trial, "requests.refused") > 0.5 * service_value(&trial, "requests.arrived"));
    expect_every_request_counted(&trial);
    trial_destroy(&trial);
    EXPECT_NEAR(trial_value(SERVICE, "duration=30 d;" TRAFFIC "rate=1e9 /s", "jobs.j.requests.refused"), 30 * 86400e9,
                1e-3);
}

TEST(what_cannot_fit_says_by_how_much) {
    /* 2 x 70.55 GB of weights and 6 GB reserved, against 85.5 GB. */
    EXPECT_CONTAINS(trial_rejection(SERVICE, "cluster.platform=hgx-h100;jobs.j.tp=1;jobs.j.precision=bf16").text,
                    "61.6 GB more than its 85.5 GB");
    /* 10 million tokens of 40,960 B, against 0.9 x (198.6 - 6 - 18.2) GB. */
    EXPECT_CONTAINS(trial_rejection(SERVICE, TRAFFIC "input_tokens=9999500").text,
                    "needs 410 GB of KV cache on a GPU, 253 GB more");
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.replicas=19").text, "need 76 GPUs");
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.ep=2").text, "0 experts");
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.gpus=16").text, "an inference job has no \"gpus\"");
    EXPECT_CONTAINS(trial_rejection(SERVICE, TRAFFIC "concurrency=3").text, "give exactly one");
    EXPECT_CONTAINS(trial_rejection(SERVICE, USERS(3) TRAFFIC "daily_swing=10%").text, "has no use for this");
}

TEST(a_pipeline_does_not_divide_a_prompt_among_its_stages) {
    static const char piped[] = "jobs.j.replicas=1;jobs.j.tp=1;jobs.j.pp=4;" TRAFFIC "input_tokens=8000;";
    const double alone_s = trial_value(SERVICE, label_format("%s" USERS(1), piped).text, "jobs.j.ttft_s.p50");
    EXPECT(trial_value(SERVICE, label_format("%s" USERS(8), piped).text, "jobs.j.ttft_s.p50") >= alone_s);
}
