/* Tables of measurements, as programs and spreadsheets save them. The columns are listed in docs/calibration.md. */
#include "analysis/calibration/measurements.h"

#include <ctype.h>
#include <string.h>

/* Jobs larger than an NVL72 rack take 64 GPUs of each, as MLPerf's do. */
enum { RACK_SEGMENT = 64 };

typedef struct {
    Measurements *set;
    const char *name;
    const Sheet *sheet;
    bool failed;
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

/* A recipe has an assignment to a line, so the word must hold no line break. */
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
static const char *cluster_recipe(Table *table, double racks) {
    return arena_format(
        &table->set->arena,
        "jobs={}\nhalls=null\npower=null\nfabric={}\ncluster={}\ncluster.platform=%s\ncluster.racks=%.0f\n",
        required(table, "platform"), ceil(racks));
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
    Arena *arena = &table->set->arena;
    const uint32_t gpus = count(table, "gpus", NAN);
    const char *recipe = arena_format(
        arena,
        "%sjobs.j.model=%s\njobs.j.gpus=%u\njobs.j.precision=%s\njobs.j.global_batch=%u\njobs.j.sequence=%u\njobs.j."
        "fsdp=%u\n"
        "jobs.j.recompute=%s\njobs.j.mtp=%s\njobs.j.check_memory=false\njobs.j.segment=%s\njobs.j.software=%s\n%s",
        cluster_recipe(table, gpus / (has_nodes(table) ? 32.0 : RACK_SEGMENT)), required(table, "model"), gpus,
        required(table, "precision"), count(table, "global_batch", NAN), count(table, "seq_len", NAN),
        count(table, "fsdp", 0), recompute_list(table), strstr(text(table, "note"), "w/o MTP") ? "false" : "true",
        has_nodes(table) || gpus % RACK_SEGMENT ? "all" : "64",
        *text(table, "software") ? lowered(table, "software") : "null",
        strstr(text(table, "network"), "XDR") ? "fabric.kind=infiniband\nfabric.planes=1\n" : "");
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        recipe = arena_format(arena, "%sjobs.j.%s=%u\n", recipe, degrees[i], count(table, degrees[i], 1));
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
    const uint32_t gpus = count(table, "gpus", NAN),
                   per_domain = count(table, "gpus_per_domain", ceil((double)gpus / count(table, "nvlink_domains", 1)));
    const double planes = number(table, "nics_per_node", 0) / (has_nodes(table) ? 8 : 4),
                 gbps = planes * number(table, "nic_gbps", 0);
    const Label fabric = gbps > 0
                             ? label_format("fabric.kind=%s\nfabric.planes=%g\nfabric.gpu_bandwidth=%g Gb/s",
                                            text_starts_with(lowered(table, "fabric"), "roce") ? "roce" : "infiniband",
                                            ceil(planes), gbps)
                             : (Label){.text = {0}};
    const CollectiveRun run = {.op = choice(table, "collective", collective_op_names, false),
                               .algorithm = choice(table, "algorithm", algorithm_names, true),
                               .gpus = gpus,
                               .per_domain = per_domain};
    Measurement measurement = measurement_of(table, "time_us", 1e-6);
    measurement.bytes = number(table, "size_bytes", NAN);
    const char *recipe =
        arena_format(&table->set->arena, "%s%s", cluster_recipe(table, (double)gpus / per_domain), fabric.text);
    return !table->failed && measurements_add_collective(table->set, measurement, recipe, run, table->error);
}

/* Combine always carries BF16. NVFP4 has an 8-bit scale for each 16 values. */
static bool read_kernel(Table *table) {
    static const char *const formats[] = {"bfloat16", "fp8", "nvfp4", NULL}, *const ops[] = {"dispatch", "combine",
                                                                                             NULL};
    static const double format_bytes[] = {2, 1, 0.5 + 1.0 / 16, 0};
    const double bytes = choice(table, "op", ops, false) ? 2 : format_bytes[choice(table, "moe_dtype", formats, false)];
    const Transfer transfer = {.pattern = PATTERN_EXPERTS,
                               .bytes = number(table, "tokens_per_gpu", NAN) * number(table, "hidden", NAN) * bytes,
                               .top_k = count(table, "top_k", NAN)};
    const uint32_t gpus = count(table, "ep", NAN);
    const Measurement measurement = measurement_of(table, "time_us", 1e-6);
    const char *recipe = cluster_recipe(table, gpus / (has_nodes(table) ? 32.0 : 72));
    return !table->failed &&
           measurements_add_kernel(table->set, measurement, recipe,
                                   strstr(lowered(table, "kernel"), "onesided") ? "one-sided" : "two-sided", transfer,
                                   gpus, table->error);
}

static const char *replica_recipe(Table *table, const char *key, const char *prefix, double *gpus) {
    static const char *const columns[] = {"workers", "tp", "pp", "attn_dp", "ep"};
    uint32_t sizes[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        sizes[i] = count(table, label_format("%s%s", prefix, columns[i]).text, 1);
    *gpus += (double)sizes[0] * sizes[1] * sizes[2] * sizes[3];
    return arena_format(&table->set->arena, "%s.replicas=%u\n%s.tp=%u\n%s.pp=%u\n%s.attention_dp=%u\n%s.ep=%u\n", key,
                        sizes[0], key, sizes[1], key, sizes[2], key, sizes[3], key, sizes[4]);
}

/* A run of prefill or decode alone is no whole service, and is passed over. An offline one has more users than fit. */
static bool read_serving(Table *table) {
    static const char *const modes[] = {"agg", "disagg", "offline", "prefill-only", "decode-only", NULL};
    enum { TOGETHER, APART, OFFLINE, OFFLINE_RANK_USERS = 4096 };
    const unsigned mode = choice(table, "mode", modes, false);
    if (mode > OFFLINE)
        return !table->failed;
    double gpus = 0;
    const char *decode = replica_recipe(table, "jobs.j", "", &gpus),
               *prefill = mode == APART ? replica_recipe(table, "jobs.j.prefill", "prefill_", &gpus) : "",
               *precision = required(table, "precision");
    const char *recipe =
        arena_format(&table->set->arena,
                     "%sjobs.j.kind=inference\njobs.j.model=%s\njobs.j.precision=%s\n%s%sjobs.j.traffic.input_tokens=%"
                     "u\njobs.j.traffic.output_tokens=%u\njobs.j.traffic.concurrency=%u",
                     cluster_recipe(table, gpus / (has_nodes(table) ? 32.0 : 72)), required(table, "model"),
                     text_equal(precision, "fp4") ? "nvfp4" : precision, decode, prefill, count(table, "isl", NAN),
                     count(table, "osl", NAN),
                     mode == OFFLINE ? OFFLINE_RANK_USERS * count(table, "workers", 1) * count(table, "attn_dp", 1)
                                     : count(table, "concurrency", NAN));
    Measurement pace =
        measurement_of(table, mode == OFFLINE ? "output_tok_per_s_per_gpu" : "tpot_ms", mode == OFFLINE ? 1 : 1e-3);
    pace.family = FAMILY_SERVING;
    pace.offline = mode == OFFLINE;
    pace.measured_s = pace.offline ? 1 / pace.measured_s : pace.measured_s;
    pace.first_token_s = 1e-3 * number(table, "ttft_ms", 0);
    return !table->failed && measurements_add_serving(table->set, pace, recipe, table->error);
}

static bool take_row(void *reader, const Sheet *sheet, Error *error) {
    Table *table = reader;
    table->sheet = sheet;
    table->error = error;
    return (sheet_column(sheet, "step_time_s") != SIZE_MAX      ? read_step
            : sheet_column(sheet, "osl") != SIZE_MAX            ? read_serving
            : sheet_column(sheet, "tokens_per_gpu") != SIZE_MAX ? read_kernel
                                                                : read_collective)(table);
}

bool tables_read(Measurements *set, const char *name, const Lines *lines, size_t *line, Error *error) {
    const size_t before = set->all.count;
    *line = sheet_find_header(lines, is_header);
    return sheet_read_rows((Sheet){.arena = &set->arena}, lines, line, take_row, &(Table){.set = set, .name = name},
                           error) &&
           (set->all.count > before || error_set(error, "the table has no rows\nadd measurements under its header"));
}
