#include "models/workload/training.h"

const char *const precision_names[] = {"bf16", "fp8", "mxfp8", NULL};

#define DEGREE(field, highest) COUNT(TrainingSpec, field, 1, highest), .fallback = "1"

const Param training_params[] = {
    {.key = "model",
     CUSTOM(TrainingSpec, model),
     .children = llm_params,
     .schema = "{\"type\": \"string\"}",
     .form = "a model in the catalog, or an object that describes one",
     .help = "The LLM to train"},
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

    {.key = "fsdp", .type = PARAM_UNMODELLED, .help = "fully sharded data parallelism"},
    {.key = "recompute", .type = PARAM_UNMODELLED, .help = "activation recompute"},
    {0},
};

static bool read_model(Document *document, Catalog *catalog, Training *training) {
    cJSON *node = training->spec.model;
    if (cJSON_IsObject(node)) {
        training->model_name = "a custom model";
        return param_read(document, node, llm_params, &training->llm) && llm_kind.check(document, node, &training->llm);
    }
    if (!cJSON_IsString(node))
        return document_reject(document, node,
                               "a model cannot be %s\nname one from \"rackcast catalog\", or describe it in an object",
                               json_kind(node));
    if (text_ends_with(node->valuestring, ".json"))
        return document_reject(document, node,
                               "this version cannot read a model from a file\n"
                               "describe it in an object; \"rackcast explain jobs.NAME.model\" lists the keys");
    const CatalogEntry *entry = catalog_use(catalog, &llm_kind, node->valuestring, node);
    if (!entry)
        return false;
    training->model_name = entry->name;
    training->llm = *(const Llm *)entry->spec;
    return true;
}

static bool check_architecture(Document *document, const Training *training) {
    return !training->llm.sliding_window ||
           document_reject(document, training->spec.model,
                           "%s has windowed attention, which this version cannot train\nchoose another model",
                           training->model_name);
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
    if (month < oldest)
        document_warn(document, node, "the model knows no software older than %s\nthe job is priced as on that release",
                      framework->oldest_release);
    month = month < oldest ? oldest : month > newest ? newest : month;
    training->release_years = (month - release_month(framework->reference_release)) / 12.0;
    training->fused_experts =
        training->spec.precision != PRECISION_BF16 && month >= release_month(framework->fused_expert_release);
    return true;
}

static bool check_precision(Document *document, const Pool *pool, CatalogEntry *framework, const cJSON *section,
                            const Training *training) {
    const Precision precision = training->spec.precision;
    if (precision == PRECISION_BF16)
        return true;
    catalog_rely_on(pool->platform_entry, "fp8_flops");
    catalog_rely_on(framework, label_format("%s_efficiency", precision_names[precision]).text);
    return (training_peak_flop_s(training) > 0 &&
            (precision == PRECISION_FP8 || training->generation->block_scaling)) ||
           document_reject(document, json_get(section, "precision"), "%s has no %s arithmetic\nuse \"%s\"",
                           pool->platform_entry->name, precision_names[precision],
                           precision_names[training_peak_flop_s(training) > 0 ? PRECISION_FP8 : PRECISION_BF16]);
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
    return training->generation && read_model(document, catalog, training) && check_architecture(document, training) &&
           read_release(document, section, training) && check_precision(document, pool, framework, section, training) &&
           find_expert_kernel(catalog, pool, framework, training);
}

PipelineShape training_shape(const Training *training, uint32_t replicas) {
    const TrainingSpec *spec = &training->spec;
    const uint32_t sequences = spec->global_batch ? divide_up(spec->global_batch, replicas) : spec->batch_per_replica;
    return (PipelineShape){spec->pp, spec->vp, divide_up(sequences, spec->micro_batch)};
}

double training_step_tokens(const Training *training, uint32_t replicas) {
    const TrainingSpec *spec = &training->spec;
    return (spec->global_batch ? spec->global_batch : (double)spec->batch_per_replica * replicas) * spec->sequence;
}

double training_peak_flop_s(const Training *training) {
    return training->spec.precision == PRECISION_BF16 ? training->platform->bf16_flop_s
                                                      : training->platform->fp8_flop_s;
}

double training_checkpoint_bytes(const Training *training) {
    const Llm *llm = &training->llm;
    return (BF16_BYTES + ADAM_BYTES) *
           (llm_parameters(llm) + llm->mtp_layers * llm_prediction_parameters(llm, llm->experts));
}

double training_flop_per_token(const Training *training) {
    const Llm *llm = &training->llm;
    const double embedding =
        (double)llm->vocab * llm->hidden; /* a look-up on the way in, and a product for each prediction */
    const double multiplied = llm_active_parameters(llm) - embedding +
                              llm->mtp_layers * (llm_prediction_parameters(llm, llm->top_k) + embedding);
    const double attention = (double)(llm->layers + llm->mtp_layers) * llm->heads * (llm_qk_dim(llm) + llm_v_dim(llm)) *
                             training->spec.sequence / 2;
    return 6 * (multiplied + attention);
}
