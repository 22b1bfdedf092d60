/* What a training job delivered, and what its step is spent on. */
#include "models/facility/facility_result.h"
#include "models/jobs/job_bottleneck.h"
#include "models/jobs/model_result.h"
#include "models/jobs/trained_result.h"
#include "models/jobs/training/training_state.h"
#include "sim/input/assumed.h"

#include <string.h>

typedef struct {
    Label model, layout, chosen;
    ModelResult llm;
    double replicas, global_batch, sequence, microbatches, nominal_step_time_s, slow_site_step_time_s;
    TrainedResult trained;
    StepSplit step;
    Laggards laggards;
} TrainingResult;

#define SPLIT(name, cause, text) \
    { .key = "step_s." name, MEASURE(TrainingResult, step.cause_s[cause], UNIT_TIME), .help = (text) }

/* The help of each step_s entry is also its label in the terminal and the report. */
const Metric training_metrics[] = {
    {.key = "model", STATEMENT(TrainingResult, model), .help = "The model's name"},
    MODEL_METRICS(TrainingResult),
    {.key = "layout", STATEMENT(TrainingResult, layout), .help = "Precision and parallel sizes"},
    {.key = "chosen",
     STATEMENT(TrainingResult, chosen),
     .help = "What was chosen for it because it gave no layout or no batch, in words"},
    {.key = "replicas", MEASURE(TrainingResult, replicas, UNIT_NONE), .help = "Data-parallel replicas at the end"},
    {.key = "global_batch",
     MEASURE(TrainingResult, global_batch, UNIT_NONE),
     .help = "Sequences in a step, at the end"},
    {.key = "sequence", MEASURE(TrainingResult, sequence, UNIT_NONE), .help = "Tokens in a sequence"},
    {.key = "microbatches",
     MEASURE(TrainingResult, microbatches, UNIT_NONE),
     .help = "Micro-batches of each replica in a step, at the end"},
    {.key = "nominal_step_time_s",
     MEASURE(TrainingResult, nominal_step_time_s, UNIT_TIME),
     .help = "A step at full size, alone on a healthy pool with no collisions; the sum of step_s"},
    {.key = "slow_site_step_time_s",
     MEASURE(TrainingResult, slow_site_step_time_s, UNIT_TIME),
     .help = "nominal_step_time_s on a site whose collectives cross the network as slowly as the slowest that is "
             "published"},
    TRAINED_METRICS(TrainingResult),
    SPLIT("matmul", STEP_MATMUL, "Matrix products"),
    SPLIT("attention", STEP_ATTENTION, "Attention"),
    SPLIT("elementwise", STEP_ELEMENTWISE, "Memory-bound kernels"),
    SPLIT("optimizer", STEP_OPTIMIZER, "Optimiser"),
    SPLIT("tp", STEP_TP, "Tensor-parallel transfers"),
    SPLIT("cp", STEP_CP, "Context-parallel transfers"),
    SPLIT("ep", STEP_EP, "Expert dispatch, combine"),
    SPLIT("fsdp", STEP_FSDP, "FSDP gathers and scatters"),
    SPLIT("pp", STEP_PP, "Pipeline transfers"),
    SPLIT("dp", STEP_DP, "Data-parallel sync"),
    SPLIT("bubble", STEP_BUBBLE, "Pipeline bubble"),
    SPLIT("host", STEP_HOST, "Waiting for the host"),
    SPLIT("offload", STEP_OFFLOAD, "Offloading activations"),
    SPLIT("imbalance", STEP_IMBALANCE, "Uneven experts, sequences"),
    SPLIT("jitter", STEP_JITTER, "Jitter between ranks"),
    {.key = "stragglers.gpus",
     MEASURE(TrainingResult, laggards.slow_gpus, UNIT_NONE),
     .help = "Its slow GPUs in the stretch that lost most to them. stragglers.parts lists the worst, with the gain "
             "from removing each"},
    {.key = "stragglers.gain",
     MEASURE(TrainingResult, laggards.gain_all, UNIT_SHARE),
     .help = "The gain in throughput then, had none been slow"},
    {0},
};

static const Metric *metric_of(StepCause cause) {
    return metric_of_field(training_metrics, offsetof(TrainingResult, step.cause_s) + cause * sizeof(double));
}

/* Its bottleneck is compute, unless its largest overhead takes longer. */
void result_describe(const Job *job, JobResult *result) {
    const Nominal *nominal = full_nominal(job);
    const double *cause_s = nominal->split.cause_s;
    double compute_s = 0;
    StepCause overhead = STEP_TP;
    for (StepCause cause = 0; cause < STEP_CAUSES; cause++)
        if (step_cause_is_compute(cause))
            compute_s += cause_s[cause];
        else if (cause_s[cause] > cause_s[overhead])
            overhead = cause;
    const Metric *metric = metric_of(overhead);
    const Label share = units_format(cause_s[overhead] / nominal->step_s, UNIT_SHARE);
    result->cap_slowdown = fmax(0, 1 - nominal->uncapped_s / nominal->step_s);
    if (cause_s[overhead] > compute_s) {
        result->bottleneck = label_format("%s", strchr(metric->key, '.') + 1);
        result->bottleneck_detail = label_format("%s: %s of a step.", metric->help, share.text);
        return;
    }
    result->bottleneck_detail =
        label_format("GPU compute: %s of a step.%s", units_format(compute_s / nominal->step_s, UNIT_SHARE).text,
                     cause_s[overhead] > 0 ? label_format(" Next: %s, %s.", metric->help, share.text).text : "");
}

Label result_explain_loss(const Job *job, LostCause worst) {
    const TrainingWork *work = work_of(job);
    const Laggard *slowest = work->laggards.items;
    if (worst == LOST_SLOW_GPU && work->laggards.count)
        return label_format(THE_WORST " was %s.", pool_part_name(job->spec.pool, slowest->kind, slowest->index).text);
    if (worst == LOST_REWORK)
        return saves_explain_rework(job, nominal_save_basis(full_nominal(job)));
    if (worst == LOST_POWER && work->power.ramp_delay_s > 0 && work->step)
        return label_format(" The limit on ramping up adds %s to a step.",
                            units_format(work->power.ramp_delay_s, UNIT_TIME).text);
    if (worst == LOST_WAITING && work->step && !facility_result_lost_racks(job->context->facility))
        return label_format(" No spare was free to take the place of what failed.");
    return (Label){0};
}

/* Only what `training_describe` does not say. */
static Label describe_chosen(const Job *job, uint32_t replicas) {
    const Training *training = training_of(job);
    const TrainingSpec *spec = &training->spec;
    Label text = {.text = {0}};
    if (training->open_keys)
        text = label_format("this layout, the fastest that fits, with micro_batch %u and %s", spec->micro_batch,
                            job->spec.segment ? label_format("segment %u", job->spec.segment).text : "no segment");
    if (training->recipe_tokens > 0)
        text = label_format("%s%sa batch of %s of %s", text.text, *text.text ? "; " : "",
                            label_plural(training_step_tokens(training, replicas) / spec->sequence, "sequence").text,
                            label_plural(spec->sequence, "token").text);
    return text;
}

static TrainingResult measure(const Job *job, double elapsed_s) {
    const Training *training = training_of(job);
    const Nominal *nominal = full_nominal(job);
    const uint32_t replicas = training_replicas(training, job->pace.gpus);
    const TrainerFacts trainer = {
        .training = training, .replicas = replicas, .passes = 1, .saves = nominal_save_basis(nominal)};
    ModelResult llm = model_result(&training->llm);
    llm.unmeasured_layers = training_unmeasured_layers(training);
    return (TrainingResult){
        .model = label_format("%s", training->model_name),
        .llm = llm,
        .layout = training_describe(training, replicas),
        .chosen = describe_chosen(job, replicas),
        .replicas = replicas,
        .global_batch = training_step_tokens(training, replicas) / training->spec.sequence,
        .sequence = training->spec.sequence,
        .microbatches = training_shape(training, replicas).microbatches,
        .nominal_step_time_s = nominal->step_s,
        .slow_site_step_time_s = nominal->slow_site_s,
        .trained = trained_result(job, trainer, elapsed_s),
        .step = nominal->split,
        .laggards = work_of(job)->laggards,
    };
}

void result_write(const Job *job, const JobResult *shared, Tariff tariff, cJSON *section) {
    const TrainingResult result = measure(job, shared->elapsed_s);
    (void)tariff;
    metric_write(training_metrics, &result, section);
    cJSON *parts = cJSON_AddArrayToObject(json_section(section, "stragglers"), "parts");
    for (const Laggard *laggard = result.laggards.items; laggard < result.laggards.items + result.laggards.count;
         laggard++) {
        cJSON *item = json_append_object(parts);
        cJSON_AddStringToObject(item, "part", pool_part_name(job->spec.pool, laggard->kind, laggard->index).text);
        cJSON_AddNumberToObject(item, "speed", laggard->speed);
        cJSON_AddNumberToObject(item, "gain", laggard->gain_alone);
        cJSON_AddNumberToObject(item, "cumulative_gain", laggard->gain_with_earlier);
    }
}

void result_list_assumed(const Job *job, cJSON *list) {
    const Training *training = training_of(job);
    const Label path = label_format("jobs.%s", job->spec.name);
    const double sequences = training_step_tokens(training, training_replicas(training, job->spec.request.most_gpus)) /
                             training->spec.sequence;
    if (training->guesses_batch)
        assumed_add(list, path.text, "global_batch", json_digits(sequences).text,
                    "The model has no recipe: 4M tokens for 8B parameters, growing with their square root");
    if (training->guesses_sequence)
        assumed_add(list, path.text, "sequence", json_digits(training->spec.sequence).text,
                    "The model has no recipe: a usual length in pre-training");
}
