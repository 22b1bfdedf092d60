#include "analysis/optimise/optimisation.h"

#include "analysis/sweep/fingerprint.h"
#include "sim/engine/random.h"

#include <string.h>

#define KEY_ORIGIN "--vary"

enum {
    BUDGET_FOR_ONE_KEY = 60,
    USUAL_BUDGET = 300,
    USUAL_ROUND = 12,
    USUAL_RUNS = 4,
    FEWEST_FINAL_RUNS = 16,
    MANY_RUNS = 200,
    MOST_STARTS = 500,
    MOST_PROBED_NAMES = 8,
};

void optimisation_destroy(Optimisation *optimisation) {
    LIST_EACH (aim, optimisation->aims)
        formula_destroy(&aim->formula);
    LIST_EACH (evaluated, optimisation->evaluated)
        cJSON_Delete(evaluated->row);
    free(optimisation->aims.items);
    free(optimisation->wishes.items);
    free(optimisation->evaluated.items);
    free(optimisation->lookup.slots);
    search_destroy(&optimisation->searcher);
    space_destroy(&optimisation->space);
    document_destroy(optimisation->source.refusal);
    sweep_destroy(&optimisation->sweep);
}

const char *optimisation_value(const Optimisation *optimisation, const SpacePoint *point, size_t key) {
    return optimisation->sweep.axes.items[key].values.items[point->places[key]];
}

size_t optimisation_key(const Optimisation *optimisation, const char *path) {
    size_t key = 0;
    while (key < optimisation->sweep.axes.count && !text_equal(optimisation->sweep.axes.items[key].path, path))
        key++;
    return key;
}

StudyRequest optimisation_request(const Optimisation *optimisation, Arena *arena, const SpacePoint *point,
                                  SearchStage stage) {
    StudyRequest request = sweep_base_request(&optimisation->sweep, optimisation->source.request);
    for (size_t key = 0; key < optimisation->space.key_count; key++)
        request = variant_request(arena, request,
                                  override_written(KEY_ORIGIN, optimisation->sweep.axes.items[key].path,
                                                   optimisation_value(optimisation, point, key)));
    if (!optimisation->searcher.noisy)
        return request;
    request = variant_request(arena, request, override_number("--runs", "runs", optimisation->runs[stage]));
    return variant_request(arena, request, override_number("--seed", "seed", (double)optimisation->seeds[stage]));
}

static bool refuse(Optimisation *optimisation, const Error *error) {
    document_destroy(optimisation->source.refusal);
    optimisation->source.refusal = document_create();
    return document_reject(optimisation->source.refusal, NULL, "%s", error->text);
}

static bool check_keys(const Optimisation *optimisation, Error *error) {
    static const char *const fixed[] = {"seed", "runs", "checks"};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        LIST_EACH (axis, optimisation->sweep.axes)
            if (strcspn(axis->path, ".[") == strlen(fixed[i]) && text_starts_with(axis->path, fixed[i]))
                return error_set(error, "\"%s\" is how designs are judged, and no part of one\nfix it with --set",
                                 fixed[i]);
    return optimisation->sweep.axes.count <= MOST_KEYS ||
           error_set(error, "this varies %zu keys, and the limit is %d\nfix some with --set",
                     optimisation->sweep.axes.count, MOST_KEYS);
}

static Study study_at(Optimisation *optimisation, const SpacePoint *point) {
    return study_create(optimisation_request(optimisation, &optimisation->sweep.arena, point, SEARCH_ROUNDS));
}

/* Every design of a small space; else the middle, and then designs by chance. The world is NULL if none is valid, and
 * the start is then the middle. */
static Study find_start(Optimisation *optimisation) {
    const Space *space = &optimisation->space;
    RandomStream stream = random_stream(0, "optimise", "start");
    SpacePoint point = {0};
    for (size_t key = 0; key < space->key_count; key++)
        point.places[key] = space->keys[key].positions ? space_place(&space->keys[key], 0.5) : 0;
    optimisation->searcher.start = point;
    for (size_t tried = 0; tried < MOST_STARTS && (double)tried < space_size(space); tried++) {
        Study study = study_at(optimisation, &point);
        if (study.world) {
            optimisation->searcher.start = point;
            return study;
        }
        study_destroy(&study);
        space_advance(space, &point);
        for (size_t key = 0; space_size(space) > MOST_STARTS && key < space->key_count; key++)
            point.places[key] = space_place(&space->keys[key], 1.2 * random_uniform(&stream) - 0.1);
    }
    return (Study){0};
}

/* Whether the seed matters to the start, or to a design that has one key at an end or under another name. */
static bool has_chance(Optimisation *optimisation, const Study *start) {
    bool found = study_has_chance(start);
    for (size_t key = 0; key < optimisation->space.key_count; key++) {
        const Dimension *dimension = &optimisation->space.keys[key];
        const uint32_t probes = dimension->positions ? 2 : MOST_PROBED_NAMES;
        for (uint32_t probe = 0; !found && probe < probes && probe < dimension->count; probe++) {
            SpacePoint point = optimisation->searcher.start;
            point.places[key] = probe + 1 < probes ? probe : dimension->count - 1;
            Study study = study_at(optimisation, &point);
            found = study.world && study_has_chance(&study);
            study_destroy(&study);
        }
    }
    return found;
}

typedef struct {
    const Optimisation *optimisation;
    const Study *study;
} Vocabulary;

static bool is_known(const void *context, const char *path) {
    const Vocabulary *words = context;
    return column_kind(words->study, path) ||
           optimisation_key(words->optimisation, path) < words->optimisation->sweep.axes.count;
}

/* A value of the summary becomes a column. Failing that, the path may be that of a key which is varied. */
static bool add_term(Optimisation *optimisation, const Study *study, const char *path, Error *error) {
    const size_t key = optimisation_key(optimisation, path);
    const ValueKind kind = column_kind(study, path);
    const bool is_key = kind != VALUE_NUMBER && key < optimisation->space.key_count;
    if (is_key ? !optimisation->space.keys[key].positions : kind == VALUE_WORD)
        return error_set(error, "%s is not a number\nask for it in the scenario's checks, or list it with --show",
                         path);
    if (!is_key)
        columns_add(&optimisation->sweep.columns, (Column){.path = path});
    if (text_equal(path, "bringup.cost.total") && !study->world->scenario.jobs && !study->world->demand.section)
        optimisation->escapes_are_free = true;
    return true;
}

static bool read_aim(Optimisation *optimisation, const Study *study, const char **text, Goal goal, Error *error) {
    const Vocabulary words = {.optimisation = optimisation, .study = study};
    LIST_PUSH(optimisation->aims, (Aim){.goal = goal});
    Aim *aim = &optimisation->aims.items[optimisation->aims.count - 1];
    if (!formula_parse(&optimisation->sweep.arena, text, (FormulaPaths){.is_known = is_known, .context = &words},
                       &aim->formula, error))
        return false;
    for (const Aim *earlier = optimisation->aims.items; earlier < aim; earlier++)
        if (text_equal(earlier->formula.text, aim->formula.text))
            return error_set(error, "%s is an aim twice\nminimise it or maximise it, once", aim->formula.text);
    LIST_EACH (path, aim->formula.paths)
        if (!add_term(optimisation, study, *path, error))
            return false;
    return optimisation->aims.count <= MOST_AIMS ||
           error_set(error, "this has more than %d aims\njoin some in a formula, or make checks of them", MOST_AIMS);
}

static bool read_aims(Optimisation *optimisation, const Study *study, Error *error) {
    LIST_EACH (wish, optimisation->wishes)
        for (const char *text = wish->path;; text++) {
            if (!read_aim(optimisation, study, &text, wish->goal, error))
                return false;
            if (!*text)
                break;
        }
    return true;
}

/* A sweep's own preparation checks the keys and the columns. It gets a small grid that begins at the start. */
static RunOutcome prepare_as_sweep(Optimisation *optimisation, bool start_is_valid) {
    Sweep *sweep = &optimisation->sweep;
    const size_t keys = sweep->axes.count;
    const char *corners[MOST_KEYS][2];
    Axis *whole = sweep->axes.items, small[MOST_KEYS];
    for (size_t key = 0; key < keys; key++) {
        const size_t place = optimisation->searcher.start.places[key], last = whole[key].values.count - 1;
        corners[key][0] = whole[key].values.items[place];
        corners[key][1] = whole[key].values.items[place == last ? 0 : last];
        small[key] =
            (Axis){.path = whole[key].path, .values = {.items = corners[key], .count = start_is_valid ? 2 : 1}};
    }
    sweep->axes.items = small;
    const RunOutcome outcome = sweep_prepare(sweep, &optimisation->source);
    sweep->axes.items = whole;
    sweep->rows.count = 0;
    return outcome;
}

/* The later stages have more runs, and seeds that no run of the search has had. */
static void choose_seeds(Optimisation *optimisation, const Study *study) {
    const Scenario *scenario = &study->world->scenario;
    const bool noisy = optimisation->searcher.noisy, given = json_find(optimisation->sweep.basis, "scenario.runs");
    const uint32_t runs = noisy && !given ? USUAL_RUNS : scenario->runs;
    const uint32_t more = runs >= MANY_RUNS ? runs : (uint32_t)fmax(2 * runs, FEWEST_FINAL_RUNS);
    for (SearchStage stage = 0; stage < SEARCH_STAGES; stage++) {
        optimisation->runs[stage] = stage == SEARCH_ROUNDS ? runs : more;
        optimisation->seeds[stage] = replicates_seed(scenario->seed, stage == SEARCH_ROUNDS ? 0 : UINT32_MAX - stage);
    }
    cJSON *basis = optimisation->sweep.basis;
    cJSON_ReplaceItemInObjectCaseSensitive(basis, "runs", cJSON_CreateNumber(runs));
    cJSON_ReplaceItemInObjectCaseSensitive(basis, "random", cJSON_CreateBool(noisy));
    cJSON_DeleteItemFromObjectCaseSensitive(basis, "settles");
}

static void set_up_search(Optimisation *optimisation, const Study *study) {
    Searcher *searcher = &optimisation->searcher;
    bool may_be_unsound = study->request.plans || study->world->scenario.bringup; /* see soundness.h */
    LIST_EACH (axis, optimisation->sweep.axes)
        may_be_unsound = may_be_unsound || text_equal(axis->path, "bringup") || text_equal(axis->path, "expansion");
    const size_t checks = (size_t)cJSON_GetArraySize(study->world->scenario.checks) + may_be_unsound;
    searcher->noisy = has_chance(optimisation, study);
    searcher->space = &optimisation->space;
    searcher->aims = optimisation->aims.count;
    searcher->limits = checks < MOST_LIMITS ? checks : MOST_LIMITS;
    searcher->seed = study->world->scenario.seed;
    if (!searcher->budget)
        searcher->budget = optimisation->space.key_count == 1 ? BUDGET_FOR_ONE_KEY : USUAL_BUDGET;
    if (!searcher->round_size)
        searcher->round_size = USUAL_ROUND;
    choose_seeds(optimisation, study);
    optimisation->sweep.fingerprint =
        sweep_fingerprint(&optimisation->sweep, fingerprint_text(optimisation->source.fingerprint, "optimise"));
}

RunOutcome optimisation_prepare(Optimisation *optimisation) {
    Error error;
    if (!check_keys(optimisation, &error) || !sweep_source_can_repeat(&optimisation->source, &error)) {
        refuse(optimisation, &error);
        return RUN_REFUSED;
    }
    optimisation->space = space_create(optimisation->sweep.axes.items, optimisation->sweep.axes.count);
    Study start = find_start(optimisation);
    RunOutcome outcome = RUN_REFUSED;
    if (!start.world || read_aims(optimisation, &start, &error) || refuse(optimisation, &error))
        outcome = prepare_as_sweep(optimisation, start.world != NULL);
    if (outcome == RUN_DONE && !start.world) {
        refuse(optimisation, &(Error){.text = "the scenario changed while it was read\nrepeat the command"});
        outcome = RUN_FAILED;
    }
    if (outcome == RUN_DONE)
        set_up_search(optimisation, &start);
    optimisation->source.none_valid = !start.world && optimisation->sweep.basis &&
                                      space_size(&optimisation->space) > 1 &&
                                      document_error(optimisation->source.refusal)->kind != REJECTION_UNKNOWN_KEY;
    study_destroy(&start);
    return outcome;
}
