#include "analysis/compare/comparison.h"

#include "analysis/compare/attribution.h"
#include "analysis/compare/joint_work.h"
#include "analysis/compare/suspects.h"
#include "analysis/compare/verdict.h"
#include "analysis/evaluation/stages.h"
#include "analysis/variants/variant.h"
#include "analysis/variants/variants_folder.h"
#include "models/workload/serving/sample_store.h"

#include <gsl/gsl_statistics.h>

/* Assumed: the runs that the verdict will take to test its figures, which progress allows for until they are known. */
#define VERDICT_RUNS 40.0

enum { USUAL_RUNS = 10 };

static const char *const side_names[SIDES] = {"a", "b"};

Comparison comparison_create(StudyRequest request, const char *other_path) {
    const bool runs_given = overrides_find(request.overrides, "runs") != NULL;
    request.options.samples = sample_store_create();
    Comparison comparison = {.sides = {study_create(request)}, .samples = request.options.samples};
    request.path = other_path;
    comparison.sides[1] = study_create(request);
    const World *a = comparison.sides[0].world, *b = comparison.sides[1].world;
    if (!a || !b)
        return comparison;
    const uint64_t seed = a->scenario.seed;
    uint32_t runs = a->scenario.runs > b->scenario.runs ? a->scenario.runs : b->scenario.runs;
    if (runs == 1 && !runs_given && (study_has_chance(&comparison.sides[0]) || study_has_chance(&comparison.sides[1])))
        runs = USUAL_RUNS;
    if (request.sampler)
        runs = (uint32_t)fmax((double)comparison.sides[0].samples.runs.count,
                              (double)comparison.sides[1].samples.runs.count);
    const uint32_t demand_gpus = world_demand_gpus(b) != world_demand_gpus(a) ? world_demand_gpus(a) : 0;
    for (Study *side = comparison.sides; side < comparison.sides + SIDES; side++) {
        if (side->world->scenario.seed == seed && side->world->scenario.runs == runs && !demand_gpus)
            continue;
        request = variant_request(&comparison.arena, side->request, override_number("--seed", "seed", (double)seed));
        request = variant_request(&comparison.arena, request, override_number("--runs", "runs", runs));
        request.options.demand.gpus = demand_gpus;
        study_destroy(side);
        *side = study_create(request);
    }
    return comparison;
}

void comparison_destroy(Comparison *comparison) {
    for (size_t side = 0; side < SIDES; side++)
        study_destroy(&comparison->sides[side]);
    sample_store_destroy(comparison->samples);
    cJSON_Delete(comparison->summary);
    arena_clear(&comparison->arena);
}

static void add_copy(cJSON *object, const char *key, const cJSON *value) {
    cJSON_AddItemToObject(object, key, value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

/* cJSON's own comparison lets numbers differ in their last bit. */
static bool is_same(Arena *arena, const cJSON *a, const cJSON *b) {
    return a && b && text_equal(arena_adopt(arena, json_print(a, false)), arena_adopt(arena, json_print(b, false)));
}

static void add_change(const Comparison *comparison, const char *path, const cJSON *a, const cJSON *b, cJSON *changes) {
    cJSON *change = json_append_object(changes);
    cJSON_AddStringToObject(change, "key", path);
    add_copy(change, "a", a);
    add_copy(change, "b", b);
    cJSON_AddBoolToObject(change, "given",
                          document_was_given(comparison->sides[0].document, a) ||
                              document_was_given(comparison->sides[1].document, b));
}

static void put_given_first(cJSON *changes) {
    cJSON *change = changes->child;
    for (int left = cJSON_GetArraySize(changes); left > 0; left--) {
        cJSON *next = change->next;
        if (cJSON_IsFalse(json_get(change, "given")))
            cJSON_AddItemToArray(changes, cJSON_DetachItemViaPointer(changes, change));
        change = next;
    }
}

/* Either may be NULL. A section that only one has is one change, not one for each of its keys. */
static void add_changes(Comparison *comparison, const char *path, const cJSON *a, const cJSON *b, cJSON *changes) {
    Arena *arena = &comparison->arena;
    if (json_get(a, "chosen_for") && json_get(b, "chosen_for"))
        return; /* the record of a chosen layout, which repeats keys of its job */
    if (a && b && cJSON_IsObject(a) && cJSON_IsObject(b)) {
        const char *lead = arena_format(arena, "%s%s", path, *path ? "." : "");
        for (const cJSON *member = a->child; member; member = member->next)
            add_changes(comparison, arena_format(arena, "%s%s", lead, member->string), member,
                        json_get(b, member->string), changes);
        for (const cJSON *member = b->child; member; member = member->next)
            if (!json_get(a, member->string))
                add_changes(comparison, arena_format(arena, "%s%s", lead, member->string), NULL, member, changes);
    } else if (!text_equal(path, "name") && !is_same(arena, a, b)) {
        add_change(comparison, path, a, b, changes);
    }
}

/* `paths.count` if it is not there. */
static size_t find_path(const Samples *samples, const char *path) {
    size_t index = 0;
    while (index < samples->paths.count && !text_equal(samples->paths.items[index], path))
        index++;
    return index;
}

/* A part of a ledger that a design lacks is nothing. Any other number that it lacks is unknown. Returns the
 * number of runs, less the draws that were invalid. */
static size_t gather(const Samples *samples, const char *path, double *values) {
    const size_t index = find_path(samples, path);
    const double absent = attribution_is_part(path) ? 0 : NAN;
    size_t count = 0;
    LIST_EACH (run, samples->runs)
        if (*run)
            values[count++] = index < samples->paths.count ? (*run)[index] : absent;
    return count;
}

/* Keeps the runs in which both designs have a value, and returns their count; or keeps all, if there are none. */
static size_t keep_known_pairs(double *a, double *b, size_t runs) {
    size_t kept = 0;
    for (size_t run = 0; run < runs; run++)
        if (isfinite(a[run]) && isfinite(b[run])) {
            a[kept] = a[run];
            b[kept++] = b[run];
        }
    return kept ? kept : runs;
}

static void add_difference(const Comparison *comparison, const char *path, cJSON *differences) {
    size_t runs = comparison->sides[0].samples.runs.count;
    double *a = NEW(double, 3 * runs);
    double *b = a + runs;
    double *paired = b + runs;
    gather(&comparison->sides[0].samples, path, a);
    runs = gather(&comparison->sides[1].samples, path, b);
    if (spread_passes_over_nulls(path))
        runs = keep_known_pairs(a, b, runs);
    /* A time that came in neither design is no difference. */
    for (size_t run = 0; run < runs; run++)
        paired[run] = !isfinite(a[run]) && !isfinite(b[run]) ? 0 : column_beyond_rounding(b[run] - a[run], a[run]);
    const double mean_a = gsl_stats_mean(a, 1, runs);
    const double mean = gsl_stats_mean(paired, 1, runs);
    const double ci95 = column_beyond_rounding(spread_half_interval(paired, runs), mean_a);
    cJSON *item = json_section(differences, path);
    cJSON_AddStringToObject(item, "unit", column_unit(path));
    cJSON_AddNumberToObject(item, "a", mean_a);
    cJSON_AddNumberToObject(item, "b", gsl_stats_mean(b, 1, runs));
    for (size_t side = 0; side < SIDES; side++) {
        const Samples *samples = &comparison->sides[side].samples;
        if (find_path(samples, path) == samples->paths.count && !attribution_is_part(path))
            cJSON_AddStringToObject(item, "absent_in", side_names[side]);
    }
    cJSON_AddNumberToObject(item, "difference", mean);
    cJSON_AddNumberToObject(item, "ci95", ci95);
    cJSON_AddItemToObject(item, "significant", isnan(ci95) ? cJSON_CreateNull() : cJSON_CreateBool(fabs(mean) > ci95));
    free(a);
}

static bool is_phase_figure(const char *path, const char *end) {
    return text_starts_with(path, "phases.") && text_ends_with(path, end);
}

/* Designs may trade an early cost for a late one, so if a cost differs in any phase it is shown for all. */
static void add_phase_costs(Columns *columns, const cJSON *differences, const char *end) {
    size_t phases = 0;
    bool differs = false;
    for (const cJSON *item = differences->child; item; item = item->next)
        if (is_phase_figure(item->string, end)) {
            phases++;
            differs = differs || json_number(item, "difference") != 0;
        }
    const bool shown = differs && (phases > 1 || !text_equal(end, ".cost.added")); /* which is then all the capital */
    for (const cJSON *item = differences->child; shown && item; item = item->next)
        if (is_phase_figure(item->string, end))
            columns_add(columns, (Column){.path = item->string});
}

/* Whether either design has something other than zero or null there. */
static bool says_something(const cJSON *item) {
    return fabs(json_number(item, "a")) > 0 || fabs(json_number(item, "b")) > 0;
}

static void add_headlines(Comparison *comparison, cJSON *summary) {
    Columns columns = {0};
    const cJSON *differences = json_get(summary, "differences");
    columns_add(&columns, (Column){.path = "plan.short_phases"});
    columns_add(&columns, (Column){.path = JOINT_WORK});
    for (size_t side = 0; side < SIDES; side++)
        columns_add_headlines_by_size(&columns, &comparison->arena, &comparison->sides[side]);
    columns_add(&columns, (Column){.path = "cluster.goodput"});
    add_phase_costs(&columns, differences, ".cost.added");
    add_phase_costs(&columns, differences, ".cost.running_per_year");
    cJSON *headlines = cJSON_AddArrayToObject(summary, "headlines");
    LIST_EACH (column, columns) {
        const cJSON *item = json_get(differences, column->path);
        /* That bring-up ends in neither design is a finding. */
        if (says_something(item) || (item && text_equal(column->path, "bringup.ready_s")))
            cJSON_AddItemToArray(headlines, cJSON_CreateString(column->path));
    }
    free(columns.items);
}

static cJSON *summarise(Comparison *comparison) {
    const Scenario *a = &comparison->sides[0].world->scenario, *b = &comparison->sides[1].world->scenario;
    cJSON *summary = variants_folder_manifest("compare");
    cJSON_AddNumberToObject(summary, "seed", (double)a->seed);
    if (*scenario_currency(a->root) && text_equal(scenario_currency(a->root), scenario_currency(b->root)))
        cJSON_AddStringToObject(summary, "currency", scenario_currency(a->root));
    cJSON_AddNumberToObject(summary, "runs", (double)samples_finished(&comparison->sides[0].samples));
    for (size_t side = 0; side < SIDES; side++) {
        static const char *const copied[] = {"name", "projection", "checks", "assumptions"};
        const Study *study = &comparison->sides[side];
        cJSON *section = json_section(summary, side_names[side]);
        for (size_t i = 0; i < COUNT_OF(copied); i++)
            add_copy(section, copied[i], json_get(study->summary, copied[i]));
        add_copy(section, "scenario", study->world->scenario.root);
    }
    cJSON *changes = cJSON_AddArrayToObject(summary, "changes");
    add_changes(comparison, "", a->root, b->root, changes);
    put_given_first(changes);
    cJSON *differences = json_section(summary, "differences");
    for (size_t side = 0; side < SIDES; side++)
        LIST_EACH (path, comparison->sides[side].samples.paths)
            if (!json_get(differences, *path))
                add_difference(comparison, *path, differences);
    add_headlines(comparison, summary);
    attribution_add(summary);
    return summary;
}

static const TableField comparison_fields[] = {
    FIELD("path", TEXT, NULL, "Its summary key, which gives the unit of the four numbers that follow"),
    FIELD("a", NUMBER, NULL, "Its mean in the first scenario"),
    FIELD("b", NUMBER, NULL, "Its mean in the second scenario"),
    FIELD("difference", NUMBER, NULL, "The mean of b less a, over runs that share a seed"),
    FIELD("ci95", NUMBER, NULL, "Half the width of the difference's 95% interval; empty for one run"),
    FIELD("significant", BOOLEAN, NULL, "Whether that interval excludes zero; empty for one run"),
    FIELD("cause", TEXT, NULL, "The part of a ledger that explains most of the difference"),
    FORMAT_FIELD,
    {0},
};

const TableSchema comparison_table = {.name = "table.csv: compare",
                                      .about = "From compare --out. A row for each number of the summary.",
                                      .fields = comparison_fields};

static bool write_results(const cJSON *summary, const char *folder, Error *error) {
    cJSON *table = variants_folder_begin_table(&comparison_table);
    for (const cJSON *item = json_get(summary, "differences")->child; item; item = item->next) {
        cJSON *named = memory_checked(cJSON_Duplicate(item, true));
        cJSON_AddStringToObject(named, "path", item->string);
        variants_folder_add_row(table, &comparison_table, named);
        cJSON_Delete(named);
    }
    const bool written = variants_folder_write_results(folder, summary, table, error);
    cJSON_Delete(table);
    return written;
}

static RunOutcome conclude(Comparison *comparison, Drawing *drawing, Stages *stages, Error *error) {
    for (size_t side = 0; side < SIDES && joint_work_applies(comparison->sides); side++) {
        joint_work_record(comparison->sides, side, &comparison->sides[side].samples);
        if (drawing)
            joint_work_record(comparison->sides, side, &drawing->repeats[side]);
    }
    comparison->summary = summarise(comparison);
    const Contest contest = {.designs = comparison->sides, .aim = comparison->aim, .drawing = drawing};
    if (verdict_add(contest, comparison->summary, stages_next(stages, 1, 0)))
        return RUN_DONE;
    cJSON_Delete(comparison->summary);
    comparison->summary = NULL;
    outcome_interrupted(error);
    return RUN_CUT_SHORT;
}

static RunOutcome run_on_seeds(Comparison *comparison, RunProgress progress, Error *error) {
    Stages stages = {.whole = progress};
    RunOutcome whole = RUN_DONE;
    for (size_t side = 0; side < SIDES; side++) {
        const double runs = (double)comparison->sides[side].samples.runs.count;
        const RunProgress stage = stages_next(&stages, runs, runs * (double)(SIDES - 1 - side) + VERDICT_RUNS);
        const RunOutcome outcome = study_run(&comparison->sides[side], stage, error);
        if (outcome == RUN_CUT_SHORT)
            outcome_interrupted(error);
        if (!outcome_is_complete(outcome))
            return outcome;
        whole = outcome == RUN_DONE ? whole : outcome;
    }
    const RunOutcome judged = conclude(comparison, NULL, &stages, error);
    return judged == RUN_DONE ? whole : judged;
}

static bool errs_apart(Comparison *comparison) {
    cJSON *changes = memory_checked(cJSON_CreateArray());
    add_changes(comparison, "", comparison->sides[0].world->scenario.root, comparison->sides[1].world->scenario.root,
                changes);
    const bool apart = suspects_err_apart(changes);
    cJSON_Delete(changes);
    return apart;
}

static RunOutcome run_on_draws(Comparison *comparison, RunProgress progress, Error *error) {
    const double drawn_runs = SIDES * (double)comparison->sides[0].samples.runs.count;
    Stages stages = {.whole = progress};
    RunOutcome outcome = RUN_DONE, checked = RUN_DONE;
    for (size_t side = 0; outcome == RUN_DONE && side < SIDES; side++)
        outcome = study_run_plain(&comparison->sides[side], stages_next(&stages, 1, drawn_runs + VERDICT_RUNS), error);
    if (outcome != RUN_DONE)
        return outcome;
    Drawing drawing = drawing_create(comparison->sides, SIDES, errs_apart(comparison));
    outcome = drawing_run(&drawing, stages_next(&stages, drawn_runs, VERDICT_RUNS), error);
    if (outcome == RUN_CUT_SHORT)
        outcome_interrupted(error);
    for (size_t side = 0; outcome == RUN_DONE && side < SIDES; side++)
        checked = study_conclude(&comparison->sides[side]) == RUN_DONE ? checked : RUN_CHECK_FAILED;
    if (outcome == RUN_DONE)
        outcome = conclude(comparison, &drawing, &stages, error);
    drawing_destroy(&drawing);
    return outcome == RUN_DONE ? checked : outcome;
}

static RunOutcome run_sides(Comparison *comparison, RunProgress progress, Error *error) {
    return comparison->sides[0].request.sampler ? run_on_draws(comparison, progress, error)
                                                : run_on_seeds(comparison, progress, error);
}

RunOutcome comparison_run(Comparison *comparison, const char *folder, RunProgress progress, Error *error) {
    cJSON *manifest = variants_folder_manifest("compare");
    RunOutcome outcome = folder && !variants_folder_may_write(folder, manifest, error)
                             ? RUN_REFUSED
                             : run_sides(comparison, progress, error);
    if (folder && comparison->summary &&
        !(variants_folder_may_write(folder, manifest, error) && variants_folder_claim(folder, manifest, error) &&
          write_results(comparison->summary, folder, error)))
        outcome = RUN_FAILED;
    cJSON_Delete(manifest);
    return outcome;
}
