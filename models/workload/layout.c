#include "models/workload/layout.h"

#include "models/workload/footprint.h"
#include "sim/integers.h"

#define MOST_TASKS 5e7

/* Each rule returns the key to blame, or NULL if it holds. */
static const char *blame(const char *key, bool holds) {
    return holds ? NULL : key;
}

static const char *divides_model(const Training *training, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const Llm *llm = &training->llm;
    const uint64_t splittable = greatest_common_divisor(llm->kv_heads, llm->ffn);
    /* Context parallelism balances causal attention by giving each rank two pieces of the sequence. */
    const uint64_t pieces = least_common_multiple(training_cell_gpus(training), spec->cp > 1 ? 2 * spec->cp : 1);
    if (splittable % spec->tp)
        return blame("tp", error_set(error, "tp %u does not divide the model's %u key-value heads%s\nuse %s", spec->tp,
                                     llm->kv_heads, llm->kv_heads % spec->tp ? "" : " and its MLP width",
                                     label_nearest_divisors(spec->tp, splittable).text));
    if (spec->sequence % pieces)
        return blame(
            "sequence",
            error_set(error, "tp %u and cp %u cannot split a sequence of %u evenly\nuse a sequence of %s, or change cp",
                      spec->tp, spec->cp, spec->sequence, label_nearest_multiples(spec->sequence, pieces).text));
    return NULL;
}

static const char *divides_gpus(const Training *training, uint32_t gpus, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const uint32_t replica = training_replica_gpus(training), cell = training_cell_gpus(training);
    if (gpus % replica == 0)
        return NULL;
    const Label other_pp =
        gpus % cell ? (Label){{0}} : label_format(", or pp %s", label_nearest_divisors(spec->pp, gpus / cell).text);
    return blame("gpus", error_set(error, "%u GPUs are not whole replicas of tp %u x cp %u x pp %u = %u\nuse %s GPUs%s",
                                   gpus, spec->tp, spec->cp, spec->pp, replica,
                                   label_nearest_multiples(gpus, replica).text, other_pp.text));
}

static const char *divides_batch(const Training *training, uint32_t replicas, Error *error) {
    const TrainingSpec *spec = &training->spec;
    const char *key = spec->global_batch ? "global_batch" : "batch_per_replica";
    const uint32_t batch = spec->global_batch + spec->batch_per_replica, sharers = spec->global_batch ? replicas : 1;
    const uint64_t unit = (uint64_t)sharers * spec->micro_batch;
    const PipelineShape shape = training_shape(training, replicas);
    if (batch % unit)
        return blame(key, error_set(error, "a batch of %u does not divide into micro-batches of %u on %s\nuse %s",
                                    batch, spec->micro_batch, label_plural(sharers, "replica").text,
                                    label_nearest_multiples(batch, unit).text));
    if ((double)shape.microbatches * schedule_legs(shape) > MOST_TASKS)
        return blame(key, error_set(error,
                                    "%s micro-batches on each replica pass the limit of %s pipeline tasks in a step\n"
                                    "use at most %.0f, with a smaller batch or a larger micro_batch",
                                    label_count(shape.microbatches).text, label_count(MOST_TASKS).text,
                                    MOST_TASKS / schedule_legs(shape) - 0.5));
    return NULL;
}

static const char *divides(const Training *training, uint32_t gpus, Error *error) {
    const char *key = divides_model(training, error);
    key = key ? key : divides_gpus(training, gpus, error);
    return key ? key : divides_batch(training, gpus / training_replica_gpus(training), error);
}

static bool works(const Training *training, uint32_t gpus) {
    Error ignored;
    return !divides(training, gpus, &ignored) &&
           footprint_of(training, gpus / training_replica_gpus(training)).total_bytes <= training->platform->hbm_bytes;
}

/* For each key, the nearest value that works with the others as they are. */
static Label fitting_changes(const Training *training, uint32_t gpus) {
    static const char *const keys[] = {"micro_batch", "tp", "pp", "cp"};
    Label changes = {{0}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Param *param = param_find(training_params, keys[i]);
        Training trial = *training;
        trial.spec.layers_per_chunk = NULL;
        uint32_t *value = (uint32_t *)((char *)&trial.spec + param->offset);
        bool found = false;
        while (!found && (i == 0 ? --*value > 0 : ++*value <= param->max))
            found = works(&trial, gpus);
        if (found)
            label_list(&changes, label_format("%s %u", keys[i], *value).text);
    }
    return changes;
}

static bool check_memory(Document *document, const cJSON *section, const Training *training, uint32_t gpus) {
    const Footprint use = footprint_of(training, gpus / training_replica_gpus(training));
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
    const Label changes = fitting_changes(training, gpus);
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

bool layout_check(Document *document, cJSON *section, const Training *training, uint32_t gpus) {
    Error error;
    const char *key = divides(training, gpus, &error);
    if (key)
        return document_reject(document, param_place(section, key), "%s", error.text);
    return check_layers(document, training) && check_memory(document, section, training, gpus);
}
