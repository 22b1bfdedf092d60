/* Raw logs of nccl-tests and Megatron, with whatever mpirun, srun and NCCL_DEBUG put between and before their lines. */
#include "analysis/calibration/measurements.h"

#include <ctype.h>
#include <gsl/gsl_statistics.h>
#include <string.h>

#define ITERATION_TIME "elapsed time per iteration (ms):"

enum { MOST_WORDS = 24, WARMUP_ITERATIONS = 5 };

typedef struct {
    char *items[MOST_WORDS];
    size_t count;
} Words;

static Words split(Label *line) {
    Words words = {0};
    char *rest = line->text;
    for (char *word; words.count < MOST_WORDS && (word = strsep(&rest, " \t"));)
        if (*word)
            words.items[words.count++] = word;
    return words;
}

/* NaN unless the whole word is a number. */
static double number_in(const char *word) {
    char *end;
    const double value = strtod(word, &end);
    return end > word && !*end && isfinite(value) ? value : NAN;
}

static bool is_type(const char *word) {
    return text_equal(word, "half") || text_equal(word, "double") || text_starts_with(word, "float") ||
           text_starts_with(word, "bfloat") || text_starts_with(word, "int") || text_starts_with(word, "uint") ||
           text_starts_with(word, "f8e");
}

/* The position of the type in a row of results, which follows the size and the count; 0 in any other line. */
static size_t type_position(const Words *words) {
    for (size_t i = 2; i < words->count; i++)
        if (is_type(words->items[i]) && isdigit((unsigned char)*words->items[i - 1]) &&
            isfinite(number_in(words->items[i - 1])))
            return i;
    return 0;
}

typedef struct {
    const char *op; /* where its name starts, or NULL */
    uint32_t ranks;
    bool has_root, has_rows;
} Run;

static void note_header(const char *line, Run *run) {
    const char *rank = strstr(line, " Rank "), *started = strstr(line, "Collective test starting: ");
    if (run->has_rows && (started || strstr(line, "nThread")))
        *run = (Run){0};
    if (started)
        run->op = started + strlen("Collective test starting: ");
    if (rank && strstr(line, " Pid "))
        run->ranks = (uint32_t)fmax(run->ranks, fmin(MOST_GPUS, strtod(rank + strlen(" Rank "), NULL) + 1));
    if (strstr(line, "algbw") && strstr(line, "size"))
        run->has_root = strstr(line, "root") != NULL;
}

/* Older logs do not name their operation, but their files often do. */
static bool find_op(const Measurements *set, const Run *run, const char *name, CollectiveOp *op, Error *error) {
    const char *said = set->options.op ? set->options.op : run->op ? run->op : name;
    for (*op = 0; collective_op_names[*op]; ++*op)
        if (strstr(said, collective_op_names[*op]))
            return true;
    return error_set(error,
                     "the log does not name an operation that rackcast models\nadd --op, such as --op all_reduce");
}

static bool read_result(Measurements *set, const char *name, const Run *run, const Words *words, size_t type,
                        Error *error) {
    size_t time = type + 1;
    time += time < words->count && isalpha((unsigned char)*words->items[time]); /* the reduction */
    time += run->has_root;
    const char *size = strrchr(words->items[type - 2], ':');
    const Measurement measurement = {.series = name,
                                     .measured_s = time + 2 < words->count ? number_in(words->items[time]) * 1e-6 : NAN,
                                     .bytes = number_in(size ? size + 1 : words->items[type - 2])};
    CollectiveRun collective = {.algorithm = ALGORITHM_FASTEST,
                                .gpus = set->options.gpus ? set->options.gpus : run->ranks,
                                .per_domain = set->options.per_domain};
    if (!(measurement.measured_s > 0 && measurement.bytes >= 0))
        return error_set(error, "this row of results is cut short or garbled\ncorrect it, or remove the line");
    if (!collective.gpus)
        return error_set(error, "the log does not list its ranks\nadd --gpus");
    return measurement.bytes == 0 || (find_op(set, run, name, &collective.op, error) &&
                                      measurements_add_collective(set, measurement, "jobs=null", collective, error));
}

static bool read_nccl(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    Run run = {0};
    const size_t before = set->all.count;
    for (*line = 0; *line < lines->count; ++*line) {
        Label copy = label_format("%s", lines->items[*line]);
        const Words words = split(&copy);
        const size_t type = strstr(lines->items[*line], "NCCL INFO") ? 0 : type_position(&words);
        if (!type)
            note_header(lines->items[*line], &run);
        else if (!read_result(set, name, &run, &words, type, error))
            return false;
        run.has_rows = run.has_rows || type;
    }
    *line = 0;
    return set->all.count > before ||
           error_set(error, "this nccl-tests log has no results\ngive one of a test that finished");
}

/* Megatron lists its arguments as `name ........ value`. */
static cJSON *read_arguments(const Lines *lines) {
    cJSON *arguments = memory_checked(cJSON_CreateObject());
    LIST_EACH (line, *lines) {
        const char *dots = strstr(*line, " ..."), *name = dots, *value = dots ? dots + strspn(dots, " .") : NULL;
        while (name && name > *line && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
            name--;
        const Label key = label_format("%.*s", (int)(dots - name), name ? name : "");
        if (*key.text && !json_get(arguments, key.text) && !text_starts_with(value, "None") &&
            cJSON_GetArraySize(arguments) < 4096)
            cJSON_AddStringToObject(
                arguments, key.text,
                label_format("%.*s", (int)strcspn(value, *value == '[' ? "\t" : " \t"), value).text);
    }
    return arguments;
}

static bool is_set(const cJSON *arguments, const char *key) {
    return text_equal(json_text(arguments, key), "True");
}

static const char *recompute_of(Arena *arena, const cJSON *arguments) {
    const char *granularity = json_text(arguments, "recompute_granularity");
    char *modules = arena_format(arena, "%s", json_text(arguments, "recompute_modules"));
    for (char *quote = modules; (quote = strchr(quote, '\''));)
        *quote = '"';
    return !*granularity ? "none" : text_equal(granularity, "selective") && *modules ? modules : granularity;
}

static const char *describe_job(Measurements *set, const cJSON *arguments) {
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
    };
    Arena *arena = &set->arena;
    const bool fp8 = json_get(arguments, "fp8") || is_set(arguments, "fp8_hybrid") || is_set(arguments, "fp8_e4m3");
    const double shared = strtod(json_text(arguments, "moe_shared_expert_intermediate_size"), NULL);
    const char *pattern = json_text(arguments, "moe_layer_freq");
    int dense_layers = 0;
    for (const char *at = pattern + 1; *pattern == '[' && *at == '0'; at += 1 + strspn(at + 1, ", "))
        dense_layers++;
    const char *recipe =
        arena_format(arena,
                     "jobs={}\njobs.j.check_memory=false\njobs.j.model.activation=%s\njobs.j.precision=%s\njobs.j."
                     "recompute=%s\njobs.j.software=%s\n"
                     "jobs.j.segment=%s\njobs.j.model.shared_experts=%g\njobs.j.model.dense_layers=%d\n",
                     is_set(arguments, "swiglu") ? "silu" : "gelu",
                     json_get(arguments, "fp4")                                ? "nvfp4"
                     : !fp8                                                    ? "bf16"
                     : text_equal(json_text(arguments, "fp8_recipe"), "mxfp8") ? "mxfp8"
                                                                               : "fp8",
                     recompute_of(arena, arguments), set->options.software ? set->options.software : "null",
                     set->options.per_domain ? label_format("%u", set->options.per_domain).text : "all",
                     shared > 0 ? shared / strtod(json_text(arguments, "moe_ffn_hidden_size"), NULL) : 0, dense_layers);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const bool applies =
            !keys[i][2] || (json_get(arguments, keys[i][2]) && !text_equal(json_text(arguments, keys[i][2]), "False"));
        if (applies && json_get(arguments, keys[i][1]))
            recipe = arena_format(arena, "%sjobs.j.%s=%s\n", recipe, keys[i][0], json_text(arguments, keys[i][1]));
    }
    return recipe;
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

/* One measurement: the median iteration, after the warm-up. */
static bool read_megatron(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    LIST(double) times_s = {0};
    bool good = true;
    for (size_t next = 0; good && next < lines->count; next++) {
        const char *field = strstr(lines->items[next], ITERATION_TIME);
        if (!field)
            continue;
        char *end;
        const double time_s = strtod(field + strlen(ITERATION_TIME), &end) / 1e3;
        *line = next;
        good = (time_s > 0 && isfinite(time_s) && end[strspn(end, " ")] == '|') ||
               error_set(error, "the iteration's time is cut short or garbled\ncorrect it, or remove the line");
        LIST_PUSH(times_s, time_s);
    }
    const size_t warmup = times_s.count > 2 * (size_t)WARMUP_ITERATIONS ? WARMUP_ITERATIONS : times_s.count / 2;
    cJSON *arguments = read_arguments(lines);
    add_vocabulary(lines, arguments);
    if (good && (json_get(arguments, "hybrid_override_pattern") || json_get(arguments, "window_size")))
        good = error_set(error, "the run had hybrid or windowed layers, which cannot be read from a log\nput it in a "
                                "table, with a model from the catalog");
    good = good && measurements_add_step(
                       set,
                       (Measurement){.series = name,
                                     .measured_s = gsl_stats_median(times_s.items + warmup, 1, times_s.count - warmup)},
                       json_get(arguments, "num_layers") ? describe_job(set, arguments) : "", error);
    cJSON_Delete(arguments);
    free(times_s.items);
    return good;
}

bool logs_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    LIST_EACH (text, *lines) {
        const bool megatron = strstr(*text, ITERATION_TIME), nccl = strstr(*text, "algbw") && strstr(*text, "busbw");
        if ((megatron || nccl) && !set->options.scenario)
            return error_set(
                error, "a log does not say what cluster it is from\nadd --scenario, with a file that describes it");
        if (megatron || nccl)
            return (megatron ? read_megatron : read_nccl)(set, name, lines, line, error);
    }
    return error_set(error, "this is not a table of measurements, an nccl-tests log or a Megatron log\n"
                            "a table needs the columns platform, and step_time_s or time_us");
}
