#include "analysis/plan/phase_run.h"

#include "analysis/plan/phase_demand.h"
#include "models/jobs/workload_type.h"
#include "models/world/summary.h"
#include "sim/input/dates.h"

#define TRIAL_S 86400.0 /* long enough for any overloaded breaker to trip */

static void remove_keys(cJSON *object, const char *const *keys) {
    for (; *keys; keys++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, *keys);
}

/* `section` is that of a job, of the demand or of one of its rules. */
static bool has_empty_pool(const cJSON *root, const cJSON *section) {
    const cJSON *pool = json_get(json_find(root, "cluster.pools"), json_text(section, "pool"));
    const cJSON *racks = json_get(pool, "racks");
    const cJSON *in_hall;
    cJSON_ArrayForEach (in_hall, racks)
        if (in_hall->valuedouble > 0)
            return false;
    return racks != NULL;
}

/* A copy of the scenario, without what no simulation of a plan has, for the caller to delete. */
static cJSON *copy_in_service(const PlanInput *input, double duration_s) {
    cJSON *root = memory_checked(cJSON_Duplicate(input->world->scenario.root, true));
    remove_keys(root, (const char *const[]){"bringup", "maintenance", "checks", NULL});
    remove_keys(json_get(root, "faults"), (const char *const[]){"events", "replay", NULL});
    remove_keys(json_find(root, "faults.random"), (const char *const[]){"batches", NULL});
    document_choose(input->document, root, "duration", label_format("%s s", json_digits(duration_s).text).text);
    return root;
}

/* The scenario of the phase alone, for the caller to delete. */
static cJSON *single_out(const PlanInput *input, PhaseSetup setup, cJSON *left_out) {
    const Stretch stretch = setup.stretch;
    const size_t phase = setup.phase;
    const World *world = input->world;
    const Scenario *scenario = &world->scenario;
    cJSON *root = copy_in_service(input, stretch.window_s);
    cJSON *sections = memory_checked(expansion_sections(input->document, &world->expansion, phase, 0, NULL));
    cJSON_DeleteItemFromObjectCaseSensitive(root, "expansion");
    backlog_resume(input->document, setup.backlog, stretch.from_s, stretch.window_s, json_get(root, "jobs"), left_out);
    for (const cJSON *section = sections->child; section; section = section->next)
        cJSON_ReplaceItemInObjectCaseSensitive(root, section->string, cJSON_Duplicate(section, true));
    cJSON_Delete(sections);
    climate_set_typical_hours(setup.climate, stretch.window_s, json_get(root, "cooling"));
    phase_demand_fit_tenants(input, phase, root);
    if (has_empty_pool(root, json_get(root, "demand")))
        cJSON_DeleteItemFromObjectCaseSensitive(root, "demand");
    if (scenario->start)
        document_choose(input->document, root, "start",
                        dates_format(scenario->start_time + (time_t)world->expansion.phases.items[phase].at_s).text);
    return root;
}

/* The job that the document's error is about, if the plan should go on without it; otherwise NULL. Any job may be wrong
 * for a phase before the last. In the last phase only a job that is too large is a finding, and the rest is bad input.
 */
static cJSON *job_to_leave_out(const Document *document, const cJSON *jobs, bool is_last) {
    if (is_last && document_error(document)->kind != REJECTION_JOB_TOO_LARGE)
        return NULL;
    cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        if (document_error_is_within(document, job))
            return job;
    return NULL;
}

/* The input for the worlds of one phase. They see the demand from its date on, and their SLAs name the racks of the
 * whole site. */
static PlanInput input_of_phase(const PlanInput *whole, size_t phase) {
    PlanInput input = *whole;
    input.options.demand.from_s = whole->world->expansion.phases.items[phase].at_s;
    input.options.demand.opens_s = whole->world->demand.opens_s;
    input.options.demand.start = scenario_start(&whole->world->scenario);
    if (whole->world->phasing)
        input.options.named_site = (NamedSite){.cluster = whole->world->cluster,
                                               .tenants = whole->world->scenario.tenants,
                                               .stands = phasing_standing_racks(whole->world->phasing, phase)};
    return input;
}

/* From a copy, so that `root` stays unresolved and can be built again. */
static World *build_copy(const PlanInput *input, const cJSON *root) {
    return evaluation_build(input->document, document_copy(input->document, root), (Overrides){0}, input->options);
}

/* Takes the jobs that cannot run out of `root`, and into `left_out`. NULL after rejecting the input. */
static World *build(const PlanInput *input, bool is_last, cJSON *root, cJSON *left_out) {
    Document *document = input->document;
    cJSON *jobs = json_get(root, "jobs");
    const bool is_excerpt = input->world->phasing && !json_get(root, "expansion");
    const DocumentMark mark = document_mark(document);
    World *world = build_copy(input, root);
    while (!world) {
        cJSON *job = job_to_leave_out(document, jobs, is_last);
        if (job) {
            cJSON_AddStringToObject(left_out, job->string,
                                    has_empty_pool(root, job) ? "its pool has no racks in this phase"
                                                              : document_error(document)->message);
            cJSON_Delete(cJSON_DetachItemViaPointer(jobs, job));
        } else if (!is_excerpt || !phase_demand_drop_model(document, root)) {
            return NULL;
        }
        document_rewind(document, mark);
        world = build_copy(input, root);
    }
    document_rewind(document, mark);
    return world;
}

static World *build_phase(const PlanInput *input, PhaseSetup setup, cJSON *root, cJSON *left_out) {
    const bool is_last = setup.phase + 1 == input->world->expansion.phases.count;
    const PlanInput own = input_of_phase(input, setup.phase);
    World *world = build(&own, is_last, root, left_out);
    if (!world || !backlog_fit_lengths(input->document, setup.backlog, world, json_get(root, "jobs")))
        return world;
    world_destroy(world);
    return build(&own, is_last, root, left_out);
}

World *phase_run_build(const PlanInput *input, PhaseSetup setup) {
    cJSON *left_out = memory_checked(cJSON_CreateObject()), *root = single_out(input, setup, left_out);
    World *world = build_phase(input, setup, root, left_out);
    cJSON_Delete(left_out);
    cJSON_Delete(root);
    return world;
}

World *phase_run_build_timeline(const PlanInput *input, double duration_s) {
    cJSON *left_out = memory_checked(cJSON_CreateObject()), *root = copy_in_service(input, duration_s);
    cJSON_DeleteItemFromObjectCaseSensitive(root, "sla");
    cJSON *phases = json_get(root, "expansion"), *phase;
    cJSON_ArrayForEach (phase, phases)
        remove_keys(phase, (const char *const[]){"delivery", "crews", "equipment", NULL});
    if (input->world->phasing)
        document_choose(input->document, root, "bringup",
                        "{\"plan\": \"none\", \"racks\": \"added\", \"defects\": false}");
    World *world = build(input, false, root, left_out);
    cJSON_Delete(left_out);
    cJSON_Delete(root);
    return world;
}

World *phase_run_build_bringup(const PlanInput *input, double duration_s) {
    cJSON *left_out = memory_checked(cJSON_CreateObject()), *root = copy_in_service(input, duration_s);
    remove_keys(root, (const char *const[]){"sla", "demand", NULL});
    cJSON_AddItemToObject(root, "bringup", cJSON_Duplicate(input->world->scenario.bringup, true));
    bool tests_service = false;
    LIST_EACH (stage, input->world->plan.stages)
        tests_service = tests_service || stage->gate == GATE_SERVING;
    if (!tests_service)
        cJSON_DeleteItemFromObjectCaseSensitive(root, "jobs");
    World *world = build(input, false, root, left_out);
    cJSON_Delete(left_out);
    cJSON_Delete(root);
    return world;
}

/* With the racks of every phase that a run would reach, and the jobs that fit on those. NULL if it cannot be built. */
static World *build_whole_run(const PlanInput *input) {
    const Scenario *scenario = &input->world->scenario;
    const DocumentMark mark = document_mark(input->document);
    cJSON *left_out = memory_checked(cJSON_CreateObject());
    cJSON *root = memory_checked(cJSON_Duplicate(scenario->root, true));
    remove_keys(root, (const char *const[]){"maintenance", "faults", "sla", "checks", "demand", NULL});
    cJSON *tenants = json_get(root, "tenants"), *tenant;
    LIST_EACH (growth, input->world->expansion.phases)
        if (json_get(root, "duration") && growth->at_s >= scenario->duration_s) {
            cJSON_DeleteItemFromObjectCaseSensitive(json_get(root, "expansion"), growth->name);
            cJSON_ArrayForEach (tenant, tenants) /* their racks may be those of this phase */
                cJSON_DeleteItemFromObjectCaseSensitive(tenant, "reserved");
        }
    World *world = build(input, false, root, left_out);
    document_rewind(input->document, mark);
    cJSON_Delete(left_out);
    cJSON_Delete(root);
    return world;
}

Backlog phase_run_first_backlog(const PlanInput *input) {
    const cJSON *jobs = input->world->scenario.jobs;
    World *whole = input->world->expansion.phases.count > 1 && stretch_has_timeline(input->document, jobs)
                       ? build_whole_run(input)
                       : NULL;
    const Backlog backlog = backlog_create(input->document, jobs, whole);
    world_destroy(whole);
    return backlog;
}

static bool lacks_power(const Limits *limits) {
    for (const Shortage *shortage = limits->shortages; shortage; shortage = shortage->next)
        if (limit_infos[shortage->kind].trips_breakers)
            return true;
    return false;
}

static void note_first_trip(void *sink, const JournalEntry *entry) {
    Label *trip = sink;
    if (!*trip->text && text_equal(entry->event, "tripped"))
        *trip = label_format("it cannot stay powered, even with nothing broken. %s: %s", entry->subject, entry->detail);
}

/* Says so if a breaker trips in the hottest weather with nothing broken, and is otherwise "". It would trip again after
 * every reset, which takes long to simulate and says nothing of the design. Changes `root` for that trial. */
static Label find_trip(const PlanInput *input, const SiteClimate *climate, WorldOptions options, cJSON *root) {
    Label trip = {.text = {0}};
    remove_keys(root, (const char *const[]){"faults", "sla", NULL});
    document_choose(input->document, json_get(root, "cooling"), "weather",
                    label_format("%s C", json_digits(weather_hottest_c(&climate->weather)).text).text);
    const DocumentMark mark = document_mark(input->document);
    World *world = evaluation_build(input->document, document_copy(input->document, root), (Overrides){0}, options);
    document_rewind(input->document, mark);
    if (!world)
        return trip;
    world->journal = (Journal){.write = note_first_trip, .sink = &trip};
    for (bool more = true; more && !*trip.text && queue_now(world->queue) < clock_after(0, TRIAL_S);)
        more = world_step(world);
    world_destroy(world);
    return trip;
}

/* Of the jobs of a pool that are due to run at that time. Those that lack GPUs wait, and write nothing. */
static double checkpoints_at_Bps(const World *world, const Pool *pool, double at_s) {
    double sum_Bps = 0, gpus = 0;
    LIST_EACH (entry, world->operations->jobs.all) {
        const JobSpec *spec = &(*entry)->spec;
        if (spec->pool != pool || at_s < spec->arrival_s ||
            (spec->length_s > 0 && at_s >= spec->arrival_s + spec->length_s) ||
            gpus + spec->request.most_gpus > pool_gpus(pool))
            continue;
        gpus += spec->request.most_gpus;
        sum_Bps += spec->type->storage_Bps ? spec->type->storage_Bps(*entry) : 0;
    }
    return sum_Bps;
}

static void add_checkpoint_writes(const PlanInput *input, const World *world, Limits *limits) {
    LIST_EACH (pool, world->cluster->pools) {
        double need_Bps = 0;
        LIST_EACH (job, world->operations->jobs.all)
            need_Bps = fmax(need_Bps, checkpoints_at_Bps(world, pool, (*job)->spec.arrival_s));
        if (need_Bps > 0)
            limits_consider(limits, LIMIT_STORAGE_WRITES,
                            (Limit){.given = true,
                                    .need = need_Bps,
                                    .capacity = world->fabrics[pool->index]->wiring.spec.storage.bandwidth_Bps,
                                    .where = input->world->cluster->pools.items[pool->index].name});
    }
}

/* A large world takes long to build, so the last phase keeps its own for its first run. Keeping that of every phase
 * would multiply the memory. A phase that ends with its jobs is prepared again once its length is known. */
static bool keeps_world(const PlanInput *input, PhaseSetup setup) {
    return setup.phase + 1 == input->world->expansion.phases.count && !setup.stretch.ends_with_jobs;
}

/* Of a world that was built `unadvised`, as for a run. The plan still shows the ranges of its assumptions. */
static cJSON *outline_of(const PlanInput *input, World *world) {
    world->options.unadvised = input->options.unadvised;
    cJSON *outline = summary_create(world);
    world->options.unadvised = true;
    return outline;
}

bool phase_run_prepare(const PlanInput *input, PhaseSetup setup, size_t most_runs, Fitting *fitting, PhaseRun *run) {
    *run = (PhaseRun){.window_s = setup.stretch.window_s,
                      .options = input_of_phase(input, setup.phase).options,
                      .left_out = memory_checked(cJSON_CreateObject())};
    cJSON *root = single_out(input, setup, run->left_out);
    PlanInput for_run = *input;
    for_run.options.unadvised = true;
    World *world = build_phase(&for_run, setup, root, run->left_out);
    if (world && lacks_power(&fitting->limits))
        run->not_simulated = find_trip(input, setup.climate, run->options, root);
    cJSON_Delete(root);
    if (!world)
        return false;
    add_checkpoint_writes(input, world, &fitting->limits);
    run->scenario = *run->not_simulated.text ? NULL : memory_checked(cJSON_Duplicate(world->scenario.root, true));
    run->simulated_gpus = run->scenario ? world->cluster->gpus : 0;
    cJSON *outline = outline_of(input, world);
    run->samples = samples_create(outline, most_runs);
    run->assumptions = cJSON_DetachItemFromObjectCaseSensitive(outline, "assumptions");
    cJSON_Delete(outline);
    if (run->scenario && keeps_world(input, setup))
        run->built = world;
    else
        world_destroy(world);
    return true;
}

bool phase_run_simulate(const PlanInput *input, PhaseRun *run, size_t runs, RunProgress progress, Error *error) {
    const RunBatch batch = {.scenario = run->scenario,
                            .seed = input->world->scenario.seed,
                            .options = run->options,
                            .first = samples_finished(&run->samples),
                            .end = runs,
                            .built = run->built};
    if (!run->scenario || batch.first >= runs)
        return true;
    run->built = NULL;
    const DocumentMark mark = document_mark(input->document); /* which a built world was read from */
    const bool good = replicates_run(batch, &run->samples, input->workers, progress, error);
    document_rewind(input->document, mark);
    return good && (samples_finished(&run->samples) == runs || outcome_interrupted(error));
}

cJSON *phase_run_assumptions(const PlanInput *input, size_t phase, const SiteClimate *climate, const Fitting *fitting) {
    const Backlog backlog = backlog_create(input->document, input->world->scenario.jobs, NULL);
    const Stretch stretch = stretch_of_phase(input->document, input->world, phase, fitting->gpus, &backlog);
    World *world = phase_run_build(
        input, (PhaseSetup){.phase = phase, .climate = climate, .stretch = stretch, .backlog = &backlog});
    cJSON *outline = world ? summary_create(world) : NULL;
    cJSON *assumptions = cJSON_DetachItemFromObjectCaseSensitive(outline, "assumptions");
    cJSON_Delete(outline);
    world_destroy(world);
    free(backlog.items);
    return assumptions;
}

void phase_run_destroy(PhaseRun *run) {
    world_destroy(run->built);
    samples_destroy(&run->samples);
    cJSON_Delete(run->scenario);
    cJSON_Delete(run->left_out);
    cJSON_Delete(run->assumptions);
}
