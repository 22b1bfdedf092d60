/* Rows of training steps, and of the models that they ran. */
#include "analysis/calibration/table_row.h"

#include "models/catalog/llm.h"

#include <string.h>

/* Jobs larger than an NVL72 rack take 64 GPUs of each, as MLPerf's do. */
enum { RACK_SEGMENT = 64 };

/* A stack that nobody else can run. It is priced as Megatron, and nothing is fitted to it. */
#define IN_HOUSE "in-house"
#define OFFLOADED_LAYERS "cpu_offloading_num_layers="

bool table_read_model(Table *table) {
    Label keys = {.text = {0}};
    for (const Param *param = llm_params; param->key; param = param_next(param)) {
        if (!*table_text(table, param->key))
            continue;
        const Label value = param->type == PARAM_COUNT ? label_format("%u", table_count(table, param->key, 0))
                                                       : label_format("\"%s\"", table_lowered(table, param->key));
        label_list(&keys, label_format("\"%s\": %s", param->key, value.text).text);
    }
    const NamedModel model = {.name = table_required(table, "model"),
                              .keys = arena_format(&table->set->arena, "{%s}", keys.text)};
    LIST_PUSH(table->set->models, model);
    return !table->failed;
}

/* What the published tables say only in their notes, or in the settings of their recipes. A later rule overrides an
 * earlier one. */
static const struct {
    const char *column, *phrase, *path, *value;
} noted[] = {
    {.column = "note", .phrase = "w/o MTP", .path = "jobs.j.mtp", .value = "false"},
    {.column = "note", .phrase = "FP8 attention", .path = "jobs.j.attention_precision", .value = "fp8"},
    {.column = "note", .phrase = "split four ways (ETP)", .path = "jobs.j.expert_tp", .value = "4"},
    {.column = "note", .phrase = "; real routing", .path = "jobs.j.expert_imbalance", .value = "auto"},
    {.column = "recipe", .phrase = "_PRETRAIN_CONFIG_", .path = "jobs.j.dispatcher", .value = "alltoall"},
    {.column = "recipe", .phrase = "_PRETRAIN_CONFIG_", .path = "jobs.j.expert_overlap", .value = "false"},
    {.column = "note", .phrase = "DualPipe", .path = "jobs.j.dispatcher", .value = "flex"},
    {.column = "recipe", .phrase = "moe_flex_dispatcher_backend", .path = "jobs.j.dispatcher", .value = "flex"},
    {.column = "recipe", .phrase = "moe_a2a_overlap=True", .path = "jobs.j.expert_overlap", .value = "true"},
};

/* Words with spaces between, as a JSON list. */
static const char *list_of(Table *table, const char *words) {
    char *rest = arena_format(&table->set->arena, "%s", words);
    Label list = {.text = {0}};
    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            label_list(&list, label_format("\"%s\"", word).text);
    return arena_format(&table->set->arena, "[%s]", list.text);
}

/* Benchmarks force their routing to balance, unless they say otherwise. */
static void set_options(Table *table) {
    static const char *const columns[] = {"framework",  "attention_precision", "offload_layers",
                                          "dispatcher", "expert_overlap",      "expert_imbalance"};
    recipe_set_number(&table->recipe, "jobs.j.expert_imbalance", 1);
    for (size_t i = 0; i < COUNT_OF(noted); i++)
        if (strstr(table_published_text(table, noted[i].column), noted[i].phrase))
            recipe_set_written(&table->recipe, noted[i].path, noted[i].value);
    const char *offloading = strstr(table_published_text(table, "recipe"), OFFLOADED_LAYERS);
    if (offloading) {
        recipe_set_text(&table->recipe, "jobs.j.offload", "activations");
        recipe_set_number(&table->recipe, "jobs.j.offload_layers", strtod(offloading + strlen(OFFLOADED_LAYERS), NULL));
    }
    if (*table_text(table, "offload"))
        recipe_set_written(&table->recipe, "jobs.j.offload", list_of(table, table_lowered(table, "offload")));
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *value = table_lowered(table, columns[i]);
        if (*value && !text_equal(value, IN_HOUSE))
            recipe_set_written(&table->recipe, label_format("jobs.j.%s", columns[i]).text, value);
    }
}

/* Lays each value of an object over the scenario, under `path`. */
static void set_members(Table *table, const char *path, const cJSON *object) {
    Arena *arena = &table->set->arena;
    for (const cJSON *member = object->child; member; member = member->next) {
        const char *key = !*path && text_equal(member->string, "job") ? "jobs.j" : member->string;
        const char *own = arena_format(arena, "%s%s%s", path, *path ? "." : "", key);
        if (cJSON_IsObject(member))
            set_members(table, own, member);
        else
            recipe_set_written(&table->recipe, own, arena_adopt(arena, memory_checked(cJSON_PrintUnformatted(member))));
    }
}

static bool set_overrides(Table *table) {
    const char *text = table_text(table, "overrides");
    cJSON *overrides = cJSON_Parse(*text ? text : "{}");
    const bool good = cJSON_IsObject(overrides);
    if (good)
        set_members(table, "", overrides);
    cJSON_Delete(overrides);
    return good || error_set(table->error,
                             "the column overrides has \"%.60s\" where an object belongs\nwrite JSON, such as "
                             "{\"job\": {\"overlap\": false}}",
                             text);
}

static const char *recompute_list(Table *table) {
    const bool whole_experts = strstr(table_published_text(table, "note"), "recomputes whole MoE blocks");
    return list_of(table, label_format("%s%s", table_lowered(table, "recompute"), whole_experts ? " moe" : "").text);
}

bool table_read_step(Table *table) {
    static const char *const degrees[] = {"tp", "pp", "cp", "vp", "ep", "expert_tp", "micro_batch"};
    Recipe *recipe = &table->recipe;
    const uint32_t gpus = table_count(table, "gpus", NAN);
    const uint32_t fsdp = table_count(table, "fsdp", 0);
    const uint32_t sequence = table_count(table, "seq_len", NAN);
    const uint32_t global_batch = table_count(table, "global_batch", NAN);
    const char *precision = table_required(table, "precision");
    const char *model = table_model(table);
    table_set_cluster(table, table_racks_for(table, gpus, RACK_SEGMENT));
    table_set_model(table, model);
    recipe_set_number(recipe, "jobs.j.gpus", gpus);
    recipe_set_written(recipe, "jobs.j.precision", precision);
    recipe_set_number(recipe, "jobs.j.global_batch", global_batch);
    recipe_set_number(recipe, "jobs.j.sequence", sequence);
    recipe_set_number(recipe, "jobs.j.fsdp", fsdp);
    recipe_set_written(recipe, "jobs.j.recompute", recompute_list(table));
    recipe_set_flag(recipe, "jobs.j.check_memory", false);
    if (table_has_nodes(table) || gpus % RACK_SEGMENT)
        recipe_set_text(recipe, "jobs.j.segment", "all");
    else
        recipe_set_number(recipe, "jobs.j.segment", RACK_SEGMENT);
    if (*table_text(table, "software"))
        recipe_set_written(recipe, "jobs.j.software", table_lowered(table, "software"));
    if (strstr(table_text(table, "network"), "XDR")) {
        recipe_set_text(recipe, "fabric.kind", "infiniband");
        recipe_set_number(recipe, "fabric.planes", 1);
    }
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        recipe_set_number(recipe, label_format("jobs.j.%s", degrees[i]).text, table_count(table, degrees[i], 1));
    set_options(table);
    Measurement measurement = table_measurement(table, "step_time_s", 1);
    measurement.model = model;
    measurement.skipped = text_equal(table_lowered(table, "framework"), IN_HOUSE);
    return !table->failed && set_overrides(table) &&
           measurements_add_step(table->set, measurement, recipe, table->error);
}
