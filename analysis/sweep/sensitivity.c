#include "analysis/sweep/sensitivity.h"

#define TEMPERATURE_SCALE_K 20.0

static Label move_amount(const char *text, double direction) {
    Amount amount;
    Error ignored;
    double si;
    if (!amount_read(text, &amount))
        return (Label){.text = {0}};
    if (units_parse(text, UNIT_TEMPERATURE, &si, &ignored))
        return amount_write(amount.number + direction * TEMPERATURE_SCALE_K, &amount);
    if (text_ends_with(text, "%") && amount.number == 100 && direction > 0)
        return label_format("%s", text);
    if (units_parse(text, UNIT_SHARE, &si, &ignored) && si < 1 && si * (1 + fabs(direction)) >= 1)
        return amount_write((si + direction * (1 - si)) / amount.unit_size, &amount);
    return amount.number == 0 ? (Label){.text = {0}}
                              : amount_write(amount.number + direction * fabs(amount.number), &amount);
}

static Label move_distribution(const cJSON *distribution, double direction) {
    static const char *const sizes[] = {"min", "max", "mean", "median", "scale"};
    cJSON *copy = memory_checked(cJSON_Duplicate(distribution, true));
    bool moved = false;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const cJSON *size = json_get(copy, sizes[i]);
        const Label text = size ? move_amount(json_display(size).text, direction) : (Label){.text = {0}};
        if (*text.text)
            cJSON_ReplaceItemInObjectCaseSensitive(
                copy, sizes[i], cJSON_IsNumber(size) ? cJSON_CreateRaw(text.text) : cJSON_CreateString(text.text));
        moved = moved || *text.text;
    }
    const Label text = moved ? json_display(copy) : (Label){.text = {0}};
    cJSON_Delete(copy);
    return text;
}

Label sensitivity_move(const cJSON *value, double direction) {
    return cJSON_IsObject(value) ? move_distribution(value, direction)
                                 : move_amount(json_display(value).text, direction);
}

static bool is_accepted(const Study *study, const char *key, const char *value) {
    Arena arena = {0};
    Study trial = study_create(variant_request(&arena, study->request, override_written("--rank", key, value)));
    const bool accepted = trial.world != NULL;
    study_destroy(&trial);
    arena_clear(&arena);
    return accepted;
}

/* Only the key's own reader knows whether a whole number is a count. */
static Label move_figure(const Study *study, const char *key, const cJSON *value, double direction) {
    const Label moved = sensitivity_move(value, direction);
    /* In the catalog, an object is a figure with its source, so a distribution has to stand inside one. */
    if (*moved.text == '{' && text_starts_with(key, "catalog."))
        return label_format("{\"value\":%s}", moved.text);
    const double number = strtod(moved.text, NULL);
    if (!cJSON_IsNumber(value) || value->valuedouble != floor(value->valuedouble) || number == floor(number) ||
        is_accepted(study, key, moved.text))
        return moved;
    return json_digits(direction < 0 ? floor(number) : ceil(number));
}

void sensitivity_add_axes(Sweep *sweep, const Study *study, double share) {
    cJSON_AddNumberToObject(sweep->basis, "nudge", share);
    cJSON *assumed = json_section(sweep->basis, "assumed"), *unranked = json_section(sweep->basis, "not_ranked");
    const cJSON *assumptions = json_get(study->summary, "assumptions"), *assumption;
    cJSON_ArrayForEach (assumption, assumptions) {
        const char *key = arena_format(&sweep->arena, "%s", json_text(assumption, "key"));
        /* The list gives some values in words, such as "about 2 d"; the resolved scenario has them in full. */
        const cJSON *resolved = text_starts_with(key, "catalog.") ? NULL : json_find(study->world->scenario.root, key);
        const cJSON *value = resolved ? resolved : json_get(assumption, "value");
        if (json_get(assumed, key) || json_get(unranked, key))
            continue;
        const Label low = move_figure(study, key, value, -share), high = move_figure(study, key, value, share);
        cJSON_AddStringToObject(*low.text ? assumed : unranked, key, json_display(value).text);
        if (!*low.text)
            continue;
        Axis axis = {.path = key};
        LIST_PUSH(axis.values, arena_format(&sweep->arena, "%s", low.text));
        LIST_PUSH(axis.values, arena_format(&sweep->arena, "%s", high.text));
        LIST_PUSH(sweep->axes, axis);
    }
}
