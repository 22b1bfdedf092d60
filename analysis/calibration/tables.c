/* Tables of measurements, as programs and spreadsheets save them. The columns are listed in docs/calibration.md. */
#include "analysis/calibration/table_row.h"

#include <string.h>

enum { NVL72_RACK_GPUS = 72 };

static bool is_header(const char *line) {
    const Label letters = text_letters(line);
    if (text_starts_with(letters.text, "modellayershidden"))
        return true;
    return (strstr(letters.text, "steptimes") || strstr(letters.text, "timeus") || strstr(letters.text, "osl")) &&
           strstr(letters.text, "platform") && strpbrk(line, ",;\t|");
}

bool tables_recognise(const Lines *lines) {
    return sheet_find_header(lines, is_header) < lines->count;
}

static unsigned choice(Table *table, const char *column, const char *const *names, bool optional) {
    const char *word = table_lowered(table, column);
    Suggestion suggestion = {.typed = word};
    unsigned position = 0;
    for (; names[position] && !text_equal(names[position], word); position++)
        suggestion_offer(&suggestion, names[position]);
    if (!names[position] && (*word || !optional) && !table->failed)
        table->failed = !error_set(table->error, "the column %s has \"%.60s\"\n%s", column, word,
                                   suggestion_remedy(&suggestion).text);
    return position;
}

/* What a row leaves unstated is the platform's default, and a split over domains is taken as even. */
static bool read_collective(Table *table) {
    Recipe *recipe = &table->recipe;
    const uint32_t gpus = table_count(table, "gpus", NAN);
    const uint32_t domains = table_count(table, "nvlink_domains", 1);
    const uint32_t per_domain = table_count(table, "gpus_per_domain", ceil((double)gpus / domains));
    const double planes = table_number(table, "nics_per_node", 0) / (table_has_nodes(table) ? 8 : 4);
    const double gbps = planes * table_number(table, "nic_gbps", 0);
    const CollectiveRun run = {.op = choice(table, "collective", collective_op_names, false),
                               .algorithm = choice(table, "algorithm", algorithm_names, true),
                               .gpus = gpus,
                               .per_domain = per_domain};
    Measurement measurement = table_measurement(table, "time_us", 1e-6);
    measurement.bytes = table_number(table, "size_bytes", NAN);
    table_set_cluster(table, (double)gpus / per_domain);
    if (gbps > 0) {
        recipe_set_text(recipe, "fabric.kind",
                        text_starts_with(table_lowered(table, "fabric"), "roce") ? "roce" : "infiniband");
        recipe_set_estimate(recipe, "fabric.planes", ceil(planes));
        recipe_set_text(recipe, "fabric.gpu_bandwidth", arena_format(recipe->arena, "%g Gb/s", gbps));
    }
    return !table->failed && measurements_add_collective(table->set, measurement, recipe, run, table->error);
}

/* Combine always carries BF16. NVFP4 has an 8-bit scale for each 16 values. */
static bool read_kernel(Table *table) {
    static const char *const formats[] = {"bfloat16", "fp8", "nvfp4", NULL};
    static const char *const ops[] = {"dispatch", "combine", NULL};
    static const double format_bytes[] = {2, 1, 0.5 + 1.0 / 16, 0};
    const double bytes = choice(table, "op", ops, false) ? 2 : format_bytes[choice(table, "moe_dtype", formats, false)];
    const Transfer transfer = {.pattern = PATTERN_EXPERTS,
                               .bytes = table_number(table, "tokens_per_gpu", NAN) *
                                        table_number(table, "hidden", NAN) * bytes,
                               .top_k = table_count(table, "top_k", NAN)};
    const uint32_t gpus = table_count(table, "ep", NAN);
    const Measurement measurement = table_measurement(table, "time_us", 1e-6);
    table_set_cluster(table, table_racks_for(table, gpus, NVL72_RACK_GPUS));
    return !table->failed &&
           measurements_add_kernel(table->set, measurement, &table->recipe,
                                   strstr(table_lowered(table, "kernel"), "onesided") ? "one-sided" : "two-sided",
                                   transfer, gpus, table->error);
}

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

static Measurement serving_measurement(Table *table, bool offline) {
    Measurement pace =
        offline ? table_measurement(table, "output_tok_per_s_per_gpu", 1) : table_measurement(table, "tpot_ms", 1e-3);
    if (offline)
        pace.measured_s = 1 / pace.measured_s;
    pace.family = FAMILY_SERVING;
    pace.offline = offline;
    pace.first_token_s = 1e-3 * table_number(table, "ttft_ms", 0);
    return pace;
}

/* A run of prefill or decode alone is no whole service, and is passed over. An offline one has more users than fit. */
static bool read_serving(Table *table) {
    static const char *const modes[] = {"agg", "disagg", "offline", "prefill-only", "decode-only", NULL};
    enum { TOGETHER, APART, OFFLINE, OFFLINE_RANK_USERS = 4096 };
    const unsigned mode = choice(table, "mode", modes, false);
    if (mode != TOGETHER && mode != APART && mode != OFFLINE)
        return !table->failed;
    const Replicas decode = read_replicas(table, "");
    const Replicas prefill = mode == APART ? read_replicas(table, "prefill_") : (Replicas){0};
    const char *precision = table_required(table, "precision");
    const uint32_t users = mode == OFFLINE ? OFFLINE_RANK_USERS * decode.count * decode.attention_dp
                                           : table_count(table, "concurrency", NAN);
    const uint32_t output_tokens = table_count(table, "osl", NAN);
    const uint32_t input_tokens = table_count(table, "isl", NAN);
    const char *model = table_required(table, "model");
    Recipe *recipe = &table->recipe;
    table_set_cluster(table, table_racks_for(table, replicas_gpus(decode) + replicas_gpus(prefill), NVL72_RACK_GPUS));
    recipe_set_text(recipe, "jobs.j.kind", "inference");
    recipe_set_written(recipe, "jobs.j.model", model);
    recipe_set_written(recipe, "jobs.j.precision", text_equal(precision, "fp4") ? "nvfp4" : precision);
    set_replicas(recipe, "jobs.j", decode);
    if (mode == APART)
        set_replicas(recipe, "jobs.j.prefill", prefill);
    recipe_set_number(recipe, "jobs.j.traffic.input_tokens", input_tokens);
    recipe_set_number(recipe, "jobs.j.traffic.output_tokens", output_tokens);
    recipe_set_number(recipe, "jobs.j.traffic.concurrency", users);
    const Measurement pace = serving_measurement(table, mode == OFFLINE);
    return !table->failed && measurements_add_serving(table->set, pace, recipe, table->error);
}

/* The columns say what was measured. */
static bool read_row(Table *table) {
    if (sheet_column(table->sheet, "step_time_s") != SIZE_MAX)
        return table_read_step(table);
    if (sheet_column(table->sheet, "layers") != SIZE_MAX && sheet_column(table->sheet, "platform") == SIZE_MAX)
        return table_read_model(table);
    if (sheet_column(table->sheet, "osl") != SIZE_MAX)
        return read_serving(table);
    if (sheet_column(table->sheet, "tokens_per_gpu") != SIZE_MAX)
        return read_kernel(table);
    return read_collective(table);
}

static bool take_row(void *reader, const Sheet *sheet, Error *error) {
    Table *table = reader;
    table->sheet = sheet;
    table->error = error;
    table->recipe = (Recipe){.arena = &table->set->arena};
    const bool good = read_row(table);
    free(table->recipe.overrides.items);
    return good;
}

bool tables_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    const size_t before = set->all.count + set->models.count;
    *line = sheet_find_header(lines, is_header);
    return sheet_read_rows((Sheet){.arena = &set->arena}, lines, line, take_row, &(Table){.set = set, .name = name},
                           error) &&
           (set->all.count + set->models.count > before ||
            error_set(error, "the table has no rows\nadd measurements under its header"));
}
