#include "models/world/world.h"

#include "models/cluster/naming.h"
#include "models/costs/currency.h"
#include "models/faults/past_faults.h"
#include "models/jobs/workload_type.h"
#include "models/operations/open_repairs.h"
#include "models/telemetry/culprits.h"
#include "models/workload/serving/sample_store.h"
#include "models/world/probes.h"
#include "sim/input/between.h"

bool world_has_hazards(const World *world) {
    return random_faults_expected(world->random) > 0 || world->replay->in_run ||
           (world->defects && world->defects->stops_share > 0);
}

/* Such a job is not given checkpoints, because a fault that is still to come must change nothing before it. */
static void warn_of_unsaved_work(const World *world, Document *document) {
    LIST_EACH (job, world->operations->jobs.all)
        if (script_outlook(world->script).stops_parts_later && (*job)->spec.type->checkpoint &&
            !json_get((*job)->spec.section, "checkpoint"))
            document_warn(document, (*job)->spec.section,
                          "the job has no checkpoints, so a scripted failure rolls it back to its start\n"
                          "add \"checkpoint\": { \"interval\": \"auto\" }, or false if that is meant");
}

static PlanClock plan_clock(const Scenario *scenario) {
    return (PlanClock){.start = scenario_start(scenario), .first_day = scenario->start_weekday};
}

static bool create_faults(World *world, Document *document) {
    const Scenario *scenario = &world->scenario;
    FaultsSpec spec = {0};
    world->faults = faults_create(world->cluster, world->queue, &world->journal, scenario->seed);
    const ScriptSetup setup = {.cluster = world->cluster,
                               .catalog = world->catalog,
                               .fabrics = world->fabrics,
                               .faults = world->faults,
                               .queue = world->queue,
                               .seed = scenario->seed,
                               .duration_s = scenario->duration_s};
    if (scenario->faults && !param_read(document, scenario->faults, faults_params, &spec))
        return false;
    world->storms = storms_create(setup);
    world->script = script_create(document, spec.events, setup);
    if (!world->script)
        return false;
    world->replay = replay_create(document, spec.replay, scenario_start(scenario), setup);
    if (!world->replay)
        return false;
    world->random = random_faults_create(document, spec.random, setup);
    if (!world->random)
        return false;
    world->stragglers = stragglers_create(document, scenario->stragglers, setup);
    if (!world->stragglers)
        return false;
    world->defects = scenario->bringup ? defects_create(document, world->plan.defects, setup) : NULL;
    if (scenario->bringup && !world->defects)
        return false;
    world->surveyed = (SurveyedFaults){.cluster = world->cluster,
                                       .as_built = world->site.as_built,
                                       .faults = world->faults,
                                       .defects = world->defects};
    surveyed_faults_schedule(&world->surveyed, world->queue);
    return true;
}

/* A service level is judged period by period, and a first period with nothing broken would flatter it. */
static bool sells_a_running_site(const World *world) {
    const Scenario *scenario = &world->scenario;
    return scenario->sla && scenario->sla->child && (!scenario->bringup || world->plan.covers == COVERS_ADDED);
}

static bool create_operations(World *world, Document *document) {
    const Scenario *scenario = &world->scenario;
    world->operations =
        operations_create(document, scenario->operations, scenario->jobs, scenario->maintenance,
                          (OperationsSetup){.cluster = world->cluster,
                                            .catalog = world->catalog,
                                            .fabrics = world->fabrics,
                                            .faults = world->faults,
                                            .telemetry = world->telemetry,
                                            .facility = world->facility,
                                            .queue = world->queue,
                                            .journal = &world->journal,
                                            .samples = world->own_samples ? world->own_samples : world->options.samples,
                                            .seed = scenario->seed,
                                            .duration_s = scenario->duration_s,
                                            .first_day = scenario->start_weekday,
                                            .random = world->random,
                                            .demand = &world->demand,
                                            .tenants = scenario->tenants,
                                            .breaks = world_has_hazards(world) || world->replay->outages.count,
                                            .exact = world->options.exact,
                                            .idle = world->options.idle,
                                            .any_size = world->options.any_size,
                                            .unadvised = world->options.unadvised,
                                            .further_kind = world->options.further_kind});
    if (!world->operations)
        return false;
    warn_of_unsaved_work(world, document);
    if (past_faults_are_wanted(world->random, sells_a_running_site(world)))
        open_repairs_schedule(world->operations);
    return true;
}

SiteSetup world_site_setup(const World *world) {
    return (SiteSetup){.catalog = world->catalog,
                       .seed = world->scenario.seed,
                       .start_day = world->scenario.start_day,
                       .duration_s = world->scenario.duration_s,
                       .solver = world->solver,
                       .waived = world->options.waived,
                       .fixed_set_points = world->options.fixed_set_points};
}

static size_t phases_in_run(const World *world, Document *document) {
    size_t count = 0;
    LIST_EACH (growth, world->expansion.phases)
        if (growth->at_s < world->scenario.duration_s || world->options.every_phase)
            count++;
        else
            document_warn(document, json_get(growth->section, "date"),
                          "the run ends before this phase, and leaves it out\nraise \"duration\"");
    return count;
}

/* The whole site has every rack of the run, which may be more than ever stand at once. So it need not fit its halls or
 * its fabric: each phase is checked on its own. It is built from a copy, so that the resolved scenario leaves out what
 * each phase sizes again. */
static bool create_whole_site(World *world, Document *document, size_t last_phase, bool has_phases,
                              const AsBuiltOptions *as_built) {
    Scenario *scenario = &world->scenario;
    const DocumentMark mark = document_mark(document);
    SiteSetup setup = world_site_setup(world);
    setup.waived = REJECTION_BIT(REJECTION_NO_ROOM);
    setup.fixed_set_points = true;
    setup.as_built = has_phases ? NULL : as_built;
    cJSON *sections = expansion_sections_with_retired(document, &world->expansion, last_phase, NULL);
    scenario->site = sections ? document_copy(document, sections) : NULL;
    cJSON_Delete(sections);
    if (!scenario->site || !site_create(document, scenario->site, setup, &world->site))
        return false;
    if (has_phases)
        document_rewind(document, mark);
    expansion_keep_imports(&world->expansion, scenario->site, scenario->root);
    /* The phases repeat every warning but those about names, which must fit the whole site. */
    return !has_phases ||
           (naming_read_racks(world->site.cluster, document) && naming_read_switches(world->site.cluster, document));
}

/* The files of a site that grows describe it as it is at the start. */
static bool survey_first_phase(World *world, Document *document, AsBuiltOptions options) {
    LIST_EACH (pool, world->cluster->pools)
        if (!as_built_read(document, world->cluster, world->fabrics[pool->index],
                           phasing_first_wiring(world->phasing, pool), options, &world->site.as_built[pool->index]))
            return false;
    return true;
}

static void choose_duration(World *world, Document *document, double duration_s) {
    Scenario *scenario = &world->scenario;
    scenario->duration_s = fmin(LONGEST_TIME_S, ceil(duration_s / HOUR_S) * HOUR_S);
    document_choose(document, scenario->root, "duration", label_format("%.0f h", scenario->duration_s / HOUR_S).text);
}

/* Without a "duration", drawn jobs get their usual time in the last phase, and a history's run reaches that phase. */
static void follow_demand_into_last_phase(World *world, Document *document) {
    const double last_s = world->expansion.phases.items[world->expansion.phases.count - 1].at_s;
    if (!world->demand.section || world->scenario.has_own_duration)
        return;
    if (!world->demand.from.history)
        choose_duration(world, document, last_s + site_demand_usual_duration_s(&world->demand));
    else if (world->scenario.duration_s <= last_s)
        choose_duration(world, document, last_s + 24 * HOUR_S);
}

static bool create_site(World *world, Document *document) {
    Scenario *scenario = &world->scenario;
    const bool has_phases = scenario->expansion && scenario->expansion->child;
    const AsBuiltOptions as_built = {
        .mending = world->options.mending, .is_quiet = world->options.audited, .has_crew = scenario->bringup != NULL};
    SiteSetup setup = world_site_setup(world);
    setup.as_built = &as_built;
    as_built_resolve_paths(document, scenario->root);
    if (!has_phases && !world->options.every_phase)
        return site_create(document, scenario->root, setup, &world->site);
    if (!expansion_read(document, scenario->root, scenario_start(scenario), &world->expansion))
        return false;
    follow_demand_into_last_phase(world, document);
    const size_t count = phases_in_run(world, document);
    if (!create_whole_site(world, document, count - 1, has_phases, &as_built))
        return false;
    if (!has_phases)
        return true;
    world->phasing = phasing_create(document, &world->expansion, count, world_site_setup(world), &world->site,
                                    world->options.instant_recabling, &world->plan);
    return world->phasing && survey_first_phase(world, document, as_built);
}

static bool create_catalog(World *world, Document *document) {
    world->catalog = catalog_create(document, world->scenario.root, !world->options.unfitted);
    return world->catalog != NULL;
}

static bool read_bringup_plan(World *world, Document *document) {
    const Scenario *scenario = &world->scenario;
    if (scenario->bringup && currency_per_dollar(scenario->root) != 1) {
        cJSON *prices = json_get(scenario->bringup, "prices");
        currency_convert_defaults(document, scenario->root,
                                  prices ? prices : document_choose(document, scenario->bringup, "prices", "{}"),
                                  price_params);
    }
    return !scenario->bringup || plan_read(document, scenario->bringup, plan_clock(scenario), &world->plan);
}

static bool create_telemetry(World *world, Document *document) {
    world->telemetry = telemetry_create(document, world->scenario.telemetry, world->cluster, world->facility,
                                        world->queue, &world->journal, world->scenario.seed);
    return world->telemetry != NULL;
}

static bool read_drill(World *world, Document *document) {
    const Scenario *scenario = &world->scenario;
    return !scenario->drill || drill_keys_read(document, scenario->drill, world->script, scenario->maintenance,
                                               scenario->duration_s, &world->drill);
}

static bool create_bringup(World *world, Document *document) {
    const Maintenance *maintenance = world->operations->maintenance;
    for (uint32_t at = 0; !world->scenario.bringup && at < maintenance_campaigns(maintenance); at++)
        if (maintenance_plan(maintenance, at).disturbs_section)
            return document_reject(
                document, maintenance_plan(maintenance, at).disturbs_section,
                "defects and their retests belong to a bring-up\n"
                "for racks that are in service, add \"bringup\": { \"racks\": \"added\", \"defects\": false }");
    if (!world->scenario.bringup)
        return true;
    world->bringup =
        bringup_create(document, &world->plan, plan_clock(&world->scenario), world->defects, world->operations);
    return world->bringup != NULL;
}

static bool read_demand(World *world, Document *document) {
    Scenario *scenario = &world->scenario;
    const SharedDemand *shared = &world->options.demand;
    if (!site_demand_read(document, scenario->demand, shared->start ? shared->start : scenario_start(scenario),
                          &world->demand))
        return false;
    world->demand.from_s = shared->from_s;
    if (scenario->demand && !scenario->has_own_duration) {
        if (world->demand.from.repeat)
            return document_reject(document, json_get(scenario->demand, "repeat"),
                                   "a history that repeats has no end\nadd a \"duration\" to the scenario");
        choose_duration(world, document, fmax(shared->least_s, site_demand_usual_duration_s(&world->demand)));
    }
    return true;
}

static bool create_service_levels(World *world, Document *document) {
    const Scenario *scenario = &world->scenario;
    if (!scenario->sla || !scenario->sla->child)
        return true;
    const ScriptOutlook script = script_outlook(world->script);
    world->service_levels = service_levels_create(
        document, scenario->sla,
        (ServiceLevelsSetup){.allocation = world->operations->allocation,
                             .queue = world->queue,
                             .costs = &world->costs,
                             .tenants = world->options.named_site.tenants ? world->options.named_site.tenants
                                                                          : scenario->tenants,
                             .named = world->options.named_site,
                             .can_fail = world_has_hazards(world) || script.stops_parts || script.strikes_facility,
                             .start = scenario_start(scenario),
                             .duration_s = scenario->duration_s,
                             .seed = scenario->seed});
    return world->service_levels != NULL;
}

/* No job is submitted to a pool that is not built yet. Racks that are added later bring no more demand, so a load is a
 * share of the pool as first built. */
static bool fit_demand_to_phases(World *world, Document *document) {
    SiteDemand *demand = &world->demand;
    const SharedDemand *shared = &world->options.demand;
    if (!demand->section)
        return true;
    const Pool *pool = cluster_pool_for(world->cluster, document, demand->section);
    if (!pool)
        return false;
    const PoolOpening opening =
        world->phasing ? phasing_opening(world->phasing, pool) : (PoolOpening){.date_s = shared->opens_s};
    const uint32_t gpus = shared->gpus ? shared->gpus : opening.gpus;
    demand->opens_s = opening.date_s;
    if (gpus && !demand->from.history && !demand->from.gpus) {
        demand->from.gpus = gpus;
        param_choose_count(document, demand->section, "gpus", gpus);
        source_set_gpus(demand->source, gpus);
    }
    return true;
}

uint32_t world_demand_gpus(const World *world) {
    const SiteDemand *demand = &world->demand;
    if (!demand->section || demand->from.history)
        return 0;
    return demand->from.gpus ? demand->from.gpus : pool_gpus(demand->usual.pool);
}

/* Each model is built on those before it. */
static bool build(World *world, Document *document) {
    if (!read_demand(world, document))
        return false;
    if (!currency_read(document, world->scenario.root) || !create_catalog(world, document) ||
        !costs_read(document, world->scenario.root, world->options.priced_by_caller, &world->costs) ||
        !read_bringup_plan(world, document) || !create_site(world, document) || !fit_demand_to_phases(world, document))
        return false;
    world->duration = clock_after(0, world->scenario.duration_s);
    world->facility = facility_create(world->design, world->queue, &world->journal, world->options.exact);
    return create_faults(world, document) && create_telemetry(world, document) && create_operations(world, document) &&
           create_service_levels(world, document) && read_drill(world, document) && create_bringup(world, document);
}

World *world_create(Document *document, cJSON *root, WorldOptions options) {
    World *world = NEW(World, 1);
    *world = (World){.document = document,
                     .options = options,
                     .queue = queue_create(),
                     .own_samples = options.samples ? NULL : sample_store_create(),
                     .solver = options.exact || options.solves ? solver_create(options.solver) : NULL};
    if (between_resolve(document, root) && scenario_read(document, root, &world->scenario) && build(world, document)) {
        between_settle(document, root);
        if (world->phasing)
            phasing_begin(world->phasing, world->operations, world->bringup);
        return world;
    }
    world_destroy(world);
    return NULL;
}

void world_destroy(World *world) {
    if (!world)
        return;
    bringup_destroy(world->bringup);
    defects_destroy(world->defects);
    plan_destroy(&world->plan);
    service_levels_destroy(world->service_levels);
    operations_destroy(world->operations);
    site_demand_destroy(&world->demand);
    storms_destroy(world->storms);
    script_destroy(world->script);
    replay_destroy(world->replay);
    random_faults_destroy(world->random);
    stragglers_destroy(world->stragglers);
    telemetry_destroy(world->telemetry);
    faults_destroy(world->faults);
    facility_destroy(world->facility);
    phasing_destroy(world->phasing);
    expansion_destroy(&world->expansion);
    site_destroy(&world->site);
    catalog_destroy(world->catalog);
    queue_destroy(world->queue);
    solver_destroy(world->solver);
    sample_store_destroy(world->own_samples);
    free(world);
}

static void settle(World *world) {
    operations_begin_instant(world->operations);
    if (world->bringup)
        bringup_act(world->bringup);
    if (world->oncall)
        oncall_act(world->oncall);
    operations_act(world->operations);
    if (world->phasing)
        phasing_act(world->phasing);
    facility_settle_supply(world->facility);
    faults_settle(world->faults);
    telemetry_settle(world->telemetry);
    culprits_mark(world->telemetry, world->faults);
    LIST_EACH (pool, world->cluster->pools)
        fabric_settle(world->fabrics[pool->index]);
    operations_settle(world->operations);
    storms_settle(world->storms);
    facility_settle_heat(world->facility);
    if (world->bringup)
        bringup_settle(world->bringup);
    if (world->phasing)
        phasing_settle(world->phasing);
    if (world->oncall)
        oncall_settle(world->oncall);
    if (world->service_levels)
        service_levels_settle(world->service_levels);
    if (world->probes)
        probes_sample(world->probes);
    cluster_forget_changes(world->cluster);
}

bool world_step(World *world) {
    const TimeNs own = queue_next_time(world->queue), of_jobs = job_queue_next_settling(world->operations->job_queue);
    const TimeNs due = own < of_jobs ? own : of_jobs;
    const TimeNs until = due < world->duration ? due : world->duration;
    const TimeNs next = world->begun ? facility_advance(world->facility, until, probes_watch(world->probes)) : 0;
    world->begun = true;
    operations_advance(world->operations, next);
    if (next < world->duration)
        queue_run_until(world->queue, next);
    else
        queue_skip_to(world->queue, world->duration);
    settle(world);
    return next < world->duration;
}
