#include "models/workload/serving/serving.h"

#include "models/catalog/model_source.h"
#include "models/workload/serving/iteration.h"

#define MOST_BENCHMARK_USERS 1e6

static bool check_shape(Document *document, const cJSON *section, const Llm *llm, const ReplicaShape *shape) {
    const uint32_t stage = shape_stage_gpus(shape);
    if ((double)stage * shape->pp * larger(1, shape->replicas) > MOST_GPUS)
        return document_reject(document, param_place(section, "replicas"),
                               "these replicas have more than %s GPUs\nuse fewer, or smaller ones",
                               label_count(MOST_GPUS).text);
    const uint32_t heads = llm_divisible_heads(llm, false);
    if (heads % shape->tp)
        return document_reject(document, json_get(section, "tp"), "tp %u does not divide %u heads\nuse %s", shape->tp,
                               heads, label_nearest_divisors(shape->tp, heads).text);
    if (shape->pp > llm->layers)
        return document_reject(document, json_get(section, "pp"), "more stages than layers\nuse at most %u",
                               llm->layers);
    if (shape->ep > larger(1, llm->experts))
        return document_reject(document, json_get(section, "ep"), "the model has %s\nuse at most %u",
                               label_plural(llm->experts, "expert").text, larger(1, llm->experts));
    return stage % shape->ep == 0 || document_reject(document, json_get(section, "ep"),
                                                     "ep %u does not divide the tp x attention_dp = %u GPUs of a "
                                                     "stage\nraise attention_dp or tp, or use an ep of %s",
                                                     shape->ep, stage, label_nearest_divisors(shape->ep, stage).text);
}

static Label describe_excess(const Iteration *iteration, double tokens) {
    const double bytes = iteration_cache_bytes(iteration, tokens);
    return label_format("%s tokens needs %s of KV cache on a GPU, %s more than there is", label_count(tokens).text,
                        units_format(bytes * iteration->stage_share, UNIT_BYTES).text,
                        units_format((bytes - iteration->rank_bytes) * iteration->stage_share, UNIT_BYTES).text);
}

static bool check_memory(Document *document, const cJSON *section, const Serving *serving, Duty duty) {
    const Iteration iteration = iteration_create(serving, duty);
    const Demand *demand = &serving->demand;
    const double reserved = serving->engine->reserved_bytes, answers = duty == DUTY_DECODE;
    const double tokens = demand->mean.input + answers * demand->mean.output;
    if (iteration.rank_bytes <= 0)
        return document_reject(
            document, section,
            "the model does not fit: a GPU would hold %s of weights and the engine's own %s, %s more than its "
            "%s\nraise tp%s or pp, or lower the precision",
            units_format(iteration.weight_bytes, UNIT_BYTES).text, units_format(reserved, UNIT_BYTES).text,
            units_format(iteration.weight_bytes + reserved - platform_visible_bytes(serving->platform), UNIT_BYTES)
                .text,
            units_format(platform_visible_bytes(serving->platform), UNIT_BYTES).text,
            serving->llm.experts ? ", attention_dp" : "");
    if (iteration_cache_bytes(&iteration, tokens) > iteration.rank_bytes)
        return document_reject(document, serving->traffic_section,
                               "%s request of %s\nuse larger%s replicas, or shorter requests",
                               demand->uniform ? "a" : "the mean", describe_excess(&iteration, tokens).text,
                               duty == DUTY_PREFILL ? " prefill" : "");
    double longest = 0, too_long = 0;
    const bool all_fit = iteration_cache_bytes(&iteration, demand->trace.most_tokens) <= iteration.rank_bytes;
    RequestPage page = {0};
    for (size_t index = 0; !all_fit && index < demand->trace.count; index++) {
        const TracedRequest request = request_trace_get(&demand->trace, &page, index);
        longest = fmax(longest, request.input + answers * request.output);
        too_long += iteration_cache_bytes(&iteration, request.input + answers * request.output) > iteration.rank_bytes;
    }
    if (too_long > 0)
        document_warn(document, json_get(serving->traffic_section, "trace"),
                      "%s will be refused: one of %s\nuse larger replicas", label_plural(too_long, "request").text,
                      describe_excess(&iteration, longest).text);
    return true;
}

/* Of the longest request in a trace, or else of the mean one. */
static void check_lengths(Document *document, const Serving *serving) {
    const Demand *demand = &serving->demand;
    const double tokens = fmax(demand->mean.input + demand->mean.output, demand->trace.most_tokens);
    model_check_length(document, param_place(serving->traffic_section, demand->file ? "trace" : "input_tokens"),
                       &serving->llm, demand->uniform || demand->file ? "a request" : "the mean request", tokens);
}

const Engine *serving_find_engine(Catalog *catalog, const cJSON *section, const Serving *serving) {
    CatalogEntry *entry = catalog_use(catalog, &engine_kind, serving->engine_name, json_get(section, "engine"));
    const bool has_experts = serving->llm.experts > 0, is_split = serving_is_split(serving);
    const struct {
        const char *key;
        bool relied_on;
    } figures[] = {
        {.key = serving->speculation.most_drafts ? "speculating_pass_factor" : "pass_factor", .relied_on = true},
        {.key = "expert_weight_efficiency", .relied_on = has_experts},
        {.key = "expert_efficiency", .relied_on = has_experts},
        {.key = "expert_layer_time", .relied_on = has_experts},
        {.key = "routing_spread", .relied_on = has_experts},
        {.key = "network_time", .relied_on = shape_gpus(serving->shapes) > serving->platform->domain_gpus},
        {.key = "exchange_time", .relied_on = has_experts},
        {.key = "fp4_efficiency", .relied_on = serving->formats.experts.arithmetic == PRECISION_NVFP4},
        {.key = "cast_time", .relied_on = serving->formats.experts.arithmetic == PRECISION_FP8},
        {.key = "widening_efficiency", .relied_on = formats_widen(serving->formats.experts)},
        {.key = "draft_time", .relied_on = serving->speculation.most_drafts > 0},
        {.key = "handover_time", .relied_on = is_split},
        {.key = "handover_efficiency", .relied_on = is_split},
    };
    for (size_t i = 0; entry && i < COUNT_OF(figures); i++)
        if (figures[i].relied_on)
            catalog_rely_on(entry, figures[i].key);
    return entry ? entry->spec : NULL;
}

bool serving_resolve(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, Serving *serving) {
    if (!serving->traffic_section)
        return document_reject(document, section,
                               "an inference job needs \"traffic\"\nadd \"traffic\": { \"rate\": \"5 /s\", "
                               "\"input_tokens\": 1000, \"output_tokens\": 500 }");
    if (!catalog_find(catalog, &generation_kind, pool->platform->generation, section) ||
        !model_resolve(document, catalog, serving->model, &serving->llm, &serving->model_name))
        return false;
    if (!formats_resolve(document, catalog, pool, section, serving->format_keys, &serving->llm, &serving->formats) ||
        !speculation_read(document, catalog, serving->speculation_node, &serving->llm, &serving->speculation) ||
        !param_read(document, serving->target_section, serving_target_params, &serving->target) ||
        (serving->prefill_section &&
         !param_read(document, serving->prefill_section, serving_prefill_params, &serving->shapes[DUTY_PREFILL])) ||
        !demand_read(document, serving->traffic_section, &serving->demand))
        return false;
    check_lengths(document, serving);
    serving->platform = pool->platform;
    serving->engine = serving_find_engine(catalog, section, serving);
    if (!serving->engine)
        return false;
    if (serving->prefill_section && !serving->shapes[DUTY_DECODE].replicas)
        return document_reject(document, json_get(section, "replicas"),
                               "\"all\" does not say how to share the GPUs with prefill\ngive a number");
    if ((serving->demand.file || serving->demand.rounds) && serving->detail == DETAIL_STEADY)
        return document_reject(document, json_get(section, "level"),
                               "a %s is always played request by request\nremove the key",
                               serving->demand.file ? "trace" : "benchmark");
    if (serving->demand.rounds && serving->demand.concurrency > MOST_BENCHMARK_USERS)
        return document_reject(document, json_get(serving->traffic_section, "concurrency"),
                               "a benchmark can have at most %s users\nuse fewer, or remove \"rounds\"",
                               label_count(MOST_BENCHMARK_USERS).text);
    if (serving->demand.rounds)
        serving->detail = DETAIL_REQUESTS;
    return true;
}

bool serving_check_layout(Document *document, const cJSON *section, const Serving *serving) {
    for (Duty duty = 0; duty <= (Duty)serving_is_split(serving); duty++) {
        const cJSON *own = duty == DUTY_PREFILL ? serving->prefill_section : section;
        if (!check_shape(document, own, &serving->llm, &serving->shapes[duty]) ||
            !check_memory(document, own, serving, duty))
            return false;
    }
    return true;
}

Duty serving_wider_duty(const Serving *serving) {
    return shape_gpus(&serving->shapes[DUTY_PREFILL]) > shape_gpus(&serving->shapes[DUTY_DECODE]) ? DUTY_PREFILL
                                                                                                  : DUTY_DECODE;
}

static uint32_t first_replica(const Serving *serving, Duty duty) {
    return duty == DUTY_PREFILL ? serving->shapes[DUTY_DECODE].replicas : 0;
}

static uint32_t first_rank(const Serving *serving, Duty duty) {
    const ReplicaShape *wider = &serving->shapes[serving_wider_duty(serving)];
    return duty == serving_wider_duty(serving) ? 0 : wider->replicas * shape_gpus(wider);
}

GpuRange serving_ranks_of(const Serving *serving, uint32_t replica) {
    const Duty duty = serving_duty_of(serving, replica);
    const uint32_t size = shape_gpus(&serving->shapes[duty]);
    return (GpuRange){.first = first_rank(serving, duty) + (replica - first_replica(serving, duty)) * size,
                      .count = size};
}

static Label describe_shape(const ReplicaShape *shape) {
    const struct {
        const char *name;
        uint32_t size;
    } degrees[] = {{.name = "tp", .size = shape->tp},
                   {.name = "pp", .size = shape->pp},
                   {.name = "attention dp", .size = shape->attention_dp},
                   {.name = "ep", .size = shape->ep}};
    Label list = {.text = {0}};
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        if (degrees[i].size > 1)
            label_list(&list, label_format("%s %u", degrees[i].name, degrees[i].size).text);
    return label_format("%s x (%s)", label_count(shape->replicas).text, *list.text ? list.text : "1 GPU");
}

Label serving_describe(const Serving *serving) {
    return label_format("%s%s, %s%s%s", formats_describe(&serving->formats).text,
                        serving->speculation.most_drafts ? ", speculating" : "",
                        describe_shape(&serving->shapes[DUTY_DECODE]).text,
                        serving_is_split(serving) ? "; prefill " : "",
                        serving_is_split(serving) ? describe_shape(&serving->shapes[DUTY_PREFILL]).text : "");
}
