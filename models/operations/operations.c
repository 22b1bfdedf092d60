/* The keys of "operations", and building the jobs and policies from a scenario. */
#include "models/operations/operations.h"

#include "models/operations/eviction.h"
#include "models/operations/retirement.h"
#include "models/operations/scheduler.h"
#include "sim/base/integers.h"

#include <math.h>

#define DURATION(field) RANDOM_QUANTITY(Operations, context.field, UNIT_TIME, 0, LONGEST_TIME_S)
#define SECONDS(field) QUANTITY(Operations, context.field, UNIT_TIME, 0, LONGEST_TIME_S)

static const char *const policy_names[] = {"tolerate", "evict", NULL};
static const char *const queue_names[] = {"backfill", "strict", NULL};
static const char *const loss_names[] = {"stops", "survives", "disables", NULL};

const Param operations_params[] = {
    {.key = "stragglers",
     CHOICE(Operations, policy, policy_names),
     .fallback = "tolerate",
     .help = "What to do when telemetry finds a GPU below telemetry.slow_threshold"},
    {.key = "queue",
     CHOICE(Operations, queue_policy, queue_names),
     .fallback = "backfill",
     .help = "Whether a job that fits may pass one that is waiting before it"},
    {.key = "requeue",
     FLAG(Operations, requeues),
     .fallback = "false",
     .help = "Whether a job that must wait for spares gives up its healthy GPUs meanwhile"},
    {.key = "detect",
     DURATION(detect),
     .fallback = "1 min",
     .assumed = true,
     .help = "From a hard fault until the job is found dead. The default allows for NCCL's 30 s of retries, and for "
             "ending the other ranks. Only a hang waits for hang_timeout"},
    {.key = "restart",
     DURATION(restart),
     .word = "auto",
     .fallback = "auto",
     .assumed = true,
     .help = "From placement until the job steps again. \"auto\" is 1 min, and 8.5 s for each 1,000 "
             "GPUs (after arXiv:2602.00277)"},
    {.key = "restart_growth",
     SECONDS(restart_growth_s),
     .fallback = "0 s",
     .help = "What each 1,000 GPUs of a job add to that"},
    {.key = "hang_timeout",
     SECONDS(hang_timeout_s),
     .fallback = "10 min",
     .help = "From a hang until its job is killed. The default is PyTorch's collective timeout"},
    {.key = "retry_window",
     SECONDS(retry_window_s),
     .fallback = "30 s",
     .help = "The longest outage of a flapping link that a job survives. The default follows NCCL_IB_TIMEOUT and "
             "NCCL_IB_RETRY_CNT"},
    {.key = "corruption_detect",
     DURATION(corruption_detect),
     .fallback = "1 h",
     .assumed = true,
     .conditional = true,
     .help = "From the onset of silent corruption until it is found"},
    {.key = "drop_pause",
     SECONDS(drop_pause_s),
     .fallback = "3 min",
     .help = "How long a job that drops a replica pauses. The default is that of arXiv:2602.00277"},
    {.key = "switch_tray_loss",
     CHOICE(Operations, context.switch_tray_loss, loss_names),
     .fallback = "stops",
     .help = "What the loss of an NVLink switch tray does. It stops the jobs that use it, which may restart on the "
             "bandwidth that is left; or they survive it; or it disables its rack until the repair. Sources disagree, "
             "so the default is assumed"},
    {.key = "engine_loss",
     CHOICE(Operations, context.engine_loss, loss_names),
     .fallback = "stops",
     .help = "The same for an optical engine between the racks of one NVLink domain. Nothing is published, so the "
             "default is assumed"},
    CONTINUE_WITH(repair_params),
};

static Roster *create_rosters(const Cluster *cluster) {
    Roster *rosters = NEW(Roster, cluster->pools.count);
    LIST_EACH (pool, cluster->pools)
        rosters[pool->index] = roster_create(pool);
    return rosters;
}

static void destroy_rosters(const Cluster *cluster, Roster *rosters) {
    LIST_EACH (pool, cluster->pools)
        roster_destroy(&rosters[pool->index]);
    free(rosters);
}

/* A mistyped name in --set or in an extending file makes a new job with hardly any keys. */
static bool check_name(Document *document, const cJSON *jobs, const cJSON *section) {
    if (json_get(section, "model") || json_get(section, "kind"))
        return true;
    Suggestion suggestion = {.typed = section->string};
    for (const cJSON *other = jobs->child; other; other = other->next)
        if (other != section)
            suggestion_offer(&suggestion, other->string);
    return !suggestion.best.text[0] || document_reject(document, section, "\"%s\" is a new job, with no model\n%s",
                                                       section->string, suggestion_remedy(&suggestion).text);
}

static bool has_queue(const cJSON *jobs) {
    const cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        if (json_get(job, "arrival") || json_get(job, "length") || json_get(job, "tokens") || json_get(job, "priority"))
            return true;
    return false;
}

static void add_job(Operations *operations, Document *document, const JobSpec *spec) {
    const OperationsSetup *setup = &operations->setup;
    const uint32_t pool = spec->pool->index;
    if (spec->arrival_s >= setup->duration_s)
        document_warn(document, json_get(spec->section, "arrival"),
                      "the job arrives after the run has ended\nraise \"duration\"");
    Job *job = job_create(spec, &operations->context, (uint32_t)operations->jobs.count, setup->fabrics[pool],
                          &operations->rosters[pool], random_faults_stop_rates(setup->random, spec->pool));
    LIST_PUSH(operations->jobs, job);
    if (spec->checkpoint.interval_s > 0 && spec->checkpoint.interval_s < job->nominals.items[0].routed_s)
        document_warn(document, json_get(spec->checkpoint_section, "interval"),
                      "this is shorter than a step, which takes %s\nthe job checkpoints after every step",
                      units_format(job->nominals.items[0].routed_s, UNIT_TIME).text);
}

typedef enum { SPECS_READ, SPECS_INVALID, SPECS_MISFIT } SpecsOutcome;

static SpecsOutcome read_specs(const OperationsSetup *setup, Document *document, cJSON *jobs, JobSite site,
                               JobSpecs *specs) {
    SpecsOutcome outcome = SPECS_READ;
    site.rosters = create_rosters(setup->cluster);
    site.empty_rosters = create_rosters(setup->cluster);
    specs->count = 0;
    for (cJSON *job = jobs ? jobs->child : NULL; outcome == SPECS_READ && job; job = job->next) {
        JobSpec spec = {0};
        if (check_name(document, jobs, job) && job_spec_read(document, &site, job, &spec))
            LIST_PUSH(*specs, spec);
        else
            outcome = spec.is_sized ? SPECS_MISFIT : SPECS_INVALID;
    }
    destroy_rosters(setup->cluster, site.rosters);
    destroy_rosters(setup->cluster, site.empty_rosters);
    return outcome;
}

/* The standing jobs keep their groups whole if they all fit that way, and are otherwise packed. If even that fails they
 * may take turns, but only in a scenario that has a queue. */
static bool fit_specs(const OperationsSetup *setup, Document *document, cJSON *jobs, JobSpecs *specs) {
    const DocumentMark mark = document_mark(document);
    const JobSite roomy = {.catalog = setup->catalog,
                           .cluster = setup->cluster,
                           .fabrics = setup->fabrics,
                           .duration_s = setup->duration_s,
                           .breaks = setup->breaks,
                           .any_layout = setup->idle};
    JobSite packed = roomy, overbooked = roomy;
    packed.packs = overbooked.overbooks = true;
    const JobSite *const attempts[] = {&roomy, &packed, &overbooked};
    SpecsOutcome outcome = SPECS_MISFIT;
    for (size_t i = 0; outcome == SPECS_MISFIT && i < COUNT_OF(attempts) - !has_queue(jobs); i++) {
        document_rewind(document, mark);
        outcome = read_specs(setup, document, jobs, *attempts[i], specs);
    }
    return outcome == SPECS_READ;
}

static bool read_jobs(Operations *operations, Document *document, cJSON *jobs) {
    JobSpecs specs = {0};
    const bool good = fit_specs(&operations->setup, document, jobs, &specs);
    if (good)
        job_specs_reorder(operations->setup.cluster, specs.items, specs.count);
    for (size_t i = 0; good && i < specs.count; i++)
        if (!operations->setup.idle)
            add_job(operations, document, &specs.items[i]);
        else if (specs.items[i].kind == JOB_TRAINING)
            LIST_PUSH(operations->specs, specs.items[i]);
    free(specs.items);
    scheduler_rank(operations);
    return good;
}

Operations *operations_create(Document *document, cJSON *section, cJSON *jobs, cJSON *maintenance,
                              OperationsSetup setup) {
    Operations *operations = NEW(Operations, 1);
    *operations = (Operations){.setup = setup,
                               .rosters = create_rosters(setup.cluster),
                               .recablings = NEW(Recabling, setup.cluster->pools.count),
                               .accounts = accounts_create(setup.cluster),
                               .context = {.cluster = setup.cluster,
                                           .queue = setup.queue,
                                           .journal = setup.journal,
                                           .faults = setup.faults,
                                           .telemetry = setup.telemetry,
                                           .facility = setup.facility,
                                           .tolls = operations->tolls,
                                           .seed = setup.seed,
                                           .duration_s = setup.duration_s,
                                           .exact = setup.exact}};
    if (param_read(document, section, operations_params, operations) &&
        repair_read(document, section, setup.first_day, &operations->repair) && read_jobs(operations, document, jobs) &&
        (operations->maintenance =
             maintenance_create(document, maintenance, &operations->context, &operations->drains, setup.first_day))) {
        operations->context.restart_by_size = text_equal(json_text(section, "restart"), "auto");
        operations->repairs = repairs_create(&operations->repair, &operations->context, &operations->drains);
        operations->retirement = retirement_create(operations);
        return operations;
    }
    operations_destroy(operations);
    return NULL;
}

void operations_destroy(Operations *operations) {
    if (!operations)
        return;
    LIST_EACH (job, operations->jobs)
        job_destroy(*job);
    free(operations->jobs.items);
    free(operations->ranked.items);
    free(operations->specs.items);
    free(operations->drains.pending.items);
    repairs_destroy(operations->repairs);
    pauses_destroy(&operations->pauses);
    maintenance_destroy(operations->maintenance);
    retirement_destroy(operations->retirement);
    free(operations->recablings);
    accounts_destroy(&operations->accounts);
    destroy_rosters(operations->setup.cluster, operations->rosters);
    free(operations);
}
