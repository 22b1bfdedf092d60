/* Tables of measurements, as programs and spreadsheets save them. The columns are listed in docs/calibration.md. */
#include "analysis/calibration/table_row.h"

#include <string.h>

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

/* What a row leaves unstated is the platform's default, and a split over domains is taken as even. */
static bool read_collective(Table *table) {
    Recipe *recipe = &table->recipe;
    const uint32_t gpus = table_count(table, "gpus", NAN);
    const uint32_t domains = table_count(table, "nvlink_domains", 1);
    const uint32_t per_domain = table_count(table, "gpus_per_domain", ceil((double)gpus / domains));
    const double planes = table_number(table, "nics_per_node", 0) / (table_has_nodes(table) ? 8 : 4);
    const double gbps = planes * table_number(table, "nic_gbps", 0);
    const CollectiveRun run = {.op = table_choice(table, "collective", collective_op_names, false),
                               .algorithm = table_choice(table, "algorithm", algorithm_names, true),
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
    const double bytes =
        table_choice(table, "op", ops, false) ? 2 : format_bytes[table_choice(table, "moe_dtype", formats, false)];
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

/* The columns say what was measured. */
static bool read_row(Table *table) {
    if (sheet_column(table->sheet, "step_time_s") != SIZE_MAX)
        return table_read_step(table);
    if (sheet_column(table->sheet, "layers") != SIZE_MAX && sheet_column(table->sheet, "platform") == SIZE_MAX)
        return table_read_model(table);
    if (sheet_column(table->sheet, "osl") != SIZE_MAX)
        return table_read_serving(table);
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
