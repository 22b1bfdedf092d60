/* A serving job as the scenario describes it: the model, its replicas and their engine, and the traffic.
 *
 * A replica has pp stages of tp x attention_dp GPUs. Each of its attention ranks, which is tp GPUs in every stage,
 * holds its own requests and all the weights but the routed experts; those are spread over the whole stage. */
#pragma once

#include "models/catalog/engine.h"
#include "models/cluster/cluster.h"
#include "models/workload/serving/autoscale_keys.h"
#include "models/workload/serving/demand.h"
#include "models/workload/serving/formats.h"
#include "models/workload/serving/speculation.h"

/* Without prefill replicas, the decode replicas do both. */
typedef enum { DUTY_DECODE, DUTY_PREFILL, DUTIES } Duty;
typedef enum { ROUTE_LEAST_LOADED, ROUTE_ROUND_ROBIN } RequestRouting;
typedef enum { ADMIT_WHOLE, ADMIT_PROMPT } Admission;
typedef enum { DETAIL_AUTO, DETAIL_REQUESTS, DETAIL_STEADY } Detail;
extern const char *const detail_names[];

typedef struct SampleStore SampleStore;

typedef struct {
    uint32_t replicas, tp, pp, attention_dp, ep;
} ReplicaShape;

typedef struct {
    double ttft_s, itl_s;
} LatencyTarget;

typedef struct {
    ReplicaShape shapes[DUTIES];
    cJSON *model, *prefill_section, *traffic_section, *target_section;
    cJSON *speculation_node;
    const char *engine_name;
    FormatKeys format_keys;
    Formats formats;
    Speculation speculation;
    RequestRouting routing;
    Admission admission;
    Detail detail;
    uint32_t max_batch, chunk;
    double retry_s, warm_up_s;
    bool prefix_cache, cold_start;
    LatencyTarget target;
    Demand demand;
    AutoscaleSpec autoscale;
    Llm llm;
    const char *model_name;
    const Platform *platform;
    const Engine *engine;
    unsigned open_keys;   /* those of its layout that are chosen for it, as a set of `ServiceKey`s; or else 0 */
    SampleStore *samples; /* where its samples are kept for reuse; may be NULL */
} Serving;

extern const Param serving_params[], serving_prefill_params[], serving_target_params[];

/* Completes `serving`, whose keys have been read from `section`. */
bool serving_resolve(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, Serving *serving);
/* Notes the figures of its engine that its layout rests on. NULL after rejecting the input. */
const Engine *serving_find_engine(Catalog *catalog, const cJSON *section, const Serving *serving);
/* Whether the replicas of a resolved job divide the model, and hold it and a request. False after rejecting them. */
bool serving_check_layout(Document *document, const cJSON *section, const Serving *serving);

static inline uint32_t shape_stage_gpus(const ReplicaShape *shape) {
    return shape->tp * shape->attention_dp;
}

static inline uint32_t shape_gpus(const ReplicaShape *shape) {
    return shape_stage_gpus(shape) * shape->pp;
}

/* A replica keeps to one domain, or to as few equal pieces as it can. */
static inline uint32_t shape_block_gpus(const Pool *pool, const ReplicaShape *shape) {
    const uint32_t size = larger(1, shape_gpus(shape)), domain = pool->platform->domain_gpus;
    return size <= domain ? size : (uint32_t)greatest_common_divisor(size, domain);
}

static inline bool serving_is_split(const Serving *serving) {
    return serving->shapes[DUTY_PREFILL].replicas > 0;
}

/* Replicas are numbered with those that decode first. */
static inline uint32_t serving_replicas(const Serving *serving) {
    return serving->shapes[DUTY_DECODE].replicas + serving->shapes[DUTY_PREFILL].replicas;
}

static inline uint32_t serving_gpus(const Serving *serving) {
    const ReplicaShape *decode = &serving->shapes[DUTY_DECODE], *prefill = &serving->shapes[DUTY_PREFILL];
    return decode->replicas * shape_gpus(decode) + prefill->replicas * shape_gpus(prefill);
}

static inline Duty serving_duty_of(const Serving *serving, uint32_t replica) {
    return replica < serving->shapes[DUTY_DECODE].replicas ? DUTY_DECODE : DUTY_PREFILL;
}

/* What a request with a prompt of `tokens` spends outside the engine. */
static inline double serving_frontend_s(const Serving *serving, double tokens) {
    return serving->engine->frontend_s + tokens * serving->engine->tokenising_s;
}

/* The duty whose replicas are larger. It has the first ranks, so that it is placed first. */
Duty serving_wider_duty(const Serving *serving);
GpuRange serving_ranks_of(const Serving *serving, uint32_t replica);
/* "nvfp4; 2 x (attention dp 32, ep 32), prefill 4 x (tp 4)". */
Label serving_describe(const Serving *serving);
