#include "models/workload/layout.h"

#include "models/workload/footprint.h"

#define MOST_TASKS 5e7

/* Each rule returns the key to blame, or NULL if it holds. */
#define BLAME(key, ...) (error_set(error, __VA_ARGS__), key)

static const char *divides_model(const Training *training, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const Llm *llm = &training->llm;
    REQUIRE(spec->tp > 0);
    const uint32_t kv_heads = llm_divisible_heads(llm, true);
    const uint64_t splittable = greatest_common_divisor(kv_heads, llm_divisible_width(llm));
    if (splittable % spec->tp)
        return BLAME("tp", "tp %u does not divide the model's %u key-value heads%s\nuse %s", spec->tp, kv_heads,
                     kv_heads % spec->tp ? "" : " and its MLP width",
                     label_nearest_divisors(spec->tp, splittable).text);
    if (!llm->experts && spec->ep > 1)
        return BLAME("ep", "%s has no experts to split\nuse 1, or remove the key", training->model_name);
    if (llm->experts % spec->ep)
        return BLAME("ep", "ep %u does not divide the model's %u experts\nuse %s", spec->ep, llm->experts,
                     label_nearest_divisors(spec->ep, llm->experts).text);
    return NULL;
}

/* Context parallelism balances causal attention by giving each rank two pieces of the sequence. */
static const char *divides_sequence(const Training *training, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const uint32_t pieces_per_rank = spec->cp > 1 && spec->tp % 2 ? 2 * spec->tp : spec->tp;
    const uint32_t pieces = pieces_per_rank * spec->cp;
    REQUIRE(pieces > 0);
    if (spec->sequence % pieces == 0)
        return NULL;
    const Label other_cp =
        spec->sequence % pieces_per_rank
            ? (Label){.text = {0}}
            : label_format(", or cp %s", label_nearest_divisors(spec->cp, spec->sequence / pieces_per_rank).text);
    return BLAME("sequence", "tp %u and cp %u cannot split a sequence of %u evenly\nuse a sequence of %s%s", spec->tp,
                 spec->cp, spec->sequence, label_nearest_multiples(spec->sequence, pieces).text, other_cp.text);
}

/* ", or pp 4 or 8", if some other value of that key would do. */
static Label or_resize(const char *key, uint32_t value, uint32_t others, uint32_t gpus) {
    return value == 1 || gpus % others
               ? (Label){.text = {0}}
               : label_format(", or %s %s", key, label_nearest_divisors(value, gpus / others).text);
}

static const char *divides_gpus(const Training *training, LayoutSize size, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const uint32_t replica = training_replica_gpus(training), gpus = size.gpus;
    const Label sizes = label_nearest_multiples(
        gpus, least_common_multiple((uint64_t)training_lockstep_gpus(training) * spec->pp, size.multiple_of));
    if (gpus % replica)
        return BLAME("gpus", "%u GPUs are not whole replicas of tp %u x cp %u x pp %u = %u\nuse %s GPUs%s%s", gpus,
                     spec->tp, spec->cp, spec->pp, replica, sizes.text,
                     or_resize("pp", spec->pp, training_cell_gpus(training), gpus).text,
                     or_resize("cp", spec->cp, spec->tp * spec->pp, gpus).text);
    if (gpus / spec->pp % spec->ep)
        return BLAME(
            "ep", "ep %u does not divide the %u GPUs of a pipeline stage\nuse ep %s, or %s GPUs", spec->ep,
            gpus / spec->pp,
            label_nearest_divisors(spec->ep, greatest_common_divisor(gpus / spec->pp, training->llm.experts)).text,
            sizes.text);
    if (gpus / spec->pp % training_expert_gpus(training))
        return BLAME("expert_tp",
                     "ep %u x expert_tp %u does not divide the %u GPUs of a pipeline stage\nuse expert_tp %s", spec->ep,
                     spec->expert_tp, gpus / spec->pp,
                     label_nearest_divisors(spec->expert_tp, gpus / spec->pp / spec->ep).text);
    if (spec->expert_imbalance > spec->ep)
        return BLAME("expert_imbalance", "with ep %u, no GPU can get more than %u times the mean\nuse at most that",
                     spec->ep, spec->ep);
    if (spec->expert_tp > 1 && !training->llm.experts)
        return BLAME("expert_tp", "%s has no experts to split\nuse 1, or remove the key", training->model_name);
    if (spec->fsdp && (gpus / spec->pp / spec->tp % spec->fsdp || spec->fsdp % spec->cp))
        return BLAME("fsdp",
                     "fsdp %u must divide the %u ranks of cp x dp, and be a multiple of cp\nuse %u, or 0 for none",
                     spec->fsdp, gpus / spec->pp / spec->tp, gpus / spec->pp / spec->tp);
    return NULL;
}

static double task_count(PipelineShape shape) {
    return (double)shape.microbatches * schedule_legs(shape);
}

static const char *divides_batch(const Training *training, uint32_t replicas, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const char *key = spec->global_batch ? "global_batch" : "batch_per_replica";
    const uint32_t batch = spec->global_batch + spec->batch_per_replica;
    const uint32_t sharers = spec->global_batch ? replicas : 1;
    const uint64_t unit = (uint64_t)sharers * spec->micro_batch;
    const PipelineShape shape = training_shape(training, replicas);
    if (batch % unit)
        return BLAME(key, "a batch of %u does not divide into micro-batches of %u on %s\nuse %s", batch,
                     spec->micro_batch, label_plural(sharers, "replica").text,
                     label_nearest_multiples(batch, unit).text);
    if (task_count(shape) > MOST_TASKS)
        return BLAME(key,
                     "%s micro-batches on each replica pass the limit of %s pipeline tasks in a step\n"
                     "use at most %.0f, with a smaller batch or a larger micro_batch",
                     label_count(shape.microbatches).text, label_count(MOST_TASKS).text,
                     MOST_TASKS / schedule_legs(shape) - 0.5);
    return NULL;
}

static const char *divides(const Training *training, LayoutSize size, Error *error) {
    const char *key = divides_model(training, error);
    key = key ? key : divides_gpus(training, size, error);
    key = key ? key : divides_sequence(training, error);
    return key ? key : divides_batch(training, training_replicas(training, size.gpus), error);
}

bool layout_fits(const Training *training, uint32_t gpus) {
    const uint32_t replicas = training_replicas(training, gpus);
    return task_count(training_shape(training, replicas)) <= MOST_TASKS &&
           (!training->spec.check_memory ||
            footprint_of(training, replicas).total_bytes <= training->platform->hbm_bytes);
}

const char *layout_misfit(const Training *training, uint32_t gpus, Error *error) {
    return divides(training, (LayoutSize){.gpus = gpus, .multiple_of = 1}, error);
}

static bool works(const Training *training, uint32_t gpus) {
    Error ignored;
    return !layout_misfit(training, gpus, &ignored) && layout_fits(training, gpus);
}

/* The least recompute that works, of a few that each cost more than the last; NULL if none does. */
static const char *fitting_recompute(const Training *training, uint32_t gpus) {
    static const struct {
        Redo module;
        const char *word;
    } choices[] = {{.module = REDO_LAYERNORM, .word = "layernorm"},
                   {.module = REDO_MLP, .word = "mlp"},
                   {.module = REDO_MOE, .word = "moe"},
                   {.module = REDO_FULL, .word = "full"}};
    Training trial = *training;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        for (Redo module = 0; module < REDO_KINDS; module++)
            trial.redoes[module] = module == choices[i].module;
        if (works(&trial, gpus))
            return choices[i].word;
    }
    return NULL;
}

/* For each key, the nearest value that works with the others as they are. */
static Label fitting_changes(const cJSON *section, const Training *training, uint32_t gpus) {
    enum { MOST_GROWTH = 8 };
    static const struct {
        const char *key;
        bool lower;
    } keys[] = {{.key = "micro_batch", .lower = true}, {.key = "tp", .lower = false}, {.key = "pp", .lower = false},
                {.key = "cp", .lower = false},         {.key = "ep", .lower = false}, {.key = "vp", .lower = true}};
    Label changes = {.text = {0}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Param *param = param_find(training_params, keys[i].key);
        Training trial = *training;
        trial.spec.layers_per_chunk = NULL;
        uint32_t *value = (uint32_t *)((char *)&trial.spec + param->offset);
        const bool can_be_given = json_get(section, keys[i].key); /* or its default would have been written there */
        bool found = false;
        while (can_be_given && !found && (keys[i].lower ? --*value > 0 : ++*value <= param->max))
            found = works(&trial, gpus);
        if (found)
            label_list(&changes, label_format("%s %u", keys[i].key, *value).text);
    }
    const char *recompute = fitting_recompute(training, gpus);
    if (recompute)
        label_list(&changes, label_format("recompute %s", recompute).text);
    uint32_t growth = 2;
    while (growth <= MOST_GROWTH && !works(training, gpus * growth))
        growth++;
    if (growth <= MOST_GROWTH)
        label_list(&changes, label_format("gpus %u", gpus * growth).text);
    return changes;
}

static bool check_memory(Document *document, const cJSON *section, const Training *training, uint32_t gpus) {
    const Footprint use = footprint_of(training, training_replicas(training, gpus));
    if (use.total_bytes <= training->platform->hbm_bytes)
        return true;
    const Label need = label_format(
        "a GPU of stage %u needs %s and has %s: weights %s, gradients %s, optimiser %s, activations %s", use.stage,
        units_format(use.total_bytes, UNIT_BYTES).text, units_format(training->platform->hbm_bytes, UNIT_BYTES).text,
        units_format(use.weight_bytes, UNIT_BYTES).text, units_format(use.gradient_bytes, UNIT_BYTES).text,
        units_format(use.optimizer_bytes, UNIT_BYTES).text, units_format(use.activation_bytes, UNIT_BYTES).text);
    if (!training->spec.check_memory) {
        document_warn(document, section, "the layout does not fit in memory: %s\nit is priced as if it did", need.text);
        return true;
    }
    const Label changes = fitting_changes(section, training, gpus);
    return document_reject(document, section,
                           "the layout does not fit in memory: %s\n%s%s; or set check_memory to false", need.text,
                           changes.text[0] ? "any one of these fits: "
                                           : "no single change fits; raise tp, pp and cp together, on more GPUs",
                           changes.text);
}

static bool check_layers(Document *document, const Training *training) {
    cJSON *list = training->spec.layers_per_chunk, *item;
    if (!list)
        return true;
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) != (int)training_chunks(training))
        return document_reject(document, list, "pp %u x vp %u makes %u chunks\nwrite a list of that many whole numbers",
                               training->spec.pp, training->spec.vp, training_chunks(training));
    uint32_t sum = 0, layers;
    cJSON_ArrayForEach (item, list) {
        if (!param_read_value(document, item, &(Param){.type = PARAM_COUNT, .max = training->llm.layers}, &layers))
            return false;
        sum += layers;
    }
    return sum == training->llm.layers ||
           document_reject(document, list, "the chunks hold %u layers\nmake them add up to the model's %u", sum,
                           training->llm.layers);
}

bool layout_check(Document *document, cJSON *section, const Training *training, LayoutSize size) {
    Error error;
    const char *key = divides(training, size, &error);
    if (key)
        return document_reject(document, param_place(section, key), "%s", error.text);
    return check_layers(document, training) && check_memory(document, section, training, size.gpus);
}
