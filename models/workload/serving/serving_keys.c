/* The keys of an inference job. */
#include "models/catalog/model_source.h"
#include "models/workload/serving/serving.h"

const char *const detail_names[] = {"auto", "requests", "steady", NULL};
static const char *const serving_routing_names[] = {"least_loaded", "round_robin", NULL};
static const char *const serving_admission_names[] = {"whole", "prompt", NULL};
static const char *const serving_cache_names[] = {"bf16", "fp8", "nvfp4", NULL};

#define DEGREE(field, highest) COUNT(ReplicaShape, field, 1, highest), .fallback = "1"

const Param serving_prefill_params[] = {
    {.key = "replicas", DEGREE(replicas, MOST_GPUS), .help = "Replicas that only prefill"},
    {.key = "tp", DEGREE(tp, 1024), .help = "Their tensor-parallel size"},
    {.key = "pp", DEGREE(pp, 256), .help = "Their pipeline stages"},
    {.key = "attention_dp", DEGREE(attention_dp, 4096), .help = "Their attention ranks"},
    {.key = "ep", DEGREE(ep, 4096), .help = "Their expert-parallel size"},
    {0},
};

const Param serving_target_params[] = {
    {.key = "ttft",
     QUANTITY(LatencyTarget, ttft_s, UNIT_TIME, 1e-4, 1e5),
     .fallback = "2 s",
     .help = "The longest time to the first token"},
    {.key = "itl",
     QUANTITY(LatencyTarget, itl_s, UNIT_TIME, 1e-5, 1e3),
     .fallback = "50 ms",
     .help = "The longest mean time between a request's tokens"},
    {0},
};

const Param serving_params[] = {
    /* Training has these five too, and describes them. */
    {.key = "model", CUSTOM(Serving, model), .names_file = true, .children = llm_params, .form = MODEL_FORMS},
    {.key = "precision", CHOICE(Serving, format_keys.precision, precision_names), .absent = "as the model is stored"},
    {.key = "tp", COUNT(Serving, shapes[DUTY_DECODE].tp, 1, 1024), .fallback = "1"},
    {.key = "pp", COUNT(Serving, shapes[DUTY_DECODE].pp, 1, 256), .fallback = "1"},
    {.key = "ep", COUNT(Serving, shapes[DUTY_DECODE].ep, 1, 4096), .fallback = "1"},
    {.key = "replicas",
     COUNT(Serving, shapes[DUTY_DECODE].replicas, 1, MOST_GPUS),
     .fallback = "1",
     .word = "all",
     .help = "Of an inference job: its replicas, each of tp x pp x attention_dp GPUs. With prefill, those that "
             "decode"},
    {.key = "attention_dp",
     COUNT(Serving, shapes[DUTY_DECODE].attention_dp, 1, 4096),
     .fallback = "1",
     .help = "Of an inference job: ranks of a replica that hold their own requests and share the experts"},
    {.key = "prefill",
     NESTED(PARAM_SECTION, Serving, prefill_section, serving_prefill_params),
     .absent = "every replica does both",
     .help = "Of an inference job: replicas that prefill, and send the KV cache to those that decode"},
    {.key = "autoscale",
     CUSTOM(Serving, autoscale.section),
     .children = autoscale_params,
     .schema = "{\"type\": \"boolean\"}",
     .form = "an object, true for its defaults, or false",
     .absent = "it keeps all its replicas",
     .help =
         "Of an inference job: has its replicas follow demand, and leaves the other GPUs to jobs of lower priority"},
    {.key = "traffic",
     NESTED(PARAM_SECTION, Serving, traffic_section, demand_params),
     .absent = "an inference job needs it",
     .help = "Of an inference job: its requests"},
    {.key = "target",
     NESTED(PARAM_SECTION, Serving, target_section, serving_target_params),
     .fallback = "{}",
     .help = "Of an inference job: the latencies within which a request counts as well served"},
    {.key = "engine",
     TEXT(Serving, engine_name),
     .fallback = ANY_ENGINE,
     .help = "Of an inference job: its software: trtllm, sglang, vllm, or an entry of your own. serving is the three "
             "as one"},
    {.key = "speculation",
     CUSTOM(Serving, speculation_node),
     .children = speculation_params,
     .schema = "{\"enum\": [\"none\", \"mtp\"]}",
     .form = "none, mtp, or an object with the keys below",
     .absent = "none",
     .help = "Of an inference job: speculative decoding. mtp drafts with the model's multi-token prediction layer"},
    {.key = "weight_precision",
     CHOICE(Serving, format_keys.weights, stored_names),
     .absent = "as the model is stored, or as precision if that is narrower or is bf16",
     .help = "Of an inference job: number format of the weights"},
    {.key = "kv_precision",
     CHOICE(Serving, format_keys.cache, serving_cache_names),
     .absent = "bf16 with arithmetic in bf16, or else fp8",
     .help = "Of an inference job: number format of the KV cache"},
    {.key = "max_batch",
     COUNT(Serving, max_batch, 1, 65536),
     .fallback = "2048",
     .help = "Of an inference job: the most requests on an attention rank at once"},
    {.key = "chunk",
     COUNT(Serving, chunk, 16, MOST_REQUEST_TOKENS),
     .fallback = "8192",
     .help = "Of an inference job: the most prompt tokens that an attention rank takes in one iteration"},
    {.key = "admission",
     CHOICE(Serving, admission, serving_admission_names),
     .fallback = "whole",
     .help = "Of an inference job: a request starts when the cache has room for the whole of it; or for its "
             "prompt, at the risk of being pre-empted"},
    {.key = "prefix_cache",
     FLAG(Serving, prefix_cache),
     .fallback = "true",
     .help = "Of an inference job: whether free cache keeps earlier prompts for reuse"},
    {.key = "routing",
     CHOICE(Serving, routing, serving_routing_names),
     .fallback = "least_loaded",
     .help = "Of an inference job: which replica gets a request. least_loaded favours one that has its prefix"},
    {.key = "retry",
     QUANTITY(Serving, retry_s, UNIT_TIME, 0, 3600),
     .fallback = "10 s",
     .assumed = true,
     .help = "Of an inference job: from the loss of a replica until its requests are sent again, and it starts to "
             "reload"},
    {.key = "warm_up",
     QUANTITY(Serving, warm_up_s, UNIT_TIME, 0, 86400),
     .fallback = "3 min",
     .assumed = true,
     .help = "Of an inference job: what a replica needs to start, besides loading its weights"},
    {.key = "cold_start",
     FLAG(Serving, cold_start),
     .fallback = "false",
     .help = "Of an inference job: whether its first start loads and warms up too"},
    {.key = "level",
     CHOICE(Serving, detail, detail_names),
     .fallback = "auto",
     .help = "Of an inference job: simulate every request, or a sample at each load. auto samples beyond 5 million"
             " requests, but not with --exact"},
    {0},
};
