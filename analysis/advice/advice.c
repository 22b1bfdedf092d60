#include "analysis/advice/advice.h"

#include "analysis/advice/advising.h"
#include "analysis/variants/variant.h"
#include "models/workload/serving/sample_store.h"

/* A smaller gain is not worth anybody's trouble. */
#define LEAST_GAIN 0.002
enum { MOST_ADVICE = 6, MOST_SCREENING_RUNS = 20, FEWEST_CONFIRMING_RUNS = 4, MOST_CONFIRMING_RUNS = 100 };
enum { USUAL_LEVERS = 12, USUAL_ADVICE = 3 };
/* The run of the scenario's own series whose seed begins the fresh ones. No study has that many. */
#define FRESH_RUN ((size_t)1 << 31)

/* The trials get about this much of one core, unless their fewest runs take longer. */
#define SCREENING_S 8.0
#define CONFIRMING_S 14.0

static uint32_t runs_within(double allowed_s, double round_s, uint32_t fewest, uint32_t most) {
    return (uint32_t)fmax(fewest, fmin(most, allowed_s / round_s));
}

static uint32_t confirming_runs(const Advising *advising, size_t trials) {
    if (advising->confirming.runs)
        return advising->confirming.runs;
    if (!advising->levers.base)
        return FEWEST_CONFIRMING_RUNS;
    return runs_within(CONFIRMING_S, advice_trial_reckon_s(advising->levers.base) * (double)(trials + 1),
                       FEWEST_CONFIRMING_RUNS, MOST_CONFIRMING_RUNS);
}

/* Begins a stage of so many trials on the screening seeds, with `trials_after` more of them to come. Progress counts
 * runs, and allows for confirming the scenario, the usual number of changes, and those changes together. */
static RunProgress begin_screening(Advising *advising, size_t trials, size_t trials_after) {
    const double runs = advising->screening.runs;
    return stages_next(&advising->stages, (double)trials * runs,
                       (double)trials_after * runs +
                           (USUAL_ADVICE + 2.0) * confirming_runs(advising, USUAL_ADVICE + 1));
}

static AdviceTrial *new_trials(Advising *advising, size_t count) {
    AdviceTrial *trials = arena_adopt(&advising->arena, NEW(AdviceTrial, count));
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(advising->trials, &trials[i]);
    return trials;
}

static Candidate judge(const Advising *advising, const Lever *lever, const AdviceTrial *trial, uint32_t runs) {
    Candidate candidate = {.lever = lever, .trial = trial, .reason = trial->refusal};
    if (*trial->refusal.text || *advising->base->refusal.text) {
        candidate.reason = *trial->refusal.text ? trial->refusal : advising->base->refusal;
        candidate.standing = STANDING_REFUSED;
        candidate.gain = (Gain){.share = NAN, .ci95 = NAN, .cost = NAN, .net = -INFINITY};
        return candidate;
    }
    candidate.broken_check = advice_trial_broken_check(advising->base, trial);
    candidate.gain = advice_trial_gain(&advising->aim, advising->base, trial, runs);
    if (candidate.gain.share < LEAST_GAIN)
        candidate.standing = STANDING_NO_GAIN;
    else if (candidate.gain.net <= 0)
        candidate.standing = STANDING_TOO_DEAR;
    return candidate;
}

static int compare_gains(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    if (a->gain.net != b->gain.net)
        return a->gain.net > b->gain.net ? -1 : 1;
    if (isinf(a->gain.share) && a->trial->value != b->trial->value)
        return fabs(a->trial->value) > fabs(b->trial->value) ? -1 : 1;
    return a->lever < b->lever ? -1 : a->lever > b->lever;
}

static void rank(Advising *advising) {
    if (advising->candidates.count)
        qsort(advising->candidates.items, advising->candidates.count, sizeof(Candidate), compare_gains);
}

static bool are_rivals(const Lever *a, const Lever *b) {
    return text_equal(a->kind, b->kind) && text_equal(a->subject, b->subject);
}

/* `trials` has one for each lever. */
static bool screen(Advising *advising, AdviceTrial *trials) {
    const size_t count = advising->levers.all.count;
    for (size_t i = 0; i < count; i++)
        trials[i].set = advising->levers.all.items[i].set;
    const bool is_done = advice_trials_run(advising->request, &advising->aim, advising->screening, trials, count,
                                           begin_screening(advising, count, USUAL_ADVICE));
    for (size_t i = 0; i < count; i++)
        if (trials[i].is_done)
            LIST_PUSH(advising->candidates,
                      judge(advising, &advising->levers.all.items[i], &trials[i], advising->screening.runs));
    rank(advising);
    LIST_EACH (candidate, advising->candidates)
        for (const Candidate *better = advising->candidates.items; better < candidate; better++)
            if (better->standing == STANDING_OPEN && candidate->standing == STANDING_OPEN &&
                are_rivals(better->lever, candidate->lever))
                candidate->standing = STANDING_OUTDONE;
    return is_done;
}

/* The settings of the candidates before `end` that have this standing. The arena owns the list. */
static Settings join(Advising *advising, const Candidate *end, Standing standing) {
    Settings all = {0};
    for (const Candidate *candidate = advising->candidates.items; candidate != end; candidate++)
        LIST_EACH (setting, candidate->lever->set)
            if (candidate->standing == standing)
                LIST_PUSH(all, *setting);
    if (all.items)
        arena_adopt(&advising->arena, (void *)all.items);
    return all;
}

/* Takes the candidates best first, and keeps each that adds something to those before it. */
static bool combine(Advising *advising) {
    size_t kept = 0;
    Candidate best = {0};
    LIST_EACH (candidate, advising->candidates) {
        if (candidate->standing != STANDING_OPEN)
            continue;
        if (kept == MOST_ADVICE) {
            candidate->standing = STANDING_OUTDONE;
            continue;
        }
        Candidate joined = *candidate;
        if (kept) {
            AdviceTrial *trial = new_trials(advising, 1);
            trial->set = join(advising, candidate + 1, STANDING_OPEN);
            if (!advice_trials_run(advising->request, &advising->aim, advising->screening, trial, 1,
                                   begin_screening(advising, 1, 1)))
                return false;
            joined = judge(advising, candidate->lever, trial, advising->screening.runs);
        }
        if (kept && (joined.standing != STANDING_OPEN ||
                     advice_trial_gain(&advising->aim, best.trial, joined.trial, advising->screening.runs).net <= 0)) {
            candidate->standing = STANDING_ADDS_NOTHING;
            continue;
        }
        best = joined;
        kept++;
    }
    return true;
}

/* Measures the scenario and each open candidate on the fresh seeds. */
static bool confirm(Advising *advising) {
    AdviceTrial *trials = new_trials(advising, MOST_ADVICE + 1);
    size_t count = 1;
    LIST_EACH (candidate, advising->candidates)
        if (candidate->standing == STANDING_OPEN)
            trials[count++].set = candidate->lever->set;
    if (count == 1)
        return true;
    advising->confirming.runs = confirming_runs(advising, count);
    if (!advice_trials_run(advising->request, &advising->aim, advising->confirming, trials, count,
                           stages_next(&advising->stages, (double)count, 1)))
        return false;
    advising->base = trials;
    count = 1;
    LIST_EACH (candidate, advising->candidates) {
        if (candidate->standing != STANDING_OPEN)
            continue;
        *candidate = judge(advising, candidate->lever, &trials[count++], advising->confirming.runs);
        if (candidate->standing == STANDING_OPEN)
            candidate->standing =
                candidate->gain.share > candidate->gain.ci95 ? STANDING_ADVISED : STANDING_UNCONFIRMED;
    }
    rank(advising);
    return true;
}

/* A lever may have been passed over for one that has not stood up to the fresh seeds. If so, those that are left go
 * back to their first trials, to be combined anew. */
static bool reopen(Advising *advising, const AdviceTrial *first_base, const AdviceTrial *first_trials) {
    bool has_fallen = false, has_reserve = false;
    LIST_EACH (candidate, advising->candidates) {
        const AdviceTrial *first = &first_trials[candidate->lever - advising->levers.all.items];
        has_fallen |= candidate->trial != first && candidate->standing != STANDING_ADVISED;
        has_reserve |= candidate->standing == STANDING_ADDS_NOTHING;
    }
    if (!has_fallen || !has_reserve)
        return false;
    advising->base = first_base;
    LIST_EACH (candidate, advising->candidates) {
        const AdviceTrial *first = &first_trials[candidate->lever - advising->levers.all.items];
        if (candidate->standing == STANDING_ADVISED || candidate->standing == STANDING_ADDS_NOTHING)
            *candidate = judge(advising, candidate->lever, first, advising->screening.runs);
    }
    rank(advising);
    return true;
}

static bool try_together(Advising *advising) {
    size_t advised = 0;
    LIST_EACH (candidate, advising->candidates)
        if (candidate->standing == STANDING_ADVISED && advised++ == 0)
            advising->together = *candidate;
    if (advised < 2)
        return true;
    AdviceTrial *trial = new_trials(advising, 1);
    trial->set = join(advising, advising->candidates.items + advising->candidates.count, STANDING_ADVISED);
    advising->together = (Candidate){0};
    if (!advice_trials_run(advising->request, &advising->aim, advising->confirming, trial, 1,
                           stages_next(&advising->stages, 1, 0)))
        return false;
    advising->together = judge(advising, NULL, trial, advising->confirming.runs);
    return true;
}

StudyRequest advice_request(StudyRequest request) {
    request.options.unadvised = true;
    request.options.priced_by_caller = true;
    return request;
}

static RunOutcome advise(Advising *advising, const Study *base, Column own, cJSON **summary, Error *error) {
    advising->aim = aim_create(base, own);
    advising->levers = levers_propose(base);
    AdviceTrial *as_it_stands = new_trials(advising, 1);
    advice_trial_record(as_it_stands, &advising->aim, base, advising->screening.runs);
    advising->base = as_it_stands;
    if (*as_it_stands->refusal.text) {
        error_set(error, "%s\nrackcast run shows why; a longer duration may help", as_it_stands->refusal.text);
        return RUN_REFUSED;
    }
    AdviceTrial *first_trials = new_trials(advising, advising->levers.all.count);
    bool is_complete = screen(advising, first_trials) && combine(advising) && confirm(advising);
    if (is_complete && reopen(advising, as_it_stands, first_trials))
        is_complete = combine(advising) && confirm(advising);
    is_complete = is_complete && try_together(advising);
    *summary = advice_summary(advising, is_complete);
    if (is_complete)
        return RUN_DONE;
    error_set(error, "interrupted\nthe results are of the trials that finished");
    return RUN_CUT_SHORT;
}

static void advising_destroy(Advising *advising) {
    LIST_EACH (trial, advising->trials)
        advice_trial_destroy(*trial);
    free((void *)advising->trials.items);
    free(advising->candidates.items);
    levers_destroy(&advising->levers);
    aim_destroy(&advising->aim);
    sample_store_destroy(advising->request.options.samples);
    arena_clear(&advising->arena);
}

/* Runs the scenario as it stands. */
static RunOutcome run_base(Advising *advising, Study *base, Error *error) {
    *base = advice_trial_study(&advising->arena, advising->request, (Settings){0}, advising->screening);
    if (!base->world) {
        error_set(error, "the scenario cannot be read a second time: %s\nsave it as a file",
                  document_error(base->document)->message);
        return RUN_REFUSED;
    }
    const RunProgress progress = begin_screening(advising, 1, USUAL_LEVERS + USUAL_ADVICE);
    const RunOutcome outcome = study_run(base, progress, error);
    if (outcome_is_complete(outcome))
        return RUN_DONE;
    return outcome_report_progress(progress, 1) || outcome_interrupted(error) ? outcome : RUN_CUT_SHORT;
}

/* The trials of a bring-up must see its end, with room for slower runs. */
static RunOutcome outlast_bringup(Advising *advising, Study *base, Error *error) {
    const double margin = 3, longest_s = 20 * YEAR_S;
    RunOutcome outcome = RUN_DONE;
    while (outcome == RUN_DONE && aim_is_readiness(base->world) && base->world->scenario.duration_s < longest_s &&
           !(margin * json_number(base->summary, "bringup.ready_s") <= base->world->scenario.duration_s)) {
        const char *longer = arena_format(&advising->arena, "%.0f s", margin * base->world->scenario.duration_s);
        advising->request =
            variant_request(&advising->arena, advising->request, override_written("advice", "duration", longer));
        study_destroy(base);
        outcome = run_base(advising, base, error);
    }
    return outcome;
}

RunOutcome advice_run(const Study *study, Column own, RunProgress progress, cJSON **summary, Error *error) {
    const Scenario *scenario = &study->world->scenario;
    const bool runs_given = overrides_find(study->request.overrides, "runs") != NULL;
    Advising advising = {.request = study->request,
                         .stages = {.whole = progress},
                         .screening = {.seed = scenario->seed, .runs = 1},
                         .confirming = {.seed = replicates_seed(scenario->seed, FRESH_RUN),
                                        .runs = runs_given ? (uint32_t)fmax(2, scenario->runs) : 0}};
    advising.request.options.samples = sample_store_create();
    advising.request.options.demand.gpus = world_demand_gpus(study->world);
    /* One run shows how many can be afforded. */
    Study base;
    RunOutcome outcome = run_base(&advising, &base, error);
    if (outcome == RUN_DONE && !own.path)
        outcome = outlast_bringup(&advising, &base, error);
    if (outcome == RUN_DONE)
        advising.screening.runs = runs_within(SCREENING_S, advice_trial_reckon_s(&base) * USUAL_LEVERS, 1,
                                              runs_given ? scenario->runs : MOST_SCREENING_RUNS);
    if (advising.screening.runs > 1) {
        study_destroy(&base);
        outcome = run_base(&advising, &base, error);
    }
    if (outcome == RUN_DONE)
        outcome = advise(&advising, &base, own, summary, error);
    study_destroy(&base);
    advising_destroy(&advising);
    return outcome;
}
