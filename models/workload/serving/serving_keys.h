/* The keys of an inference job, for the table of a struct that has a Serving as its member. */
#pragma once

#include "models/catalog/model_source.h"
#include "models/workload/serving/serving.h"

extern const Param serving_prefill_params[], serving_target_params[];
extern const char *const serving_routing_names[], *const serving_admission_names[], *const serving_cache_names[];

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a designator */
/* clang-format off */
#define SERVING_PARAMS(Type, member) \
    {.key = "replicas", COUNT(Type, member.shapes[DUTY_DECODE].replicas, 1, MOST_GPUS), .fallback = "1", \
     .word = "all", \
     .help = "Of an inference job: its replicas, each of tp x pp x attention_dp GPUs. With prefill, those that " \
             "decode"}, \
    {.key = "attention_dp", COUNT(Type, member.shapes[DUTY_DECODE].attention_dp, 1, 4096), .fallback = "1", \
     .help = "Of an inference job: ranks of a replica that hold their own requests and share the experts"}, \
    {.key = "prefill", NESTED(PARAM_SECTION, Type, member.prefill_section, serving_prefill_params), \
     .absent = "every replica does both", \
     .help = "Of an inference job: replicas that prefill, and send the KV cache to those that decode"}, \
    {.key = "traffic", NESTED(PARAM_SECTION, Type, member.traffic_section, demand_params), \
     .absent = "an inference job needs it", \
     .help = "Of an inference job: its requests"}, \
    {.key = "target", NESTED(PARAM_SECTION, Type, member.target_section, serving_target_params), .fallback = "{}", \
     .help = "Of an inference job: the latencies within which a request counts as well served"}, \
    {.key = "kv_precision", CHOICE(Type, member.cache_precision, serving_cache_names), \
     .absent = "bf16 with bf16 weights, or else fp8", \
     .help = "Of an inference job: number format of the KV cache"}, \
    {.key = "max_batch", COUNT(Type, member.max_batch, 1, 65536), .fallback = "2048", \
     .help = "Of an inference job: the most requests on an attention rank at once"}, \
    {.key = "chunk", COUNT(Type, member.chunk, 16, MOST_REQUEST_TOKENS), .fallback = "8192", \
     .help = "Of an inference job: the most prompt tokens that an attention rank takes in one iteration"}, \
    {.key = "admission", CHOICE(Type, member.admission, serving_admission_names), .fallback = "whole", \
     .help = "Of an inference job: a request starts when the cache has room for the whole of it; or for its " \
             "prompt, at the risk of being pre-empted"}, \
    {.key = "prefix_cache", FLAG(Type, member.prefix_cache), .fallback = "true", \
     .help = "Of an inference job: whether free cache keeps earlier prompts for reuse"}, \
    {.key = "routing", CHOICE(Type, member.routing, serving_routing_names), .fallback = "least_loaded", \
     .help = "Of an inference job: which replica gets a request. least_loaded favours one that has its prefix"}, \
    {.key = "retry", QUANTITY(Type, member.retry_s, UNIT_TIME, 0, 3600), .fallback = "10 s", .assumed = true, \
     .help = "Of an inference job: from the loss of a replica until its requests are sent again, and it starts to " \
             "reload"}, \
    {.key = "warm_up", QUANTITY(Type, member.warm_up_s, UNIT_TIME, 0, 86400), .fallback = "3 min", \
     .assumed = true, \
     .help = "Of an inference job: what a replica needs to start, besides loading its weights"}, \
    {.key = "cold_start", FLAG(Type, member.cold_start), .fallback = "false", \
     .help = "Of an inference job: whether its first start loads and warms up too"}, \
    {.key = "level", CHOICE(Type, member.detail, detail_names), .fallback = "auto", \
     .help = "Of an inference job: simulate every request, or a sample at each load. auto samples beyond 5 million" \
             " requests, but not with --exact"}

/* Training has these too, and describes them. */
#define SERVING_SHARED_PARAMS(Type, member) \
    {.key = "model", CUSTOM(Type, member.model), .names_file = true, .children = llm_params, .form = MODEL_FORMS}, \
    {.key = "precision", CHOICE(Type, member.precision, precision_names), .fallback = "bf16"}, \
    {.key = "tp", COUNT(Type, member.shapes[DUTY_DECODE].tp, 1, 1024), .fallback = "1"}, \
    {.key = "pp", COUNT(Type, member.shapes[DUTY_DECODE].pp, 1, 256), .fallback = "1"}, \
    {.key = "ep", COUNT(Type, member.shapes[DUTY_DECODE].ep, 1, 4096), .fallback = "1"}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
