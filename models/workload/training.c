#include "models/workload/training.h"

#include "models/catalog/model_source.h"

#include <math.h>
#include <string.h>

enum { JITTER_FREE_GPUS = 8 };

const char *const precision_names[] = {"bf16", "fp8", "mxfp8", "nvfp4", NULL};
static const char *const schedule_names[] = {"auto", "1f1b", "interleaved", "zero_bubble", NULL};
static const char *const redo_names[] = {"full",    "core_attn", "layernorm", "mla_up_proj", "mlp",
                                         "moe_act", "selective", "none",      NULL};

#define DEGREE(field, highest) COUNT(TrainingSpec, field, 1, highest), .fallback = "1"

const Param training_params[] = {
    {.key = "model",
     CUSTOM(TrainingSpec, model),
     .names_file = true,
     .children = llm_params,
     .schema = "{\"type\": \"string\"}",
     .form = MODEL_FORMS,
     .help = "The LLM to train or serve"},
    {.key = "precision",
     CHOICE(TrainingSpec, precision, precision_names),
     .fallback = "bf16",
     .help = "Number format of the layers' matrix products"},
    {.key = "software",
     TEXT(TrainingSpec, software),
     .form = "a month in quotes, such as \"2025.04\"",
     .absent = "the newest release",
     .help = "Release of the training software. Later months are priced as the newest"},
    {.key = "tp", DEGREE(tp, 1024), .help = "Tensor-parallel size, with sequence parallelism"},
    {.key = "cp", DEGREE(cp, 1024), .help = "Context-parallel size"},
    {.key = "pp", DEGREE(pp, 256), .help = "Pipeline stages"},
    {.key = "vp", DEGREE(vp, 64), .help = "Chunks of the model on each stage; above 1 the schedule is interleaved"},
    {.key = "ep", DEGREE(ep, 4096), .help = "Expert-parallel size, taken from the tp x cp x dp ranks of a stage"},
    {.key = "layers_per_chunk",
     CUSTOM(TrainingSpec, layers_per_chunk),
     .form = "a list of pp x vp whole numbers",
     .schema = "{\"type\": \"array\", \"items\": {\"type\": \"integer\", \"minimum\": 0}}",
     .absent = "as even as possible, with the last and first chunks the first to be short",
     .help = "Layers in each chunk, in model order; 0 is allowed"},
    {.key = "global_batch",
     COUNT(TrainingSpec, global_batch, 1, 1e9),
     .absent = "give batch_per_replica instead",
     .help = "Sequences in a step"},
    {.key = "batch_per_replica",
     COUNT(TrainingSpec, batch_per_replica, 1, 1e9),
     .absent = "give global_batch instead",
     .help = "Sequences in a step, for each replica"},
    {.key = "micro_batch", DEGREE(micro_batch, 65536), .help = "Sequences that go through the pipeline together"},
    {.key = "sequence", COUNT(TrainingSpec, sequence, 1, 1 << 27), .help = "Tokens in a sequence"},
    {.key = "check_memory",
     FLAG(TrainingSpec, check_memory),
     .fallback = "true",
     .help = "Refuse a layout that does not fit in a GPU's memory"},

    {.key = "schedule",
     CHOICE(TrainingSpec, schedule, schedule_names),
     .fallback = "auto",
     .help = "Order of the pipeline's tasks; auto is 1f1b, interleaved if vp is above 1"},
    {.key = "fsdp",
     COUNT(TrainingSpec, fsdp, 0, 1 << 20),
     .fallback = "0",
     .help = "Size of the group of cp x dp ranks that shards dense weights and gradients; 0 for none"},
    {.key = "recompute",
     CUSTOM(TrainingSpec, recompute),
     .fallback = "none",
     .schema = "{\"type\": [\"string\", \"array\"]}",
     .form = "none, selective or full; or a list of core_attn, layernorm, mla_up_proj, mlp and moe_act",
     .help = "What the backward pass works out again to save memory; selective is core_attn"},
    {.key = "overlap",
     FLAG(TrainingSpec, overlap),
     .fallback = "true",
     .help = "Whether compute hides part of the transfers"},
    {.key = "mtp",
     FLAG(TrainingSpec, mtp),
     .fallback = "true",
     .help = "Whether the model's multi-token prediction layers are trained"},
    {.key = "jitter",
     QUANTITY(TrainingSpec, jitter, UNIT_SHARE, 0, 0.3),
     .fallback = "0",
     .help = "Standard deviation of each GPU's compute time from step to step, on top of what the measured runs had"},
    {.key = "sequence_spread",
     QUANTITY(TrainingSpec, sequence_spread, UNIT_NONE, 0, 3),
     .fallback = "0",
     .help = "Standard deviation of a micro-batch's attention work over its mean, from documents of uneven length"},
    {.key = "expert_imbalance",
     QUANTITY(TrainingSpec, expert_imbalance, UNIT_NONE, 1, 100),
     .fallback = "1",
     .help = "Tokens at the busiest GPU of an expert group, over the mean"},
    {0},
};

static bool read_redo(Document *document, cJSON *word, Training *training) {
    unsigned choice;
    if (!param_read_value(document, word, &(Param){.type = PARAM_CHOICE, .choices = redo_names}, &choice))
        return false;
    if (choice <= REDO_KINDS)
        training->redoes[choice == REDO_KINDS ? REDO_CORE_ATTN : choice] = true;
    return true;
}

static bool read_options(Document *document, const cJSON *section, Training *training) {
    const TrainingSpec *spec = &training->spec;
    const bool listed = cJSON_IsArray(spec->recompute);
    for (cJSON *word = listed ? spec->recompute->child : spec->recompute; word; word = listed ? word->next : NULL)
        if (!read_redo(document, word, training))
            return false;
    training->llm.mtp_layers *= spec->mtp;
    if ((spec->schedule == SCHEDULE_1F1B && spec->vp > 1) || (spec->schedule == SCHEDULE_INTERLEAVED && spec->vp == 1))
        return document_reject(
            document, json_get(section, "schedule"),
            "the schedule %s does not go with vp %u\n1f1b needs vp 1 and interleaved more; auto chooses",
            schedule_names[spec->schedule], spec->vp);
    return spec->expert_imbalance <= spec->ep ||
           document_reject(document, json_get(section, "expert_imbalance"),
                           "with ep %u, no GPU can get more than %u times the mean\nuse at most that", spec->ep,
                           spec->ep);
}

static bool read_release(Document *document, cJSON *section, Training *training) {
    const Framework *framework = training->framework;
    if (!training->spec.software)
        document_choose(document, section, "software", label_format("\"%s\"", framework->newest_release).text);
    const cJSON *node = json_get(section, "software");
    const int32_t oldest = release_month(framework->oldest_release), newest = release_month(framework->newest_release);
    int32_t month;
    if (!release_parse(document, node, &month))
        return false;
    training->unfused = month < release_month(framework->fused_attention_release);
    if (month < oldest && !training->unfused)
        document_warn(document, node, "nothing was measured between 2022 and %s\nthe job is priced as on that release",
                      framework->oldest_release);
    if (month < oldest)
        month = oldest;
    else if (month > newest)
        month = newest;
    training->release_years = (month - release_month(framework->reference_release)) / 12.0;
    training->fused_experts =
        training->spec.precision != PRECISION_BF16 && month >= release_month(framework->fused_expert_release);
    return true;
}

static bool check_precision(Document *document, const Pool *pool, CatalogEntry *framework, CatalogEntry *generation,
                            const cJSON *section, const Training *training) {
    const Precision precision = training->spec.precision;
    if (precision == PRECISION_BF16)
        return true;
    catalog_rely_on(pool->platform_entry, precision == PRECISION_NVFP4 ? "fp4_flops" : "fp8_flops");
    if (precision == PRECISION_NVFP4)
        catalog_rely_on(generation, "fp4_efficiency");
    catalog_rely_on(framework, label_format("%s_efficiency", precision_names[precision]).text);
    return (training_peak_flop_s(training) > 0 && (precision == PRECISION_FP8 || training->generation->block_scaling) &&
            (precision != PRECISION_NVFP4 || training->generation->fp4_efficiency > 0)) ||
           document_reject(document, json_get(section, "precision"), "%s has no %s arithmetic\nuse \"%s\"",
                           pool->platform_entry->name, precision_names[precision],
                           precision_names[training->platform->fp8_flop_s > 0 ? PRECISION_FP8 : PRECISION_BF16]);
}

static bool find_expert_kernel(Catalog *catalog, const Pool *pool, CatalogEntry *framework, Training *training) {
    if (!training->llm.experts)
        return true;
    catalog_rely_on(framework, "expert_kernel");
    if (training->fused_experts)
        catalog_rely_on(catalog_find(catalog, &generation_kind, pool->platform->generation, NULL),
                        "fused_expert_share");
    training->expert_kernel = catalog_follow(catalog, framework, "expert_kernel", &expert_kernel_kind);
    return training->expert_kernel != NULL;
}

bool training_resolve(Document *document, Catalog *catalog, const Pool *pool, cJSON *section, Training *training) {
    CatalogEntry *framework = catalog_use(catalog, &framework_kind, "megatron", NULL);
    training->platform = pool->platform;
    training->framework = framework->spec;
    training->generation = catalog_follow(catalog, pool->platform_entry, "generation", &generation_kind);
    if (!training->spec.global_batch == !training->spec.batch_per_replica)
        return document_reject(document, param_place(section, "batch_per_replica"),
                               "a job needs either \"global_batch\" or \"batch_per_replica\"\n"
                               "give exactly one; null removes an inherited key");
    return training->generation &&
           model_resolve(document, catalog, training->spec.model, &training->llm, &training->model_name) &&
           read_options(document, section, training) && read_release(document, section, training) &&
           check_precision(document, pool, framework, catalog_find(catalog, NULL, pool->platform->generation, NULL),
                           section, training) &&
           find_expert_kernel(catalog, pool, framework, training);
}

PipelineShape training_shape(const Training *training, uint32_t replicas) {
    const TrainingSpec *spec = &training->spec;
    const uint32_t sequences = spec->global_batch ? divide_up(spec->global_batch, replicas) : spec->batch_per_replica;
    return (PipelineShape){.stages = spec->pp,
                           .chunks_per_stage = spec->vp,
                           .microbatches = divide_up(sequences, spec->micro_batch),
                           .splits_backward = spec->schedule == SCHEDULE_ZERO_BUBBLE};
}

double training_step_tokens(const Training *training, uint32_t replicas) {
    const TrainingSpec *spec = &training->spec;
    return (spec->global_batch ? spec->global_batch : (double)spec->batch_per_replica * replicas) * spec->sequence;
}

Label training_describe(const Training *training, uint32_t replicas) {
    const TrainingSpec *spec = &training->spec;
    Label text = label_format("%s, tp %u, cp %u, pp %u, vp %u, dp %u", precision_names[spec->precision], spec->tp,
                              spec->cp, spec->pp, spec->vp, replicas);
    if (training->llm.experts)
        label_list(&text, label_format("ep %u", spec->ep).text);
    if (spec->fsdp)
        label_list(&text, label_format("fsdp %u", spec->fsdp).text);
    if (memchr(training->redoes, true, sizeof training->redoes))
        label_list(&text, training->redoes[REDO_FULL] ? "full recompute" : "some recompute");
    if (spec->schedule == SCHEDULE_ZERO_BUBBLE)
        label_list(&text, "zero bubble");
    return text;
}

double training_rank_spread(const Training *training, uint32_t replicas) {
    const double gpus = (double)replicas * training_replica_gpus(training);
    return 1 + training->framework->jitter_per_doubling * fmax(0, log2(gpus / JITTER_FREE_GPUS));
}

double training_peak_flop_s(const Training *training) {
    return precision_peak_flop_s(training->platform, training->spec.precision);
}

double precision_peak_flop_s(const Platform *platform, Precision precision) {
    if (precision == PRECISION_BF16)
        return platform->bf16_flop_s;
    return precision == PRECISION_NVFP4 ? platform->fp4_flop_s : platform->fp8_flop_s;
}
