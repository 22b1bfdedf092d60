/* What an RL job delivered, what its step is spent on, and which side waits. */
#include "models/facility/facility_result.h"
#include "models/jobs/job_bottleneck.h"
#include "models/jobs/model_result.h"
#include "models/jobs/rl/rl_state.h"
#include "models/jobs/trained_result.h"
#include "sim/input/assumed.h"

#include <string.h>

typedef struct {
    Label model, layout, mode, waiting_side, trainer_layout, generator_layout, chosen;
    ModelResult llm;
    double staleness, answers, mean_tokens, longest_tokens;
    TrainedResult trained;
    double nominal_step_time_s, output_tokens_per_s;
    double trainer_gpus, trainer_busy_s, trainer_wait_s, generator_gpus, generator_busy_s, generator_wait_s, replicas;
    double weight_bytes, generator_share;
    Cycle phases, critical;
} RlResult;

#define NUMBER(name, field, its_unit, text) \
    { .key = (name), MEASURE(RlResult, field, its_unit), .help = (text) }
#define PHASE(name, phase, text)                                      \
    NUMBER("step_s." name, critical.phase_s[phase], UNIT_TIME, text), \
        NUMBER("phase_s." name, phases.phase_s[phase], UNIT_TIME, text)

static const char *const mode_words[] = {"colocated", "apart", NULL};
static const char *const side_words[] = {"neither", "generators", "trainers", "both", NULL};

/* The help of each step_s entry is also its label in the terminal and the report. */
const Metric rl_metrics[] = {
    {.key = "mode",
     STATEMENT(RlResult, mode),
     .words = mode_words,
     .help = "Of an RL job: how its roles share its GPUs. It also has training's keys for steps, tokens, checkpoints "
             "and memory"},
    NUMBER("staleness", staleness, UNIT_NONE, "The steps by which its generation may run ahead"),
    NUMBER("answers", answers, UNIT_NONE, "Answers in a step"),
    NUMBER("answer_tokens.mean", mean_tokens, UNIT_NONE, "Their mean length"),
    NUMBER("answer_tokens.longest", longest_tokens, UNIT_NONE, "That of the longest in a step, on average"),
    {.key = "waiting_side",
     STATEMENT(RlResult, waiting_side),
     .words = side_words,
     .help = "The role that waits for the other in a healthy step: both without staleness, and neither if colocated. "
             "phase_s has all of that step's phases, and step_s only those that it waits for"},
    NUMBER("trainer.gpus", trainer_gpus, UNIT_NONE, "The trainers' GPUs"),
    {.key = "trainer.layout", STATEMENT(RlResult, trainer_layout), .help = "Their precision and parallel sizes"},
    NUMBER("trainer.busy_s", trainer_busy_s, UNIT_TIME, "Their log-probabilities and training, in a healthy step"),
    NUMBER("trainer.wait_s", trainer_wait_s, UNIT_TIME, "Their wait for the generators in that step"),
    NUMBER("generator.gpus", generator_gpus, UNIT_NONE, "The generators' GPUs, at the job's full size"),
    NUMBER("generator.share", generator_share, UNIT_SHARE,
           "The share that set the split, given or chosen; null if it was set another way"),
    NUMBER("generator.replicas", replicas, UNIT_NONE, "Their replicas"),
    {.key = "generator.layout", STATEMENT(RlResult, generator_layout), .help = "Their precision and parallel sizes"},
    NUMBER("generator.busy_s", generator_busy_s, UNIT_TIME,
           "Their generation, tool calls and scoring, in a healthy step"),
    NUMBER("generator.wait_s", generator_wait_s, UNIT_TIME, "Their wait for the trainers in that step"),
    NUMBER("generator.weight_bytes", weight_bytes, UNIT_BYTES, "The weights that they are sent in each step"),
    PHASE("generate", RL_GENERATE, "Generating most answers"),
    PHASE("tail", RL_TAIL, "The longest answers"),
    PHASE("tools", RL_TOOLS, "Tool calls"),
    PHASE("scoring", RL_SCORING, "Scoring"),
    PHASE("logprobs", RL_LOGPROBS, "Log-probabilities"),
    PHASE("train", RL_TRAIN, "Training"),
    PHASE("refit", RL_TRANSFER, "Transfer of weights"),
    PHASE("swap", RL_SWAP, "Swapping roles in memory"),
    {0},
};

/* The tables of training and serving describe these. */
static const Metric shared_metrics[] = {
    {.key = "model", STATEMENT(RlResult, model)},
    MODEL_METRICS(RlResult),
    {.key = "layout", STATEMENT(RlResult, layout)},
    {.key = "chosen", STATEMENT(RlResult, chosen)},
    NUMBER("nominal_step_time_s", nominal_step_time_s, UNIT_TIME, NULL),
    TRAINED_METRICS(RlResult),
    NUMBER("output_tokens_per_s", output_tokens_per_s, UNIT_NONE, NULL),
    {0},
};

static const Metric *metric_of(RlPhase phase) {
    return metric_of_field(rl_metrics, offsetof(RlResult, critical.phase_s) + phase * sizeof(double));
}

/* Its bottleneck is the longest phase that a healthy step waits for. */
void rl_result_describe(const Job *job, JobResult *result) {
    const Rl *rl = rl_of(job);
    const Cycle cycle = rl_healthy_cycle(job), critical = cycle_critical(rl, &cycle);
    const double step_s = cycle_step_s(rl, &cycle);
    RlPhase longest = 0;
    for (RlPhase phase = 0; phase < RL_PHASES; phase++)
        longest = critical.phase_s[phase] > critical.phase_s[longest] ? phase : longest;
    const Metric *metric = metric_of(longest);
    result->cap_slowdown = fmax(
        0, 1 - rl_pricing_step_s(job, &rl_work_of(job)->healthy.uncapped, rl_replica_shape(rl)->replicas) / step_s);
    result->bottleneck = label_format("%s", strchr(metric->key, '.') + 1);
    result->bottleneck_detail = label_format("%s: %s of a step.", metric->help,
                                             units_format(critical.phase_s[longest] / step_s, UNIT_SHARE).text);
}

Label rl_result_explain_loss(const Job *job, LostCause worst) {
    const RlWork *work = rl_work_of(job);
    if (worst == LOST_SLOW_GPU)
        return label_format(THE_WORST " was %s.", pool_part_name(job->spec.pool, PART_GPU, work->slowest.index).text);
    if (worst == LOST_WAITING && work->roles && !facility_result_lost_racks(job->context->facility))
        return label_format(" No spare was free to take the place of what failed.");
    return worst == LOST_REWORK ? saves_explain_rework(job, rl_pricing_save_basis(job)) : (Label){0};
}

static Label describe_chosen(const Rl *rl) {
    Label text = {.text = {0}};
    if (rl->generator.has_chosen_share)
        label_list(&text, "the split");
    if (rl->trainer.training.open_keys)
        label_list(&text, "the trainers' layout");
    if (rl->generator.has_chosen_layout)
        label_list(&text, "the generators' layout");
    return text;
}

static void measure_roles(const Job *job, RlResult *result) {
    const Rl *rl = rl_of(job);
    const Training *training = &rl->trainer.training;
    const uint32_t replicas = training_replicas(training, rl->trainer.gpus);
    const double generating_s = cycle_generating_s(&result->phases), training_s = cycle_training_s(&result->phases);
    const double together_s = rl->staleness ? fmin(generating_s, training_s) : 0;
    result->trainer_gpus = rl->trainer.gpus;
    result->trainer_layout = training_describe(training, replicas);
    result->trainer_busy_s = training_s;
    result->trainer_wait_s = rl->mode == RL_APART ? generating_s - together_s : 0;
    result->generator_gpus = rl->generator.gpus;
    result->generator_share = rl->mode == RL_APART && rl->generator.share > 0 ? rl->generator.share : NAN;
    result->replicas = rl_replica_shape(rl)->replicas;
    result->generator_layout = serving_describe(&rl->generator.serving);
    result->generator_busy_s = generating_s;
    result->generator_wait_s = rl->mode == RL_APART ? training_s - together_s : 0;
    result->layout = label_format(
        "%s generate (%s), and %s train (%s)", label_count(rl->generator.gpus).text, result->generator_layout.text,
        rl->mode == RL_APART ? label_count(rl->trainer.gpus).text : "the same", result->trainer_layout.text);
    result->weight_bytes = cycle_weight_bytes(rl);
    result->waiting_side =
        label_format("%s", side_words[(result->generator_wait_s > 0) + 2 * (result->trainer_wait_s > 0)]);
}

/* A token is generated or taken in once, and each forward pass is a third of training on it. */
static RlResult measure(const Job *job, double elapsed_s) {
    const Rl *rl = rl_of(job);
    const Training *training = &rl->trainer.training;
    const Cycle cycle = rl_healthy_cycle(job);
    const TrainerFacts trainer = {.training = training,
                                  .replicas = training_replicas(training, rl->trainer.gpus),
                                  .passes = 1 + (1.0 + rl->logprob_passes) / 3,
                                  .saves = rl_pricing_save_basis(job)};
    RlResult result = {
        .model = label_format("%s", training->model_name),
        .llm = model_result(&training->llm),
        .mode = label_format("%s", mode_words[rl->mode]),
        .chosen = describe_chosen(rl),
        .staleness = rl->staleness,
        .answers = rl_step_answers(rl),
        .mean_tokens = rl->lengths.mean,
        .longest_tokens = answer_lengths_longest(&rl->lengths, rl_step_answers(rl)),
        .trained = trained_result(job, trainer, elapsed_s),
        .nominal_step_time_s = cycle_step_s(rl, &cycle),
        .output_tokens_per_s = job->ledger.kept.steps * rl_step_answers(rl) * rl->lengths.mean / elapsed_s,
        .phases = cycle,
        .critical = cycle_critical(rl, &cycle),
    };
    result.llm.unmeasured_layers = training_unmeasured_layers(training);
    measure_roles(job, &result);
    return result;
}

void rl_result_write(const Job *job, const JobResult *shared, Tariff tariff, cJSON *section) {
    const RlResult result = measure(job, shared->elapsed_s);
    (void)tariff;
    metric_write(shared_metrics, &result, section);
    metric_write(rl_metrics, &result, section);
}

static bool rests_on(const Job *job, const char *key) {
    const Rl *rl = rl_of(job);
    if (text_starts_with(key, "tool_"))
        return rl->tool_calls > 0;
    if (text_equal(key, "swap_time"))
        return rl->mode == RL_COLOCATED;
    return !text_equal(key, "warm_up") || job->record.dropped > 0;
}

void rl_result_list_assumed(const Job *job, cJSON *list) {
    const Rl *rl = rl_of(job);
    const struct {
        const char *role;
        const cJSON *section;
        const Param *table;
    } parts[] = {{.role = "", .section = job->spec.section, .table = rl_params},
                 {.role = ".trainer", .section = rl->trainer.section, .table = rl_trainer_params},
                 {.role = ".generator", .section = rl->generator.section, .table = rl_generator_params}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const Param *param = parts[i].table; param->key; param++)
            if (rests_on(job, param->key))
                assumed_add_defaults(list, label_format("jobs.%s%s", job->spec.name, parts[i].role).text,
                                     parts[i].section, (const Param[]){*param, {0}});
}
