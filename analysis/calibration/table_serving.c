/* Rows of services. Each gives the time between tokens or the throughput, and perhaps the time to the first token. */
#include "analysis/calibration/table_row.h"

#include <string.h>

/* InferenceX's harness: each user asks ten times, with lengths drawn from 80% to 100% of those given. */
enum { HARNESS_ROUNDS = 10 };
#define HARNESS_SHORTEST_SHARE 0.8

#define NOTED_MEDIAN "median_ttft_ms="

/* The replicas of a service that do one duty: prefill, decode or both. */
typedef struct {
    uint32_t count, tp, pp, attention_dp, ep;
} Replicas;

/* `prefix` leads the names of the columns. */
static Replicas read_replicas(Table *table, const char *prefix) {
    Replicas replicas;
    replicas.count = table_count(table, label_format("%sworkers", prefix).text, 1);
    replicas.tp = table_count(table, label_format("%stp", prefix).text, 1);
    replicas.pp = table_count(table, label_format("%spp", prefix).text, 1);
    replicas.attention_dp = table_count(table, label_format("%sattn_dp", prefix).text, 1);
    replicas.ep = table_count(table, label_format("%sep", prefix).text, 1);
    return replicas;
}

static double replicas_gpus(Replicas replicas) {
    return (double)replicas.count * replicas.tp * replicas.pp * replicas.attention_dp;
}

static void set_replicas(Recipe *recipe, const char *section, Replicas replicas) {
    recipe_set_number(recipe, label_format("%s.replicas", section).text, replicas.count);
    recipe_set_number(recipe, label_format("%s.tp", section).text, replicas.tp);
    recipe_set_number(recipe, label_format("%s.pp", section).text, replicas.pp);
    recipe_set_number(recipe, label_format("%s.attention_dp", section).text, replicas.attention_dp);
    recipe_set_number(recipe, label_format("%s.ep", section).text, replicas.ep);
}

/* The cell may name a version or a front end too, as in "dynamo-trt". NIM runs TensorRT-LLM. */
static void set_engine(Table *table) {
    static const struct {
        const char *mark, *engine;
    } marks[] = {{.mark = "trt", .engine = "trtllm"},
                 {.mark = "tensorrt", .engine = "trtllm"},
                 {.mark = "nim", .engine = "trtllm"},
                 {.mark = "sglang", .engine = "sglang"},
                 {.mark = "vllm", .engine = "vllm"}};
    const char *written = table_lowered(table, "engine"), *engine = written;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        engine = strstr(written, marks[i].mark) ? marks[i].engine : engine;
    if (*engine)
        recipe_set_text(&table->recipe, "jobs.j.engine", engine);
}

static void set_speculation(Table *table) {
    const bool noted = strstr(table_published_text(table, "note"), "speculative=mtp");
    const char *word = noted ? "mtp" : table_lowered(table, "speculation");
    if (*table_text(table, "draft_tokens"))
        recipe_set_number(&table->recipe, "jobs.j.speculation.draft_tokens", table_count(table, "draft_tokens", NAN));
    else if (*word)
        recipe_set_text(&table->recipe, "jobs.j.speculation", word);
    if (*table_text(table, "accepted"))
        recipe_set_number(&table->recipe, "jobs.j.speculation.accepted", table_number(table, "accepted", NAN));
}

static void set_length(Table *table, const char *column, const char *path, double shortest_share) {
    const uint32_t tokens = table_count(table, column, NAN);
    if (shortest_share == 1)
        recipe_set_number(&table->recipe, path, tokens);
    else
        recipe_set_written(&table->recipe, path,
                           arena_format(&table->set->arena, "{\"distribution\": \"uniform\", \"min\": %g, \"max\": %u}",
                                        fmax(1, shortest_share * tokens), tokens));
}

static void set_traffic(Table *table, uint32_t users, bool offline) {
    const char *source = table_published_text(table, "source");
    const bool harness = strstr(source, "InferenceX") || strstr(source, "silicon_sample");
    const double shortest_share = table_number(table, "random_range_ratio", harness ? HARNESS_SHORTEST_SHARE : 1);
    const uint32_t rounds = table_count(table, "rounds", harness ? HARNESS_ROUNDS : 0);
    set_length(table, "isl", "jobs.j.traffic.input_tokens", shortest_share);
    set_length(table, "osl", "jobs.j.traffic.output_tokens", shortest_share);
    recipe_set_number(&table->recipe, "jobs.j.traffic.concurrency", users);
    if (rounds && !offline)
        recipe_set_number(&table->recipe, "jobs.j.traffic.rounds", rounds);
}

static bool add(Table *table, Measurement measurement, Statistic statistic, double measured_s) {
    measurement.family = FAMILY_SERVING;
    measurement.statistic = statistic;
    measurement.measured_s = measured_s;
    return !table->failed && measurements_add_serving(table->set, measurement, &table->recipe, table->error);
}

static bool add_latencies(Table *table) {
    const Measurement pace = table_measurement(table, "tpot_ms", 1e-3);
    const char *noted = strstr(table_published_text(table, "note"), NOTED_MEDIAN);
    const double mean_s = 1e-3 * table_number(table, "ttft_ms", 0);
    const double median_s =
        1e-3 * table_number(table, "median_ttft_ms", noted ? strtod(noted + strlen(NOTED_MEDIAN), NULL) : 0);
    return add(table, pace, STATISTIC_BETWEEN, pace.measured_s) &&
           (mean_s == 0 || add(table, pace, STATISTIC_FIRST_MEAN, mean_s)) &&
           (median_s == 0 || add(table, pace, STATISTIC_FIRST_MEDIAN, median_s));
}

/* A run of prefill or decode alone is no whole service, and is passed over. An offline one has more users than fit. */
bool table_read_serving(Table *table) {
    static const char *const modes[] = {"agg", "disagg", "offline", "prefill-only", "decode-only", NULL};
    enum { TOGETHER, APART, OFFLINE, OFFLINE_RANK_USERS = 4096 };
    const unsigned mode = table_choice(table, "mode", modes, false);
    if (mode != TOGETHER && mode != APART && mode != OFFLINE)
        return !table->failed;
    const Replicas decode = read_replicas(table, "");
    const Replicas prefill = mode == APART ? read_replicas(table, "prefill_") : (Replicas){0};
    const char *precision = table_required(table, "precision");
    const uint32_t users = mode == OFFLINE ? OFFLINE_RANK_USERS * decode.count * decode.attention_dp
                                           : table_count(table, "concurrency", NAN);
    Recipe *recipe = &table->recipe;
    table_set_cluster(table, table_racks_for(table, replicas_gpus(decode) + replicas_gpus(prefill), NVL72_RACK_GPUS));
    recipe_set_text(recipe, "jobs.j.kind", "inference");
    table_set_model(table, table_model(table));
    recipe_set_written(recipe, "jobs.j.precision", text_equal(precision, "fp4") ? "nvfp4" : precision);
    set_replicas(recipe, "jobs.j", decode);
    if (mode == APART)
        set_replicas(recipe, "jobs.j.prefill", prefill);
    set_engine(table);
    set_speculation(table);
    set_traffic(table, users, mode == OFFLINE);
    if (mode != OFFLINE)
        return add_latencies(table);
    const Measurement throughput = table_measurement(table, "output_tok_per_s_per_gpu", 1);
    return add(table, throughput, STATISTIC_GPU_TIME, 1 / throughput.measured_s);
}
