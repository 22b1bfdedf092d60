#include "analysis/sweep/sweep_prepare.h"

#include "analysis/sweep/fingerprint.h"
#include "analysis/sweep/sensitivity.h"
#include "analysis/sweep/sweep_draws.h"
#include "analysis/uncertainty/answers.h"
#include "models/costs/currency.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_VALUES_SEARCHED = 8 }; /* of each axis, for a column that only some variants have */

bool sweep_source_can_repeat(const SweepSource *source, Error *error) {
    struct stat status;
    return stat(source->request.path, &status) != 0 || !S_ISFIFO(status.st_mode) ||
           error_set(error, "%s is a pipe, and each variant reads the scenario anew\nsave it as a file",
                     source->request.path);
}

static bool check_order(const Axis *axis, Document *refusal) {
    Amount before, after;
    for (size_t i = 1; i < axis->values.count; i++)
        if (amount_read(axis->values.items[i - 1], &before) && amount_read(axis->values.items[i], &after) &&
            before.number * before.unit_size > after.number * after.unit_size)
            return document_reject(refusal, NULL, "%s comes before %s\nlist the values from least to greatest",
                                   axis->values.items[i - 1], axis->values.items[i]);
    return true;
}

static bool is_within(const char *path, const char *section) {
    return text_starts_with(path, section) && strchr(".[", path[strlen(section)]);
}

static bool check_axes(const Sweep *sweep, Document *refusal) {
    if (sweep_size(sweep) > MOST_VARIANTS)
        return document_reject(refusal, NULL,
                               "this grid has %s variants, and the limit is %s\n"
                               "vary fewer values, or let --least or --greatest find the edge",
                               label_count(sweep_size(sweep)).text, label_count(MOST_VARIANTS).text);
    LIST_EACH (axis, sweep->axes)
        for (const Axis *earlier = sweep->axes.items; earlier < axis; earlier++)
            if (is_within(earlier->path, axis->path))
                return document_reject(
                    refusal, NULL, "the values of %s would replace those of %s\n%s", axis->path, earlier->path,
                    text_equal(axis->path, earlier->path) ? "put them all in one --vary" : "vary the section first");
    return !sweep_searches(sweep) || check_order(sweep->axes.items, refusal);
}

/* An unknown key in the scenario or in a varied path spoils every variant. One inside a value spoils only its own. */
static bool spoils_all(const Sweep *sweep, const Diagnostic *error) {
    bool varied = false;
    LIST_EACH (axis, sweep->axes)
        varied = varied || is_within(axis->path, error->key);
    return error->kind == REJECTION_UNKNOWN_KEY && (varied || error->line);
}

static void refuse_as(SweepSource *source, Study *study) {
    document_destroy(source->refusal);
    source->refusal = study->document;
    study->document = NULL;
}

/* A path that no scenario has makes every variant invalid, so one that is valid vouches for all the paths. */
static RunOutcome find_valid(Sweep *sweep, SweepSource *source, Study *study, size_t *variant) {
    const size_t count = (size_t)sweep_size(sweep);
    for (*variant = 0; *variant < count; ++*variant) {
        *study = study_create(sweep_request(sweep, &sweep->arena, source->request, *variant));
        if (study->world)
            return RUN_DONE;
        const RunOutcome outcome = evaluation_rejection_outcome(study->document);
        const bool hopeless = outcome == RUN_FAILED || spoils_all(sweep, document_error(study->document));
        if (hopeless || *variant == 0)
            refuse_as(source, study);
        study_destroy(study);
        if (hopeless)
            return outcome;
    }
    source->none_valid = count > 1;
    return RUN_REFUSED;
}

/* Every variant gets the same drawn jobs, whatever its racks: those of the scenario itself or, if that is incomplete,
 * those of `valid`. */
static void fix_demand(const Sweep *sweep, const SweepSource *source, const World *valid) {
    if (!world_demand_gpus(valid))
        return;
    StudyRequest request = source->request;
    request.options.idle = true;
    Study base = study_create(request);
    const uint32_t gpus = base.world ? world_demand_gpus(base.world) : 0;
    cJSON_AddNumberToObject(sweep->basis, "demand_gpus", gpus ? gpus : world_demand_gpus(valid));
    study_destroy(&base);
}

/* Among the variants that differ from a valid one in a single value: one with random faults has more causes, say. */
static ValueKind kind_in_neighbours(const Sweep *sweep, const SweepSource *source, size_t valid, const char *path) {
    ValueKind kind = VALUE_UNKNOWN;
    size_t stride = (size_t)sweep_size(sweep);
    LIST_EACH (axis, sweep->axes) {
        const size_t count = axis->values.count;
        stride /= count;
        const size_t first = valid - valid / stride % count * stride;
        for (size_t i = 0; !kind && i < count && i < MOST_VALUES_SEARCHED; i++) {
            Arena arena = {0};
            Study study = study_create(sweep_request(sweep, &arena, source->request, first + (count - 1 - i) * stride));
            kind = study.world ? column_kind(&study, path) : VALUE_UNKNOWN;
            study_destroy(&study);
            arena_clear(&arena);
        }
    }
    return kind;
}

static bool settle_columns(Sweep *sweep, const SweepSource *source, const Study *study, size_t valid) {
    Columns columns = {0};
    LIST_EACH (column, sweep->columns) {
        ValueKind kind = column_kind(study, column->path);
        if (!kind)
            kind = kind_in_neighbours(sweep, source, valid, column->path);
        if (!kind)
            return document_reject(source->refusal, NULL, "the summary has no value \"%s\"\n%s", column->path,
                                   column_remedy(study, column->path).text);
        if (kind != VALUE_NUMBER && (column->goal || sweep->kind == SWEEP_RANK))
            return document_reject(source->refusal, NULL, "%s is not a number\nonly --show can take it", column->path);
    }
    if (source->headlines && sweep->kind == SWEEP_DRAWS)
        answers_add(&columns, &sweep->arena, study);
    else if (source->headlines)
        columns_add_headlines(&columns, &sweep->arena, study);
    LIST_EACH (column, sweep->columns)
        columns_add(&columns, *column);
    free(sweep->columns.items);
    sweep->columns = columns;
    return true;
}

static RunOutcome find_figures(Sweep *sweep, SweepSource *source, Study *study) {
    Error error;
    const RunOutcome outcome = study_run(study, (RunProgress){0}, &error);
    if (!outcome_is_complete(outcome)) {
        document_reject(source->refusal, NULL, "%s", error.text);
        return outcome;
    }
    /* A plan chooses its own number of runs. Every variant must have the same, or the ranking would be of chance. */
    cJSON_SetNumberValue(json_get(sweep->basis, "runs"), (double)study->samples.runs.count);
    sensitivity_add_axes(sweep, study, source->nudge);
    if (sweep->axes.count)
        return RUN_DONE;
    document_reject(source->refusal, NULL,
                    "this scenario rests on no assumed figure that can be moved\n"
                    "use --vary for figures of your own");
    return RUN_REFUSED;
}

static RunOutcome find_draws(Sweep *sweep, SweepSource *source, Study *study) {
    Error error;
    const RunOutcome outcome = study_run_plain(study, (RunProgress){0}, &error);
    if (outcome != RUN_DONE) {
        document_reject(source->refusal, NULL, "%s", error.text);
        return outcome;
    }
    sweep_draws_prepare(sweep, study);
    return check_axes(sweep, source->refusal) ? RUN_DONE : RUN_REFUSED;
}

static RunOutcome examine(Sweep *sweep, SweepSource *source, Study *study, size_t valid) {
    const Scenario *scenario = &study->world->scenario;
    const bool is_drawn = source->request.sampler != NULL;
    document_destroy(source->refusal);
    source->refusal = document_create();
    cJSON_AddStringToObject(sweep->basis, "name", scenario->name);
    cJSON_AddNumberToObject(sweep->basis, "seed", (double)scenario->seed);
    cJSON_AddNumberToObject(sweep->basis, "runs", is_drawn ? (double)study->samples.runs.count : scenario->runs);
    if (is_drawn)
        cJSON_AddTrueToObject(sweep->basis, "uncertain");
    cJSON_AddBoolToObject(sweep->basis, "settles",
                          sweep->kind != SWEEP_RANK && !is_drawn && study->samples.runs.count > scenario->runs);
    cJSON_AddBoolToObject(sweep->basis, "plans", source->request.plans);
    cJSON_AddBoolToObject(sweep->basis, "random", study_has_chance(study));
    if (sweep_searches(sweep) && !cJSON_GetArraySize(scenario->checks)) {
        document_reject(source->refusal, NULL,
                        "the scenario has no checks for a value to pass\n"
                        "add some, as in --set 'checks=[\"cluster.goodput >= 0.8\"]'");
        return RUN_REFUSED;
    }
    if (!settle_columns(sweep, source, study, valid))
        return RUN_REFUSED;
    if (sweep->kind == SWEEP_RANK)
        return find_figures(sweep, source, study);
    if (sweep->kind == SWEEP_DRAWS)
        return find_draws(sweep, source, study);
    cJSON_AddItemToObject(sweep->basis, "assumptions", variant_assumptions(study));
    return RUN_DONE;
}

Label sweep_fingerprint(const Sweep *sweep, uint64_t print) {
    print = fingerprint_text(print, sweep_kind_names[sweep->kind]);
    LIST_EACH (axis, sweep->axes) {
        print = fingerprint_text(hash_mix(print, axis->values.count), axis->path);
        LIST_EACH (value, axis->values)
            print = fingerprint_value(print, axis->path, *value);
    }
    return label_format("%016" PRIx64, print);
}

/* That of every variant, given the resolved scenario of one; "" if they may differ. */
static const char *common_currency(const Sweep *sweep, const cJSON *root) {
    const bool is_named = json_get(root, "currency") != NULL;
    LIST_EACH (axis, sweep->axes)
        LIST_EACH (value, axis->values)
            if (text_equal(axis->path, "currency") ||
                (!is_named && (currency_may_be_price(axis->path) || currency_may_be_price(*value))))
                return "";
    return scenario_currency(root);
}

RunOutcome sweep_prepare(Sweep *sweep, SweepSource *source) {
    source->refusal = document_create();
    Error error;
    if (!sweep_source_can_repeat(source, &error)) {
        document_reject(source->refusal, NULL, "%s", error.text);
        return RUN_REFUSED;
    }
    const cJSON *scenario = fingerprint_scenario(source->refusal, &source->request, &source->fingerprint);
    if (!scenario || !check_axes(sweep, source->refusal))
        return RUN_REFUSED;
    sweep->basis = memory_checked(cJSON_CreateObject());
    cJSON_AddItemToObject(sweep->basis, "scenario", cJSON_Duplicate(scenario, true));
    Study study;
    size_t valid;
    RunOutcome outcome = find_valid(sweep, source, &study, &valid);
    if (outcome != RUN_DONE)
        return outcome;
    fix_demand(sweep, source, study.world);
    cJSON_AddStringToObject(sweep->basis, "currency", common_currency(sweep, study.world->scenario.root));
    outcome = examine(sweep, source, &study, valid);
    study_destroy(&study);
    sweep->fingerprint = sweep_fingerprint(sweep, source->fingerprint);
    for (const size_t count = (size_t)sweep_size(sweep); sweep->rows.count < count;)
        LIST_PUSH(sweep->rows, NULL);
    return outcome;
}
