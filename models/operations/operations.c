#include "models/operations/operations.h"

#include "models/cluster/conditions.h"
#include "sim/integers.h"

#include <math.h>

#define DURATION(field) RANDOM_QUANTITY(Operations, field, UNIT_TIME, 0, LONGEST_TIME_S), .assumed = true

static const char *const policy_names[] = {"tolerate", "evict", NULL};

const Param operations_params[] = {
    {.key = "stragglers",
     CHOICE(Operations, policy, policy_names),
     .fallback = "tolerate",
     .help = "What to do when telemetry finds a GPU below telemetry.slow_threshold"},
    {.key = "detect",
     DURATION(context.detect),
     .fallback = "10 min",
     .help = "From a fault until the job is found dead. The default is PyTorch's collective timeout"},
    {.key = "restart",
     DURATION(context.restart),
     .fallback = "10 min",
     .help = "From placement until the job steps again. Reports range from 3 to 20 min"},
    {.key = "repair",
     DURATION(repair),
     .fallback = "20 h",
     .help = "The whole time that a part is out of service, from its fault; at least detect. The default is the median "
             "of the InfiniteHBD trace"},
    {0},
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
    Suggestion suggestion = {.typed = section->string};
    for (const cJSON *other = jobs->child; other; other = other->next)
        if (other != section)
            suggestion_offer(&suggestion, other->string);
    return json_get(section, "model") || json_get(section, "kind") || !suggestion.best.text[0] ||
           document_reject(document, section, "\"%s\" is a new job, with no model\n%s", section->string,
                           suggestion_remedy(&suggestion).text);
}

static bool add_job(Operations *operations, Document *document, Roster *when_healthy, cJSON *section) {
    const OperationsSetup *setup = &operations->setup;
    JobSpec spec;
    if (!job_spec_read(
            document,
            &(JobSite){setup->catalog, setup->cluster, setup->fabrics, when_healthy, setup->duration_s, setup->idle},
            section, &spec))
        return false;
    if (setup->idle) {
        if (spec.kind == JOB_TRAINING)
            LIST_PUSH(operations->specs, spec);
        return true;
    }
    const uint32_t pool = spec.pool->index;
    Job *job = job_create(&spec, &operations->context, (uint32_t)operations->jobs.count, setup->fabrics[pool],
                          &operations->rosters[pool]);
    LIST_PUSH(operations->jobs, job);
    if (spec.checkpoint_section && spec.checkpoint.interval_s < job->nominals.items[0].step_s)
        document_warn(document, json_get(spec.checkpoint_section, "interval"),
                      "this is shorter than a step, which takes %s\nthe job checkpoints after every step",
                      units_format(job->nominals.items[0].step_s, UNIT_TIME).text);
    return true;
}

Operations *operations_create(Document *document, cJSON *section, cJSON *jobs, OperationsSetup setup) {
    Operations *operations = NEW(Operations, 1);
    *operations = (Operations){.setup = setup,
                               .rosters = create_rosters(setup.cluster),
                               .context = {.queue = setup.queue,
                                           .journal = setup.journal,
                                           .telemetry = setup.telemetry,
                                           .facility = setup.facility,
                                           .seed = setup.seed,
                                           .exact = setup.exact}};
    Roster *when_healthy = create_rosters(setup.cluster);
    bool good = param_read(document, section, operations_params, operations);
    for (cJSON *job = jobs ? jobs->child : NULL; good && job; job = job->next)
        good = check_name(document, jobs, job) && add_job(operations, document, when_healthy, job);
    destroy_rosters(setup.cluster, when_healthy);
    if (good)
        return operations;
    operations_destroy(operations);
    return NULL;
}

void operations_destroy(Operations *operations) {
    if (!operations)
        return;
    LIST_EACH (job, operations->jobs)
        job_destroy(*job);
    free(operations->jobs.items);
    free(operations->specs.items);
    destroy_rosters(operations->setup.cluster, operations->rosters);
    free(operations);
}

/* A slow part is repaired only if it is evicted, which takes it down. */
static void order_repairs(const Operations *operations) {
    const OperationsSetup *setup = &operations->setup;
    FaultId id;
    Action action;
    while (faults_next_unattended(setup->faults, &id, &action)) {
        if (action.kind == FAULT_GPU_SLOW || action.kind == FAULT_LINK_DEGRADED)
            continue;
        const uint64_t occasion = random_mix(setup->seed, (uint64_t)queue_now(setup->queue));
        RandomStream stream = random_stream(occasion, "repair", cluster_part_name(setup->cluster, action.part).text);
        const double repair_s = random_draw(&stream, &operations->repair);
        faults_clear_after(setup->faults, id, fmax(repair_s, random_draw(&stream, &operations->context.detect)));
    }
}

static void wake_waiting_jobs(const Operations *operations) {
    LIST_EACH (job, operations->jobs)
        (*job)->may_fit = true;
}

static void follow_gpu(const Operations *operations, const Fabric *fabric, Roster *roster, GpuId gpu) {
    const Seat seat = roster->seats[gpu.index];
    roster_set(roster, gpu, (Seat){seat.job, seat.rank, fabric_reach(fabric, gpu)});
    if (seat.job != NO_INDEX)
        job_note_gpu(operations->jobs.items[seat.job], gpu, seat.reach);
}

static void follow_changes(const Operations *operations, const Pool *pool) {
    const Fabric *fabric = operations->setup.fabrics[pool->index];
    Roster *roster = &operations->rosters[pool->index];
    size_t count;
    const HealthChange *changes = conditions_changes(pool->conditions, &count);
    bool returned = false;
    LIST_EACH (severed, fabric->severed)
        LIST_EACH (job, operations->jobs)
            if ((*job)->fabric == fabric && traffic_uses_link(fabric->traffic, (*job)->tenant, severed->link))
                job_lose(*job, severed->kind, severed->index);
    for (size_t i = 0; i < count; i++) {
        if (changes[i].kind == PART_GPU)
            follow_gpu(operations, fabric, roster, (GpuId){changes[i].index});
        returned = returned || changes[i].before == 0;
    }
    LIST_EACH (gpu, fabric->touched_gpus)
        follow_gpu(operations, fabric, roster, *gpu);
    if (returned)
        wake_waiting_jobs(operations);
}

static void place_jobs(const Operations *operations) {
    for (bool placed = true; placed;) {
        placed = false;
        LIST_EACH (job, operations->jobs)
            placed = job_place(*job) || placed;
        if (placed)
            wake_waiting_jobs(operations);
    }
}

static void follow_clocks(const Operations *operations) {
    facility_settle_clocks(operations->setup.facility);
    LIST_EACH (pool, operations->setup.cluster->pools) {
        LIST_EACH (gpu, pool->clocks.changed.pending) {
            const Seat seat = operations->rosters[pool->index].seats[*gpu];
            telemetry_note_clock(operations->setup.telemetry, (Part){pool->index, PART_GPU, *gpu});
            if (seat.job != NO_INDEX)
                job_note_clock(operations->jobs.items[seat.job], seat.rank);
        }
        worklist_clear(&pool->clocks.changed);
    }
}

/* It goes round again when a job's pricing changes what the others see, or sends it to be placed again. After a few
 * rounds only the latter counts, so that paces need not converge. */
static void place_and_price(const Operations *operations) {
    enum { MOST_PACE_ROUNDS = 4 };
    for (int round = 1, again = true; again; round++) {
        again = false;
        place_jobs(operations);
        follow_clocks(operations);
        LIST_EACH (job, operations->jobs)
            job_declare_pace(*job);
        LIST_EACH (pool, operations->setup.cluster->pools)
            traffic_settle(operations->setup.fabrics[pool->index]->traffic);
        LIST_EACH (job, operations->jobs)
            again = (job_price(*job) && (round < MOST_PACE_ROUNDS || (*job)->state == JOB_WAITING)) || again;
    }
}

void operations_settle(Operations *operations) {
    order_repairs(operations);
    LIST_EACH (job, operations->jobs)
        job_accrue(*job);
    LIST_EACH (pool, operations->setup.cluster->pools)
        follow_changes(operations, pool);
    place_and_price(operations);
    LIST_EACH (job, operations->jobs)
        facility_set_activity(operations->setup.facility, (*job)->placement.job, job_activity(*job));
}
