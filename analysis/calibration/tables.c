/* Tables of measurements, as programs and spreadsheets save them. The columns are listed in docs/calibration.md. */
#include "analysis/calibration/measurements.h"

#include <ctype.h>
#include <string.h>

/* Jobs larger than an NVL72 rack take 64 GPUs of each, as MLPerf's do. */
enum { RACK_SEGMENT = 64, NVL72_RACK_GPUS = 72, HGX_RACK_GPUS = 32 };

typedef struct {
    Measurements *set;
    const char *name;
    const Sheet *sheet;
    Recipe recipe; /* of the row that is being read */
    bool failed;   /* only the first bad cell is reported, so the order of reading them matters */
    Error *error;
} Table;

static bool is_header(const char *line) {
    const Label letters = text_letters(line);
    return (strstr(letters.text, "steptimes") || strstr(letters.text, "timeus") || strstr(letters.text, "osl")) &&
           strstr(letters.text, "platform") && strpbrk(line, ",;\t|");
}

bool tables_recognise(const Lines *lines) {
    return sheet_find_header(lines, is_header) < lines->count;
}

static const char *text(const Table *table, const char *column) {
    return sheet_cell(table->sheet, sheet_column(table->sheet, column));
}

/* `fallback` is NaN if the cell is required. */
static double number(Table *table, const char *column, double fallback) {
    const char *typed = text(table, column);
    const double value = *typed ? sheet_number(table->sheet, typed) : fallback;
    const bool good = *typed ? value >= 0 && value < 1e15 : !isnan(fallback);
    if (!good && !table->failed)
        error_set(
            table->error,
            "the column %s has \"%.60s\" where a number belongs\nwrite a plain number, with nothing between thousands",
            column, typed);
    table->failed = table->failed || !good;
    return good ? value : 1;
}

static uint32_t count(Table *table, const char *column, double fallback) {
    const double value = number(table, column, fallback);
    const char *mark = strpbrk(text(table, column), ".,");
    if ((value != floor(value) || value > 1e9 || (value == 0 && fallback != 0) ||
         (mark && strlen(mark) == strlen(".000"))) &&
        !table->failed)
        table->failed = !error_set(
            table->error,
            "the column %s has \"%.60s\" where a count belongs\nwrite a whole number, with nothing between thousands",
            column, text(table, column));
    return table->failed ? 1 : (uint32_t)value;
}

/* In lower case, on one line, and with a point for a decimal comma. */
static const char *lowered(Table *table, const char *column) {
    char *word = arena_format(&table->set->arena, "%s", text_tidy(text(table, column)).text);
    for (char *at = word; *at; at++)
        *at = (char)(*at == ',' ? '.' : tolower((unsigned char)*at));
    return word;
}

static const char *required(Table *table, const char *column) {
    if (!*text(table, column) && !table->failed)
        table->failed =
            !error_set(table->error, "the column %s is empty or missing\nfill it in, or remove the row", column);
    return lowered(table, column);
}

static bool has_nodes(Table *table) {
    return text_starts_with(lowered(table, "platform"), "hgx");
}

/* Rows bring their own cluster, and keep only the site's catalog. */
static void set_cluster(Table *table, double racks) {
    Recipe *recipe = &table->recipe;
    recipe_empty(recipe, "jobs");
    recipe_remove(recipe, "halls");
    recipe_remove(recipe, "power");
    recipe_empty(recipe, "fabric");
    recipe_empty(recipe, "cluster");
    recipe_set_written(recipe, "cluster.platform", required(table, "platform"));
    recipe_set_number(recipe, "cluster.racks", ceil(racks));
}

/* `nvl_rack_gpus` is how many GPUs the run takes from each rack, unless the platform is made of HGX nodes. */
static double racks_for(Table *table, double gpus, double nvl_rack_gpus) {
    return gpus / (has_nodes(table) ? HGX_RACK_GPUS : nvl_rack_gpus);
}

static Measurement measurement_of(Table *table, const char *column, double unit_s) {
    const char *series = text(table, "series");
    return (Measurement){.series = *series ? arena_format(&table->set->arena, "%s", series) : table->name,
                         .measured_s = number(table, column, NAN) * unit_s};
}

static const char *recompute_list(Table *table) {
    char *rest = (char *)lowered(table, "recompute");
    Label list = {.text = {0}};
    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            label_list(&list, label_format("\"%s\"", word).text);
    return arena_format(&table->set->arena, "[%s]", list.text);
}

static bool read_step(Table *table) {
    static const char *const degrees[] = {"tp", "pp", "cp", "vp", "ep", "micro_batch"};
    Recipe *recipe = &table->recipe;
    const uint32_t gpus = count(table, "gpus", NAN);
    const uint32_t fsdp = count(table, "fsdp", 0);
    const uint32_t sequence = count(table, "seq_len", NAN);
    const uint32_t global_batch = count(table, "global_batch", NAN);
    const char *precision = required(table, "precision");
    const char *model = required(table, "model");
    set_cluster(table, racks_for(table, gpus, RACK_SEGMENT));
    recipe_set_written(recipe, "jobs.j.model", model);
    recipe_set_number(recipe, "jobs.j.gpus", gpus);
    recipe_set_written(recipe, "jobs.j.precision", precision);
    recipe_set_number(recipe, "jobs.j.global_batch", global_batch);
    recipe_set_number(recipe, "jobs.j.sequence", sequence);
    recipe_set_number(recipe, "jobs.j.fsdp", fsdp);
    recipe_set_written(recipe, "jobs.j.recompute", recompute_list(table));
    recipe_set_flag(recipe, "jobs.j.mtp", !strstr(text(table, "note"), "w/o MTP"));
    recipe_set_flag(recipe, "jobs.j.check_memory", false);
    if (has_nodes(table) || gpus % RACK_SEGMENT)
        recipe_set_text(recipe, "jobs.j.segment", "all");
    else
        recipe_set_number(recipe, "jobs.j.segment", RACK_SEGMENT);
    if (*text(table, "software"))
        recipe_set_written(recipe, "jobs.j.software", lowered(table, "software"));
    if (strstr(text(table, "network"), "XDR")) {
        recipe_set_text(recipe, "fabric.kind", "infiniband");
        recipe_set_number(recipe, "fabric.planes", 1);
    }
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        recipe_set_number(recipe, label_format("jobs.j.%s", degrees[i]).text, count(table, degrees[i], 1));
    const Measurement measurement = measurement_of(table, "step_time_s", 1);
    return !table->failed && measurements_add_step(table->set, measurement, recipe, table->error);
}

static unsigned choice(Table *table, const char *column, const char *const *names, bool optional) {
    const char *word = lowered(table, column);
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
    const uint32_t gpus = count(table, "gpus", NAN);
    const uint32_t domains = count(table, "nvlink_domains", 1);
    const uint32_t per_domain = count(table, "gpus_per_domain", ceil((double)gpus / domains));
    const double planes = number(table, "nics_per_node", 0) / (has_nodes(table) ? 8 : 4);
    const double gbps = planes * number(table, "nic_gbps", 0);
    const CollectiveRun run = {.op = choice(table, "collective", collective_op_names, false),
                               .algorithm = choice(table, "algorithm", algorithm_names, true),
                               .gpus = gpus,
                               .per_domain = per_domain};
    Measurement measurement = measurement_of(table, "time_us", 1e-6);
    measurement.bytes = number(table, "size_bytes", NAN);
    set_cluster(table, (double)gpus / per_domain);
    if (gbps > 0) {
        recipe_set_text(recipe, "fabric.kind",
                        text_starts_with(lowered(table, "fabric"), "roce") ? "roce" : "infiniband");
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
                               .bytes = number(table, "tokens_per_gpu", NAN) * number(table, "hidden", NAN) * bytes,
                               .top_k = count(table, "top_k", NAN)};
    const uint32_t gpus = count(table, "ep", NAN);
    const Measurement measurement = measurement_of(table, "time_us", 1e-6);
    set_cluster(table, racks_for(table, gpus, NVL72_RACK_GPUS));
    return !table->failed &&
           measurements_add_kernel(table->set, measurement, &table->recipe,
                                   strstr(lowered(table, "kernel"), "onesided") ? "one-sided" : "two-sided", transfer,
                                   gpus, table->error);
}

/* The replicas of a service that do one duty: prefill, decode or both. */
typedef struct {
    uint32_t count, tp, pp, attention_dp, ep;
} Replicas;

/* `prefix` leads the names of the columns. */
static Replicas read_replicas(Table *table, const char *prefix) {
    Replicas replicas;
    replicas.count = count(table, label_format("%sworkers", prefix).text, 1);
    replicas.tp = count(table, label_format("%stp", prefix).text, 1);
    replicas.pp = count(table, label_format("%spp", prefix).text, 1);
    replicas.attention_dp = count(table, label_format("%sattn_dp", prefix).text, 1);
    replicas.ep = count(table, label_format("%sep", prefix).text, 1);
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
        offline ? measurement_of(table, "output_tok_per_s_per_gpu", 1) : measurement_of(table, "tpot_ms", 1e-3);
    if (offline)
        pace.measured_s = 1 / pace.measured_s;
    pace.family = FAMILY_SERVING;
    pace.offline = offline;
    pace.first_token_s = 1e-3 * number(table, "ttft_ms", 0);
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
    const char *precision = required(table, "precision");
    const uint32_t users =
        mode == OFFLINE ? OFFLINE_RANK_USERS * decode.count * decode.attention_dp : count(table, "concurrency", NAN);
    const uint32_t output_tokens = count(table, "osl", NAN);
    const uint32_t input_tokens = count(table, "isl", NAN);
    const char *model = required(table, "model");
    Recipe *recipe = &table->recipe;
    set_cluster(table, racks_for(table, replicas_gpus(decode) + replicas_gpus(prefill), NVL72_RACK_GPUS));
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
        return read_step(table);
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
    const size_t before = set->all.count;
    *line = sheet_find_header(lines, is_header);
    return sheet_read_rows((Sheet){.arena = &set->arena}, lines, line, take_row, &(Table){.set = set, .name = name},
                           error) &&
           (set->all.count > before || error_set(error, "the table has no rows\nadd measurements under its header"));
}
