#include "analysis/sweep/sweep_summary.h"

#include "analysis/sweep/pareto.h"
#include "analysis/sweep/sweep_draws.h"
#include "analysis/variants/variants_folder.h"

static double result_of(const cJSON *row, const char *path) {
    const cJSON *value = json_get(json_get(row, "results"), path);
    return value && cJSON_IsNumber(value) ? value->valuedouble : NAN;
}

/* A variant that fails its checks, or is ruled out, is no candidate, however cheap. */
static void mark_front(const Sweep *sweep, cJSON *rows) {
    LIST(double) costs = {0};
    size_t count = 0;
    for (const cJSON *row = rows->child; row; row = row->next, count++)
        LIST_EACH (column, sweep->columns) {
            const bool is_out = variant_status(row) == VARIANT_FAILED || json_get(row, "ruled_out");
            const double value = is_out ? NAN : result_of(row, column->path);
            if (column->goal)
                LIST_PUSH(costs, column->goal == GOAL_MAXIMISE ? -value : value);
        }
    if (!costs.count)
        return;
    bool *on_front = pareto_front(costs.items, count, costs.count / count);
    count = 0;
    for (cJSON *row = rows->child; row; row = row->next)
        cJSON_AddBoolToObject(row, "pareto", on_front[count++]);
    free(on_front);
    free(costs.items);
}

SearchVerdict sweep_verdict(const cJSON *row) {
    static const SearchVerdict verdicts[VARIANT_STATUSES + 1] = {
        [VARIANT_DONE] = VERDICT_STOP,    [VARIANT_PASSED] = VERDICT_PASSES, [VARIANT_FAILED] = VERDICT_FAILS,
        [VARIANT_INVALID] = VERDICT_SKIP, [VARIANT_ERROR] = VERDICT_STOP,    [VARIANT_STATUSES] = VERDICT_STOP};
    return verdicts[variant_status(row)];
}

static SearchVerdict recall(void *rows, size_t variant) {
    return sweep_verdict(((cJSON **)rows)[variant]);
}

/* The variant that was found, and the nearest to it that fails; null where there is none. */
static void add_found(const Sweep *sweep, cJSON *summary) {
    const bool least = sweep->kind == SWEEP_LEAST;
    const size_t found = threshold_find(sweep->rows.count, least, recall, sweep->rows.items);
    const cJSON *failing = NULL;
    LIST_EACH (row, sweep->rows)
        if (variant_status(*row) == VARIANT_FAILED && (least || !failing))
            failing = *row;
    cJSON_AddItemToObject(summary, "found",
                          found == THRESHOLD_NONE ? cJSON_CreateNull()
                                                  : cJSON_Duplicate(sweep->rows.items[found], true));
    cJSON_AddItemToObject(summary, "nearest_failure", failing ? cJSON_Duplicate(failing, true) : cJSON_CreateNull());
}

typedef struct {
    size_t axis;
    double low, high, effect;
} Effect;

/* The largest first, then as the assumptions are listed; one that is unknown comes last. */
static int by_effect(const void *left, const void *right) {
    const Effect *a = left, *b = right;
    const double first = isnan(a->effect) ? -1 : a->effect;
    const double second = isnan(b->effect) ? -1 : b->effect;
    return first != second ? (first < second) - (first > second) : (a->axis > b->axis) - (a->axis < b->axis);
}

static void add_ranking(const Sweep *sweep, cJSON *summary) {
    const char *answer = sweep->columns.items[0].path;
    const double base = result_of(sweep->rows.items[0], answer);
    Effect *effects = NEW(Effect, sweep->axes.count);
    for (size_t axis = 0; axis < sweep->axes.count; axis++) {
        const double low = result_of(sweep->rows.items[2 * axis + 1], answer);
        const double high = result_of(sweep->rows.items[2 * axis + 2], answer);
        effects[axis] = (Effect){.axis = axis,
                                 .low = low,
                                 .high = high,
                                 .effect = column_beyond_rounding(fmax(fabs(low - base), fabs(high - base)), base)};
    }
    qsort(effects, sweep->axes.count, sizeof *effects, by_effect);
    cJSON_AddNumberToObject(summary, "answer", base);
    cJSON *ranking = cJSON_AddArrayToObject(summary, "ranking");
    for (const Effect *effect = effects; effect < effects + sweep->axes.count; effect++) {
        const Axis *axis = &sweep->axes.items[effect->axis];
        cJSON *item = json_append_object(ranking);
        const char *assumed = cJSON_GetStringValue(json_get(json_get(sweep->basis, "assumed"), axis->path));
        cJSON_AddStringToObject(item, "key", axis->path);
        cJSON_AddStringToObject(item, "value", assumed ? assumed : "");
        cJSON_AddStringToObject(item, "low_value", axis->values.items[0]);
        cJSON_AddStringToObject(item, "high_value", axis->values.items[1]);
        cJSON_AddNumberToObject(item, "low_answer", effect->low);
        cJSON_AddNumberToObject(item, "high_answer", effect->high);
        cJSON_AddNumberToObject(item, "effect", effect->effect);
        cJSON_AddBoolToObject(
            item, "same_sign",
            column_beyond_rounding(effect->low - base, base) * column_beyond_rounding(effect->high - base, base) > 0);
    }
    free(effects);
}

cJSON *sweep_summary(const Sweep *sweep) {
    cJSON *summary = sweep_manifest(sweep);
    cJSON *counts = json_section(summary, "counts");
    cJSON *rows = cJSON_AddArrayToObject(summary, "rows");
    double totals[VARIANT_STATUSES + 1] = {0};
    bool projection = false;
    LIST_EACH (row, sweep->rows) {
        totals[variant_status(*row)]++;
        projection = projection || cJSON_IsTrue(json_get(*row, "projection"));
        if (*row)
            cJSON_AddItemToArray(rows, cJSON_Duplicate(*row, true));
    }
    for (VariantStatus status = 0; status < VARIANT_STATUSES; status++)
        cJSON_AddNumberToObject(counts, variant_status_names[status], totals[status]);
    cJSON_AddBoolToObject(summary, "projection", projection);
    if (sweep->kind == SWEEP_RANK)
        add_ranking(sweep, summary);
    else if (sweep_searches(sweep))
        add_found(sweep, summary);
    else if (sweep->kind == SWEEP_DRAWS)
        sweep_draws_summarise(sweep, summary);
    else
        mark_front(sweep, rows);
    sweep_draws_pool(summary);
    return summary;
}
