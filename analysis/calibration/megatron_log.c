/* Raw Megatron logs: the job from the list of arguments, and its step from the iterations. */
#include "analysis/calibration/measurements.h"
#include "models/jobs/training/training_job.h"

#include <ctype.h>
#include <gsl/gsl_statistics.h>
#include <string.h>

#define BATCH_FIELD "global batch size:"

enum { WARMUP_ITERATIONS = 5, MOST_ARGUMENTS = 4096 };

/* Our key, Megatron's, and the argument that must be set for it to count. */
static const char *const keys[][3] = {
    {"gpus", "world_size"},
    {"tp", "tensor_model_parallel_size"},
    {"pp", "pipeline_model_parallel_size"},
    {"cp", "context_parallel_size"},
    {"vp", "virtual_pipeline_model_parallel_size"},
    {"ep", "expert_model_parallel_size"},
    {"micro_batch", "micro_batch_size"},
    {"global_batch", "global_batch_size"},
    {"sequence", "seq_length"},
    {"model.layers", "num_layers"},
    {"model.hidden", "hidden_size"},
    {"model.ffn", "ffn_hidden_size"},
    {"model.heads", "num_attention_heads"},
    {"model.head_dim", "kv_channels"},
    {"model.vocab", "vocab_size"},
    {"model.vocab", "padded_vocab_size"},
    {"model.kv_heads", "num_query_groups", "group_query_attention"},
    {"model.experts", "num_experts"},
    {"model.top_k", "moe_router_topk", "num_experts"},
    {"model.expert_ffn", "ffn_hidden_size", "num_experts"},
    {"model.expert_ffn", "moe_ffn_hidden_size", "num_experts"},
    {"model.mtp_layers", "mtp_num_layers"},
    {"model.q_lora_rank", "q_lora_rank", "multi_latent_attention"},
    {"model.kv_lora_rank", "kv_lora_rank", "multi_latent_attention"},
    {"model.qk_nope_dim", "qk_head_dim", "multi_latent_attention"},
    {"model.qk_rope_dim", "qk_pos_emb_head_dim", "multi_latent_attention"},
    {"model.v_head_dim", "v_head_dim", "multi_latent_attention"},
    {"fsdp", "data_parallel_size", "use_megatron_fsdp"},
    {"fsdp", "data_parallel_size", "use_custom_fsdp"},
    {"fsdp", "data_parallel_size", "use_torch_fsdp2"},
};

static bool shapes_the_job(const char *key) {
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(keys[i][1], key))
            return true;
    return text_starts_with(key, "recompute_") || text_equal(key, "fp8") || text_equal(key, "fp8_recipe");
}

/* Megatron lists its arguments as `name ........ value`, and lists them again when it restarts. */
static bool read_arguments(const Lines *lines, cJSON *arguments, size_t *line, Error *error) {
    for (size_t next = 0; next < lines->count; next++) {
        const char *text = lines->items[next], *dots = strstr(text, " ..."), *name = dots;
        if (!dots)
            continue;
        while (name > text && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
            name--;
        const char *start = dots + strspn(dots, " .");
        const Label key = label_format("%.*s", (int)(dots - name), name);
        const Label value = label_format("%.*s", (int)strcspn(start, *start == '[' ? "\t" : " \t"), start);
        const cJSON *earlier = json_get(arguments, key.text);
        if (earlier && shapes_the_job(key.text) && !text_equal(earlier->valuestring, value.text)) {
            *line = next;
            return error_set(error, "a run with another %s starts here\ngive each run a file of its own", key.text);
        }
        if (!earlier && cJSON_GetArraySize(arguments) < MOST_ARGUMENTS)
            cJSON_AddStringToObject(arguments, key.text, value.text);
    }
    for (cJSON *argument = arguments->child, *next; argument; argument = next) {
        next = argument->next;
        if (text_equal(argument->valuestring, "None"))
            cJSON_Delete(cJSON_DetachItemViaPointer(arguments, argument));
    }
    return true;
}

static double number_of(const cJSON *arguments, const char *key) {
    return strtod(json_text(arguments, key), NULL);
}

/* What the run had that its arguments cannot be turned into, or NULL. */
static const char *unreadable_feature(const cJSON *arguments) {
    const char *pattern = json_text(arguments, "moe_layer_freq"), *first_moe = strchr(pattern, '1');
    if (json_get(arguments, "hybrid_override_pattern") || json_get(arguments, "window_size"))
        return "hybrid or windowed layers";
    if (text_equal(json_text(arguments, "recompute_granularity"), "full") &&
        text_equal(json_text(arguments, "recompute_method"), "block"))
        return "recompute of only some layers";
    const bool alternates = number_of(arguments, "moe_layer_freq") > 1 || (first_moe && strchr(first_moe, '0'));
    return alternates && json_get(arguments, "num_experts") ? "dense layers between its MoE layers" : NULL;
}

static bool is_set(const cJSON *arguments, const char *key) {
    return text_equal(json_text(arguments, key), "True");
}

static const char *recompute_of(Arena *arena, const cJSON *arguments) {
    const char *granularity = arena_format(arena, "%s", json_text(arguments, "recompute_granularity"));
    char *modules = arena_format(arena, "%s", json_text(arguments, "recompute_modules"));
    for (char *quote = modules; (quote = strchr(quote, '\''));)
        *quote = '"';
    if (!*granularity)
        return "none";
    return text_equal(granularity, "selective") && *modules ? modules : granularity;
}

static const char *precision_of(const cJSON *arguments) {
    if (json_get(arguments, "fp4"))
        return "nvfp4";
    if (!json_get(arguments, "fp8") && !is_set(arguments, "fp8_hybrid") && !is_set(arguments, "fp8_e4m3"))
        return "bf16";
    return text_equal(json_text(arguments, "fp8_recipe"), "mxfp8") ? "mxfp8" : "fp8";
}

/* The leading zeros of a pattern of layers such as [0, 0, 0, 1, 1]. */
static int dense_layers_of(const cJSON *arguments) {
    const char *pattern = json_text(arguments, "moe_layer_freq");
    if (*pattern != '[')
        return 0;
    int count = 0;
    for (const char *at = pattern + 1; *at == '0'; at += 1 + strspn(at + 1, ", "))
        count++;
    return count;
}

static void copy_arguments(const cJSON *arguments, Recipe *recipe) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = keys[i][0], *argument = keys[i][1], *condition = keys[i][2];
        const bool applies =
            !condition || (json_get(arguments, condition) && !text_equal(json_text(arguments, condition), "False"));
        if (applies && json_get(arguments, argument))
            recipe_set_written(recipe, label_format("jobs.j.%s", key).text,
                               arena_format(recipe->arena, "%s", json_text(arguments, argument)));
    }
}

static void describe_job(const MeasurementOptions *options, const cJSON *arguments, Recipe *recipe) {
    recipe_empty(recipe, "jobs");
    recipe_set_flag(recipe, "jobs.j.check_memory", false);
    recipe_set_text(recipe, "jobs.j.model.activation", is_set(arguments, "swiglu") ? "silu" : "gelu");
    recipe_set_text(recipe, "jobs.j.precision", precision_of(arguments));
    recipe_set_written(recipe, "jobs.j.recompute", recompute_of(recipe->arena, arguments));
    if (options->software)
        recipe_set_written(recipe, "jobs.j.software", options->software);
    if (options->per_domain)
        recipe_set_number(recipe, "jobs.j.segment", options->per_domain);
    else
        recipe_set_text(recipe, "jobs.j.segment", "all");
    const double shared_ffn = number_of(arguments, "moe_shared_expert_intermediate_size");
    recipe_set_estimate(recipe, "jobs.j.model.shared_experts",
                        shared_ffn > 0 ? shared_ffn / number_of(arguments, "moe_ffn_hidden_size") : 0);
    recipe_set_number(recipe, "jobs.j.model.dense_layers", dense_layers_of(arguments));
    const double chunk_layers = number_of(arguments, "num_layers_per_virtual_pipeline_stage");
    const double stages = fmax(1, number_of(arguments, "pipeline_model_parallel_size"));
    if (chunk_layers > 0)
        recipe_set_estimate(recipe, "jobs.j.vp", ceil(number_of(arguments, "num_layers") / chunk_layers / stages));
    copy_arguments(arguments, recipe);
}

/* The padded vocabulary is known only after the arguments are listed. */
static void add_vocabulary(const Lines *lines, cJSON *arguments) {
    LIST_EACH (line, *lines) {
        const char *size = strstr(*line, "padded vocab") ? strstr(*line, "(new size: ") : NULL;
        if (size && !json_get(arguments, "padded_vocab_size"))
            cJSON_AddStringToObject(arguments, "padded_vocab_size",
                                    label_format("%.0f", strtod(size + strlen("(new size: "), NULL)).text);
    }
}

typedef struct {
    LIST(double) times_s;
    double batch; /* 0 if the lines do not say */
} Iterations;

/* While the batch ramps up, only the iterations at its last size count. */
static bool read_iterations(const Lines *lines, Iterations *iterations, size_t *line, Error *error) {
    for (size_t next = 0; next < lines->count; next++) {
        const char *field = strstr(lines->items[next], ITERATION_TIME);
        const char *batch = strstr(lines->items[next], BATCH_FIELD);
        if (!field)
            continue;
        char *end;
        const double time_s = strtod(field + strlen(ITERATION_TIME), &end) / 1e3;
        const double size = batch ? strtod(batch + strlen(BATCH_FIELD), NULL) : iterations->batch;
        *line = next;
        if (!(time_s > 0 && isfinite(time_s) && end[strspn(end, " ")] == '|'))
            return error_set(error, "the iteration's time is cut short or garbled\ncorrect it, or remove the line");
        if (size != iterations->batch) {
            free(iterations->times_s.items);
            *iterations = (Iterations){.batch = size};
        }
        LIST_PUSH(iterations->times_s, time_s);
    }
    return true;
}

static bool add_median(Measurements *set, const char *name, const cJSON *arguments, Iterations *iterations,
                       Error *error) {
    const size_t count = iterations->times_s.count;
    const size_t warmup = count > 2 * (size_t)WARMUP_ITERATIONS ? WARMUP_ITERATIONS : count / 2;
    const Measurement measurement = {
        .series = name, .measured_s = gsl_stats_median(iterations->times_s.items + warmup, 1, count - warmup)};
    if (unreadable_feature(arguments))
        return error_set(error, "the run had %s, which cannot be read from a log\nleave it out, or put it in a table",
                         unreadable_feature(arguments));
    Recipe recipe = {.arena = &set->arena};
    if (json_get(arguments, "num_layers"))
        describe_job(&set->options, arguments, &recipe);
    const bool added = measurements_add_step(set, measurement, &recipe, error);
    free(recipe.overrides.items);
    if (!added)
        return false;
    const Job *job = set->all.items[set->all.count - 1].subject->world->operations->jobs.all.items[0];
    const Training *training = training_job_training(&job->spec);
    const double batch =
        training_step_tokens(training, training_replicas(training, job->pace.gpus)) / training->spec.sequence;
    return iterations->batch == 0 || iterations->batch == batch ||
           error_set(error,
                     "this iteration has a batch of %g, but the job's is %g\ngive a log that reaches the full batch, "
                     "or the scenario of the job that it ran",
                     iterations->batch, batch);
}

/* One measurement: the median iteration, after the warm-up. */
bool megatron_log_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    Iterations iterations = {0};
    cJSON *arguments = memory_checked(cJSON_CreateObject());
    bool good = read_iterations(lines, &iterations, line, error) && read_arguments(lines, arguments, line, error);
    add_vocabulary(lines, arguments);
    good = good && add_median(set, name, arguments, &iterations, error);
    cJSON_Delete(arguments);
    free(iterations.times_s.items);
    return good;
}
